package jsonld

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/framed"
)

// converter makes quads of an expanded document. The library's own conversion
// rounds large integers, and drops without a word what is not well-formed; this
// one leaves that for the reader to report.
type converter struct {
	quads     []rdf.Quad
	message   uint64
	anonymous int
}

func (c *converter) add(subject rdf.Term, predicate string, object, graph rdf.Term) {
	c.quads = append(c.quads, rdf.Quad{Subject: subject, Predicate: rdf.IRI(predicate), Object: object, Graph: graph})
}

func (c *converter) resource(id any) rdf.Term {
	text, named := id.(string)
	if !named {
		c.anonymous++
		return rdf.Blank(fmt.Sprintf("_%d-%d", c.message, c.anonymous))
	}
	if label, blank := strings.CutPrefix(text, "_:"); blank {
		return framed.Blank(c.message, label)
	}
	return rdf.IRI(text)
}

func (c *converter) graph(nodes []any, graph rdf.Term) error {
	for _, node := range nodes {
		if node == nil { // The library leaves this for a node that says nothing.
			continue
		}
		if _, err := c.object(node, graph); err != nil {
			return err
		}
	}
	return nil
}

// object returns the term for a node, a value or a list, and adds what it says.
func (c *converter) object(value any, graph rdf.Term) (rdf.Term, error) {
	o, ok := value.(object)
	if !ok {
		return rdf.Term{}, fmt.Errorf("%.60q is not a node or a value", fmt.Sprint(value))
	} else if _, ok := o["@value"]; ok {
		return literal(o)
	} else if items, ok := o["@list"]; ok {
		return c.list(listOf(items), graph)
	}
	id := c.resource(o["@id"])
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if err := c.member(id, key, o[key], graph); err != nil {
			return id, err
		}
	}
	return id, nil
}

func (c *converter) member(id rdf.Term, key string, value any, graph rdf.Term) error {
	switch {
	case key == "@type":
		for _, class := range listOf(value) {
			c.add(id, rdf.RDFType, c.resource(class), graph)
		}
	case key == "@graph":
		return c.graph(listOf(value), id)
	case key == "@included":
		return c.graph(listOf(value), graph)
	case key == "@reverse":
		properties, _ := value.(object)
		for _, property := range slices.Sorted(maps.Keys(properties)) {
			if err := c.each(properties[property], graph, func(t rdf.Term) { c.add(t, property, id, graph) }); err != nil {
				return err
			}
		}
	case !strings.HasPrefix(key, "@"):
		return c.each(value, graph, func(t rdf.Term) { c.add(id, key, t, graph) })
	}
	return nil
}

func (c *converter) each(values any, graph rdf.Term, use func(rdf.Term)) error {
	for _, value := range listOf(values) {
		t, err := c.object(value, graph)
		if err != nil {
			return err
		}
		use(t)
	}
	return nil
}

func (c *converter) list(items []any, graph rdf.Term) (rdf.Term, error) {
	head := rdf.IRI(rdf.RDF + "nil")
	for _, item := range slices.Backward(items) {
		first, err := c.object(item, graph)
		if err != nil {
			return head, err
		}
		cell := c.resource(nil)
		c.add(cell, rdf.RDF+"first", first, graph)
		c.add(cell, rdf.RDF+"rest", head, graph)
		head = cell
	}
	return head, nil
}

func literal(o object) (rdf.Term, error) {
	datatype, _ := o["@type"].(string)
	if datatype == "@json" {
		text, err := appendCanonical(nil, o["@value"])
		return rdf.Literal(string(text), rdf.RDF+"JSON"), err
	}
	var text, natural string
	var err error
	switch v := o["@value"].(type) {
	case string:
		if language, ok := o["@language"].(string); ok {
			direction, _ := o["@direction"].(string)
			return rdf.LangString(v, language, rdf.Direction(slices.Index([]string{"ltr", "rtl"}, direction)+1)), nil
		}
		text, natural = v, rdf.XSDString
	case bool:
		text, natural = strconv.FormatBool(v), rdf.XSDBoolean
	case json.Number:
		text, natural, err = number(v, datatype == rdf.XSDDouble)
	default:
		err = fmt.Errorf("%.60q cannot be a value", fmt.Sprint(v))
	}
	if datatype == "" {
		datatype = natural
	}
	return rdf.Literal(text, datatype), err
}

// number returns the canonical form that JSON-LD gives a number, with every digit
// of an integer and as many of a double as tell it from its neighbours.
func number(n json.Number, asDouble bool) (text, datatype string, err error) {
	f, err := n.Float64()
	switch {
	case err != nil:
		return "", "", fmt.Errorf("the number %.60s is out of range", n)
	case asDouble || f != math.Trunc(f) || math.Abs(f) >= 1e21:
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'E', -1, 64), "E")
		if !strings.Contains(mantissa, ".") {
			mantissa += ".0"
		}
		power, _ := strconv.Atoi(exponent)
		return mantissa + "E" + strconv.Itoa(power), rdf.XSDDouble, nil
	case f == 0:
		return "0", rdf.XSDInteger, nil
	case strings.ContainsAny(string(n), ".eE"):
		return strconv.FormatFloat(f, 'f', -1, 64), rdf.XSDInteger, nil
	}
	return string(n), rdf.XSDInteger, nil
}
