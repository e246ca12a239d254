package parse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
	"github.com/taglift/taglift/rdf/sparql/internal/expr"
)

// builtIn parses a call that starts with a keyword.
func (p *parser) builtIn() *expr.Expr {
	at := p.Take()
	switch {
	case at.IsKeyword("BOUND"):
		defer p.open("(", ")", lex.Expression)()
		return expr.Bound(p.variable())
	case at.IsKeyword("NOT"):
		p.expect("EXISTS")
		fallthrough
	case at.IsKeyword("EXISTS"):
		pattern := p.group()
		p.q.Exists = append(p.q.Exists, pattern)
		return expr.Exists(len(p.q.Exists)-1, at.IsKeyword("EXISTS"))
	}
	if i := slices.IndexFunc(expr.SetFunctions(), at.IsKeyword); i >= 0 {
		return p.aggregate(at, expr.SetFunction(i))
	}
	if p.library == nil {
		p.library = expr.Library(p.Base())
	}
	if i := slices.IndexFunc(p.library, func(f expr.Function) bool { return at.IsKeyword(f.Name) }); i >= 0 {
		return p.call(at, p.library[i], p.arguments(false))
	}
	if !p.at("(") {
		p.Fail(at, `unexpected %s; a variable starts with "?", and text goes in quotes`, at)
	}
	names := append(expr.SetFunctions(), "BOUND")
	for _, f := range p.library {
		names = append(names, f.Name)
	}
	if name, ok := suggest.Closest(strings.ToUpper(at.Text), names); ok {
		p.Fail(at, "there is no function %s; did you mean %s?", at, name)
	}
	p.Fail(at, "there is no function %s", at)
	return nothing()
}

func (p *parser) namedCall(at lex.Token, name rdf.Term) *expr.Expr {
	f, known := expr.Named(name.Value())
	if !known {
		p.unusable(at, fmt.Sprintf("the function %s is not supported", at))
	}
	return p.call(at, f, p.arguments(!known))
}

func (p *parser) call(at lex.Token, f expr.Function, args []*expr.Expr) *expr.Expr {
	if len(args) < f.Min || len(args) > f.Max {
		want := fmt.Sprintf("%d arguments", f.Max)
		if f.Min < f.Max {
			want = fmt.Sprintf("%d or %s", f.Min, want)
		}
		if f.Max == 1 {
			want = strings.TrimSuffix(want, "s")
		}
		p.Report(at, "%s takes %s, not %d", f.Name, want, len(args))
		return nothing()
	}
	if f.Name == "REGEX" || f.Name == "REPLACE" {
		if p.regexes++; p.regexes > maxRegexes {
			p.Fail(at, "there are more regular expressions than the limit of %d", maxRegexes)
		}
	}
	x, err := f.Call(args)
	if err != nil {
		p.unusable(at, err.Error())
	}
	return x
}

func (p *parser) unusable(at lex.Token, message string) {
	if p.q.Unusable == nil && !p.remote {
		p.q.Unusable = &rdf.SyntaxError{Line: at.Line, Column: at.Column, Message: message}
	}
}

// aggregate parses a set function's arguments, and returns the variable that
// will hold its value.
func (p *parser) aggregate(at lex.Token, f expr.SetFunction) *expr.Expr {
	collected := p.aggregates
	if collected == nil {
		p.Fail(at, "%s is an aggregate, which can be only in SELECT, HAVING or ORDER BY, and not inside another", at)
		return nothing()
	}
	defer p.open("(", ")", lex.Expression)()
	a := algebra.Aggregate{Variable: p.fresh(), Aggregate: expr.Aggregate{Function: f, Distinct: p.Accept("DISTINCT"), Separator: " "}}
	if f != expr.Count || !p.Accept("*") {
		p.aggregates = nil
		a.Argument = p.expression()
		p.aggregates = collected
	}
	if f == expr.GroupConcat && p.Accept(";") {
		p.expect("SEPARATOR")
		if p.expect("="); !p.atString() {
			p.Expected("a string")
		}
		a.Separator = p.Take().Text
	}
	*collected = append(*collected, a)
	return expr.Variable(a.Variable, "")
}
