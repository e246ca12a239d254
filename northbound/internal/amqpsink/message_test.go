package amqpsink_test

import (
	"context"
	"slices"
	"strings"

	goamqp "github.com/Azure/go-amqp"
	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/northbound"
)

func properties(t *trial) {
	q := t.queue(nil)
	t.store(1)
	run := t.start(q.direct())
	run.WaitDrained()
	run.Stop()
	t.store(3)
	t.arrives(t.start(q.direct()+"batch: {compression: zstd}"), q)

	stored := t.feed.Messages()
	single, batch := q.taken[1], q.taken[len(q.taken)-1]
	if single.MessageId != stored[0].ID.String() || !strings.HasPrefix(single.ContentType, "application/trig") ||
		single.ContentEncoding != "" || single.Headers[northbound.HeaderFirst] != nil {
		t.Errorf("a message arrived as %+v", single)
	}
	if batch.MessageId == "" || batch.ContentType == "" || batch.ContentEncoding != "zstd" ||
		batch.Headers[northbound.HeaderFirst] != stored[1].ID.String() || batch.Headers[northbound.HeaderLast] != stored[3].ID.String() {
		t.Errorf("a batch arrived as %+v", batch)
	}
	for _, d := range q.taken {
		if d.DeliveryMode != amqp091.Persistent {
			t.Errorf("%s is not persistent", d.MessageId)
		}
	}
}

// subject reads a key as a consumer of AMQP 1.0 sees it.
func subject(t *trial) {
	if t.Type != "amqp1" {
		t.Skip("only AMQP 1.0 has a subject")
	}
	q := t.queue(nil)
	t.store(1)
	t.start(q.direct() + `subject: "{site}.{asset}"`).WaitDrained()

	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	conn, err := goamqp.Dial(ctx, "amqp://guest:guest@"+t.rabbit.Addr, nil)
	t.check(err)
	defer conn.Close()
	session, err := conn.NewSession(ctx, nil)
	t.check(err)
	receiver, err := session.NewReceiver(ctx, "/queues/"+q.name, nil)
	t.check(err)
	m, err := receiver.Receive(ctx, nil)
	t.check(err)
	if p := m.Properties; p.Subject == nil || *p.Subject != "test.oven" || p.To != nil {
		t.Errorf("the properties are %+v", p)
	}
}

// routingKeys checks that an asset's name stays one word.
func routingKeys(t *trial) {
	q := t.queue(nil)
	q.bind("test.plant.plc.*")
	t.feed.Append(t.plant.Message(t.plant.Series("line.1/kühler #2*", "temp", ""), t.oven))
	t.arrives(t.start(q.routed("{site}.{stream}.{source}.{asset}")), q)
	var keys []string
	for _, record := range q.received() {
		keys = append(keys, record.Key)
	}
	slices.Sort(keys)
	want := []string{"test.plant.plc.line%2E1/k%C3%BChler%20%232%2A", "test.plant.plc.oven"}
	if keys = slices.Compact(keys); !slices.Equal(keys, want) {
		t.Errorf("the keys are %q, want %q", keys, want)
	}
}

func longKey(t *trial) {
	if t.Type != "amqp" {
		t.Skip("only AMQP 0-9-1 limits a key")
	}
	q := t.queue(nil)
	q.bind("#")
	t.feed.Append(t.plant.Message(t.plant.Series(strings.Repeat("a", 256), "temp", "")))
	t.store(10)
	run := t.start(q.routed("{asset}"))
	run.WaitDrained()
	run.CheckBooks("plant", northbound.Books{Stored: 11, Delivered: 10, DeadLettered: 1})
	sinktest.Check(t, sinktest.Decode(t, q.received()), sinktest.Numbers(t.feed.Messages()[1:]...), true)
}
