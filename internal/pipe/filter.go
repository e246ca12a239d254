package pipe

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/shacl"
	"github.com/taglift/taglift/rdf/sparql"
)

// Filter is applied to each message on its own. Either part may be nil.
type Filter struct {
	// Query passes the messages for which an ASK is true, or replaces each by
	// what a CONSTRUCT or a DESCRIBE yields, if that is anything.
	Query *sparql.Query
	// Shapes make an error of a violation in what the query has left.
	Shapes *shacl.Shapes
}

// Check says why the query cannot be applied to a message.
func (f Filter) Check() error {
	switch q := f.Query; {
	case q == nil:
		return nil
	case q.Form == sparql.FormSelect:
		return errors.New("a SELECT yields no RDF; use ASK to choose messages or CONSTRUCT to change them, or gateway query for a table")
	case len(q.Windows) > 0:
		return errors.New("a pipe applies a query to each message; windows need a derived stream in a gateway")
	case len(q.Services) > 0:
		return errors.New("a pipe calls no SERVICE")
	default:
		return q.Unusable
	}
}

func (f Filter) apply(ctx context.Context, quads []rdf.Quad) (_ []rdf.Quad, keep bool, _ error) {
	if f.Query != nil {
		result, err := f.Query.Eval(ctx, graph.New(nil, quads), sparql.Options{Seed: rand.Uint64()})
		if err != nil || !result.Boolean && len(result.Quads) == 0 {
			return nil, false, err
		}
		if result.Form != sparql.FormAsk {
			quads = result.Quads
		}
	}
	if f.Shapes == nil {
		return quads, true, nil
	}
	report, err := f.Shapes.Validate(ctx, graph.New(nil, quads), shacl.Options{})
	if err != nil {
		return nil, false, err
	}
	for _, r := range report.Results {
		if r.Severity != shacl.Warning && r.Severity != shacl.Info {
			return nil, false, fmt.Errorf("it fails the shapes: %s", r)
		}
	}
	return quads, true, nil
}
