package engine

import (
	"math"
	"slices"

	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
	"github.com/taglift/taglift/rdf/sparql/internal/expr"
)

// plan is the order in which to match a basic graph pattern.
type plan struct {
	given   []bool       // which of its variables have values beforehand
	filters []*expr.Expr // those that need no others
	steps   []step
}

// step is a triple pattern, and the filters that can be tested once it matches.
type step struct {
	*algebra.Triple
	window  *index.View // nil for the active graph
	filters []*expr.Expr
}

// planFor returns the plan for the variables that have values now.
func (r *run) planFor(op *algebra.Basic, variables algebra.Set) *plan {
known:
	for _, p := range r.plans[op] {
		r.meter.Step(1 + len(variables)/8)
		for i, v := range variables {
			if p.given[i] != (r.row[v] != 0) {
				continue known
			}
		}
		return p
	}
	r.meter.Hold(96 + len(variables) + 40*len(op.Triples) + 8*len(op.Filters))
	p := &plan{given: make([]bool, len(variables))}
	for i, v := range variables {
		p.given[i] = r.row[v] != 0
	}
	r.order(p, op)
	for i, v := range variables {
		if !p.given[i] {
			r.row[v] = 0
		}
	}
	if r.plans == nil {
		r.plans = map[*algebra.Basic][]*plan{}
	}
	r.plans[op] = append(r.plans[op], p)
	return p
}

// order picks the cheapest triple pattern again and again. It needs no
// statistics, because it makes a trial run: each pick leaves a sample of its
// values in the row, and the index says how many matches the others then have.
func (r *run) order(p *plan, op *algebra.Basic) {
	p.steps = make([]step, len(op.Triples))
	for i := range op.Triples {
		p.steps[i].Triple = &op.Triples[i]
		if window := r.value(op.Triples[i].Window); window != 0 {
			p.steps[i].window = r.viewOf(index.Graph{Window: window})
		}
	}
	waiting := slices.Clone(op.Filters)
	ready := func() (filters []*expr.Expr) {
		r.meter.Step(len(waiting))
		waiting = slices.DeleteFunc(waiting, func(x *expr.Expr) bool {
			if slices.ContainsFunc(x.Reads, func(v int) bool { return r.row[v] == 0 }) {
				return false
			}
			filters = append(filters, x)
			return true
		})
		return filters
	}
	p.filters = ready()
	for rest := p.steps; len(rest) > 0; rest = rest[1:] {
		best, least := 0, math.Inf(1)
		for i := 0; i < len(rest) && len(rest) > 1; i++ {
			if cost := r.cost(&rest[i], waiting); cost < least {
				best, least = i, cost
			}
		}
		chosen := rest[best]
		copy(rest[1:best+1], rest[:best])
		r.sample(&chosen)
		chosen.filters = ready()
		rest[0] = chosen
	}
}

func (r *run) viewFor(s *step) *index.View {
	if s.window != nil {
		return s.window
	}
	return r.view
}

// cost is about how many solutions a step yields for each that it is given.
func (r *run) cost(s *step, filters []*expr.Expr) float64 {
	const (
		unrelated = 1 << 32 // a cross product comes after every join
		pathFan   = 16      // a guess: to count a path's matches is to follow it
	)
	pattern := r.pattern(s.Triple)
	var cost float64
	switch {
	case s.Path == nil:
		cost = float64(r.viewFor(s).Estimate(pattern))
	case pattern == index.Triple{}:
		return 2 * unrelated * unrelated
	default:
		cost = pathFan
	}
	joined := slices.ContainsFunc(s.Nodes[:], func(n algebra.Node) bool { return n.IsVariable() && r.row[n] != 0 })
	switch {
	case joined:
		cost = max(cost, 1) // the sample may be the only row without a match
	case cost > 1:
		cost *= unrelated
	}
	r.meter.Step(1 + len(filters))
	for _, x := range filters {
		if !slices.ContainsFunc(x.Reads, func(v int) bool { return r.row[v] == 0 && !slices.Contains(s.Nodes[:], algebra.Node(v)) }) {
			return cost / 2
		}
	}
	return cost
}

// sample gives the step's variables values: those of a match if there is one.
func (r *run) sample(s *step) {
	const absent = ^index.ID(0)
	found := index.Triple{absent, absent, absent}
	if s.Path == nil {
		take := func(t index.Triple) bool { found = t; return false }
		if pattern := r.pattern(s.Triple); r.viewFor(s).Each(pattern, take) && pattern[1] != 0 {
			r.viewFor(s).Each(index.Triple{1: pattern[1]}, take)
		}
	}
	for i, n := range s.Nodes {
		if n.IsVariable() && r.row[n] == 0 {
			r.row[n] = found[i]
		}
	}
}
