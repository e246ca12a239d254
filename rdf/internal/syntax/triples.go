package syntax

import (
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
)

const (
	rdfFirst   = rdf.RDF + "first"
	rdfRest    = rdf.RDF + "rest"
	rdfNil     = rdf.RDF + "nil"
	rdfReifies = rdf.RDF + "reifies"
)

// frame is an open list of properties or items. Lists can be of any length, so
// they are parsed a step at a time, on a stack of frames and not by recursion.
type frame struct {
	parent *frame
	depth  int
	next   func(*parser, *frame) // the step to take when this frame is on top
	closer string                // what ends the list; "" for a statement

	rdf.Triple          // the latest; in a collection, Subject is the current cell
	reifier    rdf.Term // named by "~", and not yet used by an annotation
}

// step parses a little of the innermost open list, and emits what it can.
func (p *parser) step() {
	p.quoted = 0
	p.top.next(p, p.top)
}

func (p *parser) push(subject rdf.Term, next func(*parser, *frame), closer string) {
	f := &frame{parent: p.top, next: next, closer: closer, Triple: rdf.Triple{Subject: subject}}
	if p.top != nil {
		f.depth = p.top.depth + 1
	}
	p.checkDepth(p.token, f.depth)
	p.top = f
}

// beginTriples opens a statement, for step to continue.
func (p *parser) beginTriples() { p.push(rdf.Term{}, (*parser).subject, "") }

func (p *parser) subject(f *frame) {
	t := p.peek()
	f.next = (*parser).property
	if !t.Is("[") && !t.Is("(") && !t.Is("<<") {
		f.Subject = p.resource("a subject")
	} else {
		f.Subject = p.node()
	}
	switch opened := p.top != f; {
	case t.Is("<<"), opened && (t.Is("[") || p.syntax == sparql):
		f.next = (*parser).optionalProperty // the subject said something already
	case p.syntax == TriG && !p.inBlock && !t.Is("(") && p.accept("{"):
		p.top, p.inBlock, p.graph = nil, true, f.Subject
	}
}

func (p *parser) property(f *frame) {
	f.Predicate, f.next = p.predicate(), (*parser).object
}

func (p *parser) optionalProperty(f *frame) {
	if startsPredicate(p.peek()) {
		p.property(f)
	} else {
		p.closeList(f)
	}
}

func (p *parser) object(f *frame) {
	f.Object, f.reifier, f.next = p.node(), rdf.Term{}, (*parser).afterObject
	p.emit(f.Subject, f.Predicate, f.Object)
}

func (p *parser) afterObject(f *frame) {
	switch t := p.peek(); {
	case p.accept(","):
		f.next = (*parser).object
	case p.accept(";"):
		f.next = (*parser).afterSemicolon
	case p.accept("~"):
		f.reifier = p.reify(t, p.reifierName(), f.Triple)
	case p.accept("{|"):
		if f.reifier.IsZero() {
			f.reifier = p.reify(t, rdf.Term{}, f.Triple)
		}
		p.push(f.reifier, (*parser).property, "|}")
		f.reifier = rdf.Term{}
	default:
		p.closeList(f)
	}
}

func (p *parser) afterSemicolon(f *frame) {
	if !p.accept(";") {
		p.optionalProperty(f)
	}
}

func (p *parser) closeList(f *frame) {
	p.top = f.parent
	switch {
	case f.closer != "":
		p.expect(f.closer)
	case p.inBlock && p.peek().Is("}"): // a block's last statement needs no dot
	case !p.accept("."):
		p.expected(`"." or ";"`)
	}
}

func (p *parser) item(f *frame) {
	f.next = (*parser).afterItem
	p.emit(f.Subject, rdf.IRI(rdfFirst), p.node())
}

func (p *parser) afterItem(f *frame) {
	rest := rdf.IRI(rdfNil)
	if t := p.peek(); p.accept(")") {
		p.top = f.parent
	} else {
		rest = p.newBlank(t)
	}
	p.emit(f.Subject, rdf.IRI(rdfRest), rest)
	f.Subject, f.next = rest, (*parser).item
}

// node parses any object. For [ … ] and ( … ) it returns the node at once, and
// leaves the content to a new frame.
func (p *parser) node() rdf.Term {
	switch t := p.peek(); {
	case p.accept("["):
		node := p.newBlank(t)
		if !p.accept("]") {
			p.push(node, (*parser).property, "]")
		}
		return node
	case p.accept("("):
		if p.accept(")") {
			return rdf.IRI(rdfNil)
		}
		node := p.newBlank(t)
		p.push(node, (*parser).item, ")")
		return node
	case t.Is("<<"):
		return p.reifiedTriple()
	}
	return p.value()
}

// reifiedTriple parses << s p o ~ r >>, and returns the reifier.
func (p *parser) reifiedTriple() rdf.Term {
	open := p.take()
	if !p.enterQuoted(open) {
		return rdf.Term{}
	}
	var t rdf.Triple
	if p.peek().Is("<<") {
		t.Subject = p.reifiedTriple()
	} else {
		t.Subject = p.resource("a subject")
	}
	t.Predicate = p.predicate()
	if p.peek().Is("<<") {
		t.Object = p.reifiedTriple()
	} else {
		t.Object = p.value()
	}
	var name rdf.Term
	if p.accept("~") {
		name = p.reifierName()
	}
	p.expect(">>")
	return p.reify(open, name, t)
}

// reifierName parses what follows "~", which may be nothing.
func (p *parser) reifierName() rdf.Term {
	if !startsResource(p.peek()) {
		return rdf.Term{}
	}
	return p.resource("a reifier")
}

// reify states that reifier, or else a new blank node, reifies t.
func (p *parser) reify(at lex.Token, reifier rdf.Term, t rdf.Triple) rdf.Term {
	if reifier.IsZero() {
		reifier = p.newBlank(at)
	}
	// Wrapping t adds a level, which must not take it past what can be read.
	p.checkDepth(at, 1+tripleDepth(t.Object))
	p.emit(reifier, rdf.IRI(rdfReifies), p.quote(at, t))
	return reifier
}

func tripleDepth(t rdf.Term) int {
	depth := 0
	for ; t.Kind() == rdf.KindTriple; t = t.Triple().Object {
		depth++
	}
	return depth
}
