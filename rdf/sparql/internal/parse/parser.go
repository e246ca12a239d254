// Package parse turns the text of a query into its algebra.
package parse

import (
	"errors"
	"fmt"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
	"github.com/taglift/taglift/rdf/internal/syntax"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
	"github.com/taglift/taglift/rdf/sparql/internal/expr"
)

// The limits on a query. They also bound the depth of the stack in evaluation.
const (
	maxBytes     = 1 << 20
	maxDepth     = 64
	maxParts     = 5000 // patterns, operators and calls
	maxVariables = 1000
	maxRegexes   = 100
)

// parser's methods return no errors. Once it is lost it accepts nothing, so
// they all come to an end, with results that are never evaluated.
type parser struct {
	*syntax.Query
	text      string
	q         *algebra.Query
	constants map[rdf.Term]algebra.Node
	library   []expr.Function

	depth, parts, regexes int
	closed                int  // the offset after the latest closing bracket
	repeated              int  // the bytes of declarations that were copied for SERVICE
	remote                bool // inside SERVICE, where another engine's functions may be called

	triples []algebra.Triple // of the block under way
	block   int              // the number of its basic graph pattern
	blocks  int              // how many of those there are
	blanks  map[string]blank

	aggregates *[]algebra.Aggregate // where they are collected; nil if none may come

	operated   bool // RSTREAM, ISTREAM or DSTREAM has come
	windowUses []windowUse
}

// blank is a blank node's variable, and the block to which it belongs.
type blank struct {
	node  algebra.Node
	block int
}

// run calls f to parse all of a text, which is the named thing.
func run(text, base string, prefixes []rdf.Prefix, what string, f func(*parser)) (*algebra.Query, error) {
	if len(text) > maxBytes {
		message := fmt.Sprintf("the %s is longer than the limit of %d bytes", what, maxBytes)
		return nil, errors.Join(&rdf.SyntaxError{Line: 1, Column: 1, Message: message})
	}
	p := &parser{
		Query: syntax.NewQuery(text, base, prefixes), text: text,
		q:         &algebra.Query{Numbers: map[string]int{}, Constants: []rdf.Term{{}}, Operator: "RSTREAM"},
		constants: map[rdf.Term]algebra.Node{{}: algebra.Undefined},
		blanks:    map[string]blank{},
	}
	p.Mode(lex.Pattern)
	if f(p); p.Peek().Kind != lex.EOF {
		p.Expected("the end of the " + what)
	}
	p.checkWindows()
	p.q.Prefixes = p.Prefixes()
	return p.q, p.Err()
}

func (p *parser) expect(text string) {
	if !p.Accept(text) {
		p.Expected(`"` + text + `"`)
	}
}

// at reports whether the next token is the given punctuation or keyword.
func (p *parser) at(text string) bool {
	return !p.Lost() && (p.Peek().Is(text) || p.Peek().IsKeyword(text))
}

func (p *parser) atKind(kind lex.Kind) bool { return !p.Lost() && p.Peek().Kind == kind }

func (p *parser) atIRI() bool { return p.atKind(lex.IRI) || p.atKind(lex.PrefixedName) }

func (p *parser) atLiteral() bool {
	return p.atString() || p.atNumber() || p.at("TRUE") || p.at("FALSE")
}

func (p *parser) atString() bool {
	return p.atKind(lex.String) || p.atKind(lex.SingleString) || p.atKind(lex.LongString)
}

func (p *parser) atNumber() bool {
	return p.atKind(lex.Integer) || p.atKind(lex.Decimal) || p.atKind(lex.Double)
}

// open takes an opening bracket, after which tokens are read in the given
// mode. It returns the function that takes the closing one.
func (p *parser) open(opener, closer string, mode lex.Mode) (end func()) {
	if p.depth++; p.depth > maxDepth {
		p.Fail(p.Peek(), "nesting is deeper than the limit of %d", maxDepth)
	}
	p.expect(opener)
	before := p.Mode(mode)
	return func() {
		p.closed = p.Peek().Offset + len(closer)
		p.expect(closer)
		p.Mode(before)
		p.depth--
	}
}

// count notes one more part of the query.
func (p *parser) count() {
	if p.parts++; p.parts > maxParts {
		p.Fail(p.Peek(), "there are more patterns and operators than the limit of %d", maxParts)
	}
}

// fresh returns a new variable, which has no name.
func (p *parser) fresh() int {
	if len(p.q.Names) == maxVariables {
		p.Fail(p.Peek(), "there are more variables and blank nodes than the limit of %d", maxVariables)
	}
	p.q.Names = append(p.q.Names, "")
	return len(p.q.Names) - 1
}

func (p *parser) number(name string) int {
	v, ok := p.q.Numbers[name]
	if !ok {
		v = p.fresh()
		p.q.Names[v], p.q.Numbers[name] = name, v
	}
	return v
}

func (p *parser) variable() int {
	if !p.atKind(lex.Variable) {
		p.Expected("a variable")
		return p.fresh()
	}
	return p.number(p.Take().Text)
}

func (p *parser) constant(t rdf.Term) algebra.Node {
	n, ok := p.constants[t]
	if !ok {
		n = ^algebra.Node(len(p.q.Constants))
		p.constants[t], p.q.Constants = n, append(p.q.Constants, t)
	}
	return n
}

func (p *parser) variableOrIRI() algebra.Node {
	if p.atKind(lex.Variable) {
		return algebra.Node(p.variable())
	}
	return p.constant(p.IRI("a variable or an IRI"))
}

// visible returns the variables of s that have names, in the order of the text.
func (p *parser) visible(s algebra.Set) (named algebra.Set) {
	for _, v := range s {
		if p.q.Names[v] != "" {
			named = append(named, v)
		}
	}
	return named
}
