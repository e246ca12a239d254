package algebra

import (
	"slices"

	"github.com/taglift/taglift/rdf/sparql/internal/expr"
)

// A constructor takes over the patterns that it is given, and may change them.

// Empty returns the pattern with one solution, which binds nothing.
func Empty() *Pattern { return &Pattern{Op: &Basic{}} }

func (p *Pattern) isEmpty() bool {
	b, ok := p.Op.(*Basic)
	return ok && len(b.Triples)+len(b.Filters) == 0
}

func variables(nodes ...Node) (all []int) {
	for _, n := range nodes {
		if n.IsVariable() {
			all = append(all, int(n))
		}
	}
	return all
}

// reads returns the variables that expressions mention, in EXISTS too.
func (q *Query) reads(all ...*expr.Expr) (s Set) {
	for _, x := range all {
		s = s.With(x.Reads)
		for _, pattern := range x.Patterns {
			s = s.With(q.Exists[pattern].Mentioned)
		}
	}
	return s
}

// NewBasic returns a basic graph pattern.
func NewBasic(triples []Triple) *Pattern {
	var all []int
	for _, t := range triples {
		all = append(all, variables(t.Nodes[:]...)...)
	}
	s := SetOf(all...)
	return &Pattern{Op: &Basic{Triples: triples}, Possible: s, Certain: s, Mentioned: s}
}

// NewJoin joins two patterns. Basic ones are merged, even from different
// windows, so that their triples are put in order together.
func NewJoin(left, right *Pattern) *Pattern {
	if left.isEmpty() {
		return right
	}
	if right.isEmpty() {
		return left
	}
	p := &Pattern{Possible: left.Possible.With(right.Possible), Certain: left.Certain.With(right.Certain), Mentioned: left.Mentioned.With(right.Mentioned)}
	a, leftBasic := left.Op.(*Basic)
	b, rightBasic := right.Op.(*Basic)
	join, leftJoin := left.Op.(*Join)
	switch {
	case leftBasic && rightBasic:
		p.Op = &Basic{append(a.Triples, b.Triples...), append(a.Filters, b.Filters...)}
	case leftJoin && rightBasic && is[*Basic](join.Right):
		p.Op = &Join{join.Left, NewJoin(join.Right, right)}
	case leftBasic && (is[*Values](right) || is[*Select](right)) && len(right.Certain.Within(left.Certain)) > 0:
		p.Op = &Join{right, left} // the table's values narrow the search
	default:
		p.Op = &Join{left, probed(left, right)}
	}
	return p
}

func is[T any](p *Pattern) bool {
	_, ok := p.Op.(T)
	return ok
}

// probed returns right in the form in which it is best evaluated for each
// solution of left: stored, if that solution could not narrow its search.
func probed(left, right *Pattern) *Pattern {
	switch right.Op.(type) {
	case *Basic, *Values, *Select, *Service:
		return right
	}
	if left.isEmpty() || len(right.Mentioned.Without(right.Hidden).Within(left.Possible)) > 0 {
		return right
	}
	return &Pattern{Op: &Stored{right}, Possible: right.Possible, Certain: right.Certain, Mentioned: right.Mentioned}
}

// NewLeftJoin returns left OPTIONAL { right filters }.
func (q *Query) NewLeftJoin(left, right *Pattern, filters []*expr.Expr) *Pattern {
	reads := q.reads(filters...)
	return &Pattern{
		Op:       &LeftJoin{left, probed(left, right), filters},
		Possible: left.Possible.With(right.Possible), Certain: left.Certain,
		Hidden:    right.Possible.With(reads).Without(left.Certain),
		Mentioned: left.Mentioned.With(right.Mentioned).With(reads),
	}
}

// NewMinus returns left MINUS { right }.
func NewMinus(left, right *Pattern) *Pattern {
	shared := left.Possible.Within(right.Possible)
	return &Pattern{
		Op:       &Minus{left, right, shared},
		Possible: left.Possible, Certain: left.Certain, Hidden: shared.Without(left.Certain), Mentioned: left.Mentioned.With(right.Mentioned),
	}
}

// NewUnion returns the union of one or more patterns.
func NewUnion(branches []*Pattern) *Pattern {
	if len(branches) == 1 {
		return branches[0]
	}
	p := &Pattern{Op: &Union{branches}, Certain: branches[0].Certain}
	for _, b := range branches {
		p.Possible, p.Certain, p.Mentioned = p.Possible.With(b.Possible), p.Certain.Within(b.Certain), p.Mentioned.With(b.Mentioned)
	}
	return p
}

// NewFilter filters a pattern. Each condition moves as far in as it can.
func (q *Query) NewFilter(inner *Pattern, filters []*expr.Expr) *Pattern {
	var rest []*expr.Expr
	for _, filter := range filters {
		for _, x := range filter.Conjuncts() {
			if x.Volatile || len(x.Patterns) > 0 || !inner.push(x) {
				rest = append(rest, x)
			}
		}
	}
	if rest == nil {
		return inner
	}
	reads := q.reads(rest...)
	return &Pattern{
		Op:       &Filter{inner, rest},
		Possible: inner.Possible, Certain: inner.Certain, Hidden: reads.Without(inner.Certain), Mentioned: inner.Mentioned.With(reads),
	}
}

// push gives a filter to a basic pattern in p that binds all that it reads, and
// reports whether there is one.
func (p *Pattern) push(x *expr.Expr) bool {
	if !p.Certain.Covers(x.Reads) {
		return false
	}
	switch op := p.Op.(type) {
	case *Basic:
		op.Filters = append(op.Filters, x)
		return true
	case *Join:
		return op.Left.push(x) || op.Right.push(x)
	case *LeftJoin:
		return op.Left.push(x)
	case *Minus:
		return op.Left.push(x)
	case *Filter:
		return op.Inner.push(x)
	case *Extend:
		return op.Inner.push(x)
	case *Graph:
		return op.Inner.push(x)
	case *Stored:
		return op.Inner.push(x)
	}
	return false
}

// NewExtend returns inner with one more variable bound.
func (q *Query) NewExtend(inner *Pattern, b Binding) *Pattern {
	touched := q.reads(b.Expr).With([]int{b.Variable})
	p := &Pattern{
		Op:       &Extend{inner, []Binding{b}},
		Possible: inner.Possible.With([]int{b.Variable}), Certain: inner.Certain,
		Hidden: touched.Without(inner.Certain), Mentioned: inner.Mentioned.With(touched),
	}
	if run, ok := inner.Op.(*Extend); ok {
		p.Op, p.Hidden = &Extend{run.Inner, append(run.Bindings, b)}, p.Hidden.With(inner.Hidden)
	}
	return p
}

// NewGraph returns GRAPH name { inner }, or the same with WINDOW.
func NewGraph(name Node, isWindow bool, inner *Pattern) *Pattern {
	if b, ok := inner.Op.(*Basic); ok && isWindow && !name.IsVariable() {
		for i := range b.Triples {
			if b.Triples[i].Window == Undefined {
				b.Triples[i].Window = name
			}
		}
		return inner
	}
	own := variables(name)
	return &Pattern{
		Op:       &Graph{inner, name, isWindow},
		Possible: inner.Possible.With(own), Certain: inner.Certain.With(own), Mentioned: inner.Mentioned.With(own),
	}
}

// NewGroup returns the pattern of a grouping.
func NewGroup(g *Group) *Pattern {
	var all []int
	for _, key := range g.Keys {
		all = append(all, key.Variable)
	}
	for _, a := range g.Aggregates {
		all = append(all, a.Variable)
	}
	return &Pattern{Op: g, Possible: SetOf(all...), Mentioned: SetOf(all...)}
}

// NewValues returns the pattern of a table.
func NewValues(v *Values) *Pattern {
	certain := slices.Clone(v.Columns)
	for i, cell := range v.Cells {
		if cell == Undefined {
			certain[i%len(certain)] = -1
		}
	}
	all := SetOf(v.Columns...)
	return &Pattern{Op: v, Possible: all, Certain: all.Within(SetOf(certain...)), Mentioned: all}
}

// NewSubquery returns the pattern of a subquery.
func NewSubquery(s *Select) *Pattern {
	all := SetOf(s.Columns...)
	return &Pattern{Op: s, Possible: all, Certain: all.Within(s.Pattern.Certain), Mentioned: all}
}

// NewService returns the pattern of a SERVICE that may bind the variables.
func NewService(s *Service, possible Set) *Pattern {
	return &Pattern{Op: s, Possible: possible, Mentioned: possible.With(variables(s.Endpoint))}
}
