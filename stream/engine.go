package stream

import (
	"fmt"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/stream/internal/correlate"
	"github.com/taglift/taglift/stream/internal/formula"
	"github.com/taglift/taglift/stream/internal/graphs"
	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/stream/internal/window"
	"github.com/taglift/taglift/tag"
)

var errTooManyTags = fmt.Errorf("the stream has %d tags, and leaves out any more; select fewer", maxTags)

// Result is something that a stream yields: a new reading, Quads or a Copy.
type Result struct {
	// Of is the tag or the group that it is about. That is the same pointer for
	// as long as the mapping stays the same.
	Of *message.Tag
	// Grouped says that Of is a group, whose Origin is what its tags share.
	Grouped bool
	// Function is an aggregate's, a pattern's type, or "calculation". Detail is
	// the state of time_in_state, or the calculated tag's name.
	Function, Detail string
	Value            tag.Value
	Quality          tag.Quality
	// It is of the time [End-Span, End), or of the instant End.
	End, Span int64
	// Causes are the IRIs of the observations behind a match.
	Causes []string

	// Quads are a message of their own, and may be kept: a query's result, or else
	// a validation report.
	Quads    []rdf.Quad
	IsReport bool

	Copy *Copy
	// Received is the time on the gateway's clock at which it came about.
	Received int64
}

// Copy is a reading, or a whole message, that a stream passes on.
type Copy struct {
	// From is the message that it is in, and nil for the mark of a silent tag.
	From *message.Message
	// Reading is nil for a whole message: a gap, plain RDF or a dead letter. The
	// mark of a tag that has been silent since a restart has no Series.
	Reading *message.Reading
	// Check names the data-quality rule that marked the reading.
	Check string
	// Late says that it came too late. Otherwise Route is the stream that it is
	// for, or "" for the stream's own.
	Late  bool
	Route string
	// Invalid says why it fails the stream's shapes, unless it is only flagged.
	Invalid string
}

// ClockStep says that the gateway's clock was set forward, or that it did not run.
type ClockStep = timeline.Step

// Counts are since an Engine was made.
type Counts struct {
	// Late counts readings, Dropped the partial matches that there was no room
	// for, and Errors the failed expressions and other problems.
	Late, Dropped, Errors uint64
	LastError             string
	// FailedRuns are the Errors of queries and validations, and Failing says that
	// the last run was one. Invalid counts what has failed the shapes.
	FailedRuns, Invalid uint64
	Failing             bool
}

// Engine runs a definition. It is not safe for concurrent use.
type Engine struct {
	definition *Definition
	yield      func(*Result)
	runner     timeline.Runner // nil for a stream that passes readings on
	machine    *formula.Machine
	graphs     *graphs.Run // nil unless it computes with RDF
	outside    Outside

	clock    timeline.Clock
	steps    []ClockStep
	silences timeline.Timers // by tag
	seq      uint64
	counts   Counts

	tags      []*known
	byName    map[identity]*known
	bySeries  map[*message.Series]*known
	groups    []*message.Tag
	groupIDs  map[identity]int
	answering map[inputOf]string

	// These are reused, so that a reading allocates nothing.
	received int64
	event    timeline.Event
	result   Result
	copy     Copy
	checked  message.Reading
}

// New returns an engine with nothing open. yield is given each result in turn,
// and must keep neither that nor its Copy.
func New(d *Definition, yield func(*Result)) *Engine {
	e := &Engine{definition: d, yield: yield, machine: formula.NewMachine()}
	e.reset()
	return e
}

func (e *Engine) reset() {
	e.clock, e.silences, e.seq, e.tags = timeline.Clock{}, timeline.Timers{}, 0, nil
	e.byName, e.bySeries = map[identity]*known{}, map[*message.Series]*known{}
	e.groups, e.groupIDs, e.answering = nil, map[identity]int{}, map[inputOf]string{}
	d := e.definition
	host := correlate.Host{
		Rules: timeline.Rules{Lateness: int64(d.lateness), Shared: !d.grouping.Tag}, Clock: &e.clock, Emit: e.emit,
		InputsOf: func(id int) []int { return e.tags[id].inputs }, Fail: e.fail, Drop: func() { e.counts.Dropped++ },
	}
	for _, in := range d.inputs {
		host.Inputs = append(host.Inputs, in.name)
	}
	switch {
	case d.graph != nil:
		e.graphs = e.newGraphs(host.Rules)
		e.runner = e.graphs.Runner
	case d.window != nil:
		e.runner = window.New(d.window, d.functions(), host.Rules, &e.clock, e.emit)
	case d.Pattern != nil:
		e.runner = correlate.NewMatcher(d.Pattern, host)
	case d.calculated != nil:
		e.runner = correlate.NewCalculator(d.calculated, host)
	}
}

func (e *Engine) emit(group int, r *timeline.Result) {
	e.result = Result{
		Of: e.groups[group], Grouped: !e.definition.grouping.Tag, Function: r.Function, Detail: r.Detail,
		Value: r.Value, Quality: r.Quality, End: r.End, Span: r.Span, Causes: r.Causes, Received: e.received,
	}
	e.yield(&e.result)
}

func (e *Engine) fail(err error) {
	e.counts.Errors++
	e.counts.LastError = err.Error()
}

func (e *Engine) failf(format string, args ...any) { e.fail(fmt.Errorf(format, args...)) }

// Counts returns what has gone wrong so far.
func (e *Engine) Counts() Counts { return e.counts }

// SetClockSteps says when the gateway's clock was set forward. The engine must
// know of a step before it is given a later time, or it takes that for silence.
func (e *Engine) SetClockSteps(steps []ClockStep) { e.steps = steps }

// IsSetBack reports whether the gateway's clock, which shows a time, is so far
// behind what it has shown that the engine needs a Tick to learn of it.
func (e *Engine) IsSetBack(now int64) bool { return e.clock.IsSetBack(now) }

// NextDue returns a time before which Tick has nothing to do. If nothing is open,
// that is the greatest there is.
func (e *Engine) NextDue() (int64, bool) {
	_, _, due := e.firstDue(timeline.Never)
	if due == timeline.Never {
		return due, false
	}
	return e.clock.Shown(due), true
}

// firstDue returns the first timer: a tag's silence, or else the operator's.
func (e *Engine) firstDue(limit int64) (silent int, isSilence bool, due int64) {
	silent, due = e.silences.First(limit, func(id int) int64 {
		if t := e.tags[id]; t.rule != nil && t.rule.Silence > 0 && t.state.SilentAt != 0 {
			return t.state.SilentAt
		}
		return timeline.Never
	})
	if e.runner != nil {
		if operator := e.runner.Due(limit); operator < due {
			return 0, false, operator
		}
	}
	return silent, true, due
}

// Tick says that every message received up to now has been added, and yields what
// the quiet tags have had open for long enough.
func (e *Engine) Tick(now int64) {
	for _, s := range e.steps { // What was due before a downtime came about before it.
		if s.Down && e.clock.Started && e.clock.Shown(e.clock.Now) < s.Before && s.Before < now {
			e.advance(s.Before)
		}
	}
	e.advance(now)
}

func (e *Engine) advance(now int64) {
	before := e.clock.Now
	e.clock.Read(now, e.steps)
	until := e.clock.Now
	for {
		silent, isSilence, due := e.firstDue(until)
		if due > until || due == timeline.Never {
			break
		}
		// Each timer runs at its own time, so it is of no matter when ticks come.
		before = max(before, due)
		if e.clock.Now, e.received = before, e.clock.Shown(before)/1000*1000; isSilence {
			e.markSilent(e.tags[silent])
		} else {
			e.runner.Fire()
		}
	}
	e.clock.Now = until
}

// Finish yields all that the operator would, if nothing more ever came.
func (e *Engine) Finish() {
	e.silences = timeline.Timers{}
	for due, isOpen := e.NextDue(); isOpen; due, isOpen = e.NextDue() {
		e.steps = nil
		e.Tick(max(due, e.clock.Shown(e.clock.Now)))
	}
}
