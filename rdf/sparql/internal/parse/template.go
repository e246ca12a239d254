package parse

import (
	"errors"
	"slices"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
)

// Template is a CONSTRUCT whose WHERE has only BINDs.
type Template struct {
	*algebra.Query
	Lines map[rdf.Term]int
	Binds []Bind
}

// Bind is one BIND of a Template.
type Bind struct {
	algebra.Binding
	Line int
}

// Construct parses a template. The error joins *rdf.SyntaxError values.
func Construct(text string, prefixes []rdf.Prefix) (t Template, err error) {
	t.Query, err = run(text, "", prefixes, "template", func(p *parser) {
		p.Prologue("CONSTRUCT")
		p.q.Template, t.Lines = p.Template(), p.Lines()
		if p.Accept("WHERE") || p.at("{") {
			t.Binds = p.binds()
		}
	})
	if err == nil {
		err = errors.Join(t.Unusable)
	}
	return t, err
}

func (p *parser) binds() (binds []Bind) {
	defer p.open("{", "}", lex.Pattern)()
	for !p.Lost() && !p.at("}") && !p.atKind(lex.EOF) {
		start := p.Peek()
		if !p.Accept("BIND") {
			p.Fail(start, "a template's WHERE can hold only BIND: its variables are bound for it, not matched")
		}
		b, at := p.binding()
		switch {
		case len(b.Expr.Patterns) > 0:
			p.Report(start, "a template has no graph to match, so it cannot use EXISTS")
		case slices.ContainsFunc(binds, func(earlier Bind) bool { return earlier.Variable == b.Variable }):
			p.Report(at, "?%s is already bound, so BIND cannot bind it", at.Text)
		}
		binds = append(binds, Bind{b, start.Line})
		p.Accept(".")
	}
	return binds
}
