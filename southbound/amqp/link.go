package amqp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	brokeramqp "github.com/taglift/taglift/broker/amqp"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/internal/consume"
)

const (
	offsetHeader = "x-stream-offset"
	// farewell bounds the wait for the broker to agree to a close.
	farewell = time.Second
)

var errSilent = errors.New("the broker does not answer")

type link struct {
	*source
	out        *southbound.Output
	socket     *brokeramqp.Socket
	conn       *amqp.Connection
	channel    *amqp.Channel
	closes     chan *amqp.Error
	deliveries <-chan amqp.Delivery // nil in a probe of a queue, which takes nothing from it

	// unsaved is the position in a stream that is durable, but not saved yet.
	unsaved []consume.Mark[int64]
	saved   time.Time
}

func (s *source) open(ctx context.Context, out *southbound.Output) (_ consume.Link[receipt], resumed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, consume.Patience)
	defer cancel()
	l := &link{source: s, out: out}
	if l.socket, err = s.endpoint.Dial(ctx); err != nil {
		return nil, false, s.endpoint.Explain(err, err)
	}
	defer l.guard(ctx)()
	if l.conn, err = s.endpoint.Open(l.socket, s.Member); err != nil {
		l.socket.Close()
		return nil, false, s.endpoint.Explain(err, l.socket.Failure())
	}
	if resumed, err = l.attach(); err != nil {
		l.Close()
		return nil, false, brokeramqp.Explain(err)
	}
	return l, resumed, nil
}

// guard cuts the link if ctx ends first, as the client heeds none.
func (l *link) guard(ctx context.Context) (release func() bool) {
	return context.AfterFunc(ctx, func() { l.socket.Cut(errSilent) })
}

func (l *link) attach() (resumed bool, err error) {
	queue, resumed := l.queue, true
	if queue == "" && l.Mode != consume.Live {
		queue = l.Name
		resumed = l.exists(queue) == nil
	}
	if l.channel, err = l.conn.Channel(); err != nil {
		return false, err
	}
	l.closes = l.channel.NotifyClose(make(chan *amqp.Error, 1))
	var args amqp.Table
	switch {
	case l.marks != nil:
		resumed = l.marks.Use(l.endpoint.Path+"/"+queue, l.out)
		args = amqp.Table{offsetHeader: l.streamOffset()}
	case l.queue != "" && l.probe:
		return false, l.exists(queue)
	case l.queue == "":
		resumed = resumed && queue != ""
		queue, err = l.bind(queue, resumed)
	}
	if err == nil {
		err = l.channel.Qos(l.Window, 0, false)
	}
	if err == nil {
		l.deliveries, err = l.channel.Consume(queue, l.Member, false, false, false, false, args)
	}
	return resumed, err
}

// exists asks on a channel of its own, as the broker says no by closing it.
func (l *link) exists(queue string) error {
	ch, err := l.conn.Channel()
	if err != nil {
		return err
	}
	defer ch.Close()
	_, err = ch.QueueDeclarePassive(queue, true, false, false, false, nil)
	return err
}

// bind gives the source its own queue. One without a name ends with the connection.
func (l *link) bind(name string, exists bool) (string, error) {
	if temporary := name == ""; !exists {
		queue, err := l.channel.QueueDeclare(name, !temporary, temporary, temporary, false, nil)
		if name = queue.Name; err != nil {
			return "", err
		}
	}
	return name, l.channel.QueueBind(name, l.routingKey, l.exchange, false, nil)
}

func (l *link) streamOffset() any {
	next, known := l.marks.Taken[""]
	switch start := l.Start; {
	case known:
		return next
	case start.Latest:
		return "next"
	case start.Offset != "":
		next, _ = strconv.ParseInt(start.Offset, 10, 64) // It has been checked.
		return next
	case !start.Time.IsZero():
		return start.Time
	}
	return "first"
}

// Receive relies on the protocol's heartbeats to end a link that has gone silent.
func (l *link) Receive(ctx context.Context, take func(*message) error) error {
	select {
	case d, more := <-l.deliveries:
		if more {
			return l.hand(&d, take)
		}
		if !l.channel.IsClosed() {
			return errors.New("the broker ended the subscription; the queue may have been deleted")
		}
		return brokeramqp.Explain(cmp.Or(<-l.closes, amqp.ErrClosed))
	case <-time.After(consume.Poll):
		return l.socket.Failure()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *link) hand(d *amqp.Delivery, take func(*message) error) error {
	m := &message{Receipt: receipt{tag: d.DeliveryTag}}
	m.Body.Address, m.Body.Data, m.Body.ID = cmp.Or(d.RoutingKey, l.queue), d.Body, d.MessageId
	m.Body.ContentType, m.Body.ContentEncoding, m.Event.Redelivered = d.ContentType, d.ContentEncoding, d.Redelivered
	for name, value := range d.Headers {
		if bytes, ok := value.([]byte); ok {
			value = string(bytes)
		}
		m.SetHeader(name, fmt.Sprint(value))
	}
	// The timestamp property has whole seconds, which would merge readings.
	if ms, ok := d.Headers["timestamp_in_ms"].(int64); ok {
		m.Body.Time = time.UnixMilli(ms)
	}
	offset, inStream := d.Headers[offsetHeader].(int64)
	if inStream && l.marks == nil {
		return &southbound.Fault{Step: southbound.StepFirstValue, Err: fmt.Errorf("queue %s is a stream", l.queue), Remedy: "give start, such as earliest"}
	}
	m.Receipt.next, m.Event.Current = offset+1, inStream // A crash repeats some of a stream, unmarked.
	if err := take(m); err != nil {
		return err
	}
	if inStream {
		l.marks.Taken[""] = m.Receipt.next
	}
	return nil
}

func (l *link) Commit(ctx context.Context, receipts []receipt) error {
	last := receipts[len(receipts)-1]
	if l.marks != nil {
		if l.unsaved = []consume.Mark[int64]{{Position: last.next}}; time.Since(l.saved) >= consume.SaveEvery {
			l.save()
		}
	}
	defer l.guard(ctx)()
	const andAllBefore = true
	if err := l.channel.Ack(last.tag, andAllBefore); err != nil {
		return brokeramqp.Explain(err)
	}
	return nil
}

func (l *link) save() {
	if l.unsaved != nil {
		l.marks.Save(l.unsaved, l.out)
		l.unsaved, l.saved = nil, time.Now()
	}
}

func (l *link) Close() {
	l.save()
	defer time.AfterFunc(farewell, func() { l.socket.Close() }).Stop()
	if l.channel != nil {
		l.channel.Close() // The broker then settles the acknowledgements first.
	}
	l.conn.Close()
	l.socket.Close()
}
