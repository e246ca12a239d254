package syntax

import (
	"slices"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
)

// AppendTerm is Term.Append with prefixed names wherever they are safe.
func AppendTerm(b []byte, t rdf.Term, prefixes []rdf.Prefix) []byte {
	switch {
	case t.Kind() == rdf.KindIRI:
		return appendIRI(b, t.Value(), prefixes)
	case t.Kind() == rdf.KindLiteral && t.Language() == "" && t.Datatype() != rdf.XSDString:
		return appendIRI(append(rdf.AppendQuoted(b, t.Value()), "^^"...), t.Datatype(), prefixes)
	case t.Kind() == rdf.KindTriple:
		triple := t.Triple()
		b = AppendTerm(append(b, "<<( "...), triple.Subject, prefixes)
		b = AppendTerm(append(b, ' '), triple.Predicate, prefixes)
		b = AppendTerm(append(b, ' '), triple.Object, prefixes)
		return append(b, " )>>"...)
	}
	return t.Append(b)
}

func appendIRI(b []byte, iri string, prefixes []rdf.Prefix) []byte {
	for i, p := range prefixes {
		local, ok := strings.CutPrefix(iri, p.IRI)
		if ok && lex.IsPlainLocal(local) && lex.IsPrefix(p.Name) && !declares(prefixes[i+1:], p.Name) {
			return append(append(append(b, p.Name...), ':'), local...)
		}
	}
	return rdf.IRI(iri).Append(b)
}

func declares(prefixes []rdf.Prefix, name string) bool {
	return slices.ContainsFunc(prefixes, func(p rdf.Prefix) bool { return p.Name == name })
}
