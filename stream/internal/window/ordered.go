package window

import (
	"maps"
	"slices"

	"github.com/taglift/taglift/stream/internal/aggregate"
	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/tag"
)

// ordered is the operator of the windows that need their readings in order. It
// fills one summary at a time: a session, a count window, or a cell for paned.
type ordered struct {
	timeline.Instants
	panes *paned
}

// Sequence is what ordered remembers of a line.
type Sequence struct {
	// Open is the summary being filled, of the time from Start to before End.
	Open       *aggregate.Summary
	Start, End int64
	Weight     int64
	Held       map[int]*aggregate.Held // by tag
	Cells      State
}

func (o *ordered) Take(key int, s *Sequence, at, _ int64, events *[]timeline.Event) {
	w := o.panes
	for i := range *events {
		e := &(*events)[i]
		if !w.Covers(at) {
			return // A mark may be after the end.
		}
		if s.Held == nil {
			s.Held = map[int]*aggregate.Held{}
		}
		if s.Held[e.Tag] == nil {
			s.Held[e.Tag] = new(aggregate.Held)
		}
		if s.Open == nil && w.grid == nil && e.Kind != timeline.Reading {
			new(aggregate.Summary).Follow(e, s.Held[e.Tag], w.functions) // A mark starts no window.
			continue
		}
		if s.Open == nil {
			o.open(s, at)
		}
		s.Open.Add(e, w.functions)
		s.Open.Follow(e, s.Held[e.Tag], w.functions)
		switch {
		case e.Kind != timeline.Reading:
		case w.Type == "session":
			s.End = w.sessionEnd(s.Start, at)
		case w.Type == "count":
			if s.End, s.Weight = at+1, s.Weight+e.Weight; s.Weight >= w.Size {
				o.close(key, s)
			}
		}
	}
}

func (o *ordered) open(s *Sequence, at int64) {
	w := o.panes
	if s.Open, s.Start, s.Weight = new(aggregate.Summary), at, 0; w.grid == nil {
		return
	}
	if s.Start, s.End = w.grid.cell(at); w.Fill == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(s.Held)) {
		if held := s.Held[id]; held.Value.Kind() != tag.KindNone && s.Start <= held.At+w.Fill {
			s.Open.Fill(id, s.Start, held, w.functions)
		}
	}
}

func (o *ordered) close(key int, s *Sequence) {
	if w := o.panes; w.grid == nil {
		w.functions.Yield(key, s.Open, s.Start, s.End, w.emit)
	} else {
		w.Advance(key, &s.Cells, s.Start)
		w.Take(key, &s.Cells, s.Start, s.End, s.Open)
	}
	s.Open = nil
}

// closesAt returns when time alone closes the open summary.
func (o *ordered) closesAt(s *Sequence) int64 {
	switch {
	case s.Open == nil:
		return timeline.Never
	case o.panes.Type == "count":
		return o.panes.End
	}
	return s.End
}

func (o *ordered) Advance(key int, s *Sequence, to int64) {
	for s.Open != nil && o.closesAt(s) <= to {
		if o.close(key, s); o.panes.Fill > 0 && o.panes.Covers(s.End) {
			if o.open(s, s.End); s.Open.IsEmpty() {
				s.Open = nil
			}
		}
	}
	o.panes.Advance(key, &s.Cells, to)
}

func (o *ordered) Next(key int, s *Sequence) int64 {
	return min(o.closesAt(s), o.panes.Next(key, &s.Cells))
}

func (o *ordered) Flush(key int, s *Sequence) {
	if s.Open != nil {
		s.Open.Doubtful = s.Open.Doubtful || o.panes.Type == "count" // It is not full.
		o.close(key, s)
	}
	o.panes.Flush(key, &s.Cells)
}
