package sparql

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/internal/budget"
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/sparql/internal/engine"
)

// Options configure one evaluation. The zero value is ready to use.
type Options struct {
	graph.Limits

	// Bindings give values to variables, by their names without "?". They hold
	// throughout the query, as if they were written in its text, except that a
	// subquery is only joined with them. Names that the query lacks are ignored.
	Bindings map[string]rdf.Term

	// Now is the value of NOW(). If it is zero, the clock is read.
	Now time.Time

	// Seed decides RAND, UUID, STRUUID and the labels of new blank nodes. Give
	// each evaluation its own, or they will repeat each other's.
	Seed uint64

	// From and FromNamed, if either has an IRI, replace the query's own, as the
	// protocol's default-graph-uri and named-graph-uri do.
	From, FromNamed []string

	// Service answers SERVICE patterns. Without one, each of them fails.
	Service Service
}

// Service asks other endpoints. Its owner keeps the allow-list, the time-outs
// and the cache.
type Service interface {
	// Select runs a SELECT query, whose text stands alone, at an endpoint. One
	// evaluation asks once for each pattern and endpoint, and does not change
	// the result. An error fails the evaluation, unless the pattern is SILENT.
	Select(ctx context.Context, endpoint, query string) (*Result, error)
}

// Eval runs the query over a dataset. The same quads, added in the same order,
// with the same options, always give the same result in the same order.
//
// An error wraps graph.ErrTime, graph.ErrWork, graph.ErrMemory, the context's
// error or the Service's, or is q.Unusable. No part of a result comes with it.
func (q *Query) Eval(ctx context.Context, data *graph.Dataset, o Options) (*Result, error) {
	if q.Unusable != nil {
		return nil, q.Unusable
	}
	options := engine.Options{Limits: budget.Limits(o.Limits), Bindings: o.Bindings, Now: o.Now, Seed: o.Seed, From: o.From, FromNamed: o.FromNamed}
	if service := o.Service; service != nil {
		options.Service = func(ctx context.Context, endpoint, query string) ([]string, [][]rdf.Term, error) {
			r, err := service.Select(ctx, endpoint, query)
			if err != nil {
				return nil, nil, err
			}
			if r == nil || r.Form == FormAsk {
				return nil, nil, errors.New("the answer is not that of a SELECT")
			}
			return r.Variables, r.Rows, nil
		}
	}
	answer, err := engine.Eval(ctx, q.algebra, (*index.Dataset)(data), options)
	if err != nil {
		return nil, err
	}
	return &Result{Form: q.Form, Variables: slices.Clone(q.Variables), Rows: answer.Rows, Boolean: answer.Boolean, Quads: answer.Quads}, nil
}
