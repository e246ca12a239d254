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

// NewQuery returns a parser for text, in which the prefixes are predeclared.
func NewQuery(text string, prefixes []rdf.Prefix) *Query {
	q := &Query{newParser(sparql, strings.NewReader(text), defaultTokenBytes)}
	q.p.lines = map[rdf.Term]int{}
	start := lex.Token{Line: 1, Column: 1}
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

// Fail is like Expected, with a message of the caller's own.
func (q *Query) Fail(message string) { q.p.fail(q.p.peek(), "%s", message) }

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
	p.inBlock, p.out = true, nil
	for !p.accept("}") {
		if p.peek().Kind == lex.EOF {
			p.expect("}")
			return nil
		}
		for p.beginTriples(); p.top != nil && !p.lost; {
			p.step()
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
