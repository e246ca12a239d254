package suitetest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/taglift/taglift/rdf"
)

// Rows returns each quad as a row.
func Rows(quads []rdf.Quad) (rows [][]rdf.Term) {
	for _, q := range quads {
		rows = append(rows, []rdf.Term{q.Subject, q.Predicate, q.Object, q.Graph})
	}
	return rows
}

// SameRows reports whether a and b have the same rows equally often, and
// perhaps in the same order, once their blank nodes are paired one to one.
func SameRows(a, b [][]rdf.Term, ordered bool) bool {
	outline := func(rows [][]rdf.Term) (texts []string) {
		for _, row := range rows {
			row = slices.Clone(row)
			for i := range row {
				if isBlank(row[i]) {
					row[i] = rdf.Blank("")
				}
			}
			texts = append(texts, fmt.Sprint(row))
		}
		if !ordered {
			slices.Sort(texts)
		}
		return texts
	}
	withBlanks := func(rows [][]rdf.Term) [][]rdf.Term {
		return slices.DeleteFunc(slices.Clone(rows), func(row []rdf.Term) bool { return !slices.ContainsFunc(row, isBlank) })
	}
	return slices.Equal(outline(a), outline(b)) && pairing{}.extends(withBlanks(a), withBlanks(b))
}

func isBlank(t rdf.Term) bool { return t.Kind() == rdf.KindBlank }

// pairing takes "<x" to y and ">y" to x, for each pair of labels.
type pairing map[string]string

func (p pairing) extends(a, b [][]rdf.Term) bool {
	if len(a) == 0 {
		return true
	}
	for i, row := range b {
		if slices.ContainsFunc(b[:i], func(tried []rdf.Term) bool { return slices.Equal(tried, row) }) {
			continue
		}
		if next := maps.Clone(p); slices.EqualFunc(a[0], row, next.pair) && next.extends(a[1:], slices.Concat(b[:i], b[i+1:])) {
			return true
		}
	}
	return false
}

func (p pairing) pair(a, b rdf.Term) bool {
	if !isBlank(a) || !isBlank(b) {
		return a == b
	}
	if p["<"+a.Value()] == "" && p[">"+b.Value()] == "" {
		p["<"+a.Value()], p[">"+b.Value()] = b.Value(), a.Value()
	}
	return p["<"+a.Value()] == b.Value()
}
