package message

import (
	"slices"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/turtle"
)

// plan is a template compiled to byte fragments, for one syntax and one set of
// bound variables. Rendering a reading copies the fragments and fills the holes.
type plan struct {
	prefixes []rdf.Prefix // that its text uses
	steps    []step
	// valueTypes closes the literal of each kind of value.
	valueTypes [len(datatypes)]string
}

// step is fixed text, then a hole.
type step struct {
	text  string
	hole  hole
	v     variable
	after string // what closes a literal
}

type hole uint8

const (
	holeNone     hole = iota
	holeVariable      // step.v
	holeScope         // the number that ends a blank node's label
)

type planKey struct {
	template *Template
	bound    varSet
}

// planner builds a plan.
type planner struct {
	plan
	template *Template
	offered  []rdf.Prefix // none for the line-based syntaxes
	text     []byte       // since the last hole
}

func newPlan(key planKey, terse bool) *plan {
	p := planner{template: key.template}
	for _, prefix := range key.template.prefixes {
		if terse {
			p.offered = redeclare(p.offered, prefix)
		}
	}
	var subject rdf.Term
	for _, pattern := range key.template.reading {
		if pattern.needs&^key.bound != 0 {
			continue
		}
		if terse && pattern.Subject == subject {
			p.write(" ;\n  ")
		} else {
			if !subject.IsZero() {
				p.write(" .\n")
			}
			subject = pattern.Subject
			p.term(subject)
			p.write(" ")
		}
		if terse && pattern.Predicate == rdf.IRI(rdf.RDFType) {
			p.write("a")
		} else {
			p.term(pattern.Predicate)
		}
		p.write(" ")
		p.term(pattern.Object)
	}
	if !subject.IsZero() {
		p.write(" .\n")
	}
	p.cut(step{})
	return &p.plan
}

// redeclare adds a prefix, in place of any that has its name.
func redeclare(prefixes []rdf.Prefix, prefix rdf.Prefix) []rdf.Prefix {
	return append(slices.DeleteFunc(prefixes, func(p rdf.Prefix) bool { return p.Name == prefix.Name }), prefix)
}

func (p *planner) write(text string) { p.text = append(p.text, text...) }

// cut ends the fixed text with a hole.
func (p *planner) cut(s step) {
	s.text, p.text = string(p.text), p.text[:0]
	p.steps = append(p.steps, s)
}

func (p *planner) term(term rdf.Term) {
	switch term.Kind() {
	case rdf.KindVariable:
		p.variable(p.template.vars[p.template.indexOf(term.Value())])
	case rdf.KindBlank:
		p.write("_:" + p.template.blankStem(term))
		p.cut(step{hole: holeScope})
	case rdf.KindTriple:
		p.write("<<(")
		for _, inner := range []rdf.Term{term.Triple().Subject, term.Triple().Predicate, term.Triple().Object} {
			p.write(" ")
			p.term(inner)
		}
		p.write(" )>>")
	default:
		p.write(p.constant(term))
	}
}

func (p *planner) variable(v variable) {
	s := step{hole: holeVariable, v: v}
	switch v.role {
	case roleValue:
		for kind, name := range datatypes {
			p.valueTypes[kind] = p.closeLiteral(name)
		}
	case roleTime, roleTimestamp, roleReceived, roleStart:
		s.after = p.closeLiteral(timeDatatype(v.role))
	case roleStatus:
		s.after = p.closeLiteral("integer")
	case roleUnit:
		p.declare(unitNamespace)
	}
	p.cut(s)
}

func (p *planner) closeLiteral(datatype string) string {
	return `"^^` + p.constant(rdf.IRI(rdf.XSD+datatype))
}

// constant returns a term's text, and notes the prefix that it uses.
func (p *planner) constant(term rdf.Term) string {
	if p.offered == nil {
		return term.String()
	}
	if term.Kind() == rdf.KindIRI {
		p.declare(term.Value())
	} else if term.Language() == "" && term.Datatype() != rdf.XSDString {
		p.declare(term.Datatype())
	}
	return string(turtle.AppendTerm(nil, term, p.prefixes))
}

func (p *planner) declare(iri string) {
	for _, prefix := range p.offered {
		if strings.HasPrefix(iri, prefix.IRI) && !slices.Contains(p.prefixes, prefix) {
			p.prefixes = append(p.prefixes, prefix)
		}
	}
}

// unitNamespace is QUDT's, where nearly every ?unit is.
const unitNamespace = "http://qudt.org/vocab/unit/"
