// Package framed holds the contracts of rdf.Reader and rdf.Writer for the
// formats that are not of Turtle's family: JSON-LD and Jelly.
package framed

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
	"github.com/taglift/taglift/rdf/internal/syntax"
)

// Decoder is what a format adds to a reader.
type Decoder interface {
	// Next is like rdf.Reader.ReadQuad, but need not check the quad. It is not
	// called again after a failure or io.EOF.
	Next() (rdf.Quad, error)
	// Errorf returns a *rdf.SyntaxError at the place of the last quad.
	Errorf(format string, args ...any) error
}

type reader struct {
	decoder Decoder
	options rdf.Options
	err     error // io.EOF or a failure, from now on
}

// NewReader returns a reader that holds a decoder's quads to o.
func NewReader(d Decoder, o rdf.Options) rdf.Reader {
	r := &reader{decoder: d, options: syntax.WithDefaults(o)}
	if _, r.err = rdf.ParseVersion(string(o.Version)); o.Base != "" {
		if _, err := rdf.ParseIRI(o.Base); err != nil {
			r.err = fmt.Errorf("base: %w", err)
		}
	}
	return r
}

func (r *reader) ReadQuad() (rdf.Quad, error) {
	if r.err != nil {
		return rdf.Quad{}, r.err
	}
	q, err := r.decoder.Next()
	if err == nil {
		if err = r.check(q); err == nil {
			return q, nil
		}
	}
	if !errors.Is(err, rdf.ErrEndOfMessage) {
		r.err = err
	}
	return rdf.Quad{}, err
}

func (r *reader) check(q rdf.Quad) error {
	longest := max(len(q.Subject.Value()), len(q.Predicate.Value()), len(q.Object.Value()), len(q.Object.Datatype()), len(q.Graph.Value()))
	if longest > r.options.MaxTokenBytes {
		return r.decoder.Errorf("a term is longer than the limit of %d bytes", r.options.MaxTokenBytes)
	}
	if err := syntax.CheckQuad(r.options.Version, q); err != nil {
		return r.decoder.Errorf("%v", err)
	}
	return nil
}

func (r *reader) ReadMessage() ([]rdf.Quad, error) {
	var quads []rdf.Quad
	for room := int64(r.options.MaxMessageBytes); ; {
		q, err := r.ReadQuad()
		switch room -= syntax.Size(q); {
		case errors.Is(err, rdf.ErrEndOfMessage):
			return quads, nil
		case err != nil:
		case len(quads) == r.options.MaxMessageQuads:
			r.err = r.decoder.Errorf("a message has more quads than the limit of %d", r.options.MaxMessageQuads)
		case room < 0:
			r.err = r.decoder.Errorf("a message is larger than the limit of %d bytes", r.options.MaxMessageBytes)
		default:
			quads = append(quads, q)
			continue
		}
		return nil, r.err
	}
}

// Blank returns the blank node that any text labels within a message, counted
// from 0. It is named as the readers of Turtle's family would name it, and in
// hexadecimal if they could not.
func Blank(message uint64, label string) rdf.Term {
	switch {
	case !lex.IsLabel(label):
		return rdf.Blank(fmt.Sprintf("_%dx%x", message, label))
	case message > 0 || label[0] == '_':
		return rdf.Blank("_" + strconv.FormatUint(message, 10) + "_" + label)
	}
	return rdf.Blank(label)
}
