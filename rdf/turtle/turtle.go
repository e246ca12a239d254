// Package turtle reads and writes Turtle 1.2, as a plain document or as an
// RDF Message Log.
package turtle

import (
	"io"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/syntax"
)

// MediaType is the media type of Turtle.
const MediaType = "text/turtle"

// NewReader returns a reader of Turtle. It does its own buffering.
func NewReader(r io.Reader, o rdf.Options) rdf.Reader { return syntax.NewReader(syntax.Turtle, r, o) }

// NewWriter returns a writer of Turtle that uses o.Prefixes and groups by
// subject. It refuses a quad in a named graph.
func NewWriter(w io.Writer, o rdf.Options) rdf.Writer { return syntax.NewWriter(syntax.Turtle, w, o) }

// AppendTerm appends t as Turtle and TriG write it once the prefixes have been
// declared, in their order. An IRI takes the first prefix that leaves only
// ASCII letters, digits, "_" and "-", and is otherwise written in full.
//
// Like rdf.Term.Append, it allocates only to grow b and does not check t.
func AppendTerm(b []byte, t rdf.Term, prefixes []rdf.Prefix) []byte {
	return syntax.AppendTerm(b, t, prefixes)
}
