package engine

import (
	"github.com/taglift/taglift/rdf/internal/budget"
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/internal/xsd"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
	"github.com/taglift/taglift/rdf/sparql/internal/expr"
)

// grouping holds the groups so far, in the order in which they first came.
type grouping struct {
	*algebra.Group
	numbers tuples
	keys    []index.ID   // those of each group in turn
	tallies []expr.Tally // likewise
	seen    tuples       // a tally's number, then what DISTINCT has let through to it
	scratch []index.ID
	lease   budget.Lease
}

func (r *run) group(op *algebra.Group, then next) bool {
	g := &grouping{Group: op, lease: r.meter.Lease()}
	defer g.lease.Release()
	if len(op.Keys) == 0 {
		g.open(nil) // even no solutions make one group
	}
	r.eval(op.Inner, func() bool { g.add(r); return true })

	var variables []int
	for _, key := range op.Keys {
		variables = append(variables, key.Variable)
	}
	for _, a := range op.Aggregates {
		variables = append(variables, a.Variable)
	}
	for n := range len(g.numbers.numbers) {
		g.scratch = append(g.scratch[:0], g.keys[n*len(op.Keys):][:len(op.Keys)]...)
		for i := range op.Aggregates {
			v := op.Aggregates[i].Result(&g.tallies[n*len(op.Aggregates)+i])
			g.scratch = append(g.scratch, r.id(v.Term()))
		}
		if !r.join(variables, g.scratch, then) {
			return false
		}
	}
	return true
}

// open returns the number of the group with a key.
func (g *grouping) open(key []index.ID) int {
	n, isNew := g.numbers.add(key, &g.lease)
	if isNew {
		g.lease.Hold(4*len(key) + expr.TallyBytes*len(g.Aggregates))
		g.keys = append(g.keys, key...)
		g.tallies = append(g.tallies, make([]expr.Tally, len(g.Aggregates))...)
	}
	return n
}

// add takes in the current solution.
func (g *grouping) add(r *run) {
	r.env.NextSolution()
	r.meter.Step(1 + len(g.Keys) + len(g.Aggregates))
	g.scratch = g.scratch[:0]
	for _, key := range g.Keys {
		g.scratch = append(g.scratch, r.compute(key.Expr))
	}
	first := g.open(g.scratch) * len(g.Aggregates)
	for i := range g.Aggregates {
		a, v := &g.Aggregates[i], xsd.Bool(true)
		if a.Argument != nil {
			v = a.Argument.Eval(&r.env)
		}
		if a.Distinct {
			if g.scratch = append(g.scratch[:0], index.ID(first+i)); a.Argument != nil {
				g.scratch = append(g.scratch, r.id(v.Term()))
			} else {
				g.scratch = r.pick(g.scratch, g.Visible)
			}
			if _, isNew := g.seen.add(g.scratch, &g.lease); !isNew {
				continue
			}
		}
		g.lease.Hold(a.Add(&g.tallies[first+i], &v))
	}
}
