package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/budget"
	"github.com/taglift/taglift/rdf/internal/index"
)

const maxErrors = 100

// compiler reads a shapes graph. Its methods record mistakes and carry on.
type compiler struct {
	*Shapes
	view   index.View
	shapes map[rdf.Term]*Shape
	queue  []*Shape // all shapes, in the order in which they were met
	shape  *Shape   // the one that is being read
	errs   []error
}

// Compile reads the shapes in quads.
func Compile(quads []rdf.Quad, prefixes []rdf.Prefix) (*Shapes, error) {
	b := index.NewBuilder(nil)
	b.Add("shapes", rdf.Term{}, quads) // a report has blank nodes of both shapes and data
	c := &compiler{Shapes: newShapes(prefixes), shapes: map[rdf.Term]*Shape{}}
	c.view = index.View{Data: b.Dataset(), Graphs: []index.Graph{index.AnyGraph()}, Meter: new(budget.Meter)}
	err := c.view.Meter.Run(context.Background(), budget.Limits{Time: -1}, func() {
		c.discover()
		for i := 0; i < len(c.queue); i++ {
			c.shape = c.queue[i]
			c.read()
		}
	})
	if err != nil {
		c.errs = append(c.errs, fmt.Errorf("reading the shapes: %w", err))
	}
	if c.errs != nil {
		return nil, errors.Join(c.errs...)
	}
	return c.Shapes, nil
}

// fail records a mistake in a parameter of the current shape.
func (c *compiler) fail(parameter, format string, args ...any) {
	if len(c.errs) < maxErrors {
		c.errs = append(c.errs, fmt.Errorf("%s: sh:%s %s", c.shape.name, parameter, fmt.Sprintf(format, args...)))
	}
}

func targetKinds() []string {
	return []string{"targetNode", "targetClass", "targetSubjectsOf", "targetObjectsOf"}
}

func beyondCore() []string {
	return []string{"sparql", "target", "rule", "js", "expression", "values", "entailment", "validator", "nodeValidator", "propertyValidator"}
}

// parameterNames returns all that a shape may have in SHACL's namespace.
func parameterNames() []string {
	names := append(targetKinds(), "path", "property", "severity", "message", "deactivated", "flags", "ignoredProperties",
		"qualifiedValueShape", "qualifiedValueShapesDisjoint", "name", "description", "order", "group", "defaultValue", "prefixes", "declare")
	for _, p := range parameters() {
		names = append(names, p.name)
	}
	return names
}

// discover queues each node that is declared a shape, or has a target or a
// constraint. Reading them finds the rest.
func (c *compiler) discover() {
	marks := append(append(targetKinds(), beyondCore()...), "property")
	for _, p := range parameters() {
		marks = append(marks, p.name)
	}
	var nodes index.Set
	c.view.Each(index.Triple{}, func(t index.Triple) bool {
		node, predicate := c.view.Data.Term(t[0]), c.view.Data.Term(t[1]).Value()
		name, ours := strings.CutPrefix(predicate, SH)
		if ours && slices.Contains(marks, name) || predicate == rdf.RDFType && (c.isA(node, SH+"NodeShape") || c.isA(node, SH+"PropertyShape")) {
			nodes.Add(t[0])
		}
		return true
	})
	// Those with names go first, so that the others can be named after them.
	for _, id := range nodes.List {
		if node := c.view.Data.Term(id); node.Kind() != rdf.KindBlank {
			c.shapeAt(node)
		}
	}
	for _, id := range nodes.List {
		c.shapeAt(c.view.Data.Term(id))
	}
}

// shapeAt returns the shape of a node, which may be read only later.
func (c *compiler) shapeAt(node rdf.Term) *Shape {
	s := c.shapes[node]
	if s == nil {
		s = &Shape{Node: node, Severity: rdf.IRI(SH + "Violation"), name: c.nameOf(node)}
		c.shapes[node], c.queue = s, append(c.queue, s)
	}
	return s
}

// nameOf describes a shape so that its author can find it.
func (c *compiler) nameOf(node rdf.Term) string {
	if node.Kind() != rdf.KindBlank {
		return c.Text(node)
	}
	name := "a shape"
	for _, parameter := range append(targetKinds(), "path") {
		if values := c.objects(node, SH+parameter); len(values) > 0 && values[0].Kind() != rdf.KindBlank {
			name = "the shape for " + c.Text(values[0])
		}
	}
	for range maxDepth { // climb to an owner that has an IRI
		owner := rdf.Term{}
		c.view.Each(index.Triple{2: c.view.Data.Find(node)}, func(t index.Triple) bool { owner = c.view.Data.Term(t[0]); return false })
		if node = owner; node.Kind() != rdf.KindBlank {
			break
		}
	}
	if node.Kind() == rdf.KindIRI {
		name += " in " + c.Text(node)
	}
	return name
}

func (c *compiler) read() {
	s := c.shape
	c.checkNames()
	for _, v := range c.values("path", anyTerm, true) {
		left := maxPathParts
		s.Path = c.path(v, 0, &left)
	}
	switch {
	case s.Path != nil && c.isA(s.Node, SH+"NodeShape"):
		c.fail("path", "is not allowed on a sh:NodeShape; put it in a sh:property")
	case s.Path == nil && c.isA(s.Node, SH+"PropertyShape"):
		c.fail("path", "is missing, and a sh:PropertyShape needs one")
	}
	for _, v := range c.values("severity", anIRI, true) {
		s.Severity = v
	}
	s.Messages, s.deactivated = c.values("message", aText, false), c.flag("deactivated")
	c.readTargets()
	for _, p := range parameters() {
		for _, v := range c.values(p.name, p.kind, p.rules&single != 0) {
			if p.rules&needsPath != 0 && s.Path == nil {
				c.fail(p.name, "needs a sh:path")
			} else if check := p.compile(c, p.name, v); check != nil {
				s.constraints = append(s.constraints, constraint{SH + strings.ToUpper(p.name[:1]) + p.name[1:] + "ConstraintComponent", check})
			}
		}
	}
	for _, v := range c.values("property", aNode, false) {
		if s.properties = append(s.properties, c.shapeAt(v)); c.objects(v, SH+"path") == nil {
			c.fail("property", "has a shape without a sh:path")
		}
	}
}

func (c *compiler) readTargets() {
	s := c.shape
	for _, kind := range targetKinds() {
		want := anIRI
		if kind == "targetNode" {
			want = anyTerm
		}
		for _, v := range c.values(kind, want, false) {
			s.targets = append(s.targets, target{kind, v})
		}
	}
	if c.isA(s.Node, rdfs+"Class") {
		s.targets = append(s.targets, target{"targetClass", s.Node})
	}
	if s.targets != nil && !s.deactivated {
		c.targeted = append(c.targeted, s)
	}
}

// checkNames refuses a parameter that would otherwise check nothing.
func (c *compiler) checkNames() {
	known := parameterNames()
	var seen index.Set
	c.view.Each(index.Triple{c.view.Data.Find(c.shape.Node)}, func(t index.Triple) bool {
		name, ours := strings.CutPrefix(c.view.Data.Term(t[1]).Value(), SH)
		if !ours || slices.Contains(known, name) || !seen.Add(t[1]) {
			return true
		}
		if guess, ok := suggest.Closest(name, known); ok && !slices.Contains(beyondCore(), name) {
			c.fail(name, "is unknown; did you mean sh:%s?", guess)
		} else {
			c.fail(name, "is not in SHACL Core, which is all that is supported")
		}
		return true
	})
}
