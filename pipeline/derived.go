package pipeline

import (
	"context"
	"encoding/json"
	"log/slog"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/stream"
)

// tickMargin is how far ticks lag the clock, beyond commit_every, so that a tick
// does not overtake a reading that is on its way to the disk.
const tickMargin = time.Second

// derived computes a derived stream. checkpoint.go says how it resumes.
type derived struct {
	name  string
	plan  *streamPlan
	store *store.Store
	log   *slog.Logger
	task  *task

	current       atomic.Pointer[Plan]
	results, late atomic.Uint64
	failure       atomic.Pointer[string]

	// Used only by its goroutine.
	out        *store.Log
	checkpoint *store.Cursor
	inputs     []*input
	liftedWith *mapping.Mapping
	series     map[seriesKey]liftedSeries
}

// input is a stream that is read, with the operator on it.
type input struct {
	log      *store.Log
	cursor   *store.Cursor
	reader   *store.Reader
	operator *stream.Tumbling
	late     uint64 // of the operator's, those that are counted
}

type seriesKey struct{ name, function string }

type liftedSeries struct {
	of     *message.Tag
	series *message.Series
}

func (g *Gateway) newDerived(name string, p *streamPlan) *derived {
	d := &derived{name: name, plan: p, store: g.store, log: g.log.With("stream", name), out: g.store.Log(name)}
	d.checkpoint, _ = d.out.Cursor(streamCursors+name, true)
	for _, from := range p.From {
		in := &input{log: g.store.Log(from)}
		in.cursor, _ = in.log.Cursor(streamCursors+name, true)
		d.inputs = append(d.inputs, in)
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
	var pause backoff.Backoff
	for {
		err := d.resume(ctx)
		if err == nil {
			d.failure.Store(nil)
			err = d.follow(ctx)
		}
		for _, in := range d.inputs {
			in.reader.Close()
		}
		if ctx.Err() != nil {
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

func (d *derived) follow(ctx context.Context) error {
	for ctx.Err() == nil {
		var grown []<-chan struct{}
		idle, wake := true, time.Now().Add(time.Second)
		for _, in := range d.inputs {
			lag := d.current.Load().Config.Store.CommitEvery + tickMargin
			now := time.Now().Add(-lag).UnixNano()
			end, more := in.log.End()
			due, isOpen := in.operator.NextDue()
			var err error
			switch grown = append(grown, more); {
			case in.reader.Offset() < end:
				idle, err = false, d.perform(ctx, in, step{Input: in.log.Name(), To: in.reader.Offset() + 1})
			case isOpen && due <= now && d.store.Status().Blocked == "":
				idle, err = false, d.perform(ctx, in, step{Input: in.log.Name(), To: end, Tick: now})
			case isOpen && due > now && time.Unix(0, due).Add(lag).Before(wake):
				wake = time.Unix(0, due).Add(lag)
			}
			if err != nil {
				return err
			}
		}
		if d.checkpointIsDue(idle) {
			if err := d.saveCheckpoint(ctx); err != nil {
				return err
			}
		}
		if idle {
			waitForAny(ctx, time.Until(wake), grown)
		}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishTimeout)
	defer cancel()
	return d.saveCheckpoint(last)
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

// perform takes a step and stores its results.
func (d *derived) perform(ctx context.Context, in *input, s step) error {
	results, received, err := in.advance(&s)
	if err != nil {
		return err
	}
	d.late.Add(in.operator.Late() - in.late)
	in.late = in.operator.Late()
	return d.emit(ctx, s, results, received)
}

// advance gives the operator the commits up to the one that holds the offset
// before s.To, which it sets to their end, and then the tick, if there is one.
// It returns the results, and the time of receipt that they came about at.
func (in *input) advance(s *step) (results []stream.Result, received int64, err error) {
	for in.reader.Offset() < s.To {
		batch, err := in.reader.Next()
		if err != nil {
			return nil, 0, err
		}
		if batch.IsEmpty() {
			break
		}
		for i := range batch.Messages {
			results, received = in.operator.Add(results, &batch.Messages[i]), batch.Messages[i].Received
		}
	}
	if s.To = in.reader.Offset(); s.Tick != 0 {
		results, received = in.operator.Tick(results, s.Tick), s.Tick/1000*1000
	}
	return results, received, nil
}

// emit stores a step's results from s.Stored on, each message with a note of it.
func (d *derived) emit(ctx context.Context, s step, results []stream.Result, received int64) error {
	var readings []message.Reading
	for s.Stored < len(results) {
		if err := d.out.WaitForRoom(ctx, true); err != nil {
			return err
		}
		readings = readings[:0]
		for _, r := range results[s.Stored:min(s.Stored+message.MaxReadings, len(results))] {
			readings = append(readings, message.Reading{Series: d.seriesOf(r), Value: r.Value, Quality: r.Quality, Time: r.End, Span: r.Span})
		}
		s.Stored += len(readings)
		s.Unfinished = s.Stored < len(results)
		note, err := json.Marshal(s)
		if err != nil {
			return err
		}
		m := message.Message{Source: d.name, Received: received, Readings: readings}
		if err := d.out.Append(store.Entry{Messages: []message.Message{m}, Note: note}); err != nil {
			return err
		}
		d.results.Add(uint64(len(readings)))
	}
	return nil
}

func (d *derived) seriesOf(r stream.Result) *message.Series {
	if m := d.current.Load().Mapping; m != d.liftedWith {
		d.liftedWith, d.series = m, map[seriesKey]liftedSeries{}
	}
	key := seriesKey{r.Of.Name, r.Function}
	lifted := d.series[key]
	if lifted.of != r.Of {
		series := d.liftedWith.Aggregate(d.name, r.Function, *r.Of)
		if lifted.of = r.Of; lifted.series == nil || lifted.series.Key() != series.Key() {
			lifted.series = series
		}
		d.series[key] = lifted
	}
	return lifted.series
}
