package jsonld

import (
	"net/url"
	"strings"

	"github.com/taglift/taglift/rdf"
)

// aliases start every context.
const aliases = `"id":"@id","type":"@type","value":"@value","graph":"@graph"`

// term is how a document writes a property, a class or a datatype.
type term struct {
	name string
	// coercion is what a bare string means under it: "@id", a datatype, or "" for a string.
	coercion string
}

// context gives short names to the IRIs of one document, as they are first used.
type context struct {
	terms map[string]term // by IRI
	taken map[string]bool
	text  []byte // its members, each after a comma
}

func (c *context) reset() {
	c.terms, c.taken, c.text = map[string]term{}, map[string]bool{}, c.text[:0]
}

// define returns an IRI's term. It has the given coercion only if it is new, and
// is the IRI itself if there is no good name.
func (c *context) define(iri, coercion string) term {
	t, known := c.terms[iri]
	if known {
		return t
	}
	if t.name = c.nameFor(iri); t.name == "" {
		c.terms[iri] = term{name: iri}
		return c.terms[iri]
	}
	t.coercion, c.taken[t.name] = coercion, true
	c.terms[iri] = t
	c.text = append(rdf.AppendQuoted(append(c.text, ','), t.name), ':')
	if coercion == "" {
		c.text = rdf.AppendQuoted(c.text, iri)
	} else {
		c.text = rdf.AppendQuoted(append(c.text, `{"@id":`...), iri)
		c.text = append(rdf.AppendQuoted(append(c.text, `,"@type":`...), coercion), '}')
	}
	return t
}

// nameFor returns an IRI's last word, such as "label", or if that is taken its
// last two, such as "qudtValue".
func (c *context) nameFor(iri string) string {
	// In a context, any other scheme would be looked up as a term.
	if _, rest, _ := strings.Cut(iri, ":"); !strings.HasPrefix(rest, "//") && !strings.HasPrefix(iri, "urn:") {
		return ""
	}
	namespace, name := lastWord(iri)
	if _, err := url.Parse(iri); err != nil || !isWord(name) {
		return ""
	}
	if c.isFree(name) {
		return name
	}
	_, before := lastWord(namespace)
	if name = before + strings.ToUpper(name[:1]) + name[1:]; isWord(before) && c.isFree(name) {
		return name
	}
	return ""
}

func (c *context) isFree(name string) bool {
	switch name {
	case "id", "type", "value", "graph", idKey, "urn", "http", "https":
		return false
	}
	return !c.taken[name]
}

func lastWord(iri string) (rest, word string) {
	i := strings.LastIndexAny(iri, "/#:")
	return iri[:max(i, 0)], iri[i+1:]
}

func isWord(s string) bool {
	for i, c := range []byte(s) {
		if letter := c|0x20 >= 'a' && c|0x20 <= 'z'; !letter && (i == 0 || c != '_' && c != '-' && (c < '0' || c > '9')) {
			return false
		}
	}
	return s != ""
}

// coercionFor returns what lets a property's object be a bare string. A time is
// one only where the name says so: a property such as hasSimpleResult takes any
// datatype, and its values must look alike whichever comes first.
func coercionFor(property string, object rdf.Term) string {
	switch object.Datatype() {
	case "":
		return "@id"
	case rdf.XSDDateTime, rdf.XSD + "dateTimeStamp":
		if _, name := lastWord(strings.ToLower(property)); strings.Contains(name, "time") || strings.Contains(name, "date") {
			return object.Datatype()
		}
	}
	return ""
}
