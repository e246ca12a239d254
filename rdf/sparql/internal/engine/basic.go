package engine

import (
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
)

// basic evaluates a basic graph pattern, by nested index lookups.
func (r *run) basic(op *algebra.Basic, variables algebra.Set, then next) bool {
	p := r.planFor(op, variables)
	return !r.hold(p.filters) || r.match(p.steps, then)
}

func (r *run) pattern(t *algebra.Triple) index.Triple {
	return index.Triple{r.value(t.Nodes[0]), r.value(t.Nodes[1]), r.value(t.Nodes[2])}
}

func (r *run) match(steps []step, then next) bool {
	if len(steps) == 0 {
		return then()
	}
	s, view := &steps[0], steps[0].window
	if view == nil {
		view = r.view
	}
	if s.Path != nil {
		return r.follow(s.Triple, view, func() bool { return !r.hold(s.filters) || r.match(steps[1:], then) })
	}
	pattern := r.pattern(s.Triple)
	return view.Each(pattern, func(found index.Triple) bool {
		agree := true // unless a variable is in two places
		for i, n := range s.Nodes {
			if pattern[i] == 0 {
				agree = agree && (r.row[n] == 0 || r.row[n] == found[i])
				r.row[n] = found[i]
			}
		}
		more := !agree || s.filters != nil && !r.hold(s.filters) || r.match(steps[1:], then)
		for i, n := range s.Nodes {
			if pattern[i] == 0 {
				r.row[n] = 0
			}
		}
		return more
	})
}

// follow evaluates a path pattern from whichever end is known.
func (r *run) follow(t *algebra.Triple, view *index.View, then next) bool {
	near, far := t.Nodes[0], t.Nodes[2]
	backward := r.value(near) == 0 && r.value(far) != 0
	if backward {
		near, far = far, near
	}
	walk := func() bool {
		return t.Path.Walk(view, r.value(near), backward, func(end index.ID) bool { return r.bind(far, end, then) })
	}
	if start := r.value(near); start != 0 {
		// Between two variables, a path of no steps matches only the graph's nodes.
		if r.isFree(near) && r.isFree(far) && !view.Has(index.Triple{start}) && !view.Has(index.Triple{2: start}) {
			return true
		}
		return walk()
	}
	var starts index.Set
	lease := r.meter.Lease()
	defer lease.Release()
	t.Path.Starts(view, func(node index.ID) {
		if starts.Add(node) {
			lease.Hold(index.SetBytes)
		}
	})
	for _, start := range starts.List {
		if !r.bind(near, start, walk) {
			return false
		}
	}
	return true
}

// isFree reports whether n is a variable for which nothing is substituted.
func (r *run) isFree(n algebra.Node) bool { return n.IsVariable() && r.fixed[n] == 0 }
