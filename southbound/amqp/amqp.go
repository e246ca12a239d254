// Package amqp reads a queue or a stream over AMQP 0-9-1, the protocol of RabbitMQ.
package amqp

import (
	"cmp"

	brokeramqp "github.com/taglift/taglift/broker/amqp"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/internal/consume"
)

// Connector returns the source type "amqp".
func Connector() southbound.Connector {
	return southbound.Connector{Type: "amqp", New: newSource, Listens: true, Datasource: "queue"}
}

// The embedded structs need different names.
type (
	brokerOptions  = brokeramqp.Options
	consumeOptions = consume.Options
)

type options struct {
	brokerOptions
	consumeOptions
	Group string `yaml:"group"`
	// Queue exists already. Without it, the source binds one of its own to Exchange.
	Queue      string `yaml:"queue"`
	Exchange   string `yaml:"exchange"`
	RoutingKey string `yaml:"routing_key"`
	Prefetch   int    `yaml:"prefetch"`
}

// receipt is a delivery's tag, and in a stream the offset after it.
type receipt struct {
	tag  uint64
	next int64
}

type message = consume.Message[receipt]

type source struct {
	consume.Source[receipt]
	endpoint                    brokeramqp.Endpoint
	queue, exchange, routingKey string
	probe                       bool
	// marks is set if the queue is a stream, whose reader keeps its own position.
	marks *consume.Marks[int64]
}

func newSource(setup southbound.Setup) southbound.Source {
	o, report := options{Prefetch: 1024}, setup.Options
	report.Decode(&o)
	s := &source{endpoint: o.Endpoint091(report), queue: o.Queue, exchange: o.Exchange, routingKey: cmp.Or(o.RoutingKey, "#"), probe: setup.Probe}
	s.Plan = o.Plan(setup, &consume.GroupOptions{Group: o.Group}, consume.Offsets{Pattern: `\d{1,18}`, Example: "0"})
	s.Open, s.Window = s.open, o.Prefetch
	if o.Start != "" {
		s.marks = consume.NewMarks[int64](setup, s.Plan)
	}
	o.check(report)
	return s
}

func (o *options) check(report southbound.Options) {
	switch {
	case o.Queue == "" && o.Exchange == "":
		report.Errorf("queue", "is required, unless exchange is given")
	case o.Queue != "" && o.Exchange+o.RoutingKey != "":
		report.Errorf("queue", "is read as it is bound on the broker, so leave out exchange and routing_key")
	case o.Queue != "" && o.Group != "":
		report.Errorf("group", "is not needed with queue, as all that read a queue share it")
	case o.Queue == "" && o.Start != "":
		report.Errorf("start", "applies only to a queue that is a stream")
	}
	for key, name := range map[string]string{"queue": o.Queue, "exchange": o.Exchange, "routing_key": o.RoutingKey} {
		if len(name) > brokeramqp.MaxName {
			report.Errorf(key, "is longer than %d bytes", brokeramqp.MaxName)
		}
	}
	if o.Prefetch < 1 || o.Prefetch > 65535 {
		report.Errorf("prefetch", "must be from 1 to 65535")
	}
}
