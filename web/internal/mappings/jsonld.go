package mappings

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/taglift/taglift/rdf"
)

// usedPrefixes returns those that shorten something in the quads. It leaves out
// any that JSON-LD would confuse with the scheme of an IRI, or not take as a prefix.
func usedPrefixes(prefixes []rdf.Prefix, quads []rdf.Quad) []rdf.Prefix {
	var iris []string
	for _, q := range quads {
		for _, term := range []rdf.Term{q.Subject, q.Predicate, q.Object} {
			if term.Kind() == rdf.KindIRI && term.Value() != rdfType {
				iris = append(iris, term.Value())
			} else if term.Kind() == rdf.KindLiteral && term.Datatype() != rdf.XSDString {
				iris = append(iris, term.Datatype())
			}
		}
	}
	starts := func(start string) bool {
		return slices.ContainsFunc(iris, func(iri string) bool { return strings.HasPrefix(iri, start) })
	}
	return slices.DeleteFunc(slices.Clone(prefixes), func(p rdf.Prefix) bool {
		return p.Name == "" || !starts(p.IRI) || starts(p.Name+":") || strings.LastIndexAny(p.IRI, "/#:") != len(p.IRI)-1
	})
}

type object = map[string]any

// jsonLD writes triples as a flat JSON-LD 1.1 document. It returns "" for what
// only RDF 1.2 has: triple terms and text directions.
func jsonLD(quads []rdf.Quad, prefixes []rdf.Prefix) string {
	context, nodes, index := object{}, []object{}, map[rdf.Term]object{}
	for _, p := range prefixes {
		context[p.Name] = p.IRI
	}
	for _, q := range quads {
		if q.Object.Kind() == rdf.KindTriple || q.Object.Direction() != rdf.NoDirection {
			return ""
		}
		node := index[q.Subject]
		if node == nil {
			node = object{"@id": compact(q.Subject, prefixes)}
			index[q.Subject], nodes = node, append(nodes, node)
		}
		key, value := compact(q.Predicate, prefixes), jsonValue(q.Object, prefixes)
		if q.Predicate.Value() == rdfType && q.Object.Kind() != rdf.KindLiteral {
			key, value = "@type", compact(q.Object, prefixes)
		}
		switch old := node[key].(type) {
		case nil:
			node[key] = value
		case []any:
			node[key] = append(old, value)
		default:
			node[key] = []any{old, value}
		}
	}
	var text strings.Builder
	e := json.NewEncoder(&text)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	_ = e.Encode(object{"@context": context, "@graph": nodes}) // It has only maps, lists and text.
	return text.String()
}

// jsonValue keeps a literal's text, which a JSON number would not.
func jsonValue(t rdf.Term, prefixes []rdf.Prefix) any {
	switch {
	case t.Kind() != rdf.KindLiteral:
		return object{"@id": compact(t, prefixes)}
	case t.Language() != "":
		return object{"@value": t.Value(), "@language": t.Language()}
	case t.Datatype() != rdf.XSDString:
		return object{"@value": t.Value(), "@type": compact(rdf.IRI(t.Datatype()), prefixes)}
	}
	return t.Value()
}

func compact(t rdf.Term, prefixes []rdf.Prefix) string {
	if t.Kind() == rdf.KindBlank {
		return "_:" + t.Value()
	}
	for _, p := range prefixes {
		if local, ok := strings.CutPrefix(t.Value(), p.IRI); ok && local != "" && !strings.HasPrefix(local, "//") {
			return p.Name + ":" + local
		}
	}
	return t.Value()
}
