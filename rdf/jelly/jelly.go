// Package jelly reads and writes Jelly 1.1, a binary format for streams of RDF.
// In a log, each frame is one RDF Message.
package jelly

import (
	"errors"
	"fmt"
	"io"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/framed"
)

// MediaType is the media type of Jelly.
const MediaType = "application/x-jelly-rdf"

// NewReader returns a reader of a delimited stream or of one bare frame. It
// does its own buffering.
//
// Each frame is a message if the stream says that it is one of graphs or of
// datasets, or if o.Version is a log's. Any other stream is one message, since
// its blank nodes may span frames. A *rdf.SyntaxError has the frame as its Line
// and the row as its Column.
func NewReader(r io.Reader, o rdf.Options) rdf.Reader { return framed.NewReader(newDecoder(r, o), o) }

// NewWriter returns a writer of a delimited stream of quads, with tables as
// large as other readers usually accept. It refuses triple terms and base
// directions. In a log it holds each message until it ends.
func NewWriter(w io.Writer, o rdf.Options) rdf.Writer { return usual().NewWriter(w, o) }

// Layout is how a stream holds statements, which Jelly calls its physical type.
type Layout uint8

// The layouts.
const (
	Triples Layout = 1 + iota // the default graph only
	Quads
	Graphs // triples between the start and the end of a graph
)

// Stream describes a stream, for a consumer that needs other than the usual.
type Stream struct {
	Layout Layout
	// The sizes of the lookup tables. Names is from 8 to 4,096. Prefixes is 0,
	// or from 4 to 1,024. Datatypes is up to 256; at 0, typed literals are refused.
	Names, Prefixes, Datatypes int
}

// The limits on a stream.
const (
	minNames     = 8
	maxNames     = 4096
	maxPrefixes  = 1024
	maxDatatypes = 256
	maxDepth     = 64
)

func usual() Stream { return Stream{Quads, 4000, maxPrefixes, maxDatatypes} }

// NewWriter is like the function.
func (s Stream) NewWriter(w io.Writer, o rdf.Options) rdf.Writer {
	err := s.check()
	if err == nil && s.Prefixes > 0 && s.Prefixes < 4 {
		err = errors.New("the table of prefixes must be off or hold the 4 of one statement")
	}
	return framed.NewWriter("Jelly", writing{s.newEncoder(!o.Version.IsLog())}, w, o, err)
}

func (s Stream) check() error {
	switch {
	case s.Layout < Triples || s.Layout > Graphs:
		return errors.New("the physical type is not that of triples, quads or graphs")
	case s.Names < minNames || s.Names > maxNames:
		return fmt.Errorf("a table of %d names is outside the limits of %d to %d", s.Names, minNames, maxNames)
	case s.Prefixes < 0 || s.Prefixes > maxPrefixes:
		return fmt.Errorf("a table of %d prefixes is outside the limit of %d", s.Prefixes, maxPrefixes)
	case s.Datatypes < 0 || s.Datatypes > maxDatatypes:
		return fmt.Errorf("a table of %d datatypes is outside the limit of %d", s.Datatypes, maxDatatypes)
	}
	return nil
}

// flatFrame is the size at which a plain document starts another frame.
const flatFrame = 256 << 10

// writing is an Encoder as a framed.Encoder.
type writing struct{ e *Encoder }

func (w writing) Check(q rdf.Quad) error {
	switch o := q.Object; {
	case o.Kind() == rdf.KindTriple:
		return errors.New("it has no triple terms")
	case o.Direction() != rdf.NoDirection:
		return errors.New("it has no base directions")
	case w.e.stream.Layout == Triples && !q.Graph.IsZero():
		return errors.New("a stream of triples has no named graphs")
	case w.e.stream.Datatypes == 0 && isTyped(o):
		return errors.New("a typed literal needs a table of datatypes")
	}
	return nil
}

func (w writing) Add(b []byte, q rdf.Quad) []byte {
	if w.e.flat && len(w.e.rows) >= flatFrame {
		b = w.e.AppendFrame(b)
	}
	w.e.Add(&q)
	return b
}

func (w writing) End(b []byte) []byte { return w.e.AppendFrame(b) }

func isTyped(t rdf.Term) bool {
	return t.Kind() == rdf.KindLiteral && t.Language() == "" && t.Datatype() != rdf.XSDString
}
