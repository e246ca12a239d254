package rdf

import "errors"

// ErrEndOfMessage is what Reader.ReadQuad returns after each message's last
// quad. It is not a failure: reading goes on with the next message.
var ErrEndOfMessage = errors.New("end of RDF message")

// Reader reads a sequence of RDF Messages. A plain document is exactly one
// message, and a log is any number. No two messages share a blank node.
//
// A mistake in the input is a *SyntaxError. After a failure, every call
// returns the same error. A Reader is not safe for concurrent use.
type Reader interface {
	// ReadQuad returns the next quad, ErrEndOfMessage at the end of each
	// message, or io.EOF after the last. Its memory does not grow with the input.
	ReadQuad() (Quad, error)

	// ReadMessage returns the rest of the current message, which may be empty,
	// or io.EOF after the last. It never returns part of a faulty message, and
	// never waits for the next one. The caller owns the slice.
	ReadMessage() ([]Quad, error)
}

// Writer writes a sequence of RDF Messages: a log if Options.Version is a
// log's, and otherwise a plain document, which holds only one.
//
// What the syntax or the version cannot hold is refused: nothing of that call
// is written, and the Writer stays usable. After a failure of the output,
// every call returns that error. A Writer is not safe for concurrent use.
type Writer interface {
	// WriteQuad adds a quad to the current message. Output is buffered.
	WriteQuad(Quad) error

	// WriteMessage adds the quads, if any, to the current message, ends it and
	// flushes the output. It may reorder what it writes, but not the slice.
	WriteMessage([]Quad) error

	// Close ends the current message if it has a quad, and flushes the output.
	// It does not close the underlying io.Writer.
	Close() error
}

// Options configure a Reader or a Writer. The zero value is ready to use. If
// an option is wrong, the first read or write says so.
type Options struct {
	// Version is what a Writer announces and keeps to. For a Reader it is the
	// media type's version, which holds until the input announces its own.
	Version Version

	// Base is the IRI against which a Reader resolves relative IRIs. Without
	// one they are errors, unless the input declares a base.
	Base string

	// Prefixes are declared and used by a Writer whose syntax has them.
	Prefixes []Prefix

	// MaxTokenBytes bounds each IRI, string and name that a Reader accepts.
	// The default is 4 MiB.
	MaxTokenBytes int

	// MaxMessageQuads bounds the quads that ReadMessage collects. The default
	// is 250,000.
	MaxMessageQuads int

	// MaxMessageBytes bounds the text of those quads' terms, with every IRI in
	// full. The default is 64 MiB.
	MaxMessageBytes int
}
