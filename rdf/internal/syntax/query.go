package syntax

import (
	"errors"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
)

// Query parses the pieces that a SPARQL query shares with Turtle, for a caller
// that knows how they fit together. It collects mistakes and carries on.
type Query struct{ p parser }

// NewQuery returns a parser for text, in which the base, unless it is empty,
// and the prefixes are predeclared.
func NewQuery(text, base string, prefixes []rdf.Prefix) *Query {
	q := &Query{newParser(sparql, strings.NewReader(text), defaultTokenBytes)}
	q.p.lines = map[rdf.Term]int{}
	start := lex.Token{Line: 1, Column: 1}
	if base != "" {
		q.p.check(start, checkIRI(base))
		q.p.base = base
	}
	for _, prefix := range prefixes {
		q.p.check(start, checkPrefix(prefix))
		q.p.declare(start, prefix)
	}
	return q
}

// Peek returns the next token.
func (q *Query) Peek() lex.Token { return q.p.peek() }

// Accept takes the next token if it is the given punctuation or keyword.
func (q *Query) Accept(text string) bool {
	if !q.p.lost && q.p.peek().IsKeyword(text) {
		q.p.take()
		return true
	}
	return q.p.accept(text)
}

// Expected records that the next token is not what it should be. Nothing is
// accepted or recorded after that.
func (q *Query) Expected(what string) { q.p.expected(what) }

// Fail is like Expected, with a place and a message of the caller's own.
func (q *Query) Fail(at lex.Token, format string, args ...any) { q.p.fail(at, format, args...) }

// Report records a mistake after which parsing can go on.
func (q *Query) Report(at lex.Token, format string, args ...any) { q.p.report(at, format, args...) }

// Lost reports whether Expected or Fail has been called, or the like.
func (q *Query) Lost() bool { return q.p.lost }

// Take consumes the next token.
func (q *Query) Take() lex.Token { return q.p.take() }

// Mode sets how the tokens after the last one peeked at are read, and returns
// the mode before.
func (q *Query) Mode(m lex.Mode) lex.Mode {
	m, q.p.lexer.Mode = q.p.lexer.Mode, m
	return m
}

// IRI parses an IRI in either form. What describes it for an error message.
func (q *Query) IRI(what string) rdf.Term { return q.p.iri(what) }

// Value parses a variable or any term but a list.
func (q *Query) Value() rdf.Term { return q.p.value() }

// Base returns the base in force.
func (q *Query) Base() string { return q.p.base }

// Declarations parses those that come next, if any do.
func (q *Query) Declarations() {
	for !q.p.lost && q.p.directiveName(q.p.peek()) != "" {
		q.p.directive(q.p.directiveName(q.p.peek()))
	}
}

// Prologue parses the declarations before the given keyword, and the keyword.
func (q *Query) Prologue(keyword string) {
	p := &q.p
	resumes := func(t lex.Token) bool { return t.IsKeyword(keyword) || p.directiveName(t) != "" }
	for !q.Accept(keyword) {
		if name := p.directiveName(p.peek()); name != "" {
			p.directive(name)
		} else {
			p.expected("PREFIX, BASE or " + keyword)
		}
		if p.lost && !p.skipTo(resumes) {
			return
		}
	}
}

// Template parses { triples }. After a mistake it resumes at the next dot.
func (q *Query) Template() []rdf.Triple {
	p := &q.p
	if p.expect("{"); p.lost {
		return nil
	}
	defer q.Mode(q.Mode(lex.Data))
	p.inBlock, p.out = true, nil
	for !p.accept("}") {
		if p.peek().Kind == lex.EOF {
			p.expect("}")
			return nil
		}
		for p.beginTriples(); p.top != nil && !p.lost && len(p.out) <= maxTemplateTriples; {
			p.step()
		}
		if len(p.out) > maxTemplateTriples {
			p.fail(p.peek(), "a template has more triples than the limit of %d", maxTemplateTriples)
		}
		if len(p.out) > maxTemplateTriples || p.iriBytes > maxQueryIRIBytes {
			return nil
		}
		if p.lost {
			if !p.skipTo(func(t lex.Token) bool { return t.Is(".") || t.Is("}") }) {
				return nil
			}
			p.accept(".")
		}
	}
	p.inBlock = false
	triples := make([]rdf.Triple, len(p.out))
	for i, quad := range p.out {
		triples[i] = rdf.Triple{Subject: quad.Subject, Predicate: quad.Predicate, Object: quad.Object}
	}
	return triples
}

// skipTo brings a lost parser to the next token at which it can resume, and
// reports whether there is one.
func (p *parser) skipTo(resumes func(lex.Token) bool) bool {
	for ; p.peek().Kind != lex.EOF; p.peeked = false {
		if resumes(p.token) {
			p.lost, p.top = false, nil
			return true
		}
	}
	return false
}

// Prefixes returns the prefixes in force, each name once.
func (q *Query) Prefixes() []rdf.Prefix { return q.p.prefixes }

// Lines returns the line where each variable and blank node first appeared.
func (q *Query) Lines() map[rdf.Term]int { return q.p.lines }

// Err returns the mistakes so far, as *rdf.SyntaxError values joined, or nil.
func (q *Query) Err() error { return errors.Join(q.p.errs...) }
