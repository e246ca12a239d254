package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
)

// Step says which part of reaching a server failed. The values are those of
// southbound.Step, so one converts to the other.
type Step string

// The steps. All but StepNetwork need a person. A missing permission is a
// matter of the login.
const (
	StepNetwork     Step = "network"
	StepCertificate Step = "certificate"
	StepLogin       Step = "login"
)

// Error is a failure of the link, or a refusal by the server.
type Error struct {
	Step   Step
	Err    error
	Remedy string
}

func (e *Error) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// LinkError classifies an error of the transport, unless it holds an *Error
// already. remedy is for the network.
func LinkError(err error, remedy string) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Error{StepCertificate, err,
			"set tls.ca to the authority that signed the broker's certificate; check tls.server_name and this machine's clock"}
	}
	// This is the only form in which crypto/tls shows an alert from the peer.
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return &Error{StepCertificate, err, "set tls.cert and tls.key to a certificate that the broker trusts"}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the broker closed the connection: %w", err)
	} else if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in time: %w", err)
	}
	return &Error{StepNetwork, err, remedy}
}
