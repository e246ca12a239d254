// Package nquads reads and writes N-Quads 1.2, as a plain document or as an
// RDF Message Log.
package nquads

import (
	"io"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/syntax"
)

// MediaType is the media type of N-Quads.
const MediaType = "application/n-quads"

// NewReader returns a reader of N-Quads. It does its own buffering.
func NewReader(r io.Reader, o rdf.Options) rdf.Reader { return syntax.NewReader(syntax.NQuads, r, o) }

// NewWriter returns a writer of canonical N-Quads.
func NewWriter(w io.Writer, o rdf.Options) rdf.Writer { return syntax.NewWriter(syntax.NQuads, w, o) }
