package amqp1

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/Azure/go-amqp"

	brokeramqp "github.com/taglift/taglift/broker/amqp"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/amqpsink"
)

const (
	// idleTimeout is how long the broker may be silent. It is asked to speak
	// twice as often.
	idleTimeout = 30 * time.Second
	// writeTimeout leaves it to the forwarder's deadlines, which allow for a slow
	// link. With no timeout at all, the client fails its own keepalives.
	writeTimeout = time.Hour
	// envelope is more than a message's encoding adds to its fields.
	envelope = 256
)

// link is a connection with one session and one sender.
type link struct {
	*target
	socket *brokeramqp.Socket
	conn   *amqp.Conn
	sender *amqp.Sender
	// overloaded says that the broker has detached the sender over a message's size.
	overloaded atomic.Bool

	publishing atomic.Pointer[time.Time] // since when, or nil
	unsettled  atomic.Int32
}

func (t *target) attach(ctx context.Context, socket *brokeramqp.Socket) (amqpsink.Link, northbound.Traits, error) {
	conn, err := amqp.NewConn(ctx, socket, &amqp.ConnOptions{
		HostName: t.hostname, SASLType: t.login(), IdleTimeout: idleTimeout, WriteTimeout: writeTimeout,
		Properties: map[string]any{"product": "Taglift", "connection_name": t.client},
	})
	if err != nil {
		return nil, northbound.Traits{}, t.loginError(err, socket.Failure())
	}
	l := &link{target: t, socket: socket, conn: conn}
	if err := l.openSender(ctx); err != nil {
		l.Close()
		return nil, northbound.Traits{}, explain(err)
	}
	traits := northbound.Traits{Key: t.subject}
	if limit := int(min(l.sender.MaxMessageSize(), math.MaxInt32)); limit > 0 {
		traits.MaxRecord = max(limit-envelope-len(t.address), limit/2)
	}
	return l, traits, nil
}

func (t *target) login() amqp.SASLType {
	switch t.SASL {
	case brokeramqp.Plain:
		return amqp.SASLTypePlain(t.Username, t.Password)
	case brokeramqp.External:
		return amqp.SASLTypeExternal("")
	}
	return amqp.SASLTypeAnonymous()
}

// loginError explains a failed handshake. The client has no type for a refusal,
// but if the socket was sound, it is the broker's answer that ended it.
func (t *target) loginError(err, ofSocket error) error {
	if ofSocket != nil { // RabbitMQ also hangs up on a login that is barred from its virtual host.
		return fmt.Errorf("no AMQP 1.0 handshake: %w; if this lasts, check the port, and that the login may use the virtual host", ofSocket)
	}
	return &northbound.ConfigError{Err: fmt.Errorf(
		"the %s login was refused (%w); check the login and hostname, and that the broker speaks AMQP 1.0", t.SASL, err)}
}

func (l *link) openSender(ctx context.Context) error {
	session, err := l.conn.NewSession(ctx, nil)
	if err != nil {
		return err
	}
	address := l.address
	if l.relayed {
		address = ""
	}
	sender, err := session.NewSender(ctx, address, nil)
	if err == nil {
		l.sender = sender
	}
	return err
}

func (l *link) Mend() {
	if l.overloaded.Swap(false) {
		_ = l.openSender(context.Background()) // After a failure the sender is a detached one.
	}
}

func (l *link) Err() error {
	<-l.conn.Done()
	if err := l.conn.Err(); err != nil {
		return explain(err)
	}
	return nil
}

func (l *link) Close() { l.conn.Close() }

// explain words an error of the client, and marks what a person must mend.
func explain(err error) error {
	fault, ok := errors.AsType[*amqp.Error](err)
	if !ok {
		return fmt.Errorf("the connection was lost: %w", err)
	}
	text := string(fault.Condition)
	if fault.Description != "" {
		text = fault.Description + " (" + text + ")"
	}
	switch fault.Condition {
	case amqp.ErrCondMessageSizeExceeded:
		return fmt.Errorf("%w: %s", northbound.ErrTooLarge, text)
	case amqp.ErrCondNotFound, amqp.ErrCondResourceDeleted:
		return &northbound.ConfigError{Err: fmt.Errorf("%w: %s; check address, or create it on the broker", amqpsink.ErrNoQueue, text)}
	case amqp.ErrCondUnauthorizedAccess, amqp.ErrCondNotAllowed, amqp.ErrCondInvalidField,
		amqp.ErrCondNotImplemented, amqp.ErrCondPreconditionFailed:
		return &northbound.ConfigError{Err: fmt.Errorf("the broker refuses: %s", text)}
	}
	return fmt.Errorf("the broker reports: %s", text)
}
