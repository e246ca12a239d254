package core

import (
	"slices"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/internal/path"
)

func (c *compiler) shapeList(name string, head rdf.Term) (shapes []*Shape) {
	for _, member := range c.list(name, head, aNode) {
		shapes = append(shapes, c.shapeAt(member))
	}
	return shapes
}

func not(c *compiler, _ string, term rdf.Term) check {
	s := c.shapeAt(term)
	return each("must not conform to "+s.name, func(v *visit, id index.ID) bool { return !v.conforms(s, id) })
}

func node(c *compiler, name string, term rdf.Term) check {
	if c.objects(term, SH+"path") != nil {
		c.fail(name, "has a shape with a sh:path; use sh:property for that")
	}
	s := c.shapeAt(term)
	return all("does not conform to "+s.name, []*Shape{s})
}

func and(c *compiler, name string, head rdf.Term) check {
	return all("does not conform to all the shapes of sh:and", c.shapeList(name, head))
}

// all returns the check that each value conforms to all the shapes.
func all(fault string, shapes []*Shape) check {
	return func(v *visit) {
		for _, id := range v.values.List {
			if i := slices.IndexFunc(shapes, func(s *Shape) bool { return !v.stopped && !v.conforms(s, id) }); i >= 0 {
				v.fail(id, func() string { return v.text(id) + " " + fault + v.reasons(shapes[i:i+1], id) })
			}
		}
	}
}

func or(c *compiler, name string, head rdf.Term) check {
	shapes := c.shapeList(name, head)
	return func(v *visit) {
		for _, id := range v.values.List {
			if !slices.ContainsFunc(shapes, func(s *Shape) bool { return v.stopped || v.conforms(s, id) }) {
				v.fail(id, func() string { return v.text(id) + " conforms to none of the shapes of sh:or" + v.reasons(shapes, id) })
			}
		}
	}
}

func xone(c *compiler, name string, head rdf.Term) check {
	shapes := c.shapeList(name, head)
	return func(v *visit) {
		for _, id := range v.values.List {
			n := 0
			for _, s := range shapes {
				if !v.stopped && v.conforms(s, id) {
					n++
				}
			}
			if n == 0 {
				v.fail(id, func() string {
					return v.text(id) + " conforms to none of the shapes of sh:xone" + v.reasons(shapes, id)
				})
			} else if n > 1 {
				v.fail(id, func() string { return v.text(id) + " conforms to more than one of the shapes of sh:xone" })
			}
		}
	}
}

// reasons ends a message with the first fault of a node in each of a few shapes.
func (v *visit) reasons(shapes []*Shape, id index.ID) string {
	const most = 3
	if v.explaining == most {
		return ""
	}
	v.explaining++
	defer func() { v.explaining-- }()
	var texts []string
	for _, s := range shapes[:min(len(shapes), most)] {
		for _, r := range v.nested(s, id, sink{limit: 1}).results {
			texts = append(texts, strings.TrimPrefix(v.PathText(r.Path)+": "+r.Message, ": "))
		}
	}
	if texts == nil {
		return ""
	}
	return " (" + strings.Join(texts, "; ") + ")"
}

func qualified(c *compiler, name string, term rdf.Term) check {
	values := c.values("qualifiedValueShape", aNode, true)
	if len(values) == 0 {
		return nil // the standard says that a constraint needs all its parameters
	}
	q, shape := newQuota(name, term), c.shapeAt(values[0])
	var siblings []*Shape
	if c.flag("qualifiedValueShapesDisjoint") {
		property := link(rdf.IRI(SH + "property"))
		way := path.Of(path.Sequence, path.Of(path.Inverse, property), property, link(rdf.IRI(SH+"qualifiedValueShape")))
		for _, sibling := range c.reached(c.shape.Node, way) {
			if sibling != values[0] && aNode.allows(sibling) {
				siblings = append(siblings, c.shapeAt(sibling))
			}
		}
	}
	return func(v *visit) {
		n := 0
		for _, id := range v.values.List {
			if v.conforms(shape, id) && !slices.ContainsFunc(siblings, func(s *Shape) bool { return v.conforms(s, id) }) {
				n++
			}
		}
		if !q.allows(n) {
			v.fail(0, func() string {
				return "has " + countText(n) + " conforming to " + shape.name + ", and must have " + q.words
			})
		}
	}
}
