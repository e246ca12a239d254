package amqpsink_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/amqp"
	"github.com/taglift/taglift/northbound/amqp1"
)

const maxMessage = 64 << 10

// dialect is a sink, with its way to name a destination in RabbitMQ.
type dialect struct {
	northbound.Connector
	toQueue    string // a format for a queue's name
	toExchange string // a format for an exchange's name and a key
}

func dialects() []dialect {
	return []dialect{
		{amqp.Connector(), "exchange: \"\"\nrouting_key: %s\n", "exchange: %s\nrouting_key: %q\n"},
		{amqp1.Connector(), "address: /queues/%s\n", "address: /exchanges/%s/{subject}\nsubject: %q\n"},
	}
}

// spoken returns the dialects that a broker speaks in full.
func spoken(rabbit *testenv.RabbitMQ) []dialect {
	if rabbit.AMQP1 {
		return dialects()
	}
	return dialects()[:1]
}

// trial is one test of one sink against the shared broker.
type trial struct {
	*testing.T
	dialect
	rabbit *testenv.RabbitMQ
	vhost  string

	plant *sinktest.Plant
	feed  *sinktest.Feed
	oven  *message.Series
}

func newTrial(t *testing.T, rabbit *testenv.RabbitMQ, d dialect) *trial {
	if d.Type == "amqp1" && !rabbit.AMQP1 {
		t.Skip("needs RabbitMQ 4; `make test` installs it where there is micromamba")
	}
	plant := sinktest.NewPlant(t)
	return &trial{
		T: t, dialect: d, rabbit: rabbit,
		plant: plant, feed: sinktest.NewFeed(sinktest.Site, "plant"), oven: plant.Series("oven", "temp", ""),
	}
}

func (t *trial) check(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// admin works on a connection of its own, which outlasts no restart.
func (t *trial) admin(do func(*amqp091.Channel) error) {
	t.Helper()
	conn, err := amqp091.Dial("amqp://" + t.rabbit.Addr + "/" + t.vhost + "?heartbeat=600")
	t.check(err)
	defer conn.Close()
	ch, err := conn.Channel()
	t.check(err)
	t.check(do(ch))
}

// queue is a durable queue, and all that has been taken from it.
type queue struct {
	t     *trial
	name  string
	taken []amqp091.Delivery
}

func (t *trial) missingQueue() *queue { return &queue{t: t, name: rand.Text()} }

func (t *trial) queue(args amqp091.Table) *queue {
	q := t.missingQueue()
	q.declare(args)
	return q
}

func (q *queue) declare(args amqp091.Table) {
	q.t.admin(func(ch *amqp091.Channel) error {
		_, err := ch.QueueDeclare(q.name, true, false, false, false, args)
		return err
	})
}

// bind makes a topic exchange with the queue's name, if there is none.
func (q *queue) bind(pattern string) {
	q.t.admin(func(ch *amqp091.Channel) error {
		q.t.check(ch.ExchangeDeclare(q.name, amqp091.ExchangeTopic, true, false, false, false, nil))
		return ch.QueueBind(q.name, pattern, q.name, false, nil)
	})
}

func (q *queue) direct() string { return fmt.Sprintf(q.t.toQueue, q.name) }

func (q *queue) routed(key string) string { return fmt.Sprintf(q.t.toExchange, q.name, key) }

// received empties the queue, and returns all that it has ever held.
func (q *queue) received() (records []northbound.Record) {
	q.t.admin(func(ch *amqp091.Channel) error {
		for {
			d, ok, err := ch.Get(q.name, true)
			if !ok {
				return err
			}
			q.taken = append(q.taken, d)
		}
	})
	for _, d := range q.taken {
		records = append(records, northbound.Record{ID: d.MessageId, Key: d.RoutingKey, ContentEncoding: d.ContentEncoding, Body: d.Body})
	}
	return records
}

func (t *trial) store(n int) { t.feed.Append(t.plant.Messages(n, t.oven)...) }

func (t *trial) start(options string) *sinktest.Run {
	return t.startAt("amqp://"+t.rabbit.Addr, options)
}

func (t *trial) startAt(url, options string) *sinktest.Run {
	return sinktest.Start(t.T, t.Connector, "url: "+url+"\n"+options, t.feed)
}

// open returns a sink without a forwarder.
func (t *trial) open(addr, options string) northbound.Sink {
	sink, _, err := sinktest.New(t, t.Connector, "url: amqp://"+addr+"\n"+options)
	t.check(err)
	_, err = sink.Open(t.Context())
	t.check(err)
	return sink
}

// says waits until the sink's status gives a reason that holds text.
func says(run *sinktest.Run, text string) northbound.Status {
	return run.Wait("the reason "+text, func(s northbound.Status) bool { return strings.Contains(s.Error, text) })
}

// books checks that some messages wait, and all others are delivered.
func (t *trial) books(run *sinktest.Run, waiting uint64) {
	t.Helper()
	end, _ := t.feed.End()
	run.CheckBooks("plant", northbound.Books{Stored: end, Delivered: end - waiting, Waiting: waiting})
}

// arrives checks that all that was stored reaches a queue once, and in order.
func (t *trial) arrives(run *sinktest.Run, q *queue) {
	t.Helper()
	run.WaitDrained()
	t.books(run, 0)
	sinktest.Check(t, sinktest.Decode(t, q.received()), sinktest.Numbers(t.feed.Messages()...), true)
}
