// Package ntriples reads and writes N-Triples 1.2, as a plain document or as an
// RDF Message Log.
package ntriples

import (
	"io"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/syntax"
)

// MediaType is the media type of N-Triples.
const MediaType = "application/n-triples"

// NewReader returns a reader of N-Triples. It does its own buffering.
func NewReader(r io.Reader, o rdf.Options) rdf.Reader { return syntax.NewReader(syntax.NTriples, r, o) }

// NewWriter returns a writer of canonical N-Triples. It refuses a quad in a
// named graph.
func NewWriter(w io.Writer, o rdf.Options) rdf.Writer { return syntax.NewWriter(syntax.NTriples, w, o) }
