package correlate

import (
	"slices"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/tag"
)

// matcher is the operator of a pattern.
type matcher struct {
	inputs
	*Pattern
	places   [][]int // of each condition's inputs
	outcomes []outcome
}

// Progress is what a matcher remembers of a line.
type Progress struct {
	Partials []Partial // oldest first
}

// Partial is a match that has begun.
type Partial struct {
	Start int64
	Step  int // the next, in a sequence
	// Turn is set on the one timer of a group; see Group.Turn.
	Turn     uint64
	Causes   []string
	Doubtful bool
}

// outcome is what a round says of one condition.
type outcome struct {
	fresh    bool // one of its inputs has changed
	known    bool // all are usable
	holds    bool
	occurs   bool // it has become true, or holds afresh under trigger: reading
	doubtful bool
}

// NewMatcher returns the runner of a pattern that has been parsed.
func NewMatcher(p *Pattern, host Host) timeline.Runner {
	m := &matcher{inputs: newInputs(host), Pattern: p, outcomes: make([]outcome, len(p.conditions))}
	for _, condition := range p.conditions {
		m.places = append(m.places, m.formulaInputs(condition))
	}
	rules := host.Rules
	rules.Instants, rules.Shared, rules.SplitAtSteps, rules.Length = true, true, true, int64(p.Within+p.For)
	return runner{timeline.NewSet[[]timeline.Event, Progress](m, rules, host.Clock), &m.inputs}
}

func (m *matcher) Take(key int, s *Progress, at, _ int64, events *[]timeline.Event) {
	m.rounds(key, *events, func(g *Group) {
		m.evaluate(g)
		switch {
		case m.Type == "held":
			m.held(key, g, s, at)
		case m.Type == "absence" && m.After == "":
			m.silence(key, g, s, at)
		case m.Type == "absence":
			if m.outcomes[1].occurs {
				m.begin(g, s, at, 1)
			}
			if when := m.outcomes[0]; when.known && when.holds && (when.fresh || m.Trigger == "change") {
				s.Partials = nil
			}
		case m.Unless != "" && m.outcomes[len(m.outcomes)-1].fresh && m.outcomes[len(m.outcomes)-1].holds:
			s.Partials = nil
		case m.Type == "sequence":
			m.sequence(key, g, s, at)
		case m.outcomes[0].occurs:
			if m.begin(g, s, at, 0); len(s.Partials) == m.Times {
				whole := s.Partials[0]
				for _, p := range s.Partials[1:] {
					whole.Causes, whole.Doubtful = addCauses(whole.Causes, p.Causes...), whole.Doubtful || p.Doubtful
				}
				m.match(key, &whole, at, true)
				s.Partials = nil
			}
		}
	})
}

func (m *matcher) evaluate(g *Group) {
	if g.Truth == nil {
		g.Truth = make([]bool, len(m.conditions))
	}
	for i, condition := range m.conditions {
		quality, complete := m.bind(g, m.places[i])
		o := outcome{fresh: m.anyChanged(m.places[i]), doubtful: quality != tag.Good}
		if complete && quality <= tag.Uncertain {
			var err error
			if o.holds, err = m.machine.Holds(condition); err != nil && o.fresh {
				m.Fail(err)
			}
			o.known = err == nil
		}
		if o.known && o.fresh {
			o.occurs, g.Truth[i] = o.holds && (!g.Truth[i] || m.Trigger == "reading"), o.holds
		}
		m.outcomes[i] = o
	}
}

// extend adds the readings behind a condition to a partial match.
func (m *matcher) extend(p *Partial, g *Group, condition int) {
	for _, place := range m.places[condition] {
		if observation := g.Latest[place].Observation; observation != "" {
			p.Causes = addCauses(p.Causes, observation)
		}
	}
	p.Doubtful = p.Doubtful || m.outcomes[condition].doubtful
}

// addCauses keeps the first and the last, if there are too many.
func addCauses(causes []string, more ...string) []string {
	for _, cause := range more {
		if slices.Contains(causes, cause) {
			continue
		}
		if len(causes) == message.MaxCauses {
			causes = slices.Delete(causes, len(causes)/2, len(causes)/2+1)
		}
		causes = append(causes, cause)
	}
	return causes
}

// begin starts a partial match with a condition, in place of the oldest if need be.
func (m *matcher) begin(g *Group, s *Progress, at int64, condition int) *Partial {
	if len(s.Partials) >= m.MaxPartial {
		s.Partials = s.Partials[1:]
		m.Drop()
	}
	s.Partials = append(s.Partials, Partial{Start: at, Step: 1})
	p := &s.Partials[len(s.Partials)-1]
	m.extend(p, g, condition)
	return p
}

func (m *matcher) match(key int, p *Partial, at int64, value bool) {
	r := timeline.Result{Function: m.Type, Value: tag.Bool(value), End: at, Span: at - p.Start, Causes: p.Causes}
	if p.Doubtful {
		r.Quality = tag.Uncertain
	}
	m.Emit(key, &r)
}

// sequence moves each partial match on by at most one step. Those that end
// together are one match, from the earliest of them.
func (m *matcher) sequence(key int, g *Group, s *Progress, at int64) {
	matched, rest := false, s.Partials[:0]
	for _, p := range s.Partials {
		if m.outcomes[p.Step].occurs {
			m.extend(&p, g, p.Step)
			p.Step++
		}
		if p.Step < len(m.Steps) {
			rest = append(rest, p)
		} else if !matched {
			matched = true
			m.match(key, &p, at, true)
		}
	}
	if s.Partials = rest; m.outcomes[0].occurs {
		m.begin(g, s, at, 0)
	}
}

// setTimer starts a group's one timer, and so stops any other.
func (m *matcher) setTimer(g *Group, s *Progress, at int64) {
	g.Turn++
	g.Timing, s.Partials = true, nil
	m.begin(g, s, at, 0).Turn = g.Turn
}

// finish says that what was matched is over, because of a condition.
func (m *matcher) finish(key int, g *Group, at int64, condition int) {
	p := Partial{Start: at}
	m.extend(&p, g, condition)
	m.match(key, &p, at, false)
	g.Active = false
}

func (m *matcher) held(key int, g *Group, s *Progress, at int64) {
	when, last := m.outcomes[0], len(m.outcomes)-1
	switch until := m.outcomes[last]; {
	case g.Active:
		if until.known && until.holds == (m.Until != "") {
			m.finish(key, g, at, last)
		}
	case !when.holds:
		g.Timing, s.Partials = false, nil
	case !g.Timing:
		m.setTimer(g, s, at)
		m.Advance(key, s, at)
	case when.fresh && len(s.Partials) > 0:
		m.extend(&s.Partials[0], g, 0)
	}
}

// silence times each wait for the condition, from the group's first reading on.
func (m *matcher) silence(key int, g *Group, s *Progress, at int64) {
	when := m.outcomes[0]
	if when.holds && g.Active {
		m.finish(key, g, at, 0)
	}
	if when.holds || !g.Timing && !g.Active {
		m.setTimer(g, s, at)
	}
}

func (m *matcher) Advance(key int, s *Progress, to int64) {
	for len(s.Partials) > 0 && m.Next(key, s) <= to {
		p, g := &s.Partials[0], m.group(key)
		switch isTimer := p.Turn != 0; {
		case isTimer && g.Timing && p.Turn == g.Turn:
			g.Active, g.Timing = true, false
			m.match(key, p, p.Start+int64(m.Within+m.For), true)
		case !isTimer && m.Type == "absence":
			m.match(key, p, p.Start+int64(m.Within), true)
		}
		s.Partials = s.Partials[1:]
	}
}

func (m *matcher) Next(_ int, s *Progress) int64 {
	switch {
	case len(s.Partials) == 0:
		return timeline.Never
	case m.Type == "held":
		return s.Partials[0].Start + int64(m.For)
	}
	return s.Partials[0].Start + int64(m.Within) + 1 // The last instant is within.
}

// Flush lets the next reading start the timer again.
func (m *matcher) Flush(key int, s *Progress) {
	if g := m.group(key); len(s.Partials) > 0 && s.Partials[0].Turn == g.Turn {
		g.Timing = false
	}
}
