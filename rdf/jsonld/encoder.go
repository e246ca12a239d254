package jsonld

import (
	"errors"

	"github.com/taglift/taglift/rdf"
)

const emptyMessage = "{}\n"

// encoder gathers a message's quads into nodes, all in order of first use.
type encoder struct {
	top     []*node
	nodes   map[nodeKey]*node
	members map[memberKey]*member
	context context
	body    []byte
}

type nodeKey struct{ graph, subject rdf.Term }

type node struct {
	id      rdf.Term
	members []*member
	graph   []*node // the nodes of the graph that it names
}

type memberKey struct {
	node     *node
	property string // "" for the node's classes
}

type member struct {
	property string
	objects  []rdf.Term
}

func (e *encoder) Check(q rdf.Quad) error {
	if q.Object.Kind() == rdf.KindTriple {
		return errors.New("it has no triple terms")
	}
	return nil
}

func (e *encoder) Add(b []byte, q rdf.Quad) []byte {
	if e.nodes == nil {
		e.nodes, e.members = map[nodeKey]*node{}, map[memberKey]*member{}
	}
	key := memberKey{e.node(q.Graph, q.Subject), q.Predicate.Value()}
	if key.property == rdf.RDFType && q.Object.Kind() != rdf.KindLiteral {
		key.property = ""
	}
	m := e.members[key]
	if m == nil {
		m = &member{property: key.property}
		e.members[key], key.node.members = m, append(key.node.members, m)
	}
	m.objects = append(m.objects, q.Object)
	return b
}

func (e *encoder) node(graph, subject rdf.Term) *node {
	n := e.nodes[nodeKey{graph, subject}]
	if n == nil {
		siblings := &e.top
		if !graph.IsZero() {
			siblings = &e.node(rdf.Term{}, graph).graph
		}
		n = &node{id: subject}
		e.nodes[nodeKey{graph, subject}], *siblings = n, append(*siblings, n)
	}
	return n
}

func (e *encoder) End(b []byte) []byte {
	if len(e.top) == 0 {
		return append(b, emptyMessage...)
	}
	e.context.reset()
	e.body = e.appendGraph(e.body[:0], e.top)
	e.top, e.nodes, e.members = nil, nil, nil
	b = append(append(b, `{"@context":{`+aliases...), e.context.text...)
	return append(append(append(b, '}'), e.body...), "}\n"...)
}

func (e *encoder) appendGraph(b []byte, nodes []*node) []byte {
	b = append(b, `,"graph":[`...)
	for _, n := range nodes {
		b = appendResource(append(b, `{"id":`...), n.id)
		for _, m := range n.members {
			b = e.appendMember(append(b, ','), m)
		}
		if len(n.graph) > 0 {
			b = e.appendGraph(b, n.graph)
		}
		b = append(b, "},"...)
	}
	return append(b[:len(b)-1], ']')
}

func (e *encoder) appendMember(b []byte, m *member) []byte {
	key := term{name: "type"}
	if m.property != "" {
		key = e.context.define(m.property, coercionFor(m.property, m.objects[0]))
	}
	if b = append(rdf.AppendQuoted(b, key.name), ':'); len(m.objects) > 1 {
		b = append(b, '[')
	}
	for i, object := range m.objects {
		if i > 0 {
			b = append(b, ',')
		}
		switch {
		case m.property != "":
			b = e.appendObject(b, object, key.coercion)
		case object.Kind() == rdf.KindIRI:
			b = e.appendName(b, object.Value())
		default:
			b = appendResource(b, object)
		}
	}
	if len(m.objects) > 1 {
		b = append(b, ']')
	}
	return b
}

func (e *encoder) appendName(b []byte, iri string) []byte {
	return rdf.AppendQuoted(b, e.context.define(iri, "").name)
}

// appendObject never writes a JSON number: JSON-LD would change its lexical
// form, and many parsers its digits.
func (e *encoder) appendObject(b []byte, t rdf.Term, coercion string) []byte {
	switch datatype := t.Datatype(); {
	case datatype == "" && coercion == "@id":
		return appendResource(b, t)
	case datatype == "":
		return append(appendResource(append(b, `{"id":`...), t), '}')
	case datatype == coercion, datatype == rdf.XSDString && coercion == "":
		return rdf.AppendQuoted(b, t.Value())
	case datatype == rdf.XSDBoolean && coercion == "" && (t.Value() == "true" || t.Value() == "false"):
		return append(b, t.Value()...)
	}
	b = rdf.AppendQuoted(append(b, `{"value":`...), t.Value())
	if t.Language() != "" {
		b = rdf.AppendQuoted(append(b, `,"@language":`...), t.Language())
		b = append(b, [...]string{rdf.LeftToRight: `,"@direction":"ltr"`, rdf.RightToLeft: `,"@direction":"rtl"`}[t.Direction()]...)
	} else if t.Datatype() != rdf.XSDString {
		b = e.appendName(append(b, `,"type":`...), t.Datatype())
	}
	return append(b, '}')
}

func appendResource(b []byte, t rdf.Term) []byte {
	if t.Kind() == rdf.KindBlank {
		return rdf.AppendQuoted(b, "_:"+t.Value())
	}
	return rdf.AppendQuoted(b, t.Value())
}
