// Package sparql parses and evaluates SPARQL 1.1 queries, their continuous form
// RSP-QL, and CONSTRUCT templates.
package sparql

import (
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
	"github.com/taglift/taglift/rdf/internal/syntax"
)

// Construct is a template: triples over variables that the caller binds.
type Construct struct {
	// Prefixes are the predeclared prefixes and then the text's own. A name
	// appears once, with the last namespace that it was given.
	Prefixes []rdf.Prefix

	// Triples are in the order of the text, with every shorthand expanded.
	Triples []rdf.Triple

	// Lines has the line where each variable and blank node first appears.
	Lines map[rdf.Term]int

	// Binds are the WHERE clause, in the order in which they are to be evaluated.
	// No two bind the same variable.
	Binds []Bind
}

// ParseConstruct parses PREFIX and BASE declarations, CONSTRUCT { triples },
// and an optional WHERE { } that holds only BINDs. The text may use the given
// prefixes without declaring them, and may override them.
//
// The error joins a *rdf.SyntaxError for each mistake found, up to 100.
func ParseConstruct(text string, prefixes []rdf.Prefix) (*Construct, error) {
	q := syntax.NewQuery(text, prefixes)
	q.Prologue("CONSTRUCT")
	triples := q.Template()
	if q.Accept("WHERE") || q.Peek().Is("{") {
		emptyPattern(q)
	}
	if q.Peek().Kind != lex.EOF {
		q.Expected("the end of the template")
	}
	if err := q.Err(); err != nil {
		return nil, err
	}
	return &Construct{Prefixes: q.Prefixes(), Triples: triples, Lines: q.Lines()}, nil
}

func emptyPattern(q *syntax.Query) {
	switch {
	case !q.Accept("{"):
		q.Expected(`"{"`)
	case q.Peek().Kind == lex.EOF:
		q.Expected(`"}"`)
	case !q.Accept("}"):
		q.Fail("a template's WHERE must be empty: its variables are bound for it, not matched")
	}
}
