package window

import (
	"cmp"

	"github.com/taglift/taglift/stream/internal/aggregate"
	"github.com/taglift/taglift/stream/internal/timeline"
)

// New returns the runner of a window.
func New(w *Spec, f *aggregate.Functions, rules timeline.Rules, clock *timeline.Clock, emit timeline.Emit) timeline.Runner {
	p := &paned{Spec: w, functions: f, emit: emit}
	switch rules = w.paced(rules); w.Type {
	case "tumbling", "sliding":
		p.grid = w.newGrid(w.pane(), rules.Pace, w.Shifts)
	case "landmark":
		if p.grid = w.newGrid(w.Step, w.Step, nil); w.Size > 0 || len(w.Shifts) > 0 {
			p.periods = w.newGrid(w.Size, w.Size, w.Shifts)
		}
	}
	if rules.Instants = w.IsOrdered(f); rules.Instants {
		return timeline.NewSet[[]timeline.Event, Sequence](&ordered{panes: p}, rules, clock)
	}
	rules.Independent = w.Type == "tumbling"
	return timeline.NewSet[aggregate.Summary, State](p, rules, clock)
}

// paced returns rules with the window's Pace and Length.
func (w *Spec) paced(rules timeline.Rules) timeline.Rules {
	switch w.Type {
	case "session":
		rules.Length = w.Gap
	case "count":
	default:
		rules.Pace = cmp.Or(w.Step, w.pane())
		rules.Length = max(w.Size, rules.Pace) + w.Fill
		if len(w.Shifts) > 0 {
			rules.Length = int64(day) + w.Fill
		}
	}
	return rules
}

// IsOrdered reports whether readings must be put in order before they are summed up.
func (w *Spec) IsOrdered(f *aggregate.Functions) bool {
	return w.Type == "session" || w.Type == "count" || w.Fill > 0 || f.Ordered()
}

// paned is the operator of the windows that are made of a grid's cells. It keeps
// a summary of each cell, and no readings.
type paned struct {
	*Spec
	grid      *grid
	periods   *grid // after which a landmark window starts afresh; may be nil
	functions *aggregate.Functions
	emit      timeline.Emit
}

// State is what paned remembers of a line.
type State struct {
	Queue *Queue // of a sliding window
	// Total is a landmark window so far, which started at From.
	Total *aggregate.Summary
	From  int64
}

func (p *paned) Cell(at int64) (start, end int64) { return p.grid.cell(at) }

func (p *paned) Add(pane *aggregate.Summary, e *timeline.Event) { pane.Add(e, p.functions) }

func (p *paned) Take(key int, s *State, start, end int64, pane *aggregate.Summary) {
	switch p.Type {
	case "tumbling":
		p.functions.Yield(key, pane, start, end, p.emit)
	case "sliding":
		index := p.grid.index(start)
		if s.Queue == nil {
			step := p.Step / p.pane()
			s.Queue = &Queue{End: (floorDiv(index, step) + 1) * step}
		}
		s.Queue.push(index, pane, p.functions)
	case "landmark":
		from := start
		switch {
		case p.periods != nil:
			from, _ = p.periods.cell(start)
		case s.Total != nil:
			from = s.From
		case p.Start != timeline.None:
			from = p.Start
		}
		if s.Total == nil || from != s.From {
			s.Total, s.From = new(aggregate.Summary), from
		}
		if s.Total.Merge(pane, p.functions); !pane.IsEmpty() {
			p.functions.Yield(key, s.Total, from, end, p.emit)
		}
	}
}

func (p *paned) Advance(key int, s *State, to int64) {
	for q := s.Queue; s.Queue != nil && p.Next(key, s) <= to; {
		size, end := p.Size/p.pane(), p.Next(key, s)
		sum := q.sum(p.functions)
		p.functions.Yield(key, &sum, p.grid.boundary(q.End-size), end, p.emit)
		q.End += p.Step / p.pane()
		if q.evict(q.End-size, p.functions); q.isEmpty() || end == p.End {
			s.Queue = nil
		}
	}
}

func (p *paned) Next(_ int, s *State) int64 {
	if s.Queue == nil {
		return timeline.Never
	}
	return p.grid.boundary(s.Queue.End)
}

func (p *paned) Flush(key int, s *State) { p.Advance(key, s, timeline.Never) }
