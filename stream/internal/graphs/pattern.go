package graphs

import (
	"fmt"
	"maps"
	"slices"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/stream/internal/timeline"
)

// matcher is the operator of a graph pattern.
type matcher struct {
	timeline.Instants
	*Run
}

// Progress is what a matcher remembers of a line.
type Progress struct {
	Partials []Partial // oldest first
}

// Partial is a match that has begun.
type Partial struct {
	Start int64
	Step  int // the next
	Bound Bindings
}

// Bindings are the values of variables, by their names. They never change.
type Bindings struct {
	terms map[string]rdf.Term
	key   string // the same for equal bindings
}

func newBindings(terms map[string]rdf.Term) Bindings {
	var key []byte
	for _, name := range slices.Sorted(maps.Keys(terms)) {
		key = append(terms[name].Append(append(append(key, name...), ' ')), '\n')
	}
	return Bindings{terms, string(key)}
}

// with adds a solution.
func (b Bindings) with(variables []string, row []rdf.Term) Bindings {
	terms := make(map[string]rdf.Term, len(b.terms)+len(row))
	maps.Copy(terms, b.terms)
	for i, term := range row {
		if !term.IsZero() {
			terms[variables[i]] = term
		}
	}
	return newBindings(terms)
}

func (b Bindings) row(variables []string) (row []rdf.Term) {
	for _, name := range variables {
		row = append(row, b.terms[name])
	}
	return row
}

// round is the runs over one message. Partial matches that agree on all that a
// step mentions share one.
type round struct {
	*Run
	occasion
	data   *graph.Dataset
	solved map[question][][]rdf.Term
}

type question struct {
	step int
	key  string
}

func (r *round) solve(step int, bound Bindings) [][]rdf.Term {
	p := r.patterns[step]
	q := question{step, keyOf(bound.row(p.mentions))}
	rows, found := r.solved[q]
	if !found {
		if result := r.eval(p.Query, r.occasion, r.data, bound.terms); result != nil {
			rows = result.Rows
		}
		r.solved[q] = rows
	}
	return rows
}

func (m matcher) Add(pane *[]timeline.Event, e *timeline.Event) { m.Instants.Add(pane, e) }

func (m matcher) Take(_ int, s *Progress, at, _ int64, events *[]timeline.Event) {
	for _, e := range *events {
		h := m.held[e.Seq]
		if h == nil {
			m.Ran(fmt.Errorf("a message of %s is left out: %w", dateTime(at).Value(), m.noRoom()))
			continue
		}
		r := round{m.Run, about(h.Message, m.stream, at), m.around(h.Message), map[question][][]rdf.Term{}}
		s.Partials = r.advance(s.Partials)
		m.Release(e.Seq)
	}
}

// advance moves each partial match on by at most one step, once for each
// solution, and begins new ones.
func (r *round) advance(partials []Partial) (next []Partial) {
	steps := len(r.Pattern.Steps)
	for _, p := range append(partials, Partial{Start: r.at}) {
		if p.Step > 0 && len(r.patterns) > steps && len(r.solve(steps, p.Bound)) > 0 {
			continue // by unless
		}
		rows := r.solve(p.Step, p.Bound)
		if len(rows) == 0 && p.Step > 0 {
			next = append(next, p)
		}
		for _, row := range rows {
			if next = append(next, Partial{p.Start, p.Step + 1, p.Bound.with(r.patterns[p.Step].Variables, row)}); len(next) > 4*r.Pattern.MaxPartial {
				next = r.settle(next)
			}
		}
	}
	return r.settle(next)
}

// settle keeps the latest of partial matches that are alike, yields those that are
// complete, and drops the oldest if there are too many.
func (r *round) settle(partials []Partial) []Partial {
	latest := make(map[question]int, len(partials))
	for i, p := range partials {
		latest[question{p.Step, p.Bound.key}] = i
	}
	rest := partials[:0]
	for i, p := range partials {
		switch q := (question{p.Step, p.Bound.key}); {
		case latest[q] != i:
		case p.Step < len(r.Pattern.Steps):
			rest = append(rest, p)
		default:
			match, variables := r.occasion, slices.Sorted(maps.Keys(p.Bound.terms))
			match.since, match.seed = p.Start, match.seed^uint64(p.Start)
			r.emit(match, &sparql.Result{Variables: variables, Rows: [][]rdf.Term{p.Bound.row(variables)}})
		}
	}
	excess := max(len(rest)-r.Pattern.MaxPartial, 0)
	for range excess {
		r.Drop()
	}
	return slices.Delete(rest, 0, excess)
}

func (m matcher) Advance(key int, s *Progress, to int64) {
	for len(s.Partials) > 0 && m.Next(key, s) <= to {
		s.Partials = s.Partials[1:]
	}
}

func (m matcher) Next(_ int, s *Progress) int64 {
	if len(s.Partials) == 0 {
		return timeline.Never
	}
	return s.Partials[0].Start + int64(m.Pattern.Within) + 1 // The last instant is within.
}

func (m matcher) Flush(int, *Progress) {}
