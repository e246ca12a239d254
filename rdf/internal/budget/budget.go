// Package budget holds a query or a validation to its limits.
//
// Passing a limit unwinds the stack to Run, so that the code in between, which
// is deeply recursive, has no errors to pass along.
package budget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"
)

// Limits is graph.Limits.
type Limits struct {
	Time         time.Duration
	Work, Memory int64
}

// The errors that package graph exports.
var (
	ErrTime   = errors.New("over the limit on time")
	ErrWork   = errors.New("over the limit on work")
	ErrMemory = errors.New("over the limit on memory")
)

// stride is how many steps pass between looks at the clock and the context.
const stride = 1 << 14

// Meter counts work and memory. It may be used only inside its Run.
type Meter struct {
	ctx        context.Context
	limits     Limits
	deadline   time.Time // zero for none
	work, held int64
	pause      int64 // the work after which check is due
}

type abort struct{ err error }

// Run calls f, and returns the error that cut it short, if one did.
func (m *Meter) Run(ctx context.Context, l Limits, f func()) (err error) {
	*m = Meter{ctx: ctx, limits: Limits{
		Time:   cmp.Or(l.Time, 30*time.Second),
		Work:   orDefault(l.Work, 200_000_000),
		Memory: orDefault(l.Memory, 128<<20),
	}}
	m.pause = min(stride, m.limits.Work)
	if m.limits.Time > 0 {
		m.deadline = time.Now().Add(m.limits.Time)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case abort:
			err = r.err
		default:
			panic(r)
		}
	}()
	f()
	return nil
}

func orDefault(limit, fallback int64) int64 {
	if limit < 0 {
		return math.MaxInt64
	}
	return cmp.Or(limit, fallback)
}

// Fail ends the Run with an error.
func (m *Meter) Fail(err error) { panic(abort{err}) }

// Step counts n steps of work.
func (m *Meter) Step(n int) {
	if m.work += int64(n); m.work > m.pause {
		m.check()
	}
}

func (m *Meter) check() {
	switch {
	case m.work > m.limits.Work:
		m.Fail(fmt.Errorf("%w (%d steps)", ErrWork, m.limits.Work))
	case m.ctx.Err() != nil:
		m.Fail(m.ctx.Err())
	case !m.deadline.IsZero() && !time.Now().Before(m.deadline):
		m.Fail(fmt.Errorf("%w (%v)", ErrTime, m.limits.Time))
	}
	m.pause = min(m.work+stride, m.limits.Work)
}

// Wait calls f, which may block, with a context that ends when the time is up.
func (m *Meter) Wait(f func(context.Context)) {
	ctx := m.ctx
	if !m.deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, m.deadline)
		defer cancel()
	}
	f(ctx)
	m.check()
}

// Need checks that there is room for bytes that are wanted only for a moment.
func (m *Meter) Need(bytes int64) {
	if m.held+bytes > m.limits.Memory {
		m.Fail(fmt.Errorf("%w (%d bytes)", ErrMemory, m.limits.Memory))
	}
}

// Hold counts bytes that are kept until the Run ends.
func (m *Meter) Hold(bytes int) {
	m.Need(int64(bytes))
	m.held += int64(bytes)
}

// Lease returns an account for memory that is given back sooner.
func (m *Meter) Lease() Lease { return Lease{meter: m} }

// Lease is memory that is given back all at once.
type Lease struct {
	meter *Meter
	bytes int64
}

// Hold counts bytes that are kept until Release.
func (l *Lease) Hold(bytes int) {
	l.meter.Hold(bytes)
	l.bytes += int64(bytes)
}

// Release gives back all that is held. The Lease can be used again.
func (l *Lease) Release() {
	l.meter.held -= l.bytes
	l.bytes = 0
}
