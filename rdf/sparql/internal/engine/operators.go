package engine

import (
	"slices"

	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
)

// eval joins the row with each solution of a pattern.
func (r *run) eval(p *algebra.Pattern, then next) bool {
	r.meter.Step(1 + len(p.Hidden)/8)
	var hidden []int
	for _, v := range p.Hidden {
		if r.row[v] != 0 && r.fixed[v] == 0 {
			hidden = append(hidden, v)
		}
	}
	if hidden == nil {
		return r.operate(p, then)
	}
	values := r.pick(nil, hidden)
	for _, v := range hidden {
		r.row[v] = 0
	}
	more := r.operate(p, func() bool { return r.join(hidden, values, then) })
	for i, v := range hidden {
		r.row[v] = values[i]
	}
	return more
}

func (r *run) operate(p *algebra.Pattern, then next) bool {
	switch op := p.Op.(type) {
	case *algebra.Basic:
		return r.basic(op, p.Possible, then)
	case *algebra.Join:
		right := func() bool { return r.eval(op.Right, then) }
		return r.eval(op.Left, right)
	case *algebra.LeftJoin:
		return r.leftJoin(op, then)
	case *algebra.Minus:
		return r.eval(op.Left, func() bool { return r.excluded(op) || then() })
	case *algebra.Union:
		return !slices.ContainsFunc(op.Branches, func(branch *algebra.Pattern) bool { return !r.eval(branch, then) })
	case *algebra.Filter:
		return r.eval(op.Inner, func() bool {
			r.env.NextSolution()
			return !r.hold(op.Filters) || then()
		})
	case *algebra.Extend:
		return r.eval(op.Inner, func() bool {
			r.env.NextSolution()
			return r.extend(op.Bindings, then)
		})
	case *algebra.Graph:
		return r.graph(op, then)
	case *algebra.Group:
		return r.group(op, then)
	}
	t := r.table(p)
	return t.each(r, func(values []index.ID) bool { return r.join(t.columns, values, then) })
}

func (r *run) leftJoin(op *algebra.LeftJoin, then next) bool {
	matched := false
	both := func() bool {
		if !r.hold(op.Filters) {
			return true
		}
		matched = true
		return then()
	}
	return r.eval(op.Left, func() bool {
		matched = false
		return r.eval(op.Right, both) && (matched || then())
	})
}

func (r *run) extend(bindings []algebra.Binding, then next) bool {
	if len(bindings) == 0 {
		return then()
	}
	b := bindings[0]
	return r.bind(algebra.Node(b.Variable), r.compute(b.Expr), func() bool { return r.extend(bindings[1:], then) })
}

// excluded reports whether MINUS removes the row: a solution of its right side
// agrees with it, and they have a variable in common.
func (r *run) excluded(op *algebra.Minus) bool {
	if !slices.ContainsFunc(op.Shared, func(v int) bool { return r.row[v] != 0 }) {
		return false
	}
	return !r.stored(op.Right, op.Shared).each(r, func(values []index.ID) bool {
		common := false
		r.meter.Step(1 + len(values)/8)
		for i, v := range op.Shared {
			if values[i] != 0 && r.row[v] != 0 {
				if common = true; values[i] != r.row[v] {
					return true
				}
			}
		}
		return !common
	})
}
