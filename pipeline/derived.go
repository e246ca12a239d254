package pipeline

import (
	"context"
	"log/slog"
	"math"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/stream"
)

// tickMargin is how far ticks lag the clock, beyond commit_every, so that a tick
// does not overtake a reading that is on its way to the disk.
const tickMargin = time.Second

// idleWait is how often a stream with nothing to read looks at the time.
const idleWait = 250 * time.Millisecond

// derived computes a derived stream. checkpoint.go says how it resumes.
type derived struct {
	name  string
	plan  *streamPlan
	store *store.Store
	clock *clockWatch
	log   *slog.Logger
	task  *task

	frontiers *frontiers

	current       atomic.Pointer[Plan]
	results, late atomic.Uint64
	counts        atomic.Pointer[stream.Counts]
	failure       atomic.Pointer[string]
	failedAt      atomic.Pointer[time.Time] // of the last query or validation
	busy          busySince                 // with the step or the query under way

	// Used only by its goroutine.
	cursors map[string]*store.Cursor // on its inputs and its outputs
	merger  *merger
	engine  *stream.Engine
	writer  *writer
	answers *answers
}

func (g *Gateway) newDerived(name string, p *streamPlan) *derived {
	d := &derived{name: name, plan: p, store: g.store, clock: g.steps, log: g.log.With("stream", name), cursors: map[string]*store.Cursor{}}
	d.frontiers = &g.frontiers
	d.frontiers.set(name, math.MinInt64)
	d.counts.Store(new(stream.Counts))
	for _, l := range p.logs() {
		d.cursors[l], _ = g.store.Log(l).Cursor(streamCursors+name, true)
	}
	return d
}

// start also gives a stream that is running the plan to lift its results by.
func (d *derived) start(plan *Plan) {
	if d.current.Store(plan); d.task == nil {
		d.task = start(d.run)
	}
}

func (d *derived) stop() { d.task.stop() }

// run starts over from the checkpoint after a failure, as it would after a crash.
func (d *derived) run(ctx context.Context) {
	// Once it is told to stop, it has a while to finish its step and save its state.
	work, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(finishTimeout, cancel) })()
	var pause backoff.Backoff
	for {
		err := d.resume(work)
		if err == nil {
			d.failure.Store(nil)
			err = d.follow(ctx, work)
		}
		d.answers.asking.stop()
		if d.merger.close(); ctx.Err() != nil {
			return
		}
		text := err.Error()
		if old := d.failure.Swap(&text); old == nil {
			d.log.Error("the stream has stopped; retrying", "error", err)
		}
		if pause.Wait(ctx) != nil {
			return
		}
	}
}

func (d *derived) follow(ctx, work context.Context) error {
	for ctx.Err() == nil {
		var grown []<-chan struct{}
		for _, in := range d.merger.inputs {
			_, more := in.log.End()
			grown = append(grown, more)
		}
		d.busy.start(time.Now())
		idle, err := d.step(work)
		d.busy.clear()
		if err == nil && d.checkpointIsDue(idle) {
			err = d.saveCheckpoint(work)
		}
		if err == nil {
			err = d.answers.renew(work)
		}
		if err != nil {
			return err
		}
		if idle {
			waitForAny(ctx, idleWait, grown)
		}
	}
	return d.saveCheckpoint(work)
}

// step gives the engine some messages, or else a tick, unless it has neither.
func (d *derived) step(ctx context.Context) (idle bool, err error) {
	plan := d.current.Load()
	lag := int64(plan.Config.Store.CommitEvery + tickMargin)
	shown, _ := d.clock.now()
	now, blocked := shown.UnixNano(), d.store.Status().Blocked != ""
	// All that was received by the horizon is in the inputs. While the store is
	// full nobody is waited for, as reading on is what makes room.
	horizon := now - lag
	if !blocked {
		horizon = d.frontiers.least(horizon, plan.streams[d.name].upstream)
	}
	messages, held, err := d.merger.gather(func(received int64) bool { return received <= horizon || received > now+lag })
	if err != nil {
		return false, err
	}
	_, steps := d.clock.now() // The clock may have been set since, and before some message.
	d.engine.SetClockSteps(steps)

	var s step
	if len(messages) > 0 {
		horizon = min(horizon, messages[len(messages)-1].Received-lag)
	} else {
		switch due, isOpen := d.engine.NextDue(); {
		case isOpen && !blocked && !held && d.engine.IsSetBack(now):
			s.Tick = now
		case isOpen && !blocked && due <= horizon:
			s.Tick = horizon
		default:
			return true, d.writer.reach(min(horizon, due-1))
		}
	}
	s.Offsets = d.merger.offsets()
	d.writer.begin(ctx, s, plan.streams[d.name])
	for _, m := range messages {
		d.engine.Add(m)
	}
	if s.Tick != 0 {
		d.engine.Tick(s.Tick)
	}
	d.publishCounts()
	if err := d.writer.finish(); err != nil {
		return false, err
	}
	return false, d.writer.reach(horizon)
}

func waitForAny(ctx context.Context, timeout time.Duration, channels []<-chan struct{}) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var cases []reflect.SelectCase
	for _, c := range append(channels, ctx.Done()) {
		cases = append(cases, reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(c)})
	}
	reflect.Select(cases)
}
