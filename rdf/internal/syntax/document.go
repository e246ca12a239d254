package syntax

import (
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
)

// boundary is what a step through a document found, other than quads.
type boundary uint8

const (
	nothing boundary = iota
	delimiter
	endOfInput
)

// advance takes one step through a document, which emits a bounded number of
// quads.
func (p *parser) advance() boundary {
	if p.top != nil {
		p.step()
		return nothing
	}
	t := p.peek()
	directive := p.directiveName(t)
	switch {
	case p.inBlock && (t.Kind == lex.EOF || t.Is("}") || directive != ""):
		p.expect("}")
		p.inBlock, p.graph = false, rdf.Term{}
	case p.inBlock:
		p.beginTriples()
	case t.Kind == lex.EOF:
		return endOfInput
	case p.syntax.isLines():
		p.wholeLine(directive)
	case directive != "":
		p.directive(directive)
	case p.syntax == TriG && (t.Is("{") || t.IsKeyword("GRAPH")):
		p.openGraph()
	default:
		p.beginTriples()
	}
	if directive == "message" {
		return delimiter
	}
	return nothing
}

// openGraph parses "{" or GRAPH name "{". A name without the keyword looks
// like a subject at first, and is parsed as one.
func (p *parser) openGraph() {
	if !p.accept("{") {
		p.take()
		p.graph = p.resource("a graph's name")
		p.expect("{")
	}
	p.inBlock = true
}

// wholeLine parses a line of N-Triples or N-Quads: the named directive, or else
// a statement.
func (p *parser) wholeLine(directive string) {
	first := p.peek()
	if first.Line == p.line {
		p.expected("the end of the line")
		return
	}
	p.line = first.Line
	if directive != "" {
		p.directive(directive)
	} else {
		p.quoted = 0
		q := rdf.Quad{Subject: p.resource("a subject"), Predicate: p.predicate(), Object: p.value()}
		if p.syntax == NQuads && startsResource(p.peek()) {
			q.Graph = p.resource("a graph's name")
		}
		p.expect(".")
		p.out = append(p.out, q)
	}
	if p.token.Line != first.Line {
		p.fail(first, "a statement of %s must end on the line where it starts", p.syntax)
	}
}
