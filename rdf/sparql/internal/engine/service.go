package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
)

// service fills a table from an endpoint.
func (r *run) service(op *algebra.Service, t *table) {
	endpoint := r.terms.Term(r.value(op.Endpoint))
	var (
		variables []string
		rows      [][]rdf.Term
		err       error
	)
	switch {
	case endpoint.Kind() != rdf.KindIRI:
		endpoint, err = rdf.Variable(r.q.Names[op.Endpoint]), errors.New("the variable must be bound to an IRI before it is used")
	case r.options.Service == nil:
		err = errors.New("no endpoints are allowed here")
	default:
		r.meter.Wait(func(ctx context.Context) { variables, rows, err = r.options.Service(ctx, endpoint.Value(), op.Query) })
	}
	values := make([]index.ID, len(t.columns))
	if err != nil {
		if !op.Silent {
			r.meter.Fail(fmt.Errorf("SERVICE %s: %w", endpoint, err))
		}
		t.add(values)
		return
	}
	places := make([]int, len(t.columns))
	for i, v := range t.columns {
		places[i] = slices.Index(variables, r.q.Names[v])
	}
	blanks := map[rdf.Term]rdf.Term{} // an answer's blank nodes are its own
	for _, row := range rows {
		for i, place := range places {
			var term rdf.Term
			if 0 <= place && place < len(row) {
				term = row[place]
			}
			if term.Kind() == rdf.KindBlank {
				term = r.renamed(term, blanks)
			}
			values[i] = r.id(term)
		}
		t.add(values)
	}
}
