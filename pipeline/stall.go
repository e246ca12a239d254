package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/taglift/taglift/northbound"
)

// Stalled says which part has hung for longer than patience, or returns nil. To
// wait for a peer, for room or for a disk that fails is not to hang, as a restart
// would not mend it. If the gateway is deadlocked, Stalled does not return.
func (g *Gateway) Stalled(patience time.Duration) (err error) {
	status := g.Status() // It takes the lock of every part.
	if g.store.Silence() > patience {
		err = errors.New("the store's writer has hung, perhaps in a write to the disk")
	}
	if g.changing.TryLock() {
		g.changing.Unlock()
		g.changeSeen.clear()
	} else if g.changeSeen.start(time.Now()); g.changeSeen.elapsed() > patience {
		err = errors.Join(err, errors.New("a reload has hung"))
	}
	sinks, streams := g.now.Load().sinks, g.now.Load().streams
	for _, name := range sortedKeys(streams) {
		if busy := &streams[name].busy; status.Store.Blocked != "" {
			busy.clear() // Its step may be waiting for room.
		} else if busy.elapsed() > patience {
			err = errors.Join(err, fmt.Errorf("the stream %s has hung", name))
		}
	}
	for _, name := range sortedKeys(sinks) {
		if sinks[name].calls.due.elapsed() > patience {
			err = errors.Join(err, fmt.Errorf("the sink %s has hung", name))
		}
	}
	return err
}

// busySince is a moment, or none. It is safe for concurrent use.
type busySince struct{ at atomic.Pointer[time.Time] }

// start sets the moment, unless there is one.
func (b *busySince) start(at time.Time) { b.at.CompareAndSwap(nil, &at) }
func (b *busySince) clear()             { b.at.Store(nil) }

func (b *busySince) elapsed() time.Duration {
	if at := b.at.Load(); at != nil {
		return time.Since(*at)
	}
	return 0
}

// timedSink logs how long a sink's calls take, and knows when one is overdue.
type timedSink struct {
	northbound.Sink
	log *slog.Logger
	due busySince // when the call under way should have returned
}

// withAbilities returns t with the optional methods that its sink has.
func (t *timedSink) withAbilities() northbound.Sink {
	if resumer, ok := t.Sink.(northbound.Resumer); ok {
		return struct {
			*timedSink
			northbound.Resumer
		}{t, resumer}
	}
	return t
}

// begin notes a call that must end with ctx, and returns what logs its end.
func (t *timedSink) begin(ctx context.Context, operation string) (end func(err error, attrs ...any)) {
	began := time.Now()
	if deadline, ok := ctx.Deadline(); ok {
		t.due.start(deadline)
	}
	return func(err error, attrs ...any) {
		t.log.Debug(operation, append(attrs, "took", time.Since(began), "error", err)...)
	}
}

func (t *timedSink) Open(ctx context.Context) (northbound.Traits, error) {
	defer t.due.clear()
	end := t.begin(ctx, "sink.open")
	traits, err := t.Sink.Open(ctx)
	end(err)
	return traits, err
}

func (t *timedSink) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	defer t.due.clear()
	end := t.begin(ctx, "sink.send")
	outcomes := t.Sink.Send(ctx, records)
	var accepted int
	var err error
	for _, o := range outcomes {
		if o.Verdict == northbound.Accepted {
			accepted++
		} else if err == nil {
			err = o.Err
		}
	}
	end(err, "first", records[0].ID, "records", len(records), "accepted", accepted)
	return outcomes
}

func (t *timedSink) Close() error {
	defer t.due.clear()
	t.due.start(time.Now())
	return t.Sink.Close()
}

// Watch implements northbound.Watcher.
func (t *timedSink) Watch(ctx context.Context) error {
	if watcher, ok := t.Sink.(northbound.Watcher); ok {
		return watcher.Watch(ctx)
	}
	<-ctx.Done()
	return nil
}
