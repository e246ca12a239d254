// Package probe tries sources and sinks out and looks at what they have, storing
// nothing. The command line and the web UI share it.
package probe

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// Listener hears what a source yields. Its functions are never called at once.
type Listener struct {
	Heard func(tag.Reading)
	// Payload, if set, borrows each payload that the source shows, with why it
	// could not be read, if so.
	Payload func(topic string, payload []byte, problem error)

	// Rejects counts the payloads that could not be read, and Rejected says why
	// the first could not. Read them once Listen has returned.
	Rejects  int
	Rejected error
}

// Listen makes one attempt to run a source. That ctx ends is no error.
func (l *Listener) Listen(ctx context.Context, source southbound.Source) (southbound.Status, error) {
	supervisor := southbound.NewSupervisor(source, &ear{Listener: l}, time.Time{}, slog.New(slog.DiscardHandler))
	err := supervisor.Once(ctx)
	if ctx.Err() != nil {
		err = nil
	}
	return supervisor.Status(), err
}

// ear is a Listener as a southbound.Destination.
type ear struct {
	*Listener
	mu sync.Mutex
}

func (e *ear) Emit(_ context.Context, event southbound.Event) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.Payload != nil && event.Topic != "" {
		e.Payload(event.Topic, event.Payload, nil)
	}
	for _, r := range event.Readings {
		e.Heard(r)
	}
	if event.Ack != nil {
		go event.Ack()
	}
	return nil
}

func (e *ear) Reject(ctx context.Context, r southbound.Reject) error {
	e.mu.Lock()
	if e.Rejects++; e.Rejected == nil {
		e.Rejected = fmt.Errorf("cannot read a payload from %s: %w", r.Address, r.Reason)
	}
	if e.Payload != nil {
		e.Payload(r.Address, r.Payload, r.Reason)
	}
	e.mu.Unlock()
	return e.Emit(ctx, southbound.Event{Ack: r.Ack})
}

func (*ear) Gap(context.Context, southbound.Gap) error                 { return nil }
func (*ear) Stale(context.Context, time.Time, func(string) bool) error { return nil }
func (*ear) Flush()                                                    {}
