package amqp

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/taglift/taglift/broker"
)

// MaxName is AMQP 0-9-1's limit on a name, a routing key and a message ID.
const MaxName = 255

// heartbeat has the client give up a connection after 15 s of silence.
const heartbeat = 10 * time.Second

// Endpoint091 is Endpoint for AMQP 0-9-1, whose Path is the virtual host.
func (o *Options) Endpoint091(report broker.Options) Endpoint {
	e := o.Endpoint(report, Plain, External)
	if e.SASL == "" { // as in every client of this protocol
		e.SASL, e.Username, e.Password = Plain, "guest", "guest"
	}
	if e.Path = cmp.Or(e.Path, "/"); len(e.Path) > MaxName {
		report.Errorf("url", "names a virtual host of more than %d bytes", MaxName)
	}
	return e
}

// Open logs in with AMQP 0-9-1. client is the name that the broker's console shows.
func (e *Endpoint) Open(socket *Socket, client string) (*amqp.Connection, error) {
	var login amqp.Authentication = &amqp.PlainAuth{Username: e.Username, Password: e.Password}
	if e.SASL == External {
		login = &amqp.ExternalAuth{}
	}
	conn, err := amqp.Open(socket, amqp.Config{
		SASL: []amqp.Authentication{login}, Vhost: e.Path, Heartbeat: heartbeat, Locale: "en_US", FrameSize: 128 << 10,
		Properties: amqp.Table{"product": "Taglift", "connection_name": client},
	})
	if err != nil {
		return nil, e.loginError(err, socket.Failure())
	}
	return conn, nil
}

// loginError explains a failed handshake. The client's own errors are guesses
// from the step at which the broker hung up.
func (e *Endpoint) loginError(err, ofSocket error) error {
	fault, _ := errors.AsType[*amqp.Error](err)
	refusal := &broker.Error{Step: broker.StepLogin, Err: errors.New("the login was refused")}
	switch {
	case errors.Is(err, amqp.ErrSASL):
		refusal.Err, refusal.Remedy = fmt.Errorf("the broker does not offer the %s login", e.SASL), "check sasl"
	case errors.Is(err, amqp.ErrCredentials) && e.SASL == External:
		refusal.Remedy = "the broker needs a user for the name in tls.cert"
	case errors.Is(err, amqp.ErrCredentials):
		refusal.Remedy = "check username and password"
	case fault != nil && fault.Server:
		return Explain(err)
	default:
		return fmt.Errorf("no AMQP 0-9-1 handshake: %w; if this lasts, check the port", cmp.Or(ofSocket, err))
	}
	return refusal
}

// Explain words the end of a connection or a channel of AMQP 0-9-1. What a
// person must mend is a *broker.Error.
func Explain(err error) error {
	fault, ok := errors.AsType[*amqp.Error](err)
	switch {
	case !ok:
		return fmt.Errorf("the connection was lost: %w", err)
	case !fault.Server:
		return fmt.Errorf("the connection was lost: %s", fault.Reason)
	}
	refusal := &broker.Error{Step: broker.StepLogin, Err: fmt.Errorf("the broker refuses: %s", fault.Reason)}
	switch fault.Code {
	case amqp.NotFound:
		refusal.Remedy = "create it on the broker"
	case amqp.AccessRefused, amqp.NotAllowed, amqp.InvalidPath, amqp.PreconditionFailed, amqp.NotImplemented:
		refusal.Remedy = "check the names, and what the login may do"
	default:
		return fmt.Errorf("the broker closed the connection: %s", fault.Reason)
	}
	return refusal
}
