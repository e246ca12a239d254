package amqp

import (
	"errors"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/amqpsink"
)

var errNacked = errors.New("the broker refused a message; its queue may be full")

// channel is in confirm mode.
type channel struct {
	*amqp.Channel
	closed func() *amqp.Error
	// returns has room for a whole window, as the client drops what does not fit.
	returns chan amqp.Return
	// returned has the reason for each return. It belongs to the receipts.
	returned map[route]string
	// overloaded says that the broker has closed it over a message's size.
	overloaded bool
}

// route is all that ties a return to its message, as it has no delivery tag.
type route struct{ id, key string }

func (l *link) openChannel() error {
	ch, err := l.conn.Channel()
	if err != nil {
		return err
	}
	l.channel = &channel{
		Channel: ch, closed: reason(ch.NotifyClose), returned: map[route]string{},
		returns: ch.NotifyReturn(make(chan amqp.Return, l.window)),
	}
	return ch.Confirm(false)
}

func (l *link) Mend() {
	if l.channel.overloaded {
		_ = l.openChannel() // After a failure the channel is a closed one.
	}
}

func (l *link) Publish(r *northbound.Record) (amqpsink.Receipt, northbound.Outcome) {
	id := amqpsink.MessageID(r)
	if len(r.Key) > maxName || len(id) > maxName {
		return nil, northbound.Outcome{Verdict: northbound.BadMessage, Err: fmt.Errorf(
			"its routing key has %d bytes and its ID %d, and AMQP allows %d for each", len(r.Key), len(id), maxName)}
	}
	const mandatory, immediate = true, false
	confirm, err := l.channel.PublishWithDeferredConfirm(l.exchange, r.Key, mandatory, immediate, amqp.Publishing{
		MessageId: id, ContentType: r.ContentType, ContentEncoding: r.ContentEncoding,
		Headers: amqpsink.Headers(r), DeliveryMode: amqp.Persistent, Body: r.Body,
	})
	if err != nil {
		return nil, amqpsink.Failed(explain(l.channel.closed()))
	}
	return func() northbound.Outcome { return l.judge(r, confirm.Wait()) }, northbound.Outcome{}
}

// judge reads a confirm. The broker also acks what it returns, and the client
// reports a closed channel as a nack.
func (l *link) judge(r *northbound.Record, acked bool) northbound.Outcome {
	ch := l.channel
	why, returned := ch.wasReturned(route{amqpsink.MessageID(r), r.Key})
	switch {
	case returned:
		return northbound.Outcome{Verdict: northbound.BadConfig, Err: fmt.Errorf(
			"%w: exchange %q returned routing key %q (%s); bind a queue to it", amqpsink.ErrNoQueue, l.exchange, r.Key, why)}
	case acked:
		return northbound.Outcome{Verdict: northbound.Accepted}
	case !ch.IsClosed():
		return northbound.Outcome{Verdict: northbound.Retry, Err: errNacked}
	}
	fault := ch.closed()
	if fault.Code != amqp.PreconditionFailed && fault.Code != amqp.ContentTooLarge || len(r.Body) <= amqpsink.SafeSize {
		return amqpsink.Failed(explain(fault))
	}
	// RabbitMQ has no code of its own for a message that is too large, but these
	// have no property for which another precondition could fail.
	ch.overloaded = true
	return amqpsink.Failed(fmt.Errorf("%w: %s", northbound.ErrTooLarge, fault.Reason))
}

// wasReturned is called after a message's confirm, which follows its return. A
// return ends the connection, so none needs to be forgotten.
func (ch *channel) wasReturned(r route) (why string, returned bool) {
	for len(ch.returns) > 0 {
		back := <-ch.returns
		ch.returned[route{back.MessageId, back.RoutingKey}] = back.ReplyText
	}
	why, returned = ch.returned[r]
	return why, returned
}
