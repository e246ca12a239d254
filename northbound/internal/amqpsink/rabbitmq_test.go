package amqpsink_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
)

// TestRabbitMQ holds every test that needs the broker, so that it starts once.
func TestRabbitMQ(t *testing.T) {
	rabbit := testenv.StartRabbitMQ(t, fmt.Sprint("max_message_size = ", maxMessage))
	t.Run("sinks", func(t *testing.T) {
		for name, play := range map[string]func(*trial){
			"properties": properties, "subject": subject, "routing keys": routingKeys, "long key": longKey,
			"unroutable": unroutable, "missing exchange": missingExchange, "missing queue": missingQueue,
			"deleted queue": deletedQueue, "deleted exchange": deletedExchange,
			"full queue": fullQueue, "strict order": strictOrder, "quorum queue": quorumQueue,
			"oversized": oversized, "oversized batch": oversizedBatch,
			"logins": logins, "refusals": refusals, "virtual host": virtualHost,
		} {
			for _, d := range dialects() {
				t.Run(d.Type+" "+name, func(t *testing.T) {
					t.Parallel()
					play(newTrial(t, rabbit, d))
				})
			}
		}
	})
	// These take up to half a minute to fail, which passes during the other tests.
	silent := map[string]<-chan error{}
	for _, d := range spoken(rabbit) {
		silent[d.Type] = goSilent(newTrial(t, rabbit, d))
	}
	t.Run("alarm", func(t *testing.T) { alarm(t, rabbit) })
	for _, d := range dialects() {
		t.Run(d.Type+" suite", func(t *testing.T) { suite(newTrial(t, rabbit, d)) })
	}
	for name, lost := range silent {
		t.Run(name+" silent while idle", func(t *testing.T) {
			select {
			case err := <-lost:
				// It must be the broker's heartbeats that fail, and not the sink's.
				if text := fmt.Sprint(err); !strings.Contains(text, "read tcp") || !strings.Contains(text, "timeout") {
					t.Errorf("the reason is %q", text)
				}
			case <-time.After(testenv.Patience):
				t.Error("the sink has not noticed")
			}
		})
	}
}

// goSilent watches an idle link that swallows all traffic.
func goSilent(t *trial) <-chan error {
	proxy := testenv.StartProxy(t, t.rabbit.Addr)
	sink := t.open(proxy.Addr, t.queue(nil).direct())
	proxy.Swallow()
	lost := make(chan error, 1)
	go func() {
		defer sink.Close()
		lost <- sink.(northbound.Watcher).Watch(t.Context())
	}()
	return lost
}

func suite(t *trial) {
	sinktest.Suite(t.T, t.Connector, sinktest.Peer{
		Addr: t.rabbit.Addr, MaxMessage: maxMessage,
		Restart: func(*testing.T) { t.rabbit.Restart() },
		Destination: func(scenario *testing.T) sinktest.Destination {
			q := newTrial(scenario, t.rabbit, t.dialect).queue(nil)
			q.bind("#")
			as := func(password string) func(string) string {
				return func(addr string) string {
					return "url: amqp://taglift:" + password + "@" + addr + "\n" + q.routed("{site}.{asset}")
				}
			}
			return sinktest.Destination{Options: as("taglift"), WrongLogin: as(sinktest.WrongSecret), Received: q.received}
		},
	})
}

func unroutable(t *trial) {
	q := t.queue(nil)
	q.bind("press")
	t.feed.Append(t.plant.Messages(5, t.plant.Series("press", "force", ""))...)
	t.store(30)
	run := t.start(q.routed("{asset}"))
	run.Wait("some resends", func(s northbound.Status) bool { return s.Resends > 2 })
	if status := says(run, "bind a queue"); !strings.Contains(status.Error, "oven") {
		t.Errorf("the reason %q does not name the key", status.Error)
	}
	t.books(run, 30)
	q.bind("oven")
	t.arrives(run, q)
}

func missingExchange(t *trial) {
	q := t.queue(nil)
	t.store(30)
	run := t.start(q.routed("plant"))
	if status := run.WaitPaused(); !strings.Contains(status.Error, q.name) {
		t.Errorf("the reason %q does not name the exchange", status.Error)
	}
	t.books(run, 30)
	run.Stop() // or it might publish between the exchange and its binding
	q.bind("#")
	t.arrives(t.start(q.routed("plant")), q)
}

// missingQueue is reported although there is nothing to send.
func missingQueue(t *trial) {
	q := t.missingQueue()
	run := t.start(q.direct())
	if status := run.WaitPaused(); !strings.Contains(status.Error, q.name) {
		t.Errorf("the reason %q does not name the queue", status.Error)
	}
	t.store(30)
	t.books(run, 30)
	q.declare(nil)
	t.arrives(run, q)
}

// deletedQueue checks that its successor gets the context again.
func deletedQueue(t *trial) {
	q := t.queue(nil)
	t.store(10)
	run := t.start(q.direct())
	run.WaitDrained()
	t.admin(func(ch *amqp091.Channel) error {
		_, err := ch.QueueDelete(q.name, false, false, false)
		return err
	})
	t.store(30)
	says(run, "no queue")
	t.books(run, 30)
	q.declare(nil)
	run.WaitDrained()
	sinktest.Check(t, sinktest.Decode(t, q.received()), sinktest.Numbers(t.feed.Messages()[10:]...), true)
}

func deletedExchange(t *trial) {
	q := t.queue(nil)
	q.bind("#")
	t.store(10)
	run := t.start(q.routed("plant"))
	run.WaitDrained()
	t.admin(func(ch *amqp091.Channel) error { return ch.ExchangeDelete(q.name, false, false) })
	t.store(30)
	says(run, "no queue")
	t.books(run, 30)
}

func limited(length int32) amqp091.Table {
	return amqp091.Table{"x-max-length": length, "x-overflow": "reject-publish"}
}

func fullQueue(t *trial) {
	q := t.queue(limited(41))
	t.store(60)
	run := t.start(q.direct())
	if status := says(run, "may be full"); !status.Up {
		t.Errorf("a full queue has the sink down: %s", status.Error)
	}
	t.books(run, 20) // The context has a place too.
	q.received()
	run.WaitDrained()
	t.books(run, 0)
	// A queue that gains room in the middle of a window takes its later part first.
	arrivals := sinktest.Decode(t, q.received())
	slices.SortStableFunc(arrivals, func(a, b sinktest.Arrival) int { return int(a.Number - b.Number) })
	sinktest.Check(t, arrivals, sinktest.Numbers(t.feed.Messages()...), true)
}

func strictOrder(t *trial) {
	q := t.queue(limited(5))
	t.store(40)
	run := t.start(q.direct() + "max_in_flight: 1")
	says(run, "may be full")
	testenv.Eventually(t, "every message", func() bool { return len(q.received()) > 40 })
	t.arrives(run, q)
}

// quorumQueue has windows that are larger than RabbitMQ's grant of link credit.
func quorumQueue(t *trial) {
	q := t.queue(amqp091.Table{"x-queue-type": "quorum"})
	t.store(600)
	run := t.start(q.direct() + "max_in_flight: 500")
	t.arrives(run, q)
}

// oversized costs neither the connection nor a second copy of anything.
func oversized(t *trial) {
	q := t.queue(nil)
	run := t.start(q.direct())
	since := run.WaitDrained().Since
	t.feed.Append(append(t.plant.Messages(20, t.oven), t.plant.Bulky(maxMessage/3, slices.Repeat([]*message.Series{t.oven}, 8)...))...)
	t.store(20)
	t.arrives(run, q)
	if status := run.Status(); !status.Since.Equal(since) {
		t.Errorf("the sink has been down: %+v", status)
	}
}

func oversizedBatch(t *trial) {
	q := t.queue(nil)
	for range 30 {
		t.feed.Append(t.plant.Bulky(maxMessage/8, t.oven))
	}
	t.arrives(t.start(q.direct()+"batch: 100"), q)
}
