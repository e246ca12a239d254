package graphs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/bits"
	"slices"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/stream/internal/window"
	"github.com/taglift/taglift/tag"
)

// After so many runs in a row over a limit, only one in sparedRuns is tried, of those
// with at least half as much data as the smallest of them.
const maxOverruns, sparedRuns = 8, 16

// Outside is what runs may use besides their messages. Any field may be nil.
type Outside struct {
	// Context ends a run early. What is yielded from then on must be thrown away,
	// and so must the engine.
	Context context.Context
	// Service must give the same answers again in a replay.
	Service sparql.Service
	// Progress is called before each run.
	Progress func()
}

// Passed is a message that is passed on, or some of its readings.
type Passed struct {
	// Part has what is passed on of From, and may be the same.
	From, Part *message.Message
	Late       bool
	// Invalid says why it fails the shapes. Flagged, by reading, is set in place
	// of that under on_fail: flag.
	Invalid string
	Flagged []bool
}

// Host is the engine that a program runs in.
type Host struct {
	Rules   timeline.Rules
	Clock   *timeline.Clock
	Outside *Outside

	Pass func(Passed)
	// Emit takes a new message: a result, or else a validation report.
	Emit func(quads []rdf.Quad, isReport bool)
	// Ran is told of each run, and of its error. Invalid is told of each message
	// that fails the shapes, and Drop of each partial match that had no room.
	Ran           func(error)
	Invalid, Drop func()
}

// Run is a program at work.
type Run struct {
	*Program
	Host
	// Runner is nil if each message is dealt with at once.
	Runner timeline.Runner

	scenes
	held                   map[uint64]*held
	triples                int64 // of what is held
	seq                    uint64
	overruns, leastOverrun int64 // the runs in a row over a limit, and the fewest triples of one
}

// held is a message that is in open windows, or waits for its turn in a pattern.
type held struct {
	*message.Message
	holders int
}

// New returns a run with nothing open.
func New(p *Program, host Host) *Run {
	r := &Run{Program: p, Host: host, scenes: newScenes(p.data), held: map[uint64]*held{}}
	rules := host.Rules
	rules.Shared = true
	trails := p.query != nil && p.query.Operator != sparql.RStream
	switch {
	case p.Pattern != nil:
		rules.Instants, rules.SplitAtSteps, rules.Length = true, true, int64(p.Pattern.Within)
		r.Runner = timeline.NewSet[[]timeline.Event, Progress](matcher{Run: r}, rules, host.Clock)
	case p.frames != nil:
		r.Runner = window.NewFrames[Previous](p.frames, trails, rules, host.Clock, r)
	case p.Window != nil:
		r.Runner = window.NewMessages[Previous](p.Window, trails, rules, host.Clock, r)
	}
	return r
}

// Add takes the next message, and may keep it.
func (r *Run) Add(m *message.Message, isGap bool) {
	if isGap && (r.shapes != nil || r.Runner == nil && r.query.Form == sparql.FormAsk) {
		r.Pass(Passed{From: m, Part: m})
		return
	}
	if r.Per != "reading" || len(m.Readings) < 2 {
		r.take(m, m)
		return
	}
	for i := range m.Readings {
		part := *m
		part.Readings = m.Readings[i : i+1]
		r.take(m, &part)
	}
}

func (r *Run) take(from, m *message.Message) {
	switch {
	case r.Runner != nil:
		r.hold(from, m)
	case r.shapes != nil:
		r.validateMessage(from, m)
	default:
		r.queryMessage(from, m)
	}
}

func (r *Run) hold(from, m *message.Message) {
	e := r.eventOf(m)
	if r.HasWindows() {
		if r.learn(m); r.Window != nil && !r.Window.Covers(e.At) {
			return
		}
	}
	size, holders := triplesOf(m), 1
	switch e.Weight = 1; {
	case r.frames != nil:
		e.Weight = 0
		for i, stream := range r.streams {
			if stream == m.ID.Stream {
				e.Weight |= 1 << i
			}
		}
		holders = bits.OnesCount64(uint64(e.Weight))
	case r.Window != nil && r.Window.Of == "triples":
		e.Weight = size
	case r.Window != nil && r.Window.Of == "readings":
		e.Weight = max(int64(len(m.Readings)), 1)
	}
	if r.triples+size <= r.maxTriples() {
		r.seq++
		e.Seq, r.held[r.seq], r.triples = r.seq, &held{m, holders}, r.triples+size
	}
	switch isLate := !r.Runner.Add(0, &e); {
	case isLate:
		for range holders {
			r.Release(e.Seq)
		}
		r.Pass(Passed{From: from, Part: m, Late: true})
	case e.Seq == window.Lost && r.shapes != nil:
		r.judge(about(m, r.stream, e.At), nil, r.noRoom(), Passed{From: from, Part: m})
	}
}

func (r *Run) maxTriples() int64 { return cmp.Or(r.Limits.Triples, defaultTriples) }

func (r *Run) noRoom() error {
	return fmt.Errorf("over the limit on triples: the open windows would hold more than %d", r.maxTriples())
}

// triplesOf is at least 1, so that empty messages are bounded too.
func triplesOf(m *message.Message) int64 {
	n := len(m.Quads)
	for i := range m.Readings {
		n += m.Readings[i].Triples()
	}
	return int64(max(n, 1))
}

// Release implements window.Reader.
func (r *Run) Release(seq uint64) {
	if h := r.held[seq]; h != nil {
		if h.holders--; h.holders == 0 {
			r.triples -= triplesOf(h.Message)
			delete(r.held, seq)
		}
	}
}

// eventOf gives a message its time, and says whose clock that is by.
func (r *Run) eventOf(m *message.Message) timeline.Event {
	if r.OnReceipt {
		return timeline.Event{At: r.Clock.Shown(r.Clock.Now), OnReceipt: true}
	}
	var latest *message.Reading
	for i := range m.Readings {
		if next := &m.Readings[i]; next.Quality != tag.Stale && (latest == nil || next.Time > latest.Time) {
			latest = next
		}
	}
	if latest == nil {
		at, isGiven := r.timeIn(m.Quads)
		if !isGiven {
			return timeline.Event{At: m.Received, OnReceipt: true, Tag: clockOf(m.ID.Stream)}
		}
		return timeline.Event{At: at, Tag: clockOf(m.ID.Stream, m.Source)}
	}
	e := timeline.Event{
		At: latest.Time, Span: latest.Span, Tag: clockOf(m.ID.Stream, "", latest.Series.Name),
		OnReceipt: latest.Flags&message.OnReceipt != 0, Historical: latest.Flags&message.Historical != 0,
	}
	if latest.Span > 0 {
		e.At = timeline.Minus(e.At, 1) // An aggregate's time is the first instant after its window.
	}
	return e
}

func (r *Run) timeIn(quads []rdf.Quad) (latest int64, found bool) {
	for i := range quads {
		q := &quads[i]
		if datatype := q.Object.Datatype(); datatype != rdf.XSDDateTime && datatype != rdf.XSD+"dateTimeStamp" || !slices.Contains(r.timeFrom, q.Predicate) {
			continue
		}
		t, err := time.Parse(time.RFC3339, q.Object.Value())
		if err != nil {
			t, err = time.Parse("2006-01-02T15:04:05", q.Object.Value())
		}
		if at, fits := message.UnixNano(t); err == nil && fits && (!found || at > latest) {
			latest, found = at, true
		}
	}
	return latest, found
}

// clockOf numbers a clock in the same way on every run and every machine.
func clockOf(names ...string) int { return int(hashOf(names...) >> 33) }

func hashOf(texts ...string) uint64 {
	h := fnv.New64a()
	for _, text := range texts {
		h.Write([]byte(text))
		h.Write([]byte{0})
	}
	return h.Sum64()
}

// try does one run over so many triples, unless the last ones like it were all over their limits.
func (r *Run) try(triples int64, run func(context.Context) error) error {
	if r.overruns >= maxOverruns && triples > r.leastOverrun/2 && (r.overruns-maxOverruns+1)%sparedRuns != 0 {
		r.overruns++
		return fmt.Errorf("not tried, as the last runs were over the limit on work (%d steps) or on memory", r.limits.Work)
	}
	if r.Outside.Progress != nil {
		r.Outside.Progress()
	}
	err := run(cmp.Or(r.Outside.Context, context.Background()))
	if r.overruns++; !errors.Is(err, graph.ErrWork) && !errors.Is(err, graph.ErrMemory) {
		r.overruns = 0
	} else if r.overruns == 1 || triples < r.leastOverrun {
		r.leastOverrun = triples
	}
	return err
}

// Read implements window.Reader.
func (r *Run) Read(previous *Previous, b *window.Batch) {
	var messages []*message.Message
	var lost error
	builder := graph.NewBuilder(r.whole())
	for i, seqs := range b.Messages {
		var name rdf.Term
		if r.frames != nil {
			name = r.query.Windows[i].Name
		}
		for _, seq := range seqs {
			if h := r.held[seq]; h == nil {
				lost = r.noRoom()
			} else if messages = append(messages, h.Message); lost == nil {
				builder.Add(h.ID.String(), name, united(h.Expand(), name))
			}
		}
	}
	o := occasion{since: b.Start, at: b.End, seed: hashOf(r.stream, fmt.Sprint(b.End))}
	for _, m := range messages {
		o.triples += triplesOf(m)
	}
	if len(messages) > 0 {
		o.seed ^= hashOf(messages[0].ID.String())
	}
	switch {
	case r.shapes != nil:
		r.validateWindow(o, builder.Dataset(), messages, lost)
	case lost != nil:
		r.ran(o, lost)
	default:
		r.queryWindow(o, builder.Dataset(), len(messages) == 0, previous)
	}
}
