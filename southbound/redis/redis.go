// Package redis reads a stream in Redis.
package redis

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	brokerredis "github.com/taglift/taglift/broker/redis"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/internal/consume"
)

// Connector returns the source type "redis".
func Connector() southbound.Connector {
	return southbound.Connector{Type: "redis", New: newSource, Listens: true, Datasource: "stream"}
}

// The embedded structs need different names.
type (
	brokerOptions  = brokerredis.Options
	consumeOptions = consume.Options
)

type options struct {
	brokerOptions
	consumeOptions
	consume.GroupOptions
	Stream string `yaml:"stream"`
	Field  string `yaml:"field"` // the one that holds the payload
}

// message's receipt is its entry's ID.
type message = consume.Message[string]

type source struct {
	consume.Source[string]
	dialer        *brokerredis.Dialer
	stream, field string
	last          string // the position of a live source, or ""
}

func newSource(setup southbound.Setup) southbound.Source {
	o, report := options{Field: brokerredis.FieldData}, setup.Options
	report.Decode(&o)
	if o.Stream == "" {
		report.Errorf("stream", "is required")
	}
	s := &source{dialer: o.Dialer(report), stream: o.Stream, field: o.Field}
	s.Plan, s.Open = o.Plan(setup, &o.GroupOptions, consume.Offsets{Pattern: `\d{1,18}-\d{1,18}`, Example: "1767225600000-0"}), s.open
	if s.Mode == consume.Group {
		s.Window = 1 << 16 // Redis has none, but other members take what is held for long.
	}
	return s
}

func (s *source) open(ctx context.Context, out *southbound.Output) (_ consume.Link[string], resumed bool, err error) {
	l := &link{source: s, out: out}
	if l.reader, err = s.dialer.Connect(ctx); err != nil {
		return nil, false, err
	}
	if s.Mode != consume.Live {
		l.acker, err = s.dialer.Connect(ctx)
	}
	if err == nil {
		err = call(ctx, l.reader, func(ctx context.Context) (err error) {
			resumed, err = l.attach(ctx)
			return err
		})
	}
	if err != nil {
		l.Close()
		return nil, false, err
	}
	return l, resumed, nil
}

// call bounds commands, and explains their error.
func call(ctx context.Context, c *brokerredis.Client, commands func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, consume.Patience)
	defer cancel()
	defer c.Guard(ctx)()
	if err := commands(ctx); err != nil {
		return brokerredis.Explain(cmp.Or(ctx.Err(), err))
	}
	return nil
}

// newMessage takes an entry without the payload's field for a JSON object of its fields.
func (s *source) newMessage(entry redis.XMessage) *message {
	m := &message{Receipt: entry.ID}
	m.Body.Address, m.Body.Time = s.stream, time.UnixMilli(int64(parseID(entry.ID).ms))
	data, ok := entry.Values[s.field].(string)
	if !ok {
		m.Body.Data, m.Problem = asJSON(entry.Values)
		return m
	}
	m.Body.Data = []byte(data)
	for name, value := range entry.Values {
		if name != s.field {
			m.SetHeader(name, fmt.Sprint(value))
		}
	}
	return m
}

// asJSON takes a field for what it spells, as Redis has only text.
func asJSON(fields map[string]any) ([]byte, error) {
	typed := make(map[string]any, len(fields))
	for name, value := range fields {
		if text := []byte(fmt.Sprint(value)); json.Valid(text) {
			value = json.RawMessage(text)
		}
		typed[name] = value
	}
	return json.Marshal(typed)
}
