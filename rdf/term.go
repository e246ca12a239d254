// Package rdf holds RDF 1.2 terms, triples and quads. Each syntax has a
// package of its own below this one.
package rdf

import (
	"strings"
	"unique"
)

// Kind says what a Term is.
type Kind uint8

// The kinds of term. KindNone is the zero Term, which stands for the default
// graph in a Quad and for an unbound variable elsewhere.
const (
	KindNone Kind = iota
	KindIRI
	KindBlank
	KindLiteral
	KindTriple
	KindVariable
)

// Direction is the base direction of a language-tagged string.
type Direction uint8

// The base directions.
const (
	NoDirection Direction = iota
	LeftToRight
	RightToLeft
)

// Term is an RDF term, or a variable in a template. Terms are immutable, and
// two are the same term exactly when they are ==.
type Term struct {
	kind      Kind
	tagged    bool // note is a language tag, not a datatype
	direction Direction
	value     string
	note      string
	triple    unique.Handle[Triple]
}

// Triple is one statement.
type Triple struct{ Subject, Predicate, Object Term }

// Quad is a statement in a graph. The zero Graph is the default graph.
type Quad struct{ Subject, Predicate, Object, Graph Term }

// IRI returns the term for an IRI that is known to be valid. Use ParseIRI for
// text from outside the program.
func IRI(iri string) Term { return Term{kind: KindIRI, value: iri} }

// Blank returns the blank node with the given label, without "_:".
func Blank(label string) Term { return Term{kind: KindBlank, value: label} }

// Variable returns the variable with the given name, without "?".
func Variable(name string) Term { return Term{kind: KindVariable, value: name} }

// String returns an xsd:string literal.
func String(text string) Term { return Literal(text, XSDString) }

// Literal returns the literal with the given lexical form and datatype IRI.
func Literal(lexical, datatype string) Term {
	return Term{kind: KindLiteral, value: lexical, note: datatype}
}

// LangString returns a language-tagged string. The tag is put in lower case.
func LangString(text, language string, direction Direction) Term {
	return Term{kind: KindLiteral, tagged: true, direction: direction, value: text, note: strings.ToLower(language)}
}

// TripleTerm returns t as a term, for use as an object.
func TripleTerm(t Triple) Term { return Term{kind: KindTriple, triple: unique.Make(t)} }

// Kind returns what the term is.
func (t Term) Kind() Kind { return t.kind }

// IsZero reports whether t is the zero Term.
func (t Term) IsZero() bool { return t.kind == KindNone }

// Value returns an IRI, a blank node's label, a literal's lexical form or a
// variable's name.
func (t Term) Value() string { return t.value }

// Datatype returns a literal's datatype IRI, and "" for any other term.
func (t Term) Datatype() string {
	switch {
	case !t.tagged:
		return t.note
	case t.direction == NoDirection:
		return RDFLangString
	}
	return RDFDirLangString
}

// Language returns a literal's language tag, if it has one.
func (t Term) Language() string {
	if t.tagged {
		return t.note
	}
	return ""
}

// Direction returns a literal's base direction, if it has one.
func (t Term) Direction() Direction { return t.direction }

// Triple returns the triple of a triple term, and the zero Triple otherwise.
func (t Term) Triple() Triple {
	if t.kind != KindTriple {
		return Triple{}
	}
	return t.triple.Value()
}

// Prefix is a short name for a namespace.
type Prefix struct{ Name, IRI string }
