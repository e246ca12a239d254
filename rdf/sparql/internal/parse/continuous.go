package parse

import (
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
	"github.com/taglift/taglift/rdf/internal/xsd"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
)

// register parses RSP-QL's REGISTER clause, if there is one.
func (p *parser) register() {
	if !p.Accept("REGISTER") {
		return
	}
	if !p.operator() && !p.Accept("STREAM") && !p.Accept("QUERY") {
		p.Expected("RSTREAM, ISTREAM or DSTREAM")
	}
	p.q.Output = p.IRI("the IRI of the output stream").Value()
	p.expect("AS")
}

// operator parses a stream operator, which some dialects put after the form.
func (p *parser) operator() bool {
	for _, name := range [...]string{"RSTREAM", "ISTREAM", "DSTREAM"} {
		if at := p.Peek(); p.Accept(name) {
			if p.operated && name != p.q.Operator {
				p.Report(at, "the query is registered as %s, and cannot also be %s", p.q.Operator, name)
			}
			p.q.Operator, p.operated = name, true
			return true
		}
	}
	return false
}

// window parses what follows FROM NAMED WINDOW.
func (p *parser) window() {
	p.count()
	at := p.Peek()
	w := algebra.Window{Name: p.IRI("the window's IRI")}
	if p.hasWindow(w.Name) {
		p.Report(at, "the window %s is declared twice", at)
	}
	p.expect("ON")
	p.Accept("STREAM")
	w.Line, w.Column = p.Peek().Line, p.Peek().Column
	w.Stream = p.IRI("the stream's IRI")
	p.expect("[")
	p.expect("RANGE")
	w.Range = p.duration()
	if w.Step = w.Range; p.Accept("STEP") || p.Accept("SLIDE") {
		w.Step = p.duration()
	}
	if !p.Accept("]") {
		p.Expected(`STEP or "]"`)
	}
	p.q.Windows = append(p.q.Windows, w)
}

func (p *parser) hasWindow(name rdf.Term) bool {
	return slices.ContainsFunc(p.q.Windows, func(w algebra.Window) bool { return w.Name == name })
}

func (p *parser) duration() time.Duration {
	at := p.Peek()
	v := xsd.Of(rdf.Literal(strings.ToUpper(at.Text), rdf.XSD+"duration"))
	if at.Kind != lex.Word || v.Kind != xsd.Duration {
		p.Expected("a duration such as PT10S, PT5M or PT1H")
		return 0
	}
	p.Take()
	span, ok := v.Span()
	switch {
	case !ok:
		p.Report(at, "%s is no fixed length of time that a window can have: use days, hours, minutes and seconds, as in PT1M for a minute", at)
	case span <= 0:
		p.Report(at, "a window's range and step must be longer than zero")
	}
	return span
}

// windowPattern parses what follows WINDOW.
func (p *parser) windowPattern() *algebra.Pattern {
	at := p.Peek()
	name := p.variableOrIRI()
	if !name.IsVariable() {
		p.windowUses = append(p.windowUses, windowUse{at, p.q.Constants[^name]})
	}
	return algebra.NewGraph(name, true, p.group())
}

// windowUse is a WINDOW pattern. In SELECT's expressions, it can come before
// the declaration.
type windowUse struct {
	at   lex.Token
	name rdf.Term
}

func (p *parser) checkWindows() {
	for _, use := range p.windowUses {
		if !p.hasWindow(use.name) {
			p.Report(use.at, "the window %s is not declared by FROM NAMED WINDOW", use.at)
		}
	}
}
