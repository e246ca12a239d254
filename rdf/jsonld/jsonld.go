// Package jsonld reads and writes JSON-LD 1.1, and NDJSON-LD, which is the RDF
// Message Log of JSON-LD. It never fetches a context.
package jsonld

import (
	"bufio"
	"encoding/json"
	"io"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/framed"
)

// The media types. That of NDJSON-LD is not registered, and is RDF4J's.
const (
	MediaType    = "application/ld+json"
	LogMediaType = "application/x-ld+ndjson"
)

// NewReader returns a reader of JSON-LD, which does its own buffering. If
// o.Version is a log's, or more follows the first document, it reads NDJSON-LD.
// It holds one document at a time, of at most o.MaxMessageBytes, which is 16 MiB
// by default. A context that is given by its URL is an error.
func NewReader(r io.Reader, o rdf.Options) rdf.Reader { return Contexts(nil).NewReader(r, o) }

// Contexts has the documents that stand for remote contexts, by URL.
type Contexts map[string]json.RawMessage

// NewReader is like the function, and looks in c for a context that is given by its URL.
func (c Contexts) NewReader(r io.Reader, o rdf.Options) rdf.Reader {
	s := scanner{in: bufio.NewReader(r), limit: o.MaxMessageBytes, next: place{1, 1}}
	if s.limit <= 0 {
		s.limit = defaultDocumentBytes
	}
	return framed.NewReader(&decoder{scanner: s, expander: newExpander(c, o.Base), options: o}, o)
}

// NewWriter returns a writer of JSON-LD, or of NDJSON-LD if o.Version is a
// log's. Each message is one line with a context of its own, which gives it short
// keys. The writer holds a message until it ends, and refuses triple terms.
func NewWriter(w io.Writer, o rdf.Options) rdf.Writer {
	return framed.NewWriter("JSON-LD", new(encoder), w, o, nil)
}

// idKey is in no context, so that it yields no statement.
const idKey = "messageId"

// AppendWithID appends a line that a Writer wrote, with the member "messageId",
// which does not affect its statements.
func AppendWithID(b, line []byte, id string) []byte {
	b = rdf.AppendQuoted(append(b, `{"`+idKey+`":`...), id)
	if len(line) > len(emptyMessage) {
		return append(append(b, ','), line[1:]...)
	}
	return append(b, emptyMessage[1:]...)
}
