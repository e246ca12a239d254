package timeline

import "slices"

// advance closes all that ends by a time.
func (s *Set[P, S]) advance(key int, l *Line[P, S], to int64) {
	if to <= l.Floor {
		return
	}
	l.Floor = to
	n := 0
	for ; n < len(l.Panes) && l.Panes[n].End <= to; n++ {
		s.take(key, &l.State, &l.Panes[n])
	}
	if n > 0 {
		l.remove(0, n)
	}
	if !s.Independent {
		s.operator.Advance(key, &l.State, to)
	}
}

func (s *Set[P, S]) take(key int, state *S, pane *Pane[P]) {
	if !pane.Closed {
		s.operator.Advance(key, state, pane.Start)
		s.operator.Take(key, state, pane.Start, pane.End, &pane.Content)
		var empty P
		pane.Closed, pane.Deadline, pane.Content = true, Never, empty
	}
}

// end closes all of a line, and forgets it.
func (s *Set[P, S]) end(key int, l *Line[P, S]) {
	for i := range l.Panes {
		s.take(key, &l.State, &l.Panes[i])
	}
	s.operator.Flush(key, &l.State)
	s.keys[key].Lines = slices.DeleteFunc(s.keys[key].Lines, func(other *Line[P, S]) bool { return other == l })
}

// deadline returns the steady time at which a clock with some skew will have
// passed a time, and the lateness. An aggregate comes only once in its span.
// Deadlines are rounded up, so that one tick serves many.
func (s *Set[P, S]) deadline(end, skew, span int64) int64 {
	exact := Plus(Plus(Minus(end, skew), s.Lateness), span)
	return Plus(exact-(exact%s.grain+s.grain)%s.grain, s.grain)
}

// liveSince returns the steady time since which a tag must have been heard, to
// be waited for.
func (s *Set[P, S]) liveSince(now int64) int64 { return Minus(now, minPatience+s.Lateness) }

func (s *Set[P, S]) setTimer(key int, l *Line[P, S]) {
	if s.Independent {
		return
	}
	if l.Timer = s.operator.Next(key, &l.State); l.Timer != Never {
		l.Timer = s.deadline(l.Timer, l.Members[l.Latest].SureSkew, l.Span)
		s.timers.Wake(key, l.Timer)
	}
}

func (s *Set[P, S]) dueOf(key int) int64 {
	due := int64(Never)
	for _, l := range s.keys[key].Lines {
		due = min(due, l.due())
	}
	return due
}

// Due implements Runner.
func (s *Set[P, S]) Due(limit int64) int64 {
	_, at := s.timers.First(limit, s.dueOf)
	return at
}

// Fire implements Runner.
func (s *Set[P, S]) Fire() {
	key, now := s.timers.First(Never, s.dueOf)
	for _, l := range s.keys[key].Lines {
		if l.due() <= now {
			s.fire(key, l, now)
		}
	}
	s.timers.Wake(key, s.dueOf(key))
}

// fire closes what a quiet line has had open for long enough. What is ahead of
// the line's slowest clock waits for that, or else is a stray.
func (s *Set[P, S]) fire(key int, l *Line[P, S], now int64) {
	slowest := l.slowest(s.liveSince(now))
	skew, givenUp := slowest.SureSkew, int64(Never)
	if slowest != &l.Members[l.Latest] {
		givenUp = slowest.Heard + minPatience + s.Lateness
	}
	// A window of one tag alone waits only if the tag has come back from it.
	alone := s.Independent && !s.Shared
	if alone {
		skew = slowest.Skew
	}
	to := int64(None)
	for i := 0; i < len(l.Panes); i++ {
		pane := &l.Panes[i]
		if pane.Deadline > now {
			continue
		}
		wait := min(s.deadline(pane.End, skew, l.Span), givenUp)
		isAhead := wait > now && (!alone || pane.Latest > slowest.Previous+s.Lateness+slack)
		if s.Instants && slowest.Watermark >= pane.Start {
			isAhead = false // Its clock may stand still.
		}
		switch {
		case isAhead && !s.Shared && Minus(pane.Latest, Plus(now, skew)) > s.reach:
			var own S
			s.take(key, &own, pane)
			s.operator.Flush(key, &own)
			l.remove(i, i+1)
			i--
		case isAhead:
			pane.Deadline = wait
		case s.Independent:
			s.take(key, &l.State, pane)
		default:
			to = pane.End
		}
	}
	s.advance(key, l, to)
	if next := s.operator.Next(key, &l.State); l.Timer <= now && next != Never {
		if wait := min(s.deadline(next, skew, l.Span), givenUp); wait > now {
			l.Timer = wait
			return
		}
		s.advance(key, l, next)
	}
	s.setTimer(key, l)
}
