// Package shacl validates RDF against shapes in SHACL Core.
package shacl

import (
	"cmp"
	"context"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/internal/budget"
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/shacl/internal/core"
)

// Shapes is a compiled shapes graph. It is safe for concurrent use.
type Shapes struct{ core *core.Shapes }

// Compile reads the shapes in quads, whatever graph they are in. The prefixes
// shorten IRIs in errors and in the text of results.
//
// The error joins one for each shape that is ill-formed or needs more than
// SHACL Core, up to 100. Each names the shape and the parameter.
func Compile(quads []rdf.Quad, prefixes []rdf.Prefix) (*Shapes, error) {
	shapes, err := core.Compile(quads, prefixes)
	if err != nil {
		return nil, err
	}
	return &Shapes{shapes}, nil
}

// Options configure one validation. The zero value is ready to use.
type Options struct {
	graph.Limits

	// MaxResults ends the validation once it has found so many. The default is
	// 1,000, and a negative number sets no limit.
	MaxResults int
}

// Validate checks the union of all the graphs and windows of a dataset. The
// same quads, added in the same order, always give the same report.
//
// If the dataset is laid over another, only the top layer's triples choose
// focus nodes, and sh:targetNode counts only for a node that they mention. The
// constraints see every layer. So a message is checked in the light of its
// context, at a cost that does not depend on the size of that.
//
// Data that does not conform is no error. An error wraps graph.ErrTime,
// graph.ErrWork, graph.ErrMemory or the context's error.
func (s *Shapes) Validate(ctx context.Context, data *graph.Dataset, o Options) (*Report, error) {
	results, more, err := s.core.Validate(ctx, (*index.Dataset)(data), budget.Limits(o.Limits), cmp.Or(o.MaxResults, 1000))
	if err != nil {
		return nil, err
	}
	report := &Report{Truncated: more}
	for i, r := range results {
		report.Results = append(report.Results, Result{
			Focus: r.Focus, Path: s.core.PathText(r.Path), Value: r.Value, Shape: r.Shape.Node,
			Component: r.Component, Severity: r.Shape.Severity.Value(), Message: r.Message,
			shapes: s.core, found: &results[i],
		})
	}
	return report, nil
}
