// Package redis appends to Redis Streams.
package redis

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/taglift/taglift/broker/redis"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
)

// defaultLimit is the longest value that a server takes, unless it says otherwise.
const defaultLimit = 512 << 20

// Connector returns the connector for sinks of type "redis".
func Connector() northbound.Connector { return northbound.Connector{Type: "redis", New: newSink} }

type options struct {
	redis.Options
	Stream    string        `yaml:"stream"`
	MaxLen    int64         `yaml:"max_len"`
	KeepAlive time.Duration `yaml:"keep_alive"`
}

type sink struct {
	dialer *redis.Dialer
	key    *northbound.Key
	maxLen int64
	pulse  link.Pulse

	client *redis.Client
	limit  int
	last   string // the ID of the newest entry that is known
}

func newSink(setup northbound.Setup) northbound.Sink {
	o, report := options{KeepAlive: 10 * time.Second}, setup.Options
	report.Decode(&o)
	s := &sink{dialer: o.Dialer(report), key: link.Key(setup, "stream", o.Stream, ":{}"), maxLen: o.MaxLen, pulse: link.Pulse{Every: o.KeepAlive}}
	if o.Stream == "" {
		report.Errorf("stream", "is required, and is the key of a stream, such as rdf:{site}")
	}
	if report.Has("max_len") && o.MaxLen < 1 {
		report.Errorf("max_len", "must be at least 1; leave it out for no limit")
	}
	if name, fixed := link.Example(s.key, setup.Site); fixed {
		s.last = noEntry
		return &oneStream{sink: s, name: name, log: setup.Log}
	}
	return s
}

func (s *sink) Open(ctx context.Context) (_ northbound.Traits, err error) {
	if s.client, err = s.dialer.Connect(ctx); err != nil {
		return northbound.Traits{}, link.Failure(err)
	}
	defer s.client.Guard(ctx)()
	const setting = "proto-max-bulk-len"
	stated, _ := strconv.ParseInt(s.client.ConfigGet(ctx, setting).Val()[setting], 10, 32) // Hosted servers do not tell.
	s.limit = cmp.Or(int(stated), defaultLimit) - link.HeaderRoom
	return northbound.Traits{MaxRecord: s.limit, Key: s.key}, s.pulse.Busy(ctx)
}

// Send appends a window in one transaction, so that a server that runs out of
// memory takes all of it or none.
func (s *sink) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	outcomes := link.HeldBack(len(records))
	if err := s.pulse.Busy(ctx); err != nil {
		outcomes[0] = link.Failed(err)
		return outcomes
	}
	defer s.client.Guard(ctx)()
	records = link.Fitting(records, outcomes, s.limit)
	transaction, added := s.client.TxPipeline(), make([]*goredis.StringCmd, len(records))
	for i := range records {
		added[i] = transaction.XAdd(ctx, &goredis.XAddArgs{Stream: records[i].Key, MaxLen: s.maxLen, Approx: true, Values: fields(&records[i])})
	}
	_, failure := transaction.Exec(ctx)
	for i, command := range added {
		if id, err := command.Result(); err == nil && id != "" {
			outcomes[i].Verdict, s.last = northbound.Accepted, id
		} else if redis.Code(err) != "EXECABORT" || i == len(added)-1 { // Another has the cause, if any has.
			outcomes[i] = judge(ctx, cmp.Or(err, failure), records[i].Key)
		}
	}
	return outcomes
}

func fields(r *northbound.Record) (all []any) {
	link.Headers(r, func(name, value string) { all = append(all, name, value) })
	if r.Manifest != "" {
		all = append(all, northbound.HeaderManifest, r.Manifest)
	}
	return append(all, redis.FieldData, r.Body)
}

func judge(ctx context.Context, err error, key string) northbound.Outcome {
	switch redis.Code(err) {
	case "OOM", "MISCONF", "NOREPLICAS", "BUSY", "LOADING", "TRYAGAIN", "CLUSTERDOWN", "EXECABORT":
		return northbound.Outcome{Verdict: northbound.Retry, Err: fmt.Errorf("the server takes nothing for now: %w", err)}
	case "":
		if ctx.Err() != nil {
			return link.Failed(fmt.Errorf("the server does not answer: %w", ctx.Err()))
		}
	}
	// READONLY is among these: after a failover, a new connection may find the new primary.
	return link.Failed(fmt.Errorf("stream %q: %w", key, redis.Explain(err)))
}

func (s *sink) Watch(ctx context.Context) error {
	client := s.client
	return s.pulse.Watch(ctx, func(ctx context.Context) error {
		defer client.Guard(ctx)()
		return client.Check(ctx)
	})
}

func (s *sink) Close() error {
	s.pulse.Stop()
	return s.client.Close()
}
