package syntax

import (
	"fmt"
	"io"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
)

// parser holds what every grammar needs: the next token, the declarations in
// force, and the results so far.
//
// Its methods return no errors. They record them and return zero terms, and
// the loop that drives them looks at errs or lost after each step.
type parser struct {
	syntax     Syntax
	lexer      *lex.Lexer
	tokenBytes int
	token      lex.Token // the latest from the lexer
	peeked     bool      // token is not yet taken

	version  rdf.Version
	log      bool // a log's version has been announced; nothing undoes that
	base     string
	prefixes []rdf.Prefix
	prefixAt map[string]int // indexes prefixes by name

	iriBytes int // of all the IRIs so far, in a query

	message   uint64 // how many messages have ended
	anonymous uint64 // how many blank nodes have been made

	top     *frame // the innermost open list, or nil between statements
	quoted  int    // how many << the current term has had
	inBlock bool   // between { and }
	graph   rdf.Term
	line    int // of the current statement, in a line syntax

	out   []rdf.Quad
	lines map[rdf.Term]int // where variables and blank nodes first appear; nil if unwanted
	errs  []error
	lost  bool // the grammar was broken, so further errors would only be echoes
}

func newParser(s Syntax, r io.Reader, tokenBytes int) parser {
	return parser{syntax: s, lexer: lex.New(r, tokenBytes), tokenBytes: tokenBytes, prefixAt: map[string]int{}}
}

// peek returns the next token. It is read only now, so that a finished message
// does not wait for the start of the next.
func (p *parser) peek() lex.Token {
	if !p.peeked {
		p.token, p.peeked = p.lexer.Next(), true
	}
	return p.token
}

// take consumes the next token. A lost parser stays where it went wrong.
func (p *parser) take() lex.Token {
	t := p.peek()
	p.peeked = p.lost
	return t
}

// accept takes the next token if it is the given punctuation.
func (p *parser) accept(punct string) bool {
	if p.lost || !p.peek().Is(punct) {
		return false
	}
	p.take()
	return true
}

func (p *parser) expect(punct string) {
	if !p.accept(punct) {
		p.expected(`"` + punct + `"`)
	}
}

// expected fails at the next token, which is not what the grammar needs.
func (p *parser) expected(what string) {
	if t := p.peek(); t.Kind == lex.Invalid {
		p.fail(t, "%s", t.Text)
	} else {
		p.fail(t, "expected %s, found %s", what, t)
	}
}

// fail records a mistake that leaves the parser lost.
func (p *parser) fail(at lex.Token, format string, args ...any) {
	p.report(at, format, args...)
	p.lost = true
}

// report records a mistake after which parsing can go on.
func (p *parser) report(at lex.Token, format string, args ...any) {
	if !p.lost && len(p.errs) < maxErrors {
		p.errs = append(p.errs, &rdf.SyntaxError{Line: at.Line, Column: at.Column, Message: fmt.Sprintf(format, args...)})
	}
}

// check reports err, if there is one.
func (p *parser) check(at lex.Token, err error) {
	if err != nil {
		p.report(at, "%v", err)
	}
}

func (p *parser) emit(subject, predicate, object rdf.Term) {
	p.out = append(p.out, rdf.Quad{Subject: subject, Predicate: predicate, Object: object, Graph: p.graph})
}
