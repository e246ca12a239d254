// Package trig reads and writes TriG 1.2, as a plain document or as an
// RDF Message Log.
package trig

import (
	"io"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/syntax"
)

// MediaType is the media type of TriG.
const MediaType = "application/trig"

// NewReader returns a reader of TriG. It does its own buffering.
func NewReader(r io.Reader, o rdf.Options) rdf.Reader { return syntax.NewReader(syntax.TriG, r, o) }

// NewWriter returns a writer of TriG that uses o.Prefixes and groups by graph
// and subject.
func NewWriter(w io.Writer, o rdf.Options) rdf.Writer { return syntax.NewWriter(syntax.TriG, w, o) }
