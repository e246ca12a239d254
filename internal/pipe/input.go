package pipe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/southbound"
)

var noTime time.Time

// input is a source, and its southbound.Destination.
type input struct {
	pipe       *Pipe
	name       string
	local      bool // a file or standard input, which its errors name
	supervisor *southbound.Supervisor
	count      uint64 // of its messages, for errors to name one
}

// run reads until the input or ctx ends. Only a link that has worked is tried
// again, so that a mistake ends the command.
func (in *input) run(ctx context.Context) error {
	var pause backoff.Backoff
	for reported := ""; ; {
		err := in.supervisor.Once(ctx)
		fault, _ := errors.AsType[*southbound.Fault](err)
		switch {
		case ctx.Err() != nil, errors.Is(err, southbound.ErrFinished):
			return nil
		case fault == nil:
			return fmt.Errorf("%s: %w", in.name, err)
		case in.local:
			return fault.Err
		case fault.Step != southbound.StepNetwork || !in.supervisor.Status().Up:
			if fault.Remedy != "" {
				return fmt.Errorf("%s: %w; %s", in.name, fault.Err, fault.Remedy)
			}
			return fmt.Errorf("%s: %w", in.name, fault.Err)
		case err.Error() != reported:
			reported = err.Error()
			in.pipe.Warn(fmt.Errorf("%s: %w; trying again", in.name, fault.Err))
		}
		in.pipe.down.Store(time.Now().UnixNano())
		_ = pause.Wait(ctx) // The next attempt sees that ctx has ended.
	}
}

// Emit implements southbound.Destination.
func (in *input) Emit(ctx context.Context, e southbound.Event) error {
	p := in.pipe
	if len(e.Readings) > 0 {
		return p.fail(fmt.Errorf("%s: it yields tag values, and a pipe has no mapping to make RDF of them", in.name))
	}
	if len(e.Quads) > 0 || e.Empty {
		in.count++
		p.read.Add(1)
		p.heard.Store(time.Now().UnixNano())
		quads, keep, err := p.Filter.apply(ctx, e.Quads)
		switch {
		case ctx.Err() != nil:
			err = ctx.Err()
		case err != nil:
			err = p.skip(fmt.Errorf("%s: message %d: %w", in.name, in.count, err))
		case keep:
			err = p.queue.add(ctx, quads, p.admit)
		}
		if err != nil {
			return err
		}
	}
	if e.Ack != nil {
		p.queue.acknowledge(e.Ack)
	}
	return nil
}

// Reject implements southbound.Destination.
func (in *input) Reject(ctx context.Context, r southbound.Reject) error {
	in.count++
	if err := in.pipe.skip(fmt.Errorf("%s: message %d: %w", in.name, in.count, r.Reason)); err != nil {
		return err
	}
	return in.Emit(ctx, southbound.Event{Ack: r.Ack})
}

// Gap implements southbound.Destination.
func (in *input) Gap(_ context.Context, g southbound.Gap) error {
	in.pipe.Warn(fmt.Errorf("%s: messages may be missing: %s", in.name, g.Reason))
	return nil
}

// Stale implements southbound.Destination. A pipe has no tags.
func (in *input) Stale(context.Context, time.Time, func(string) bool) error { return nil }

// Flush implements southbound.Destination. Nothing waits for a commit.
func (in *input) Flush() {}
