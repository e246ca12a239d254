package parse

import (
	"slices"
	"strings"

	"github.com/taglift/taglift/rdf/internal/lex"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
	"github.com/taglift/taglift/rdf/sparql/internal/expr"
)

// group parses a graph pattern in braces.
func (p *parser) group() *algebra.Pattern { return p.q.NewFilter(p.groupParts()) }

// groupParts is like group, but keeps the filters apart, as OPTIONAL needs.
func (p *parser) groupParts() (*algebra.Pattern, []*expr.Expr) {
	defer p.open("{", "}", lex.Pattern)()
	outer := p.aggregates
	defer func() { p.aggregates = outer }()
	if p.aggregates = nil; p.Accept("SELECT") {
		return algebra.NewSubquery(p.selectQuery(false)), nil
	}
	return p.elements()
}

// elements parses the inside of a group.
func (p *parser) elements() (pattern *algebra.Pattern, filters []*expr.Expr) {
	pattern = algebra.Empty()
	block := p.newBlock()
	for dotted := true; !p.Lost() && !p.at("}") && !p.atKind(lex.EOF); {
		p.count()
		if p.Accept("FILTER") {
			filters = append(filters, p.constraint())
		} else if next := p.element(pattern); next != nil {
			pattern, block = next, p.newBlock()
		} else {
			if !dotted {
				p.Expected(`".", ";" or "}"`)
			}
			p.block = block
			p.sameSubject()
			pattern, dotted = algebra.NewJoin(pattern, p.endBlock()), p.Accept(".")
			continue
		}
		p.Accept(".")
		dotted = true
	}
	return pattern, filters
}

func (p *parser) newBlock() int {
	p.blocks++
	return p.blocks
}

// element applies the next part of a group to the pattern so far. It returns
// nil if triples come next.
func (p *parser) element(left *algebra.Pattern) *algebra.Pattern {
	switch {
	case p.at("{"):
		branches := []*algebra.Pattern{p.group()}
		for p.Accept("UNION") {
			p.count()
			branches = append(branches, p.group())
		}
		return algebra.NewJoin(left, algebra.NewUnion(branches))
	case p.Accept("OPTIONAL"):
		right, filters := p.groupParts()
		return p.q.NewLeftJoin(left, right, filters)
	case p.Accept("MINUS"):
		return algebra.NewMinus(left, p.group())
	case p.Accept("GRAPH"):
		return algebra.NewJoin(left, algebra.NewGraph(p.variableOrIRI(), false, p.group()))
	case p.Accept("WINDOW"):
		return algebra.NewJoin(left, p.windowPattern())
	case p.Accept("SERVICE"):
		return algebra.NewJoin(left, p.service())
	case p.Accept("VALUES"):
		return algebra.NewJoin(left, p.values())
	case p.Accept("BIND"):
		b, at := p.binding()
		if left.Possible.Has(b.Variable) {
			p.Report(at, "?%s is already bound, so BIND cannot bind it", at.Text)
		}
		return p.q.NewExtend(left, b)
	}
	return nil
}

// service parses what follows SERVICE. The remote query is the pattern's own
// text, with the declarations that it may need.
func (p *parser) service() *algebra.Pattern {
	s := &algebra.Service{Silent: p.Accept("SILENT"), Endpoint: p.variableOrIRI()}
	if !s.Endpoint.IsVariable() && !p.remote {
		if endpoint := p.q.Constants[^s.Endpoint].Value(); !slices.Contains(p.q.Services, endpoint) {
			p.q.Services = append(p.q.Services, endpoint)
		}
	}
	wasRemote, start := p.remote, p.Peek().Offset
	p.remote = true
	pattern := p.group()
	if p.remote = wasRemote; !p.remote && !p.Lost() {
		s.Query = p.standalone(p.text[start:p.closed])
	}
	return algebra.NewService(s, p.visible(pattern.Possible))
}

func (p *parser) standalone(pattern string) string {
	var text strings.Builder
	if p.Base() != "" {
		text.WriteString("BASE <" + p.Base() + ">\n")
	}
	used := map[string]bool{}
	lexer := lex.New(strings.NewReader(pattern), maxBytes)
	lexer.Mode = lex.Expression
	for t := lexer.Next(); t.Kind != lex.EOF; t = lexer.Next() {
		if name, _, _ := strings.Cut(t.Text, ":"); t.Kind == lex.PrefixedName {
			used[name] = true
		}
	}
	for _, prefix := range p.Prefixes() {
		if used[prefix.Name] {
			text.WriteString("PREFIX " + prefix.Name + ": <" + prefix.IRI + ">\n")
		}
	}
	// Each SERVICE repeats the declarations, so together they have a limit too.
	if p.repeated += text.Len(); p.repeated > maxBytes {
		p.Fail(p.Peek(), "the declarations that SERVICE sends are longer than the limit of %d bytes", maxBytes)
	}
	return text.String() + "SELECT * WHERE " + pattern
}

// values parses what follows VALUES.
func (p *parser) values() *algebra.Pattern {
	v := &algebra.Values{}
	bare := !p.Accept("(")
	for bare && v.Columns == nil || !bare && p.atKind(lex.Variable) {
		at := p.Peek()
		column := p.variable()
		if slices.Contains(v.Columns, column) {
			p.Fail(at, "VALUES has ?%s twice", at.Text)
		}
		v.Columns = append(v.Columns, column)
	}
	if !bare {
		p.expect(")")
	}
	p.expect("{")
	for ; !p.Lost() && !p.Accept("}"); v.Rows++ {
		if bare {
			v.Cells = append(v.Cells, p.cell())
			continue
		}
		at, before := p.Peek(), len(v.Cells)
		for p.expect("("); !p.Lost() && !p.Accept(")"); {
			v.Cells = append(v.Cells, p.cell())
		}
		if n := len(v.Cells) - before; n != len(v.Columns) {
			p.Fail(at, "this row needs %d values, not %d; write UNDEF for none", len(v.Columns), n)
		}
	}
	if p.Lost() {
		return algebra.Empty()
	}
	return algebra.NewValues(v)
}

func (p *parser) cell() algebra.Node {
	switch {
	case p.atIRI() || p.atLiteral():
		return p.constant(p.Value())
	case !p.Accept("UNDEF"):
		p.Expected("an IRI, a literal or UNDEF")
	}
	return algebra.Undefined
}
