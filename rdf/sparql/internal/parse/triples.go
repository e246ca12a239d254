package parse

import (
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
	"github.com/taglift/taglift/rdf/internal/path"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
)

func (p *parser) emit(subject, predicate, object algebra.Node) {
	p.count()
	p.triples = append(p.triples, algebra.Triple{Nodes: [3]algebra.Node{subject, predicate, object}, Window: algebra.Undefined})
}

// emitPath emits a path as triples as far as it can, so that they are put in
// order with the others.
func (p *parser) emitPath(subject algebra.Node, way *path.Path, object algebra.Node) {
	switch way.Op {
	case path.Link:
		p.emit(subject, p.constant(way.IRI), object)
	case path.Inverse:
		p.emitPath(object, way.Parts[0], subject)
	case path.Sequence:
		last := len(way.Parts) - 1
		for _, part := range way.Parts[:last] {
			if next := algebra.Node(p.fresh()); !p.Lost() {
				p.emitPath(subject, part, next)
				subject = next
			}
		}
		p.emitPath(subject, way.Parts[last], object)
	default:
		p.emit(subject, algebra.Undefined, object)
		p.triples[len(p.triples)-1].Path = way
	}
}

// endBlock returns the triples that were emitted.
func (p *parser) endBlock() *algebra.Pattern {
	defer func() { p.triples = nil }()
	return algebra.NewBasic(p.triples)
}

// sameSubject parses a subject and all that is said of it.
func (p *parser) sameSubject() {
	subject := p.graphNode(`a triple pattern, a keyword such as FILTER, or "}"`)
	if len(p.triples) == 0 || p.atVerb() { // a list has said something already
		p.properties(subject)
	}
}

func (p *parser) atVerb() bool {
	return p.atKind(lex.Variable) || p.atIRI() || p.atA() || p.at("^") || p.at("!") || p.at("(")
}

func (p *parser) atA() bool { return p.atKind(lex.Word) && p.Peek().Text == "a" }

func (p *parser) properties(subject algebra.Node) {
	for more := true; more; {
		var predicate algebra.Node
		var way *path.Path
		if p.atKind(lex.Variable) {
			predicate = algebra.Node(p.variable())
		} else {
			way = p.path()
		}
		for again := true; again; again = p.Accept(",") {
			if object := p.graphNode("an object"); way != nil {
				p.emitPath(subject, way, object)
			} else {
				p.emit(subject, predicate, object)
			}
		}
		for more = false; p.Accept(";"); {
			more = p.atVerb()
		}
	}
}

// graphNode parses a subject or an object. What describes it for an error message.
func (p *parser) graphNode(what string) algebra.Node {
	switch at := p.Peek(); {
	case p.at("["):
		defer p.open("[", "]", lex.Pattern)()
		node := algebra.Node(p.fresh())
		if !p.at("]") {
			p.properties(node)
		}
		return node
	case p.at("("):
		return p.collection()
	case p.atKind(lex.Variable), p.atKind(lex.Blank), p.atIRI(), p.atLiteral():
		return p.node(at, p.Value())
	case p.at("<<"), p.at("<<("):
		p.Fail(at, noTripleTerms)
	}
	p.Expected(what)
	return algebra.Undefined
}

const noTripleTerms = "a pattern cannot have a triple term, which is SPARQL 1.2; match it with a variable"

func (p *parser) node(at lex.Token, t rdf.Term) algebra.Node {
	switch t.Kind() {
	case rdf.KindVariable:
		return algebra.Node(p.number(t.Value()))
	case rdf.KindBlank:
		b, ok := p.blanks[t.Value()]
		if !ok {
			b = blank{algebra.Node(p.fresh()), p.block}
			p.blanks[t.Value()] = b
		}
		if b.block != p.block {
			p.Report(at, "%s is used in another basic graph pattern too; use a variable", at)
		}
		return b.node
	case rdf.KindTriple:
		p.Report(at, noTripleTerms)
	}
	return p.constant(t)
}

func (p *parser) collection() algebra.Node {
	defer p.open("(", ")", lex.Pattern)()
	cell := func() algebra.Node {
		if p.Lost() || p.at(")") {
			return p.constant(rdf.IRI(rdf.RDF + "nil"))
		}
		return algebra.Node(p.fresh())
	}
	head := cell()
	for node := head; node.IsVariable(); {
		p.emit(node, p.constant(rdf.IRI(rdf.RDF+"first")), p.graphNode(`an item or ")"`))
		rest := cell()
		p.emit(node, p.constant(rdf.IRI(rdf.RDF+"rest")), rest)
		node = rest
	}
	return head
}

func (p *parser) path() *path.Path {
	return p.pathList("|", path.Alternative, func() *path.Path { return p.pathList("/", path.Sequence, p.pathStep) })
}

func (p *parser) pathList(separator string, op path.Op, part func() *path.Path) *path.Path {
	parts := []*path.Path{part()}
	for p.Accept(separator) {
		p.count()
		parts = append(parts, part())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return path.Of(op, parts...)
}

func (p *parser) pathStep() (way *path.Path) {
	inverse := p.Accept("^")
	switch {
	case p.Accept("!"):
		way = p.negatedSet()
	case p.at("("):
		end := p.open("(", ")", lex.Pattern)
		way = p.path()
		end()
	default:
		way = p.link()
	}
	switch {
	case p.Accept("?"):
		way = path.Of(path.ZeroOrOne, way)
	case p.Accept("*"):
		way = path.Of(path.ZeroOrMore, way)
	case p.Accept("+"):
		way = path.Of(path.OneOrMore, way)
	}
	if inverse {
		return path.Of(path.Inverse, way)
	}
	return way
}

func (p *parser) link() *path.Path {
	if p.atA() {
		p.Take()
		return &path.Path{IRI: rdf.IRI(rdf.RDFType)}
	}
	return &path.Path{IRI: p.IRI("a predicate")}
}

// negatedSet parses what follows "!".
func (p *parser) negatedSet() *path.Path {
	forward, backward := path.Of(path.Negated), path.Of(path.Negated)
	list := p.Accept("(")
	for more := !list || !p.at(")"); more; more = list && p.Accept("|") {
		if p.count(); p.Accept("^") {
			backward.Parts = append(backward.Parts, p.link())
		} else {
			forward.Parts = append(forward.Parts, p.link())
		}
	}
	if list {
		p.expect(")")
	}
	switch {
	case backward.Parts == nil:
		return forward
	case forward.Parts == nil:
		return path.Of(path.Inverse, backward)
	}
	return path.Of(path.Alternative, forward, path.Of(path.Inverse, backward))
}
