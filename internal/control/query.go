package control

import (
	"bytes"
	"context"
	"math"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/nquads"
	"github.com/taglift/taglift/rdf/sparql"
)

// answer is a pipeline.Answer with its result as N-Quads or SPARQL's JSON.
type answer struct {
	Form     sparql.Form
	Prefixes []rdf.Prefix
	Result   []byte
}

func (a *answer) isGraph() bool {
	return a.Form == sparql.FormConstruct || a.Form == sparql.FormDescribe
}

func query(ctx context.Context, g *pipeline.Gateway, q pipeline.Question) (out answer, err error) {
	err = g.Query(ctx, q, func(a pipeline.Answer) (err error) {
		var text bytes.Buffer
		if out.Form, out.Prefixes = a.Form, a.Prefixes; out.isGraph() {
			err = nquads.NewWriter(&text, rdf.Options{}).WriteMessage(a.Quads)
		} else {
			err = a.Write(&text, sparql.JSON)
		}
		out.Result = text.Bytes()
		return err
	})
	return out, err
}

// Query calls Gateway.Query.
func (c *Client) Query(ctx context.Context, q pipeline.Question) (pipeline.Answer, error) {
	got, err := call[answer](ctx, c, "query", q)
	a := pipeline.Answer{Result: &sparql.Result{Form: got.Form}, Prefixes: got.Prefixes}
	switch text := bytes.NewReader(got.Result); {
	case err != nil:
	case got.isGraph():
		a.Quads, err = nquads.NewReader(text, rdf.Options{MaxMessageQuads: math.MaxInt, MaxMessageBytes: math.MaxInt}).ReadMessage()
	default:
		a.Result, err = sparql.ReadJSON(text, text.Size())
	}
	return a, err
}
