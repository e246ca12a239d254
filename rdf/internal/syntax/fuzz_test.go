package syntax_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/rdf"
)

// FuzzRead checks that any input is a located error, or can be written back.
func FuzzRead(f *testing.F) {
	f.Add("VERSION \"1.2-messages\"\n_:a <urn:p> <<( _:a <urn:p> \"x\\u00e9\"@en--ltr )>> <urn:g> .\nMESSAGE\n")
	f.Add("@prefix : <../e#> . :g { :s a (1 2.0 3e0 [ :p true ]) ~ :r {| :q << :s :p '''x''' >> |} ; :a\\-b 'y'^^:t }")
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range formats() {
			messages, err := format.parse(text, rdf.Options{Base: "http://h/a/b", MaxMessageQuads: 200})
			if e, ok := errors.AsType[*rdf.SyntaxError](err); err != nil && (!ok || e.Line < 1 || e.Column < 1) {
				t.Fatalf("%s: %v is not a located error", format.name, err)
			}
			o := rdf.Options{Version: rdf.Version12Messages}
			if got := format.read(t, format.write(t, messages, o), o); !slices.Equal(sizes(got), sizes(messages)) {
				t.Fatalf("%s: %v reads back as %v", format.name, messages, got)
			}
		}
	})
}

// FuzzWrite checks that no text breaks out of its term: a quad is refused, or
// reads back the same.
func FuzzWrite(f *testing.F) {
	f.Add("urn:e:a", "b", "\" .\nMESSAGE\n", "en", "e")
	f.Add("urn:e:a> <urn:b", "b .", "\\", "en .", "e: <urn:> .")
	f.Fuzz(func(t *testing.T, iri, label, text, language, prefix string) {
		o := rdf.Options{Version: rdf.Version12Messages, Prefixes: []rdf.Prefix{{Name: prefix, IRI: iri[:len(iri)*3/4]}}}
		terms := func(text string) []rdf.Term {
			return []rdf.Term{rdf.IRI(iri), rdf.Blank(label), rdf.Literal(text, iri), rdf.LangString(text, language, rdf.NoDirection)}
		}
		repaired := terms(string([]rune(text)))
		for _, format := range formats() {
			for i, term := range terms(text) {
				var out strings.Builder
				if format.newWriter(&out, o).WriteMessage([]rdf.Quad{quad(term)}) == nil {
					wantSame(t, format.read(t, out.String(), rdf.Options{}), [][]rdf.Quad{{quad(repaired[i])}})
				}
			}
		}
	})
}
