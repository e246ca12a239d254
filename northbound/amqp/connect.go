package amqp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/taglift/taglift/broker"
	brokeramqp "github.com/taglift/taglift/broker/amqp"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/amqpsink"
)

// link is a connection with one channel at a time.
type link struct {
	*target
	conn    *amqp.Connection
	channel *channel
	closed  func() *amqp.Error // waits for the connection's end
	blocked atomic.Pointer[amqp.Blocking]
	drain   sync.WaitGroup
}

func (t *target) attach(_ context.Context, socket *brokeramqp.Socket) (amqpsink.Link, northbound.Traits, error) {
	conn, err := t.Open(socket, t.client)
	if err != nil {
		return nil, northbound.Traits{}, err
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
	if fault, ok := errors.AsType[*amqp.Error](err); ok && fault.Server && fault.Code == amqp.NotFound {
		return &northbound.ConfigError{Err: fmt.Errorf("%w: %s; create it on the broker", amqpsink.ErrNoQueue, fault.Reason)}
	}
	err = brokeramqp.Explain(err)
	if refusal, ok := errors.AsType[*broker.Error](err); ok {
		return &northbound.ConfigError{Err: refusal.Err}
	}
	return err
}
