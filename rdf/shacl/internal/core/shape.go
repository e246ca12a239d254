// Package core compiles and checks the shapes of SHACL Core.
package core

import (
	"fmt"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/path"
	"github.com/taglift/taglift/rdf/internal/syntax"
)

// The namespaces.
const (
	SH   = "http://www.w3.org/ns/shacl#"
	rdfs = "http://www.w3.org/2000/01/rdf-schema#"
)

// Shapes is a compiled shapes graph.
type Shapes struct {
	targeted []*Shape
	prefixes []rdf.Prefix

	types      *path.Path // from a node to each class of which it is an instance
	subclasses *path.Path // from a class to itself and all below it
}

// Shape is a node shape or, if it has a Path, a property shape.
type Shape struct {
	Node, Severity rdf.Term
	Path           *path.Path
	Messages       []rdf.Term

	name        string // for people
	targets     []target
	constraints []constraint
	properties  []*Shape
	deactivated bool
}

// target is a target's parameter, without the namespace, and its value.
type target struct {
	kind  string
	value rdf.Term
}

// constraint tests the value nodes of a visit, and calls its fail for each fault.
type constraint struct {
	component string
	check     check
}

type check func(*visit)

func newShapes(prefixes []rdf.Prefix) *Shapes {
	above := path.Of(path.ZeroOrMore, link(rdf.IRI(rdfs+"subClassOf")))
	standard := []rdf.Prefix{{Name: "sh", IRI: SH}, {Name: "xsd", IRI: rdf.XSD}, {Name: "rdf", IRI: rdf.RDF}, {Name: "rdfs", IRI: rdfs}}
	return &Shapes{
		prefixes:   append(standard, prefixes...),
		types:      path.Of(path.Sequence, link(rdf.IRI(rdf.RDFType)), above),
		subclasses: path.Of(path.Inverse, above),
	}
}

func link(iri rdf.Term) *path.Path { return &path.Path{IRI: iri} }

// Text returns a term as a message shows it: short, and a number without quotes.
func (s *Shapes) Text(t rdf.Term) string {
	const longest = 200
	text := string(syntax.AppendTerm(nil, t, s.prefixes))
	switch t.Datatype() {
	case rdf.XSDInteger, rdf.XSDDecimal, rdf.XSDDouble:
		if t.Value() != "" && strings.Trim(t.Value(), "0123456789+-.eE") == "" {
			text = t.Value()
		}
	}
	if short := fmt.Sprintf("%.*s", longest, text); short != text {
		return short + "…"
	}
	return text
}

// PathText returns a path, which may be nil, in SPARQL's syntax.
func (s *Shapes) PathText(p *path.Path) string {
	if p == nil {
		return ""
	}
	return p.Text(s.prefixes)
}

// listText returns the first few terms of a list.
func (s *Shapes) listText(terms []rdf.Term) string {
	const most = 8
	var texts []string
	for _, t := range terms[:min(len(terms), most)] {
		texts = append(texts, s.Text(t))
	}
	if len(terms) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(terms)-most))
	}
	return "(" + strings.Join(texts, ", ") + ")"
}
