package pipe

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/southbound"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"<-":                                  `stdin {"format":"trig"}`,
		"<a b.nq.gz":                          `file {"format":"nquads","path":"a b.nq.gz"}`,
		"<file:a.ttl?follow&start=2":          `file {"follow":"true","format":"turtle","path":"a.ttl","start":"2"}`,
		"<mqtt://h/a/+/#?qos=0":               `mqtt {"format":"trig","qos":"0","topics":"a/+/#","url":"mqtt://h"}`,
		">kafka://u:p%40@a,b:1/t?tls.ca=x":    `kafka {"format":"trig","password":"p@","tls":{"ca":"x"},"topic":"t","url":"kafka://a,kafka://b:1","username":"u"}`,
		"<amqps://h/q?vhost=a%2Fb&prefetch=1": `amqp {"format":"trig","prefetch":"1","queue":"q","url":"amqps://h/a%2Fb"}`,
		">kinesis://plant?format=jelly":       `kinesis {"format":"jelly","stream_name":"plant"}`,
		">https://h/in?a=1#token=t":           `http {"format":"trig","token":"t","url":"https://h/in?a=1"}`,
		"<https://u:secret@h/in?key=secret":   "https://h/in: a web address can only be an output",
		"<nats://u:sec/ret@h/a":               "nats://: write a / or a ?",
		"<nats://u:sec?ret@h/a":               "nats://: write a / or a ?",
		"<nats://u:secret@h/a?subject=b":      "nats://h/a: subject is given twice",
		">a.nq.gz":                            "a.nq.gz: an output is not compressed",
	} {
		e, err := Parse(text[1:], text[0] == '<', "")
		options, _ := json.Marshal(e.options)
		got := fmt.Sprintf("%s %s", e.Type, options)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("nats://u:p@h/a?tls.ca=x&tls=y", true)
	f.Add("file://a.nq?b.c.d", false)
	f.Fuzz(func(t *testing.T, text string, input bool) {
		if e, err := Parse(text, input, ""); err == nil && e.Type == "" {
			t.Errorf("%q has neither a type nor an error", text)
		}
	})
}

// flood is a source that never runs dry.
type flood struct {
	Topic  string `yaml:"topic"`
	URL    string `yaml:"url"`
	Format string `yaml:"format"`
	acked  *atomic.Int64
}

func (f *flood) Run(ctx context.Context, out *southbound.Output) (err error) {
	name := rdf.IRI("urn:" + f.Topic)
	for err == nil {
		err = out.Emit(ctx, southbound.Event{Quads: []rdf.Quad{{Subject: name, Predicate: name, Object: name}}, Ack: func() { f.acked.Add(1) }})
	}
	return err
}

// slow is a sink that takes a second over each load.
type slow struct {
	Topic string `yaml:"topic"`
	URL   string `yaml:"url"`
	took  func(topic, body string)
}

func (s *slow) Open(context.Context) (northbound.Traits, error) { return northbound.Traits{}, nil }
func (s *slow) Close() error                                    { return nil }

func (s *slow) Send(_ context.Context, records []northbound.Record) (outcomes []northbound.Outcome) {
	time.Sleep(time.Second) // on the test's own clock
	for _, r := range records {
		s.took(s.Topic, string(r.Body))
		outcomes = append(outcomes, northbound.Outcome{Verdict: northbound.Accepted})
	}
	return outcomes
}

func TestInputsConvergeFairlyAndAreAcknowledgedAfterEveryOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const buffer, count = 6, 300
		var acked, first, second, fromA atomic.Int64
		var p *Pipe
		took := func(topic, body string) {
			if topic == "first" {
				first.Add(1)
				return
			}
			if n := second.Add(1); n > first.Load() || acked.Load() >= n || int64(p.Progress().Read)-n > buffer+3 {
				t.Errorf("at message %d, the first output has %d, and %d of %d are acknowledged", n, first.Load(), acked.Load(), p.Progress().Read)
			}
			if strings.Contains(body, "urn:a") {
				fromA.Add(1)
			}
		}
		endpoints := func(input bool, names ...string) (all []Endpoint) {
			for _, name := range names {
				e, _ := Parse("test://host/"+name, input, "")
				all = append(all, e)
			}
			return all
		}
		p, err := New(Options{
			From: endpoints(true, "a", "b", "c"), To: endpoints(false, "first", "second"), InTurn: true, Buffer: buffer, Count: count,
			Log: slog.New(slog.DiscardHandler), Warn: func(err error) { t.Error(err) },
			Connectors: pipeline.Connectors{
				Sources: []southbound.Connector{{Type: "test", New: func(setup southbound.Setup) southbound.Source {
					f := &flood{acked: &acked}
					setup.Options.Decode(f)
					return f
				}}},
				Sinks: []northbound.Connector{{Type: "test", New: func(setup northbound.Setup) northbound.Sink {
					s := &slow{took: took}
					setup.Options.Decode(s)
					return s
				}}},
			},
		})
		if err == nil {
			err = p.Run(t.Context())
		}
		if err != nil || second.Load() != count || acked.Load() != count || fromA.Load() < count/4 || fromA.Load() > count/2 {
			t.Errorf("%d written, %d acknowledged, %d from one of three inputs: %v", second.Load(), acked.Load(), fromA.Load(), err)
		}
	})
}
