package parse

import (
	"slices"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
)

// Query parses a query. The error joins *rdf.SyntaxError values.
func Query(text, base string, prefixes []rdf.Prefix) (*algebra.Query, error) {
	return run(text, base, prefixes, "query", (*parser).query)
}

// Pattern parses declarations and a graph pattern, as SELECT * of that.
func Pattern(text, base string, prefixes []rdf.Prefix) (*algebra.Query, error) {
	return run(text, base, prefixes, "pattern", func(p *parser) {
		p.Declarations()
		pattern := p.q.NewFilter(p.elements()) // with braces, it is a group in a group
		p.q.Form, p.q.Body = "SELECT", &algebra.Select{Pattern: pattern, Columns: p.visible(pattern.Possible), Limit: -1}
	})
}

func (p *parser) query() {
	p.Declarations()
	p.register()
	p.Declarations()
	for _, form := range [...]string{"SELECT", "CONSTRUCT", "ASK", "DESCRIBE"} {
		if p.q.Form == "" && p.Accept(form) {
			p.q.Form = form
		}
	}
	p.operator()
	switch p.q.Form {
	case "SELECT":
		p.q.Body = p.selectQuery(true)
	case "CONSTRUCT":
		p.construct()
	case "ASK":
		p.dataset()
		p.q.Body = p.modifiers(&projection{}, p.where())
	case "DESCRIBE":
		p.describe()
	default:
		if slices.ContainsFunc([]string{"INSERT", "DELETE", "LOAD", "CLEAR", "CREATE", "DROP", "COPY", "MOVE", "ADD", "WITH"}, p.at) {
			p.Fail(p.Peek(), "%s starts an update, and only queries are supported", p.Peek())
		}
		p.Expected("SELECT, CONSTRUCT, ASK or DESCRIBE")
	}
}

func (p *parser) where() *algebra.Pattern {
	if !p.Accept("WHERE") && !p.at("{") {
		p.Expected(`WHERE or "{"`)
	}
	return p.group()
}

func (p *parser) dataset() {
	for p.Accept("FROM") {
		switch named := p.Accept("NAMED"); {
		case named && p.Accept("WINDOW"):
			p.window()
		case named:
			p.q.FromNamed = append(p.q.FromNamed, p.IRI("WINDOW or a graph's IRI").Value())
		default:
			p.q.From = append(p.q.From, p.IRI("NAMED or a graph's IRI").Value())
		}
	}
}

func (p *parser) construct() {
	var pattern *algebra.Pattern
	if p.at("{") {
		p.q.Template = p.Template()
		p.dataset()
		pattern = p.where()
	} else {
		p.dataset()
		if !p.Accept("WHERE") {
			p.Expected(`"{" or WHERE`)
		}
		pattern = p.templateAsPattern()
	}
	p.q.Body = p.modifiers(&projection{all: true}, pattern)
}

// templateAsPattern parses the block of CONSTRUCT WHERE, which is both.
func (p *parser) templateAsPattern() *algebra.Pattern {
	start := p.Peek()
	p.q.Template = p.Template()
	for _, t := range p.q.Template {
		if !p.Lost() {
			p.emit(p.node(start, t.Subject), p.node(start, t.Predicate), p.node(start, t.Object))
		}
	}
	return p.endBlock()
}

func (p *parser) describe() {
	all := p.Accept("*")
	for !all && (p.q.Described == nil || p.atKind(lex.Variable) || p.atIRI()) {
		p.q.Described = append(p.q.Described, p.variableOrIRI())
	}
	p.dataset()
	pattern := algebra.Empty()
	if p.at("WHERE") || p.at("{") {
		pattern = p.where()
	}
	p.q.Body = p.modifiers(&projection{all: true}, pattern)
	if all {
		for _, v := range p.q.Body.Columns {
			p.q.Described = append(p.q.Described, algebra.Node(v))
		}
	}
}
