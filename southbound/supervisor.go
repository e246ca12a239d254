package southbound

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taglift/taglift/internal/backoff"
)

// steadyAfter is how long a connection must last to earn a quick reconnection.
const steadyAfter = 10 * time.Second

// Status is how a source is doing.
type Status struct {
	Up    bool      `json:"up"`
	Since time.Time `json:"since"`
	// Error says why the source is down, with the remedy where one is known.
	Error string `json:"error,omitempty"`
	// Warnings are the problems of its parts, by subject.
	Warnings map[string]string `json:"warnings,omitempty"`
	// Counts has "connections", and the source's own counters.
	Counts map[string]uint64 `json:"counts,omitempty"`
	// ClockOffsets says how far each device's clock is ahead of the gateway's.
	ClockOffsets map[string]time.Duration `json:"clock_offsets_ns,omitempty"`
}

// Supervisor keeps one Source running. It reconnects without end, marks the
// source's tags Stale when it is lost, and records the gap when it returns.
type Supervisor struct {
	source Source
	to     Destination
	log    *slog.Logger
	alive  atomic.Int64 // when the source was last known to be in order; 0 for never

	mu        sync.Mutex
	status    Status
	gapReason string
	lag       time.Duration
}

// NewSupervisor returns a supervisor that is ready to Run. lastAlive is when an
// earlier run last heard from the source, or zero if none did.
func NewSupervisor(source Source, to Destination, lastAlive time.Time, log *slog.Logger) *Supervisor {
	s := &Supervisor{source: source, to: to, log: log, gapReason: "the source was not running", status: Status{
		Since:        time.Now(),
		Warnings:     map[string]string{},
		Counts:       map[string]uint64{},
		ClockOffsets: map[string]time.Duration{},
	}}
	if !lastAlive.IsZero() {
		s.alive.Store(lastAlive.UnixNano())
	}
	return s
}

// Run runs the source until ctx ends.
func (s *Supervisor) Run(ctx context.Context) {
	var pause backoff.Backoff
	for {
		err := s.Once(ctx)
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, ErrFinished) {
			s.log.Info("the source has read all of its input")
			<-ctx.Done()
			return
		}
		if s.down(err) >= steadyAfter {
			pause.Reset()
		}
		if s.to.Stale(ctx, time.Now(), func(string) bool { return true }) != nil || pause.Wait(ctx) != nil {
			return
		}
	}
}

// Once makes a single attempt, and returns why it ended. A panic in the source
// or its library is such a reason, and not the end of the gateway.
func (s *Supervisor) Once(ctx context.Context) (err error) {
	defer func() {
		if p := recover(); p != nil {
			s.log.Error("source panicked", "panic", p, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", p)
		}
	}()
	if err := s.source.Run(ctx, &Output{Destination: s.to, s: s}); err != nil {
		return err
	}
	return errors.New("the connection ended")
}

// Status returns a copy of the source's status.
func (s *Supervisor) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := s.status
	status.Warnings = maps.Clone(status.Warnings)
	status.Counts = maps.Clone(status.Counts)
	status.ClockOffsets = maps.Clone(status.ClockOffsets)
	return status
}

// LastAlive returns when the source was last known to be in order, or zero.
func (s *Supervisor) LastAlive() time.Time {
	if ns := s.alive.Load(); ns != 0 {
		return time.Unix(0, ns)
	}
	return time.Time{}
}

// up returns the time that the source was away, if it had been there before.
func (s *Supervisor) up() (Gap, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.status.Up {
		return Gap{}, false
	}
	gap := Gap{From: s.LastAlive(), To: time.Now(), Reason: s.gapReason}
	s.alive.Store(gap.To.UnixNano())
	s.status.Up, s.status.Since, s.status.Error = true, gap.To, ""
	s.status.Counts["connections"]++
	s.log.Info("source is up")
	if gap.From.IsZero() {
		return Gap{}, false
	}
	gap.From = gap.From.Add(-s.lag)
	return gap, true
}

// down returns how long the source had been up.
func (s *Supervisor) down(err error) (uptime time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.status.Up {
		uptime = time.Since(s.status.Since)
		s.status.Up, s.status.Since, s.gapReason = false, time.Now(), err.Error()
	}
	clear(s.status.Warnings)
	if text := describe(err); text != s.status.Error {
		s.status.Error = text
		s.log.Warn("source is down; retrying", "error", text)
	}
	return uptime
}

// describe returns an error's text with its remedy.
func describe(err error) string {
	if fault, ok := errors.AsType[*Fault](err); ok && fault.Remedy != "" {
		return err.Error() + "; " + fault.Remedy
	}
	return err.Error()
}
