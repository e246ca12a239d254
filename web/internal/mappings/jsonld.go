package mappings

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/jsonld"
)

// usedPrefixes returns those that shorten something in the quads.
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
	return slices.DeleteFunc(slices.Clone(prefixes), func(p rdf.Prefix) bool {
		return !slices.ContainsFunc(iris, func(iri string) bool { return strings.HasPrefix(iri, p.IRI) })
	})
}

// jsonLD returns what a sink would send, indented, or "" if JSON-LD cannot hold it.
func jsonLD(quads []rdf.Quad) string {
	var line, indented bytes.Buffer
	if jsonld.NewWriter(&line, rdf.Options{}).WriteMessage(quads) != nil || json.Indent(&indented, line.Bytes(), "", "  ") != nil {
		return ""
	}
	return indented.String()
}
