package syntax

import (
	"cmp"
	"slices"

	"github.com/taglift/taglift/rdf"
)

// lines is the layout of canonical N-Triples and N-Quads.
type lines struct{}

func (lines) appendQuad(b []byte, q rdf.Quad) []byte {
	b = append(q.Subject.Append(b), ' ')
	b = append(q.Predicate.Append(b), ' ')
	b = append(q.Object.Append(b), ' ')
	if !q.Graph.IsZero() {
		b = append(q.Graph.Append(b), ' ')
	}
	return append(b, ".\n"...)
}

func (lines) appendEnd(b []byte) []byte { return b }

// blocks is the layout of Turtle and TriG. A quad shares its graph, subject
// and predicate with the one before it where it can.
type blocks struct {
	prefixes []rdf.Prefix
	last     rdf.Quad // zero if nothing is open
}

func (l *blocks) appendQuad(b []byte, q rdf.Quad) []byte {
	indent := ""
	if !q.Graph.IsZero() {
		indent = "  "
	}
	if q.Graph != l.last.Graph {
		b = l.appendEnd(b)
		if !q.Graph.IsZero() {
			b = append(AppendTerm(b, q.Graph, l.prefixes), " {\n"...)
		}
	}
	switch {
	case q.Subject != l.last.Subject:
		b = append(l.appendDot(b), indent...)
		b = append(AppendTerm(b, q.Subject, l.prefixes), ' ')
		b = l.appendPredicate(b, q.Predicate)
	case q.Predicate != l.last.Predicate:
		b = append(append(b, " ;\n  "...), indent...)
		b = l.appendPredicate(b, q.Predicate)
	default:
		b = append(b, ',')
	}
	l.last = q
	return AppendTerm(append(b, ' '), q.Object, l.prefixes)
}

func (l *blocks) appendPredicate(b []byte, predicate rdf.Term) []byte {
	if predicate.Value() == rdf.RDFType {
		return append(b, 'a')
	}
	return AppendTerm(b, predicate, l.prefixes)
}

func (l *blocks) appendDot(b []byte) []byte {
	if l.last.Subject.IsZero() {
		return b
	}
	return append(b, " .\n"...)
}

func (l *blocks) appendEnd(b []byte) []byte {
	b = l.appendDot(b)
	if !l.last.Graph.IsZero() {
		b = append(b, "}\n"...)
	}
	l.last = rdf.Quad{}
	return b
}

// grouped returns a copy of quads in which each graph, and each subject within
// it, is in one run. Otherwise the order is that of first appearance.
func grouped(quads []rdf.Quad) []rdf.Quad {
	type place struct{ graph, subject, quad int }
	first := map[[2]rdf.Term]int{}
	firstIndex := func(graph, subject rdf.Term, i int) int {
		key := [2]rdf.Term{graph, subject}
		if j, ok := first[key]; ok {
			return j
		}
		first[key] = i
		return i
	}
	places := make([]place, len(quads))
	for i, q := range quads {
		places[i] = place{firstIndex(q.Graph, rdf.Term{}, i), firstIndex(q.Graph, q.Subject, i), i}
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(a.graph-b.graph, a.subject-b.subject, a.quad-b.quad)
	})
	sorted := make([]rdf.Quad, len(quads))
	for i, p := range places {
		sorted[i] = quads[p.quad]
	}
	return sorted
}
