// Package path follows property paths, which SPARQL and SHACL have in common.
package path

import (
	"slices"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/internal/syntax"
)

// Op is a kind of path.
type Op uint8

// The kinds of path.
const (
	Link    Op = iota // one step by IRI
	Negated           // one step by any predicate but the Links in Parts
	Inverse
	Sequence
	Alternative
	ZeroOrOne
	ZeroOrMore
	OneOrMore
)

// Path is a property path.
type Path struct {
	Op    Op
	IRI   rdf.Term
	Parts []*Path
}

// Of returns the path that applies op to the parts.
func Of(op Op, parts ...*Path) *Path { return &Path{Op: op, Parts: parts} }

// Walk yields the nodes that p leads to from a node, or that lead to it if
// backward. As in SPARQL, a node comes once for each way there, but only once
// from a repetition. Walk reports whether it got to the end.
func (p *Path) Walk(v *index.View, from index.ID, backward bool, yield func(index.ID) bool) bool {
	v.Meter.Step(1)
	switch p.Op {
	case Link, Negated:
		return p.step(v, from, backward, yield)
	case Inverse:
		return p.Parts[0].Walk(v, from, !backward, yield)
	case Sequence:
		return sequence(p.Parts, v, from, backward, yield)
	case Alternative:
		return !slices.ContainsFunc(p.Parts, func(part *Path) bool { return !part.Walk(v, from, backward, yield) })
	}
	return p.repeat(v, from, backward, yield)
}

// step yields the far end of each triple at from, or of every one if that is zero.
func (p *Path) step(v *index.View, from index.ID, backward bool, yield func(index.ID) bool) bool {
	near, far := 0, 2
	if backward {
		near, far = far, near
	}
	var pattern index.Triple
	pattern[near] = from
	if p.Op == Link {
		if pattern[1] = v.Data.Find(p.IRI); pattern[1] == 0 {
			return true
		}
	}
	return v.Each(pattern, func(t index.Triple) bool {
		v.Meter.Step(len(p.Parts))
		return slices.ContainsFunc(p.Parts, func(not *Path) bool { return not.IRI == v.Data.Term(t[1]) }) || yield(t[far])
	})
}

func sequence(parts []*Path, v *index.View, from index.ID, backward bool, yield func(index.ID) bool) bool {
	if len(parts) == 0 {
		return yield(from)
	}
	first, rest := parts[0], parts[1:]
	if backward {
		first, rest = parts[len(rest)], parts[:len(rest)]
	}
	return first.Walk(v, from, backward, func(next index.ID) bool { return sequence(rest, v, next, backward, yield) })
}

// repeat searches breadth first, so a long chain needs no deep stack.
func (p *Path) repeat(v *index.View, from index.ID, backward bool, yield func(index.ID) bool) bool {
	var reached index.Set
	lease := v.Meter.Lease()
	defer lease.Release()
	visit := func(node index.ID) bool {
		if !reached.Add(node) {
			return true
		}
		lease.Hold(index.SetBytes)
		return yield(node)
	}
	more := (p.Op == OneOrMore || visit(from)) && p.Parts[0].Walk(v, from, backward, visit)
	for i := 0; more && p.Op != ZeroOrOne && i < len(reached.List); i++ {
		more = reached.List[i] == from || p.Parts[0].Walk(v, reached.List[i], backward, visit)
	}
	return more
}

// Starts calls add for each node of the view from which p may lead somewhere,
// perhaps more than once.
func (p *Path) Starts(v *index.View, add func(index.ID)) {
	for p.Op == OneOrMore || p.Op == Sequence {
		p = p.Parts[0]
	}
	if p.Op == Link {
		p.step(v, 0, true, func(node index.ID) bool { add(node); return true })
		return
	}
	v.Each(index.Triple{}, func(t index.Triple) bool { add(t[0]); add(t[2]); return true })
}

// Text returns p in SPARQL's syntax.
func (p *Path) Text(prefixes []rdf.Prefix) string {
	parts := make([]string, len(p.Parts))
	for i, part := range p.Parts {
		if parts[i] = part.Text(prefixes); part.Op != Link {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	switch p.Op {
	case Link:
		return string(syntax.AppendTerm(nil, p.IRI, prefixes))
	case Negated:
		return "!(" + strings.Join(parts, "|") + ")"
	case Inverse:
		return "^" + parts[0]
	case Sequence:
		return strings.Join(parts, "/")
	case Alternative:
		return strings.Join(parts, "|")
	}
	return parts[0] + string("?*+"[p.Op-ZeroOrOne])
}
