package message

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/nquads"
	"github.com/taglift/taglift/rdf/ntriples"
	"github.com/taglift/taglift/rdf/trig"
	"github.com/taglift/taglift/rdf/turtle"
)

// Format is a syntax in which messages are rendered.
type Format uint8

// The formats. TriG is the default.
const (
	TriG Format = iota
	Turtle
	NQuads
	NTriples
)

type syntax struct {
	name, mediaType string
	terse           bool // it has prefixes, "a" and ";"
	newWriter       func(io.Writer, rdf.Options) rdf.Writer
}

var syntaxes = [...]syntax{
	TriG:     {"trig", trig.MediaType, true, trig.NewWriter},
	Turtle:   {"turtle", turtle.MediaType, true, turtle.NewWriter},
	NQuads:   {"nquads", nquads.MediaType, false, nquads.NewWriter},
	NTriples: {"ntriples", ntriples.MediaType, false, ntriples.NewWriter},
}

// String returns the format's name in the configuration.
func (f Format) String() string { return syntaxes[f].name }

// MediaType returns the content type of one message as a plain document.
func (f Format) MediaType() string { return syntaxes[f].mediaType }

// LogMediaType returns the content type of an RDF Message Log.
func (f Format) LogMediaType() string {
	return f.MediaType() + "; version=" + string(rdf.Version12Messages)
}

// UnmarshalText reads a format's name.
func (f *Format) UnmarshalText(text []byte) error {
	var names []string
	for _, s := range syntaxes {
		names = append(names, s.name)
	}
	i := slices.Index(names, strings.ReplaceAll(strings.ToLower(string(text)), "-", ""))
	if i < 0 {
		return fmt.Errorf("unknown format %q%s", text, suggest.Hint(string(text), names))
	}
	*f = Format(i)
	return nil
}
