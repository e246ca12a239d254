// Package shacl validates RDF against shapes in SHACL Core.
package shacl

import (
	"context"
	"errors"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
)

// Shapes is a compiled shapes graph. It is safe for concurrent use.
type Shapes struct{}

// Compile reads the shapes in quads, whatever graph they are in. The prefixes
// shorten IRIs in errors and in the text of results.
//
// The error joins one for each shape that is ill-formed or needs more than
// SHACL Core, up to 100. Each names the shape and the parameter.
func Compile(quads []rdf.Quad, prefixes []rdf.Prefix) (*Shapes, error) {
	return nil, errors.ErrUnsupported
}

// Options configure one validation. The zero value is ready to use.
type Options struct {
	graph.Limits

	// MaxResults ends the validation once it has found so many. The default is 1,000.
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
	return nil, errors.ErrUnsupported
}
