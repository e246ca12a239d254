package payload

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/southbound"
)

const (
	maxRereadQuads = 250_000
	rememberedIDs  = 1 << 14
)

// syntax returns the RDF format that the options name, if any, and whether they
// leave the choice to each payload.
func (o Options) syntax(options southbound.Options) (_ *message.Format, automatic bool) {
	keys := []string{"time", "records", "delimited", "binary", "protobuf", "schema"}
	var format message.Format
	if format.UnmarshalText([]byte(o.Format)) != nil {
		return nil, (o.Format == "" || o.Format == "auto") && !slices.ContainsFunc(keys, options.Has)
	}
	for _, key := range keys {
		if options.Has(key) {
			options.Errorf(key, "has no effect with format %s", format)
		}
	}
	return &format, false
}

// namedSyntax returns the RDF format that a content type names.
func namedSyntax(contentType string) (_ message.Format, _ rdf.Version, ok bool) {
	mediaType, _, _ := strings.Cut(contentType, ";")
	if mediaType = strings.TrimSpace(mediaType); mediaType == "" {
		return 0, "", false
	}
	for _, format := range message.Formats() {
		if strings.EqualFold(mediaType, format.MediaType()) {
			_, version, _ := rdf.ParseMediaType(contentType) // The text can announce its own.
			return format, version, true
		}
	}
	return 0, "", false
}

// syntaxOf says whether a body is RDF, and in what format. Its content type
// decides, unless the options describe payloads that are not RDF.
func (r *Reader) syntaxOf(contentType string) (_ message.Format, _ rdf.Version, isRDF bool) {
	if r.syntax == nil && !r.automatic {
		return 0, "", false
	}
	if format, version, ok := namedSyntax(contentType); ok || r.syntax == nil {
		return format, version, ok
	}
	if *r.syntax == message.JSONLD { // Only a header tells a document from a log, and it is a log of one.
		return message.NDJSONLD, "", true
	}
	return *r.syntax, "", true
}

// readRDF yields the messages of a document or a log, one at a time.
func readRDF(data []byte, format message.Format, version rdf.Version, yield func(southbound.Event) bool) error {
	reader := format.NewReader(bytes.NewReader(data), rdf.Options{Version: version})
	for {
		quads, err := reader.ReadMessage()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("as %s: %w", format, err)
		case !yield(southbound.Event{Quads: quads, Empty: len(quads) == 0}):
			return nil
		}
	}
}

// digest stands for a body's ID and bytes, so that a sender who reuses an ID
// for something else loses nothing.
type digest [16]byte

func digestOf(b Body) digest {
	h := sha256.New()
	fmt.Fprintf(h, "%d:%s", len(b.ID), b.ID)
	h.Write(b.Data)
	return digest(h.Sum(nil))
}

// copies is the latest digests.
type copies struct {
	set  map[digest]struct{}
	ring []digest
	next int // the oldest, once the ring is full
}

func (c *copies) has(d digest) bool {
	_, ok := c.set[d]
	return ok
}

func (c *copies) add(d digest) {
	if c.set == nil {
		c.set = map[digest]struct{}{}
	}
	if c.set[d] = struct{}{}; len(c.ring) < rememberedIDs {
		c.ring = append(c.ring, d)
		return
	}
	delete(c.set, c.ring[c.next])
	c.ring[c.next], c.next = d, (c.next+1)%rememberedIDs
}
