package mqtt

import (
	"errors"
	"fmt"

	"github.com/taglift/taglift/broker"
)

// Step says which part of reaching a broker failed.
type Step = broker.Step

// The steps. A refused subscription or publication is a matter of the login.
const (
	StepNetwork     = broker.StepNetwork
	StepCertificate = broker.StepCertificate
	StepLogin       = broker.StepLogin
)

// Error is a failure of the link, or a refusal by the broker. Other errors are
// the context's, ErrClosed, or a caller's invalid argument.
type Error struct {
	Step Step
	// Code is the broker's reason, as MQTT 5 numbers them, or 0 if it gave none.
	Code   byte
	Err    error
	Remedy string
}

func (e *Error) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// ErrClosed is the end of a Client that was closed on purpose.
var ErrClosed = errors.New("the MQTT connection was closed")

var errMalformed = errors.New("the server sent something that is not valid MQTT")

// The reason codes that the client itself uses.
const (
	codeFailure        = 0x80 // and all above it
	codeBadVersion     = 0x84
	codeBadClientID    = 0x85
	codeBadPassword    = 0x86
	codeNotAuthorized  = 0x87
	codeUnavailable    = 0x88
	codeNoRetain       = 0x9A
	codeNoQoS          = 0x9B
	codePacketTooLarge = 0x95
)

// refusal explains a reason code. text is the broker's own comment, if any.
func refusal(what string, code byte, text string) *Error {
	step, meaning, remedy := StepLogin, fmt.Sprintf("reason 0x%02X", code), "see the broker's log"
	switch code {
	case codeFailure:
		meaning, remedy = "no reason given", "check the broker's access rules, and see its log"
	case codeBadVersion:
		meaning, remedy = "it does not speak this version of MQTT", "set protocol to the other of 5 and 3.1.1"
	case codeBadClientID:
		meaning, remedy = "the client ID is not acceptable", "set client_id to one that the broker allows"
	case codeBadPassword, 0x8C:
		meaning, remedy = "wrong user name or password", "check username and password"
	case codeNotAuthorized, 0x8A:
		meaning, remedy = "not authorized", "check username and password, and the broker's access rules"
	case codeUnavailable, 0x89, 0x8B:
		step, meaning = StepNetwork, "it is busy or shutting down"
	case 0x8D:
		step, meaning, remedy = StepNetwork, "it heard nothing for too long", "check the link, or raise keep_alive"
	case 0x8E:
		meaning, remedy = "another client took over the session", "give each client a client_id of its own"
	case 0x8F, 0x90:
		meaning, remedy = "the topic is not acceptable", "check the topic against the broker's rules"
	case codePacketTooLarge:
		meaning, remedy = "the message is too large", "raise the broker's limit on packet size"
	case 0x96, 0x97, 0x9F:
		meaning, remedy = "a quota or rate is exceeded", "raise the broker's limits"
	case codeNoRetain:
		meaning, remedy = "it does not retain messages", "allow retained messages in the broker"
	case codeNoQoS:
		meaning, remedy = "it does not offer this QoS", "allow QoS 1 in the broker"
	case 0x9E:
		meaning, remedy = "it has no shared subscriptions", "remove $share from the topic"
	case 0xA2:
		meaning, remedy = "it allows no wildcards", "list the topics one by one"
	case 0:
		step, meaning = StepNetwork, "no reason given"
	}
	if text != "" {
		meaning += fmt.Sprintf(" (%.200q)", text)
	}
	return &Error{Step: step, Code: code, Err: fmt.Errorf("the broker %s: %s", what, meaning), Remedy: remedy}
}

// linkError classifies an error of the transport. remedy is for the network.
func linkError(err error, remedy string) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	e := broker.LinkError(err, remedy)
	return &Error{Step: e.Step, Err: e.Err, Remedy: e.Remedy}
}
