package window

import (
	"fmt"
	"slices"
	"time"

	"github.com/taglift/taglift/stream/internal/timeline"
)

// Lost stands in a Batch for the messages that there was no room for.
const Lost = 0

// MaxFrames bounds the windows of one query.
const MaxFrames = 16

// Frame is one of several windows over messages. It holds the last Range before
// each multiple of Step.
type Frame struct{ Range, Step int64 }

// Batch is what the frames hold at the end of one of them.
type Batch struct {
	Start, End int64
	Messages   [][]uint64 // by frame: the Seq of each event
}

// Reader is given whole messages, where an aggregate is given summaries. M is
// what it remembers of a line.
type Reader[M any] interface {
	// Read must not keep the batch.
	Read(memory *M, b *Batch)
	// Release is called for a message once by each of its frames.
	Release(seq uint64)
}

// CheckFrames says why some frames cannot go together.
func CheckFrames(frames []Frame) error {
	if len(frames) > MaxFrames {
		return fmt.Errorf("a query has at most %d windows", MaxFrames)
	}
	pane := paneOf(frames)
	for _, f := range frames {
		if min(f.Range, f.Step) < int64(time.Millisecond) || max(f.Range, f.Step) > int64(MaxDuration) {
			return fmt.Errorf("RANGE and STEP must be from 1 ms to %d days", MaxDuration/day)
		}
	}
	for _, f := range frames {
		if parts := max(f.Range, f.Step) / pane; parts > maxPanes {
			return fmt.Errorf("a window is cut into %d parts of %v, and the limit is %d; choose longer steps that divide each RANGE", parts, time.Duration(pane), maxPanes)
		}
	}
	return nil
}

func paneOf(frames []Frame) (pane int64) {
	for _, f := range frames {
		pane = gcd(gcd(pane, f.Range), f.Step)
	}
	return pane
}

// NewFrames returns the runner of some frames. An event's Weight has a bit for
// each frame that it is in. With trails, the first empty batch is read too.
func NewFrames[M any](frames []Frame, trails bool, rules timeline.Rules, clock *timeline.Clock, r Reader[M]) timeline.Runner {
	pane := paneOf(frames)
	o := &framed[M]{Reader: r, trails: trails, grid: &grid{period: pane, marks: []int64{0}, start: timeline.None, end: timeline.Never}}
	rules.Pace = frames[0].Step
	for _, f := range frames {
		rules.Pace, rules.Length = min(rules.Pace, f.Step), max(rules.Length, f.Range)
		o.frames = append(o.frames, Frame{f.Range / pane, f.Step / pane})
	}
	return timeline.NewSet[Arrivals, Framing[M]](o, rules, clock)
}

// NewMessages is like NewFrames for a stream's own window, which is one frame.
// In a count window, an event's Weight is what it fills.
func NewMessages[M any](w *Spec, trails bool, rules timeline.Rules, clock *timeline.Clock, r Reader[M]) timeline.Runner {
	rules = w.paced(rules)
	if rules.Instants = w.Type == "session" || w.Type == "count"; rules.Instants {
		return timeline.NewSet[[]timeline.Event, Run[M]](&runs[M]{Reader: r, Spec: w}, rules, clock)
	}
	o := &framed[M]{Reader: r, trails: trails, grid: w.newGrid(w.pane(), rules.Pace, w.Shifts), frames: []Frame{{1, 1}}}
	if w.Type == "sliding" {
		o.frames[0] = Frame{w.Size / w.pane(), w.Step / w.pane()}
	}
	return timeline.NewSet[Arrivals, Framing[M]](o, rules, clock)
}

// framed is the operator of frames, which it measures in the cells of a grid.
type framed[M any] struct {
	Reader[M]
	grid   *grid
	frames []Frame
	trails bool
}

// Arrivals are the messages of one cell, by frame.
type Arrivals struct{ Messages [][]uint64 }

// Framing is what framed remembers of a line.
type Framing[M any] struct {
	// Cells are by frame, the oldest first. They are nil while nothing is to be read.
	Cells [][]Cell
	// End is the cell before which the next batch ends.
	End    int64
	Memory M
}

// Cell is the messages that one frame has in a cell of the grid.
type Cell struct {
	Index    int64
	Messages []uint64
}

func (o *framed[M]) Cell(at int64) (start, end int64) { return o.grid.cell(at) }

func (o *framed[M]) Add(pane *Arrivals, e *timeline.Event) {
	if pane.Messages == nil {
		pane.Messages = make([][]uint64, len(o.frames))
	}
	for i := range o.frames {
		if e.Weight>>i&1 != 0 {
			pane.Messages[i] = appendMessage(pane.Messages[i], e.Seq)
		}
	}
}

// appendMessage notes a run of lost messages once.
func appendMessage(messages []uint64, seq uint64) []uint64 {
	if n := len(messages); seq == Lost && n > 0 && messages[n-1] == Lost {
		return messages
	}
	return append(messages, seq)
}

// endAfter returns the first end of a frame after the start of a cell.
func (o *framed[M]) endAfter(index int64) int64 {
	end := int64(timeline.Never)
	for _, f := range o.frames {
		end = min(end, (floorDiv(index, f.Step)+1)*f.Step)
	}
	return end
}

func (o *framed[M]) Take(_ int, s *Framing[M], start, _ int64, pane *Arrivals) {
	index := o.grid.index(start)
	if s.Cells == nil {
		s.Cells, s.End = make([][]Cell, len(o.frames)), o.endAfter(index)
	}
	for i, messages := range pane.Messages {
		if len(messages) > 0 {
			s.Cells[i] = append(s.Cells[i], Cell{index, messages})
		}
	}
}

func (o *framed[M]) Advance(key int, s *Framing[M], to int64) {
	for s.Cells != nil && o.Next(key, s) <= to {
		b, isEmpty := o.batch(s)
		if !isEmpty || o.trails {
			o.Read(&s.Memory, b)
		}
		s.End = o.endAfter(s.End)
		isLast := b.End == o.grid.end
		for i, f := range o.frames {
			first := floorDiv(s.End, f.Step)*f.Step - f.Range
			for len(s.Cells[i]) > 0 && (isLast || s.Cells[i][0].Index < first) {
				release(o.Reader, s.Cells[i][0].Messages)
				s.Cells[i][0], s.Cells[i] = Cell{}, s.Cells[i][1:]
			}
		}
		holds := slices.ContainsFunc(s.Cells, func(cells []Cell) bool { return len(cells) > 0 })
		if isLast || !holds && (isEmpty || !o.trails) {
			s.Cells = nil
		}
	}
}

// batch returns what each frame held at its last end.
func (o *framed[M]) batch(s *Framing[M]) (b *Batch, isEmpty bool) {
	b, isEmpty = &Batch{Start: timeline.Never, End: o.grid.boundary(s.End), Messages: make([][]uint64, len(o.frames))}, true
	for i, f := range o.frames {
		end := floorDiv(s.End, f.Step) * f.Step
		b.Start = min(b.Start, o.grid.boundary(end-f.Range))
		for _, cell := range s.Cells[i] {
			if cell.Index >= end-f.Range && cell.Index < end {
				b.Messages[i], isEmpty = append(b.Messages[i], cell.Messages...), false
			}
		}
	}
	return b, isEmpty
}

func release[M any](r Reader[M], messages []uint64) {
	for _, seq := range messages {
		r.Release(seq)
	}
}

func (o *framed[M]) Next(_ int, s *Framing[M]) int64 {
	if s.Cells == nil {
		return timeline.Never
	}
	return o.grid.boundary(s.End)
}

func (o *framed[M]) Flush(key int, s *Framing[M]) { o.Advance(key, s, timeline.Never) }

// runs is the operator of sessions and counts of messages.
type runs[M any] struct {
	timeline.Instants
	Reader[M]
	*Spec
}

// Run is what runs remembers of a line: the open window, if it has messages.
type Run[M any] struct {
	Messages         []uint64
	From, To, Weight int64
	Memory           M
}

func (o *runs[M]) Take(key int, s *Run[M], at, _ int64, events *[]timeline.Event) {
	for _, e := range *events {
		if len(s.Messages) == 0 {
			s.From, s.Weight = at, 0
		}
		if s.Messages = appendMessage(s.Messages, e.Seq); o.Type == "session" {
			s.To = o.sessionEnd(s.From, at)
		} else if s.To, s.Weight = at+1, s.Weight+e.Weight; s.Weight >= o.Size {
			o.Flush(key, s)
		}
	}
}

func (o *runs[M]) Advance(key int, s *Run[M], to int64) {
	if o.Next(key, s) <= to {
		o.Flush(key, s)
	}
}

func (o *runs[M]) Next(_ int, s *Run[M]) int64 {
	switch {
	case len(s.Messages) == 0:
		return timeline.Never
	case o.Type == "count":
		return o.End
	}
	return s.To
}

func (o *runs[M]) Flush(_ int, s *Run[M]) {
	if len(s.Messages) > 0 {
		o.Read(&s.Memory, &Batch{s.From, s.To, [][]uint64{s.Messages}})
		release(o.Reader, s.Messages)
		s.Messages = nil
	}
}
