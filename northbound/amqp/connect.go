package amqp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/amqpsink"
)

// heartbeat has the client give up a connection after 15 s of silence.
const heartbeat = 10 * time.Second

// link is a connection with one channel at a time.
type link struct {
	*target
	conn    *amqp.Connection
	channel *channel
	closed  func() *amqp.Error // waits for the connection's end
	blocked atomic.Pointer[amqp.Blocking]
	drain   sync.WaitGroup
}

func (t *target) attach(_ context.Context, socket *amqpsink.Socket) (amqpsink.Link, northbound.Traits, error) {
	var login amqp.Authentication = &amqp.PlainAuth{Username: t.Username, Password: t.Password}
	if t.SASL == amqpsink.External {
		login = &amqp.ExternalAuth{}
	}
	conn, err := amqp.Open(socket, amqp.Config{
		SASL: []amqp.Authentication{login}, Vhost: t.vhost, Heartbeat: heartbeat, Locale: "en_US", FrameSize: 128 << 10,
		Properties: amqp.Table{"product": "Taglift", "connection_name": t.client},
	})
	if err != nil {
		return nil, northbound.Traits{}, t.loginError(err, socket.Failure())
	}
	l := &link{target: t, conn: conn, closed: reason(conn.NotifyClose)}
	blocks := conn.NotifyBlocked(make(chan amqp.Blocking, 1))
	l.drain.Go(func() {
		for b := range blocks {
			l.blocked.Store(&b)
		}
	})
	if err = l.probe(); err == nil {
		err = l.openChannel()
	}
	if err != nil {
		l.Close()
		return nil, northbound.Traits{}, explain(err)
	}
	return l, northbound.Traits{Key: t.key}, nil
}

// loginError explains a failed handshake. The client's own errors are guesses
// from the step at which the broker hung up.
func (t *target) loginError(err, ofSocket error) error {
	fault, _ := errors.AsType[*amqp.Error](err)
	switch {
	case errors.Is(err, amqp.ErrSASL):
		err = fmt.Errorf("the broker does not offer the %s login", t.SASL)
	case errors.Is(err, amqp.ErrCredentials) && t.SASL == amqpsink.External:
		err = errors.New("the login was refused: the broker needs a user for the name in tls.cert")
	case errors.Is(err, amqp.ErrCredentials):
		err = errors.New("the login was refused: check username and password")
	case fault != nil && fault.Server:
		return explain(err)
	default:
		return fmt.Errorf("no AMQP 0-9-1 handshake: %w; if this lasts, check the port", cmp.Or(ofSocket, err))
	}
	return &northbound.ConfigError{Err: err}
}

// probe checks that the exchange or the queue exists. A login that may publish
// need not be allowed to ask, so no other refusal counts.
func (l *link) probe() error {
	ch, err := l.conn.Channel()
	if err != nil {
		return err
	}
	defer ch.Close()
	if l.exchange != "" {
		err = ch.ExchangeDeclarePassive(l.exchange, amqp.ExchangeDirect, true, false, false, false, nil)
	} else if l.queue != "" {
		_, err = ch.QueueDeclarePassive(l.queue, true, false, false, false, nil)
	}
	if fault, ok := errors.AsType[*amqp.Error](err); ok && fault.Code == amqp.NotFound {
		return err
	}
	return nil
}

func (l *link) Stalled() error {
	if b := l.blocked.Load(); b != nil && b.Active {
		return fmt.Errorf("the broker has blocked the connection: %s", b.Reason)
	}
	return nil
}

func (l *link) Err() error {
	return explain(l.closed())
}

func (l *link) Close() {
	l.conn.Close()
	l.drain.Wait()
}

// reason returns a function that waits for a connection or a channel to close,
// and says why it did.
func reason(notify func(chan *amqp.Error) chan *amqp.Error) func() *amqp.Error {
	closes := notify(make(chan *amqp.Error, 1))
	return sync.OnceValue(func() *amqp.Error { return cmp.Or(<-closes, amqp.ErrClosed) })
}

// explain words the end of a connection or a channel, and marks what a person
// must mend.
func explain(err error) error {
	fault, ok := errors.AsType[*amqp.Error](err)
	switch {
	case !ok:
		return fmt.Errorf("the connection was lost: %w", err)
	case !fault.Server:
		return fmt.Errorf("the connection was lost: %s", fault.Reason)
	}
	switch fault.Code {
	case amqp.NotFound:
		return &northbound.ConfigError{Err: fmt.Errorf("%w: %s; create it on the broker", amqpsink.ErrNoQueue, fault.Reason)}
	case amqp.AccessRefused, amqp.NotAllowed, amqp.InvalidPath, amqp.PreconditionFailed, amqp.NotImplemented:
		return &northbound.ConfigError{Err: fmt.Errorf("the broker refuses: %s", fault.Reason)}
	}
	return fmt.Errorf("the broker closed the connection: %s", fault.Reason)
}
