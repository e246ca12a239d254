package parse

import (
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
	"github.com/taglift/taglift/rdf/sparql/internal/expr"
)

func (p *parser) expression() *expr.Expr {
	return p.logical("||", func() *expr.Expr { return p.logical("&&", p.comparison) })
}

func (p *parser) logical(op string, operand func() *expr.Expr) *expr.Expr {
	operands := []*expr.Expr{operand()}
	for p.Accept(op) {
		operands = append(operands, operand())
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return expr.Logical(op, operands)
}

func (p *parser) comparison() *expr.Expr {
	left := p.sum()
	for _, op := range [...]string{"=", "!=", "<", ">", "<=", ">="} {
		if p.Accept(op) {
			return expr.Binary(op, left, p.sum())
		}
	}
	if not := p.Accept("NOT"); not || p.at("IN") {
		p.expect("IN")
		return expr.In(left, p.arguments(false), !not)
	}
	return left
}

func (p *parser) sum() *expr.Expr {
	x := p.product()
	for {
		switch {
		case p.at("+"), p.at("-"):
			x = expr.Binary(p.Take().Text, x, p.product())
		case p.atNumber() && isSigned(p.Peek()): // ?a -1 is two tokens
			x = expr.Binary("+", x, p.product())
		default:
			return x
		}
	}
}

func (p *parser) product() *expr.Expr {
	x := p.unary()
	for p.at("*") || p.at("/") {
		x = expr.Binary(p.Take().Text, x, p.unary())
	}
	return x
}

func (p *parser) unary() *expr.Expr {
	if p.at("!") || p.at("+") || p.at("-") {
		return expr.Unary(p.Take().Text, p.primary())
	}
	return p.primary()
}

func (p *parser) primary() *expr.Expr {
	p.count()
	switch at := p.Peek(); {
	case p.at("("):
		return p.bracketed()
	case p.atKind(lex.Variable):
		return expr.Variable(p.variable(), at.Text)
	case p.atLiteral():
		return expr.Constant(p.Value())
	case p.atIRI():
		name := p.IRI("an IRI")
		if p.at("(") {
			return p.namedCall(at, name)
		}
		return expr.Constant(name)
	case p.atKind(lex.Word):
		return p.builtIn()
	}
	p.Expected("an expression")
	return nothing()
}

// nothing stands in for an expression that is wrong.
func nothing() *expr.Expr { return expr.Constant(rdf.Term{}) }

func (p *parser) bracketed() *expr.Expr {
	defer p.open("(", ")", lex.Expression)()
	return p.expression()
}

func (p *parser) atConstraint() bool {
	if p.atKind(lex.Word) { // a function, unless it starts a later clause
		return !p.at("HAVING") && !p.at("ORDER") && !p.at("LIMIT") && !p.at("OFFSET") && !p.at("VALUES") && !p.at("GROUP")
	}
	return p.at("(") || p.atIRI()
}

// constraint parses a call, or an expression in brackets.
func (p *parser) constraint() *expr.Expr {
	switch at := p.Peek(); {
	case p.atIRI():
		p.count()
		return p.namedCall(at, p.IRI("an IRI"))
	case !p.atConstraint() || p.atLiteral():
		p.Expected("an expression in brackets")
	}
	return p.primary()
}

// arguments parses a list in brackets, in which DISTINCT may come first if an
// aggregate of another engine's might be meant.
func (p *parser) arguments(distinct bool) (args []*expr.Expr) {
	defer p.open("(", ")", lex.Expression)()
	for more := distinct && p.Accept("DISTINCT") || !p.at(")"); more; more = p.Accept(",") {
		args = append(args, p.expression())
	}
	return args
}
