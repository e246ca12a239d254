package core

import (
	"slices"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/internal/path"
	"github.com/taglift/taglift/rdf/internal/xsd"
)

// The limits on a path.
const (
	maxDepth     = 64
	maxPathParts = 1000
)

// kind is what a parameter's value must be, in the words of an error.
type kind string

const (
	anyTerm  kind = "any term"
	anIRI    kind = "an IRI"
	aNode    kind = "an IRI or a blank node"
	aList    kind = "a list in round brackets"
	aLiteral kind = "a literal"
	aString  kind = "a string"
	aText    kind = "a string, with or without a language"
	aCount   kind = "a whole number that is not negative"
	aBoolean kind = "true or false"
)

func (k kind) allows(t rdf.Term) bool {
	switch v := xsd.Of(t); k {
	case anIRI:
		return v.Kind == xsd.IRI
	case aNode, aList:
		return v.Kind == xsd.IRI || v.Kind == xsd.Blank
	case aLiteral:
		return v.IsLiteral()
	case aString:
		return v.Kind == xsd.String
	case aText:
		return v.IsText()
	case aCount:
		return v.Kind == xsd.Integer && v.Float64() >= 0
	case aBoolean:
		return v.Kind == xsd.Boolean
	}
	return true
}

// reached returns the distinct nodes that a path leads to in the shapes graph.
func (c *compiler) reached(from rdf.Term, p *path.Path) (terms []rdf.Term) {
	var seen index.Set
	if id := c.view.Data.Find(from); id != 0 {
		p.Walk(&c.view, id, false, func(to index.ID) bool {
			if seen.Add(to) {
				terms = append(terms, c.view.Data.Term(to))
			}
			return true
		})
	}
	return terms
}

func (c *compiler) objects(subject rdf.Term, predicate string) []rdf.Term {
	return c.reached(subject, link(rdf.IRI(predicate)))
}

func (c *compiler) isA(node rdf.Term, class string) bool {
	return slices.Contains(c.reached(node, c.types), rdf.IRI(class))
}

// values returns the well-formed values of a parameter of the current shape.
func (c *compiler) values(parameter string, want kind, single bool) []rdf.Term {
	all := c.objects(c.shape.Node, SH+parameter)
	if single && len(all) > 1 {
		c.fail(parameter, "has %d values, and may have only one", len(all))
		all = all[:1]
	}
	return c.only(parameter, want, all)
}

func (c *compiler) only(parameter string, want kind, terms []rdf.Term) []rdf.Term {
	return slices.DeleteFunc(terms, func(t rdf.Term) bool {
		if !want.allows(t) {
			c.fail(parameter, "needs %s, not %s", want, c.Text(t))
		}
		return !want.allows(t)
	})
}

// isTrue accepts no other spelling, as the standard's tests demand.
func isTrue(t rdf.Term) bool { return t == rdf.Literal("true", rdf.XSDBoolean) }

func (c *compiler) flag(parameter string) bool {
	return slices.ContainsFunc(c.values(parameter, aBoolean, true), isTrue)
}

// list returns the members of an RDF list.
func (c *compiler) list(parameter string, head rdf.Term, want kind) (members []rdf.Term) {
	seen := map[rdf.Term]bool{}
	for node := head; node != rdf.IRI(rdf.RDF+"nil"); {
		first, rest := c.objects(node, rdf.RDF+"first"), c.objects(node, rdf.RDF+"rest")
		if len(first) != 1 || len(rest) != 1 || seen[node] {
			c.fail(parameter, "needs %s", aList)
			return nil
		}
		c.view.Meter.Hold(96)
		seen[node], members, node = true, append(members, first[0]), rest[0]
	}
	return c.only(parameter, want, members)
}

// pathForm is a kind of path that is a blank node with one property.
type pathForm struct {
	name string
	op   path.Op
}

func pathForms() []pathForm {
	return []pathForm{
		{"inversePath", path.Inverse}, {"alternativePath", path.Alternative},
		{"zeroOrMorePath", path.ZeroOrMore}, {"oneOrMorePath", path.OneOrMore}, {"zeroOrOnePath", path.ZeroOrOne},
	}
}

// path reads a path, of which only so many more parts are left to allow.
func (c *compiler) path(node rdf.Term, depth int, left *int) *path.Path {
	if *left--; depth > maxDepth || *left < 0 {
		if *left >= -1 {
			c.fail("path", "contains itself, or passes the limits of %d levels and %d parts", maxDepth, maxPathParts)
		}
		*left = -2 // said once
		return link(node)
	}
	if node.Kind() == rdf.KindIRI && node.Value() != rdf.RDF+"nil" {
		return link(node)
	}
	c.view.Meter.Hold(96)
	several := func(op path.Op, parameter string, head rdf.Term) *path.Path {
		p, before := path.Of(op), len(c.errs)
		members := c.list(parameter, head, anyTerm)
		if len(members) < 2 && len(c.errs) == before {
			c.fail(parameter, "needs at least two paths in its list")
		}
		for _, member := range members {
			p.Parts = append(p.Parts, c.path(member, depth+1, left))
		}
		return p
	}
	if c.objects(node, rdf.RDF+"first") != nil {
		return several(path.Sequence, "path", node)
	}
	var found []*path.Path
	for _, form := range pathForms() {
		for _, v := range c.objects(node, SH+form.name) {
			if form.op == path.Alternative {
				found = append(found, several(form.op, form.name, v))
			} else {
				found = append(found, path.Of(form.op, c.path(v, depth+1, left)))
			}
		}
	}
	if len(found) != 1 {
		c.fail("path", "needs an IRI, a list of paths, or a blank node with one property such as sh:inversePath")
		return link(node)
	}
	return found[0]
}
