package message

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/jelly"
	"github.com/taglift/taglift/rdf/jsonld"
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
	// JSONLD and NDJSONLD differ only in what they call a single message: the
	// log of both is NDJSON-LD.
	JSONLD
	NDJSONLD
	Jelly
)

type syntax struct {
	name, mediaType, extension string
	terse                      bool // it has prefixes, "a" and ";"
	newReader                  func(io.Reader, rdf.Options) rdf.Reader
	newWriter                  func(io.Writer, rdf.Options) rdf.Writer
}

var syntaxes = [...]syntax{
	TriG:     {"trig", trig.MediaType, ".trig", true, trig.NewReader, trig.NewWriter},
	Turtle:   {"turtle", turtle.MediaType, ".ttl", true, turtle.NewReader, turtle.NewWriter},
	NQuads:   {"nquads", nquads.MediaType, ".nq", false, nquads.NewReader, nquads.NewWriter},
	NTriples: {"ntriples", ntriples.MediaType, ".nt", false, ntriples.NewReader, ntriples.NewWriter},
	JSONLD:   {"jsonld", jsonld.MediaType, ".jsonld", false, jsonld.NewReader, jsonld.NewWriter},
	NDJSONLD: {"ndjsonld", jsonld.LogMediaType, ".ndjsonld", false, readJSONLog, jsonld.NewWriter},
	Jelly:    {"jelly", jelly.MediaType, ".jelly", false, jelly.NewReader, jelly.NewWriter},
}

func readJSONLog(r io.Reader, o rdf.Options) rdf.Reader {
	if !o.Version.IsLog() {
		o.Version = cmp.Or(o.Version, rdf.Version12) + "-messages"
	}
	return jsonld.NewReader(r, o)
}

// Formats returns every format, the default first.
func Formats() []Format {
	formats := make([]Format, len(syntaxes))
	for i := range formats {
		formats[i] = Format(i)
	}
	return formats
}

// FormatOf returns the format that hint stands for: its name ("turtle"), a
// content type ("text/turtle; version=1.2-messages") or the name of a file
// ("out/plant.ttl"). The version is a content type's, for rdf.Options.
func FormatOf(hint string) (Format, rdf.Version, error) {
	lower := strings.ToLower(hint)
	mediaType, _, _ := strings.Cut(lower, ";")
	var names []string
	for i, s := range syntaxes {
		switch {
		case strings.TrimSpace(mediaType) == s.mediaType:
			_, version, err := rdf.ParseMediaType(hint)
			return Format(i), version, err
		case strings.ReplaceAll(lower, "-", "") == s.name, strings.HasSuffix(lower, s.extension):
			return Format(i), "", nil
		}
		names = append(names, s.name)
	}
	if strings.HasSuffix(lower, ".ndjson") || strings.HasSuffix(lower, ".jsonl") {
		return NDJSONLD, "", nil
	}
	return 0, "", fmt.Errorf("unknown format %.200q%s", hint, suggest.Hint(hint, names))
}

// NewReader returns a reader of documents and logs in the format.
func (f Format) NewReader(r io.Reader, o rdf.Options) rdf.Reader { return syntaxes[f].newReader(r, o) }

// NewWriter returns a writer of the format. It writes a log if o.Version is a
// log's, such as rdf.Version12Messages, and otherwise one plain document.
func (f Format) NewWriter(w io.Writer, o rdf.Options) rdf.Writer { return syntaxes[f].newWriter(w, o) }

// String returns the format's name in the configuration.
func (f Format) String() string { return syntaxes[f].name }

// Extension returns what ends the name of a file in the format, such as ".ttl".
func (f Format) Extension() string { return syntaxes[f].extension }

// MediaType returns the content type of one message as a plain document.
func (f Format) MediaType() string { return syntaxes[f].mediaType }

// LogMediaType returns the content type of an RDF Message Log.
func (f Format) LogMediaType() string {
	switch f {
	case JSONLD, NDJSONLD:
		return jsonld.LogMediaType
	case Jelly:
		return jelly.MediaType
	}
	return f.MediaType() + "; version=" + string(rdf.Version12Messages)
}

// HasComments reports whether "#" starts a comment, as it does in all the formats
// whose logs have VERSION and MESSAGE.
func (f Format) HasComments() bool { return f <= NTriples }

// HasGraphs reports whether the format can hold named graphs.
func (f Format) HasGraphs() bool { return f != Turtle && f != NTriples }

// AppendLabelled appends a rendered document or log entry together with its ID,
// in a way that adds no statement: as a comment, as JSON's member "messageId",
// or as the metadata "messageId" of Jelly's frame.
func (f Format) AppendLabelled(b, rendered []byte, id string) []byte {
	switch f {
	case JSONLD, NDJSONLD:
		return jsonld.AppendWithID(b, rendered, id)
	case Jelly:
		return jelly.AppendWithMetadata(b, rendered, "messageId", id)
	}
	b = append(append(append(b, "# "...), id...), '\n')
	return append(b, rendered...)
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
