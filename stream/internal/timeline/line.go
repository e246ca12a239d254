package timeline

import (
	"slices"
	"sort"
)

// Line is the time of one tag, or of the tags of a key whose clocks agree.
type Line[P, S any] struct {
	// Floor is where the past ends: a pane that ends by then is closed.
	Floor int64
	Panes []Pane[P] // by start
	Held  int       // the sum of their sizes

	Members []Member
	Latest  int   // the member that had the last event in time
	Span    int64 // of that event
	Origin  int64 // the time of the first event
	Events  int64
	Steps   int // the clock's, when the line began

	State S
	// Timer is the steady time at which State has something to do.
	Timer int64

	places map[int]int // of the members, by tag
}

// Pane is the events from Start to before End.
type Pane[P any] struct {
	Start, End int64
	Latest     int64 // its greatest time
	// Deadline is the steady time at which it closes, should its tags fall quiet.
	Deadline int64
	Size     int
	// Closed marks a pane that closed before those in front of it.
	Closed  bool
	Content P
}

// Member is what a line knows of one tag's clock.
type Member struct {
	Tag int
	// Previous is the time of its last event. Watermark is the greatest time that
	// two in a row have reached, so one stray time does not move it.
	Previous, Watermark int64
	// Skew is how far its last event was ahead of the steady time. SureSkew is
	// the lesser of the last two.
	Skew, SureSkew int64
	Heard          int64 // the steady time of its last event
	LateSince      int64 // the steady time since which all its events were late

	OnReceipt, Interrupted bool
}

// NewMember returns a member that has had no event.
func NewMember(tag int) Member {
	return Member{Tag: tag, Previous: None, Watermark: None, Skew: Never, Heard: None, LateSince: Never}
}

func (m *Member) hear(e *Event, now int64) {
	skew := Minus(e.At, now)
	m.Watermark, m.Previous = max(m.Watermark, min(e.At, m.Previous)), e.At
	m.Skew, m.SureSkew, m.Heard, m.OnReceipt = skew, min(skew, m.Skew), now, e.OnReceipt
}

// placeOf returns a tag's place among the members, or -1.
func (l *Line[P, S]) placeOf(tag int) int {
	if len(l.Members) <= 8 {
		for i := range l.Members {
			if l.Members[i].Tag == tag {
				return i
			}
		}
		return -1
	}
	if l.places == nil {
		l.places = map[int]int{}
	}
	for i := len(l.places); i < len(l.Members); i++ {
		l.places[l.Members[i].Tag] = i
	}
	if i, ok := l.places[tag]; ok {
		return i
	}
	return -1
}

func (l *Line[P, S]) join(tag int) int {
	if i := l.placeOf(tag); i >= 0 {
		return i
	}
	l.Members = append(l.Members, NewMember(tag))
	return len(l.Members) - 1
}

// find returns where the pane that holds a time is, or would be.
func (l *Line[P, S]) find(at int64) (int, bool) {
	// The latest is tried first, as nearly every event is for it or after it.
	i := len(l.Panes) - 1
	switch {
	case i < 0 || at >= l.Panes[i].End:
		return i + 1, false
	case at < l.Panes[i].Start:
		i = sort.Search(i, func(i int) bool { return l.Panes[i].End > at })
	}
	return i, l.Panes[i].Start <= at
}

// remove deletes the panes from i to before j.
func (l *Line[P, S]) remove(i, j int) {
	for k := i; k < j; k++ {
		l.Held -= l.Panes[k].Size
	}
	if i == 0 && len(l.Panes) > j+4 { // Moving many would cost more than a new array in time.
		clear(l.Panes[:j])
		l.Panes = l.Panes[j:]
	} else {
		l.Panes = slices.Delete(l.Panes, i, j)
	}
}

func (l *Line[P, S]) due() int64 {
	due := l.Timer
	for i := range l.Panes {
		due = min(due, l.Panes[i].Deadline)
	}
	return due
}

// watermark returns the least of those of the members heard after a steady time.
func (l *Line[P, S]) watermark(since int64) int64 {
	least := l.Members[l.Latest].Watermark
	for i := range l.Members {
		if m := &l.Members[i]; m.Heard > since {
			least = min(least, m.Watermark)
		}
	}
	return least
}

// slowest returns the member whose clock is furthest behind, among the latest
// and those heard after a steady time.
func (l *Line[P, S]) slowest(since int64) *Member {
	slowest := &l.Members[l.Latest]
	for i := range l.Members {
		if m := &l.Members[i]; m.Heard > since && m.SureSkew < slowest.SureSkew {
			slowest = m
		}
	}
	return slowest
}
