// Package message defines an RDF Message as the gateway keeps it, and renders
// it as RDF.
//
// A message that was lifted from tag values stays factored: each Reading points
// to a Series, which holds all that does not change from one reading to the
// next. Other messages are plain quads.
package message

import (
	"slices"
	"strconv"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

// Namespace starts the IRI of every term that the gateway defines.
const Namespace = "urn:taglift:"

// MaxReadings is the most that one message holds; a larger event is split.
const MaxReadings = 256

// Message is one RDF Message: readings, quads, or nothing.
type Message struct {
	ID ID
	// Source is the source that it came from, or the stream that derived it.
	Source string
	// Received is the gateway's time of receipt, in Unix nanoseconds.
	Received int64
	Readings []Reading
	Quads    []rdf.Quad

	prefixes []rdf.Prefix // to shorten the quads of a context
}

// Reading is one lifted value.
type Reading struct {
	Series *Series
	Value  tag.Value
	// Time is the device's time, or else that of receipt, in Unix nanoseconds.
	Time int64
	// Span is the length of the window that ends at Time, for an aggregate.
	Span int64
	// Extra holds the terms for the template's Extras, zero where unbound.
	Extra  []rdf.Term
	Status uint32
	// Index is its place in the stored message, which it keeps in a split part.
	Index   uint16
	Quality tag.Quality
	Flags   Flags
}

// Flags qualify a reading. The bits are stored, and never change.
type Flags uint8

// The flags.
const (
	OnReceipt  Flags = 1 << iota // Time is the gateway's, as the device gave none
	Historical                   // backfill, and not the tag's current value
)

// ID names a message for good. The store gives one to each message it holds.
type ID struct {
	Site, Stream string
	// Epoch is drawn at random each time that the store is opened.
	Epoch uint64
	// Offset counts the stream's messages from 0.
	Offset uint64
	// Part numbers the parts of a message that was split on its way out, from 1.
	Part int

	digest string // set instead of the rest for a context
}

// IsContext reports whether the ID is that of a message made by Context.
func (id ID) IsContext() bool { return id.digest != "" }

// String returns the ID as an IRI.
func (id ID) String() string {
	if id.IsContext() {
		return Namespace + "context:" + id.digest
	}
	b := append(make([]byte, 0, 96), Namespace+"msg:"...)
	b = append(append(b, id.Site...), ':')
	b = append(append(b, id.Stream...), ':')
	b = append(appendHex(b, id.Epoch, 16), ':')
	b = strconv.AppendUint(b, id.Offset, 10)
	if id.Part > 0 {
		b = strconv.AppendInt(append(b, ':'), int64(id.Part), 10)
	}
	return string(b)
}

func appendHex(b []byte, n uint64, digits int) []byte {
	for i := digits - 1; i >= 0; i-- {
		b = append(b, "0123456789abcdef"[n>>(4*i)&15])
	}
	return b
}

// Batch is a run of a stream's messages, with no holes. Its holder may keep it.
type Batch struct {
	// Dropped and Damaged count the offsets that are missing before Messages:
	// those deleted for room, and then those that could not be read back.
	Dropped, Damaged uint64
	Messages         []Message
}

// IsEmpty reports whether the batch covers no offset.
func (b Batch) IsEmpty() bool { return b.Dropped+b.Damaged == 0 && len(b.Messages) == 0 }

// IsGap reports whether the message tells of a time from which readings may be missing.
func (m *Message) IsGap() bool {
	return slices.ContainsFunc(m.Quads, func(q rdf.Quad) bool { return q.Object == rdf.IRI(Namespace+"Gap") })
}
