package southbound_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taglift/taglift/southbound"
)

// These tests run in synctest's bubbles, where sleeping takes no real time.

type attempt func(ctx context.Context, out *southbound.Output) error

// script is a source that makes each of its attempts once, and then idles.
type script []attempt

func (s *script) Run(ctx context.Context, out *southbound.Output) error {
	if len(*s) == 0 {
		<-ctx.Done()
		return ctx.Err()
	}
	next := (*s)[0]
	*s = (*s)[1:]
	return next(ctx, out)
}

// rig is a supervisor, and a stand-in for its destination.
type rig struct {
	*southbound.Supervisor
	log   strings.Builder
	calls []string
	gaps  []southbound.Gap
	acks  []func()
	full  bool // acknowledges nothing, and fails Emit
}

func newRig(lastAlive time.Time, attempts ...attempt) *rig {
	r := new(rig)
	r.Supervisor = southbound.NewSupervisor(new(script(attempts)), r, lastAlive, slog.New(slog.NewTextHandler(&r.log, nil)))
	return r
}

// play returns once the script is over.
func (r *rig) play() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	r.Run(ctx)
}

func (r *rig) Emit(_ context.Context, e southbound.Event) error {
	if e.Ack != nil {
		r.acks = append(r.acks, e.Ack)
	} else if r.full {
		return context.Canceled
	}
	return nil
}

func (r *rig) Reject(context.Context, southbound.Reject) error { return nil }

func (r *rig) Gap(_ context.Context, g southbound.Gap) error {
	r.calls, r.gaps = append(r.calls, "gap: "+g.Reason), append(r.gaps, g)
	return nil
}

func (r *rig) Stale(_ context.Context, _ time.Time, match func(string) bool) error {
	r.calls = append(r.calls, fmt.Sprint("stale ", match("any")))
	return nil
}

func (r *rig) Flush() {
	for i := 0; !r.full && i < len(r.acks); i++ {
		r.acks[i]()
	}
}

func want(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func fail(text string) attempt {
	return func(context.Context, *southbound.Output) error { return errors.New(text) }
}

func connect(resumed bool) attempt {
	return func(ctx context.Context, out *southbound.Output) error { return out.Up(ctx, resumed) }
}

func TestAnOutageIsOneGapFromTheLastSignOfLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var heard, back time.Time
		r := newRig(time.Time{},
			func(ctx context.Context, out *southbound.Output) error {
				want(t, out.Up(ctx, false), nil)
				time.Sleep(time.Second)
				heard = time.Now()
				want(t, out.Emit(ctx, southbound.Event{}), nil)
				time.Sleep(time.Minute)
				return errors.New("timed out")
			},
			fail("refused"), fail("refused"),
			func(ctx context.Context, out *southbound.Output) error {
				back = time.Now()
				return errors.Join(out.Up(ctx, false), out.Up(ctx, false))
			},
			connect(true))
		r.play()
		want(t, r.calls, "[stale true stale true stale true gap: timed out stale true stale true]")
		want(t, r.gaps, []southbound.Gap{{From: heard, To: back, Reason: "timed out"}})
		want(t, r.Status().Counts["connections"], 3)
		want(t, strings.Count(r.log.String(), "refused"), 1)
	})
}

func TestTheTimeSinceAnEarlierRunIsAGapUnlessResumed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for resumed, gaps := range map[bool]int{true: 0, false: 1} {
			earlier, now := time.Now().Add(-time.Hour), time.Now()
			r := newRig(earlier, connect(resumed))
			want(t, r.LastAlive(), earlier)
			r.play()
			want(t, r.gaps, []southbound.Gap{{From: earlier, To: now, Reason: "the source was not running"}}[:gaps])
			want(t, r.LastAlive(), now)
		}
	})
}

func TestOnlyASteadyConnectionEarnsAQuickRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pauses []time.Duration
		var attempts []attempt
		ended := time.Now()
		for _, uptime := range []time.Duration{0, 0, 0, 0, 0, 0, 0, 9 * time.Second, 10 * time.Second, 0} {
			attempts = append(attempts, func(ctx context.Context, out *southbound.Output) error {
				pauses = append(pauses, time.Since(ended))
				err := out.Up(ctx, true)
				time.Sleep(uptime)
				ended = time.Now()
				return err
			})
		}
		newRig(time.Time{}, attempts...).play()
		if pauses[8] < 2500*time.Millisecond || pauses[8] > 5*time.Second || pauses[9] > 100*time.Millisecond {
			t.Errorf("the pauses were %v", pauses)
		}
	})
}

func TestWhyASourceIsDown(t *testing.T) {
	fault := &southbound.Fault{Step: southbound.StepLogin, Err: errors.New("refused"), Remedy: "check the password"}
	for text, a := range map[string]attempt{
		"the connection ended":                    connect(true),
		"internal error: a bug":                   func(context.Context, *southbound.Output) error { panic("a bug") },
		"plc: login: refused; check the password": func(context.Context, *southbound.Output) error { return fmt.Errorf("plc: %w", fault) },
	} {
		synctest.Test(t, func(t *testing.T) {
			retried := false
			r := newRig(time.Time{}, a, func(ctx context.Context, _ *southbound.Output) error {
				retried = true
				<-ctx.Done()
				return ctx.Err()
			})
			r.play()
			want(t, []any{r.Status().Up, r.Status().Error, retried}, []any{false, text, true})
			want(t, r.calls, "[stale true]") // Stopping marks nothing.
		})
	}
}

func TestWarningsCountsAndClocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r *rig
		r = newRig(time.Time{}, func(_ context.Context, out *southbound.Output) error {
			for range 3 {
				out.Warn("a", errors.New("missing"))
				out.Warn("b", errors.New("odd"))
				out.Count("polls", 2)
			}
			out.Warn("b", nil)
			out.Clock("plc", time.Now().Add(-time.Minute))
			before := r.Status()
			for i := range 2000 {
				out.Warn(fmt.Sprint(i), errors.New("flood"))
				out.Clock(fmt.Sprint(i), time.Now())
			}
			out.Warn("a", errors.New("changed"))
			want(t, []any{before.Warnings, before.Counts, before.ClockOffsets}, "[map[a:missing] map[polls:6] map[plc:-1m0s]]")
			now := r.Status()
			want(t, []any{len(now.Warnings), len(now.ClockOffsets), now.Warnings["a"]}, "[1000 1000 changed]")
			return nil
		})
		r.play()
		want(t, []any{r.Status().Error, len(r.Status().Warnings), strings.Count(r.log.String(), "missing")}, "[the connection ended 0 1]")
	})
}

func TestDrainWaitsForAcknowledgementButNotForAFullStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for full, wait := range map[bool]time.Duration{false: 0, true: 3 * time.Second} {
			r := newRig(time.Time{}, func(ctx context.Context, out *southbound.Output) error {
				start := time.Now()
				out.Drain()
				want(t, time.Since(start), wait)
				return out.Emit(ctx, southbound.Event{})
			})
			r.full = full
			// An event that was not stored is no sign of life.
			want(t, []bool{errors.Is(r.Once(t.Context()), context.Canceled), r.LastAlive().IsZero()}, []bool{full, full})
		}
	})
}
