package framed

import (
	"errors"
	"fmt"
	"io"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/syntax"
)

// Encoder is what a format adds to a writer.
type Encoder interface {
	// Check says why the format cannot hold a well-formed quad, or returns nil.
	Check(rdf.Quad) error
	// Add takes a checked quad, and appends whatever is ready to be written.
	Add(b []byte, q rdf.Quad) []byte
	// End appends the rest of the current message, which may be empty.
	End(b []byte) []byte
}

type writer struct {
	name    string
	encoder Encoder
	version rdf.Version
	out     io.Writer
	buf     []byte

	started bool  // the current message has a quad
	full    bool  // a plain document has had its one message
	err     error // every call's result from now on
}

// NewWriter returns a writer of the named format. Unless wrong is nil, every
// call fails with it.
func NewWriter(name string, e Encoder, out io.Writer, o rdf.Options, wrong error) rdf.Writer {
	version, err := rdf.ParseVersion(string(o.Version))
	return &writer{name: name, encoder: e, version: version, out: out, err: errors.Join(err, wrong)}
}

var errClosed = errors.New("the RDF writer is closed")

func (w *writer) WriteQuad(q rdf.Quad) error {
	if err := w.admit(q); err != nil {
		return err
	}
	w.started = true
	return w.write(w.encoder.Add(w.buf, q))
}

func (w *writer) WriteMessage(quads []rdf.Quad) error {
	if err := w.admit(quads...); err != nil {
		return err
	}
	for _, q := range quads {
		w.buf = w.encoder.Add(w.buf, q)
	}
	w.started, w.full = false, !w.version.IsLog()
	return w.write(w.encoder.End(w.buf))
}

// Close also ends a plain document that has no quad, as no bytes at all would
// not be one.
func (w *writer) Close() error {
	if errors.Is(w.err, errClosed) {
		return nil
	}
	if w.err == nil && (w.started || !w.full && !w.version.IsLog()) {
		_ = w.WriteMessage(nil) // It can only fail with w.err.
	}
	if w.err != nil {
		return w.err
	}
	w.err = errClosed
	return nil
}

func (w *writer) admit(quads ...rdf.Quad) error {
	switch {
	case w.err != nil:
		return w.err
	case w.full:
		return fmt.Errorf("a plain document holds one message; more need a version such as %s", rdf.Version12Messages)
	}
	for _, q := range quads {
		err := syntax.CheckQuad(w.version, q)
		if err == nil {
			err = w.encoder.Check(q)
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", w.name, err)
		}
	}
	return nil
}

func (w *writer) write(b []byte) error {
	if len(b) > 0 {
		_, w.err = w.out.Write(b)
	}
	w.buf = b[:0]
	return w.err
}
