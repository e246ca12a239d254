package cli

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// listener is a southbound.Destination that stores nothing, for looking at what
// a source yields.
type listener struct {
	heard func(tag.Reading) // calls never overlap

	mu       sync.Mutex
	rejects  int
	rejected error // why the first payload was
}

// listen makes one attempt to run a source. That ctx ends is no error.
func (l *listener) listen(ctx context.Context, source southbound.Source) (southbound.Status, error) {
	supervisor := southbound.NewSupervisor(source, l, time.Time{}, slog.New(slog.DiscardHandler))
	err := supervisor.Once(ctx)
	if ctx.Err() != nil {
		err = nil
	}
	return supervisor.Status(), err
}

func (l *listener) Emit(_ context.Context, e southbound.Event) error {
	l.mu.Lock()
	for _, r := range e.Readings {
		l.heard(r)
	}
	l.mu.Unlock()
	if e.Ack != nil {
		go e.Ack()
	}
	return nil
}

func (l *listener) Reject(ctx context.Context, r southbound.Reject) error {
	l.mu.Lock()
	if l.rejects++; l.rejected == nil {
		l.rejected = fmt.Errorf("cannot read a payload from %s: %w", r.Address, r.Reason)
	}
	l.mu.Unlock()
	return l.Emit(ctx, southbound.Event{Ack: r.Ack})
}

func (*listener) Gap(context.Context, southbound.Gap) error                 { return nil }
func (*listener) Stale(context.Context, time.Time, func(string) bool) error { return nil }
func (*listener) Flush()                                                    {}
