// Package memory is a broker inside the process, for testing a gateway's
// configuration, mapping and streams with no server.
package memory

import (
	"context"
	"slices"
	"sync"

	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/payload"
)

// Broker keeps each topic's messages until one reader takes them. The zero
// value is ready, and is safe for concurrent use.
type Broker struct {
	mu      sync.Mutex
	topics  map[string][]northbound.Record
	changed chan struct{}
}

// Connectors returns the source type and the sink type "memory". Both take the
// key `topic`, and the source also the keys that describe payloads.
func (b *Broker) Connectors() pipeline.Connectors {
	return pipeline.Connectors{
		Sources: []southbound.Connector{{Type: "memory", New: b.newSource, Listens: true, Datasource: "topic"}},
		Sinks:   []northbound.Connector{{Type: "memory", New: b.newSink}},
	}
}

// Publish adds a payload to a topic.
func (b *Broker) Publish(topic string, body []byte) { b.add(topic, northbound.Record{Body: body}) }

// Next takes a topic's oldest message, and waits for one until ctx ends.
func (b *Broker) Next(ctx context.Context, topic string) (northbound.Record, error) {
	for {
		b.mu.Lock()
		if waiting := b.topics[topic]; len(waiting) > 0 {
			b.topics[topic] = waiting[1:]
			b.mu.Unlock()
			return waiting[0], nil
		}
		if b.changed == nil {
			b.changed = make(chan struct{})
		}
		changed := b.changed
		b.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return northbound.Record{}, ctx.Err()
		}
	}
}

func (b *Broker) add(topic string, r northbound.Record) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.topics == nil {
		b.topics = map[string][]northbound.Record{}
	}
	r.Body = slices.Clone(r.Body)
	if b.topics[topic] = append(b.topics[topic], r); b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

type source struct {
	*payload.Reader
	broker *Broker
	topic  string
}

func (b *Broker) newSource(setup southbound.Setup) southbound.Source {
	var o struct {
		payload.Options
		Topic string `yaml:"topic"`
	}
	if setup.Options.Decode(&o); o.Topic == "" {
		setup.Options.Errorf("topic", "is required")
	}
	return &source{o.Reader(setup), b, o.Topic}
}

func (s *source) Run(ctx context.Context, out *southbound.Output) error {
	err := out.Up(ctx, true)
	for err == nil {
		var r northbound.Record
		if r, err = s.broker.Next(ctx, s.topic); err == nil {
			body := payload.Body{Address: s.topic, Data: r.Body, ContentType: r.ContentType, ContentEncoding: r.ContentEncoding, ID: r.ID}
			err = s.Deliver(ctx, out, body, southbound.Event{})
			out.Flush() // A test has no flash to spare.
		}
	}
	return err
}

type sink struct {
	Topic  string `yaml:"topic"`
	broker *Broker
}

func (b *Broker) newSink(setup northbound.Setup) northbound.Sink {
	s := &sink{broker: b}
	if setup.Options.Decode(s); s.Topic == "" {
		setup.Options.Errorf("topic", "is required")
	}
	return s
}

func (s *sink) Open(context.Context) (northbound.Traits, error) { return northbound.Traits{}, nil }

func (s *sink) Send(_ context.Context, records []northbound.Record) []northbound.Outcome {
	for _, r := range records {
		s.broker.add(s.Topic, r)
	}
	return slices.Repeat([]northbound.Outcome{{Verdict: northbound.Accepted}}, len(records))
}

func (s *sink) Close() error { return nil }
