// Package sparql parses and evaluates SPARQL 1.1 queries, their continuous form
// RSP-QL, and CONSTRUCT templates.
package sparql

import (
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql/internal/parse"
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
	t, err := parse.Construct(text, prefixes)
	if err != nil {
		return nil, err
	}
	c := &Construct{Prefixes: t.Prefixes, Triples: t.Template, Lines: t.Lines}
	for _, b := range t.Binds {
		bind := Bind{Variable: t.Names[b.Variable], Line: b.Line, Deterministic: !b.Expr.Volatile, expr: b.Expr}
		for _, v := range b.Expr.Reads {
			bind.Reads = append(bind.Reads, t.Names[v])
		}
		c.Binds = append(c.Binds, bind)
	}
	return c, nil
}
