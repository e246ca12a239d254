package pipeline

import (
	"slices"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql"
)

// Answer is a query's result, and the prefixes that the query had.
type Answer struct {
	*sparql.Result
	Prefixes []rdf.Prefix
}

// Table returns the rows of a SELECT, or a row for each triple of a graph.
func (a Answer) Table() (columns []string, rows [][]rdf.Term) {
	if a.Form == sparql.FormSelect {
		return a.Variables, a.Rows
	}
	for _, q := range a.Quads {
		rows = append(rows, []rdf.Term{q.Subject, q.Predicate, q.Object})
	}
	return []string{"subject", "predicate", "object"}, rows
}

// UsedPrefixes returns those of the prefixes that may shorten a term of a graph.
func (a Answer) UsedPrefixes() []rdf.Prefix {
	return slices.DeleteFunc(slices.Clone(a.Prefixes), func(p rdf.Prefix) bool {
		return !slices.ContainsFunc(a.Quads, func(q rdf.Quad) bool {
			return slices.ContainsFunc([]string{q.Subject.Value(), q.Predicate.Value(), q.Object.Value(), q.Object.Datatype()}, func(iri string) bool {
				return strings.HasPrefix(iri, p.IRI) && iri != rdf.RDFType && iri != rdf.XSDString
			})
		})
	})
}
