package syntax

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/taglift/taglift/rdf"
)

// flushAt is how much of an unfinished message a writer holds back.
const flushAt = 32 << 10

// layout arranges checked quads as text.
type layout interface {
	appendQuad(b []byte, q rdf.Quad) []byte
	// appendEnd closes whatever is open, so that a directive may follow.
	appendEnd(b []byte) []byte
}

type writer struct {
	syntax  Syntax
	version rdf.Version
	layout  layout
	out     io.Writer
	buf     []byte

	started bool  // the current message has a quad
	full    bool  // a plain document has had its one message
	err     error // every call's result from now on
}

// NewWriter returns a writer of the given syntax.
func NewWriter(s Syntax, out io.Writer, o rdf.Options) rdf.Writer {
	w := &writer{syntax: s, out: out, layout: lines{}}
	w.version, w.err = rdf.ParseVersion(string(o.Version))
	// RDF 1.1 has no VERSION directive: its parsers would stop at one.
	if w.version != "" && w.version != rdf.Version11 {
		w.buf = fmt.Appendf(w.buf, "VERSION %q\n", w.version)
	}
	if !s.isLines() {
		w.layout = &blocks{prefixes: slices.Clone(o.Prefixes)}
		for _, p := range o.Prefixes {
			if err := checkPrefix(p); err != nil {
				w.err = err
			}
			w.buf = fmt.Appendf(w.buf, "@prefix %s: <%s> .\n", p.Name, p.IRI)
		}
	}
	return w
}

func (w *writer) WriteQuad(q rdf.Quad) error {
	if err := w.admit(q); err != nil {
		return err
	}
	w.add(q)
	return w.err
}

func (w *writer) WriteMessage(quads []rdf.Quad) error {
	if err := w.admit(quads...); err != nil {
		return err
	}
	if !w.syntax.isLines() {
		quads = grouped(quads)
	}
	for _, q := range quads {
		w.add(q)
	}
	w.endMessage()
	w.flush()
	return w.err
}

func (w *writer) Close() error {
	if errors.Is(w.err, errClosed) {
		return nil
	}
	if w.started {
		w.endMessage()
	}
	if w.flush(); w.err != nil {
		return w.err
	}
	w.err = errClosed
	return nil
}

var errClosed = errors.New("the RDF writer is closed")

// admit says why the quads cannot be written, or returns nil.
func (w *writer) admit(quads ...rdf.Quad) error {
	if w.err != nil {
		return w.err
	}
	if w.full {
		return fmt.Errorf("a plain document holds one message; more need a version such as %s", rdf.Version12Messages)
	}
	for _, q := range quads {
		if err := checkQuad(w.syntax, w.version, q); err != nil {
			return fmt.Errorf("cannot write %s: %w", w.syntax, err)
		}
	}
	return nil
}

func (w *writer) add(q rdf.Quad) {
	w.buf, w.started = w.layout.appendQuad(w.buf, q), true
	if len(w.buf) >= flushAt {
		w.flush()
	}
}

func (w *writer) endMessage() {
	w.buf, w.started = w.layout.appendEnd(w.buf), false
	if w.version.IsLog() {
		w.buf = append(w.buf, "MESSAGE\n"...)
	} else {
		w.full = true
	}
}

func (w *writer) flush() {
	if w.err == nil && len(w.buf) > 0 {
		_, w.err = w.out.Write(w.buf)
	}
	w.buf = w.buf[:0]
}
