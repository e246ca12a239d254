package timeline

import (
	"encoding/gob"
	"slices"
	"time"
)

const (
	// A line holds at most this many open panes, or events in the case of
	// instants. Beyond that the oldest close early.
	maxHeld, maxHeldPerMember = 10_000, 64
	// maxLines bounds the clocks that disagree within one key.
	maxLines = 8

	// minPatience is the least time for which a tag must be all late before its
	// clock is taken to have been set back. A silent tag is waited for as long.
	minPatience = int64(time.Minute)
	// minReach is how far apart two times may be, and still be of one clock.
	minReach = int64(10 * time.Minute)

	// Events outside the years 1800 to 2249 are late, so sums of times are safe.
	earliest, latest = -5364662400e9, 8835955200e9
)

// Operator computes with one line at a time. P is the content of a pane, and S
// is what it remembers of a line. Both start as zero values.
type Operator[P, S any] interface {
	// Cell returns the bounds of the pane that holds a time.
	Cell(at int64) (start, end int64)
	// Add puts an event into an open pane. Events come in any order.
	Add(pane *P, e *Event)
	// Take is given each pane when it is complete, in order of time.
	Take(key int, s *S, start, end int64, pane *P)
	// Advance says that all before a time has been taken.
	Advance(key int, s *S, to int64)
	// Next returns the time to which an Advance would yield something, or Never.
	Next(key int, s *S) int64
	// Flush says that nothing more will come on this line.
	Flush(key int, s *S)
}

// Instants is part of an Operator that needs the events themselves, in order.
// Each of its panes is one instant.
type Instants struct{}

// Cell implements Operator.
func (Instants) Cell(at int64) (start, end int64) { return at, at + 1 }

// Add implements Operator.
func (Instants) Add(pane *[]Event, e *Event) { *pane = append(*pane, *e) }

// Rules say how a Set treats time.
type Rules struct {
	Lateness int64
	// Pace is the time between an operator's results, and Length the longest
	// time that one covers. Either is 0 if there is no such time.
	Pace, Length int64
	// Shared says that a key may have several tags.
	Shared bool
	// Instants says that the operator embeds Instants.
	Instants bool
	// Independent says that the operator has no state, and takes panes in any order.
	Independent bool
	// SplitAtSteps starts a new line for the events that the gateway stamps after
	// its clock was set forward, so that the step is not taken for time gone by.
	SplitAtSteps bool
}

// Runner is a Set of any operator.
type Runner interface {
	// Add takes a reading, which it may change. It returns false if that is late.
	Add(key int, e *Event) bool
	// Interrupt says that readings of the event's tag may be missing.
	Interrupt(key int, e *Event)
	// Due returns the steady time of the first timer, as Timers.First does.
	Due(limit int64) int64
	// Fire runs the timer that Due has just found to be within its limit.
	Fire()
	Save(to *gob.Encoder) error
	Load(from *gob.Decoder) error
}

// Set runs an operator on the lines of many keys, which are numbered from 0.
type Set[P, S any] struct {
	Rules
	operator Operator[P, S]
	clock    *Clock
	keys     []keyLines[P, S]
	timers   Timers

	grain, patience, reach int64
}

type keyLines[P, S any] struct{ Lines []*Line[P, S] }

// NewSet returns a set with no lines.
func NewSet[P, S any](operator Operator[P, S], rules Rules, clock *Clock) *Set[P, S] {
	s := &Set[P, S]{
		Rules: rules, operator: operator, clock: clock, grain: int64(time.Second / 4),
		patience: max(rules.Pace, minPatience), reach: minReach + rules.Lateness + rules.Length,
	}
	if rules.Pace > 0 {
		s.grain = min(rules.Pace, int64(time.Second))
	}
	return s
}

// Add implements Runner.
func (s *Set[P, S]) Add(key int, e *Event) bool {
	if e.At < earliest || e.At >= latest {
		return false
	}
	now, l := s.clock.Now, s.lineFor(key, e)
	place := l.join(e.Tag)
	if m := &l.Members[place]; e.OnReceipt && m.OnReceipt && !e.Historical && e.At < m.Previous {
		// The gateway's own clock was set back. A short way is sat out.
		if m.Previous-e.At <= s.patience {
			e.At = max(m.Previous, l.Floor)
		} else if l.Members[l.Latest].OnReceipt {
			s.end(key, l)
			e.AfterGap = true
			return s.Add(key, e)
		}
	}
	m, pane := &l.Members[place], s.paneAt(l, e.At)
	if pane == nil {
		return !e.Historical && s.late(key, l, m, e)
	}
	e.AfterGap, m.Interrupted, m.LateSince = e.AfterGap || m.Interrupted, false, Never
	s.put(l, pane, e)
	if !s.Instants || pane.Deadline == Never { // Or a clock that stands still would hold an instant open.
		pane.Deadline = s.deadline(pane.End, Minus(e.At, now), e.Span)
		s.timers.Wake(key, pane.Deadline)
	}
	m.hear(e, now)
	l.Latest, l.Span = place, e.Span

	// Looking at every member is spread over as many events.
	if l.Events++; len(l.Members) == 1 {
		s.advance(key, l, Minus(m.Watermark, s.Lateness))
	} else if l.Events%int64(len(l.Members)) == 0 {
		s.advance(key, l, Minus(l.watermark(s.liveSince(now)), s.Lateness))
	}
	for l.Held > maxHeld+maxHeldPerMember*(len(l.Members)-1) {
		s.advance(key, l, l.Panes[0].End)
	}
	s.setTimer(key, l)
	return true
}

// late takes note of a late event. If that shows its clock to have been set back,
// it adds the event to a new line and returns true.
func (s *Set[P, S]) late(key int, l *Line[P, S], m *Member, e *Event) bool {
	now, last := s.clock.Now, &l.Members[l.Latest]
	isNear := distance(e.At, last.Previous) <= s.reach
	m.LateSince = min(m.LateSince, now)
	switch isSetBack := now-m.LateSince > s.patience; {
	case isSetBack && (!s.Shared || m == last || last.Heard <= m.LateSince):
		s.end(key, l)
	case isSetBack && !isNear:
	case s.Shared && isNear && m != last:
		m.hear(e, now) // The others now wait for it.
		return false
	default:
		return false
	}
	s.begin(key, e)
	return s.Add(key, e)
}

// lineFor returns the line whose clock the event is of.
func (s *Set[P, S]) lineFor(key int, e *Event) *Line[P, S] {
	for len(s.keys) <= key {
		s.keys = append(s.keys, keyLines[P, S]{})
	}
	lines := s.keys[key].Lines
	if !s.Shared && len(lines) > 0 {
		return lines[0]
	}
	var nearest *Line[P, S]
	least := int64(Never)
	for _, l := range lines {
		last := &l.Members[l.Latest]
		head := l.Origin
		if last.Previous != None {
			head = last.Previous
		}
		covers := e.At >= min(l.Origin, head)-s.reach && e.At <= Plus(Plus(head, s.reach), Minus(s.clock.Now, last.Heard))
		if s.SplitAtSteps && e.OnReceipt && l.Steps != s.clock.Steps && last.OnReceipt {
			covers = false
		}
		if d := distance(e.At, head); covers && d <= least {
			nearest, least = l, d
		}
	}
	if nearest == nil {
		return s.begin(key, e)
	}
	return nearest
}

// begin makes a line for an event, in place of the least used if need be.
func (s *Set[P, S]) begin(key int, e *Event) *Line[P, S] {
	if lines := s.keys[key].Lines; len(lines) >= maxLines {
		worth := func(l *Line[P, S]) int64 {
			return Plus(l.Members[l.Latest].Heard, min(l.Events, 600)*int64(time.Second))
		}
		least := lines[0]
		for _, l := range lines {
			if worth(l) < worth(least) {
				least = l
			}
		}
		s.end(key, least)
	}
	l := &Line[P, S]{Floor: None, Timer: Never, Origin: e.At, Steps: s.clock.Steps, Members: []Member{NewMember(e.Tag)}}
	s.keys[key].Lines = append(s.keys[key].Lines, l)
	return l
}

// paneAt returns the open pane for a time, or nil if that has closed.
func (s *Set[P, S]) paneAt(l *Line[P, S], at int64) *Pane[P] {
	i, found := l.find(at)
	if !found {
		start, end := s.operator.Cell(at)
		if end <= l.Floor {
			return nil
		}
		l.Panes = slices.Insert(l.Panes, i, Pane[P]{Start: start, End: end, Latest: at, Deadline: Never})
	}
	if l.Panes[i].Closed {
		return nil
	}
	return &l.Panes[i]
}

func (s *Set[P, S]) put(l *Line[P, S], pane *Pane[P], e *Event) {
	s.operator.Add(&pane.Content, e)
	if pane.Latest = max(pane.Latest, e.At); s.Instants || pane.Size == 0 {
		pane.Size++
		l.Held++
	}
}

// Interrupt implements Runner.
func (s *Set[P, S]) Interrupt(key int, e *Event) {
	var l *Line[P, S]
	var m *Member
	if key < len(s.keys) {
		for _, line := range s.keys[key].Lines {
			if i := line.placeOf(e.Tag); i >= 0 && line.Members[i].Previous != None && (m == nil || line.Members[i].Heard >= m.Heard) {
				l, m = line, &line.Members[i]
			}
		}
	}
	if m == nil || m.Interrupted {
		return
	}
	m.Interrupted = true
	if e.Kind, e.At = Doubt, m.Previous; !s.Independent {
		e.At = max(e.At, l.Floor)
	} else if _, isOpen := l.find(e.At); !isOpen {
		return
	}
	if pane := s.paneAt(l, e.At); pane != nil {
		if s.put(l, pane, e); s.Instants && pane.Deadline == Never {
			pane.Deadline = s.deadline(pane.End, Minus(e.At, s.clock.Now), 0)
			s.timers.Wake(key, pane.Deadline)
		}
	}
	// This mark has no deadline, which would make the tag's backlog late.
	if e.Kind, e.At = Break, min(max(e.At, Plus(s.clock.Now, m.SureSkew)), latest); s.Instants {
		if pane := s.paneAt(l, e.At); pane != nil {
			s.put(l, pane, e)
		}
	}
}

// Adopt gives a key a line from elsewhere, unless it has one.
func (s *Set[P, S]) Adopt(key int, l *Line[P, S]) {
	for len(s.keys) <= key {
		s.keys = append(s.keys, keyLines[P, S]{})
	}
	if len(s.keys[key].Lines) == 0 {
		s.keys[key].Lines = []*Line[P, S]{l}
		s.timers.Wake(key, l.due())
	}
}

// Save implements Runner.
func (s *Set[P, S]) Save(to *gob.Encoder) error { return to.Encode(s.keys) }

// Load implements Runner.
func (s *Set[P, S]) Load(from *gob.Decoder) error {
	err := from.Decode(&s.keys)
	for key := range s.keys {
		s.timers.Wake(key, s.dueOf(key))
	}
	return err
}
