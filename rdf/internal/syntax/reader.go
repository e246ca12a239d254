package syntax

import (
	"errors"
	"fmt"
	"io"

	"github.com/taglift/taglift/rdf"
)

// reader turns a parser's steps into quads and messages.
type reader struct {
	parser
	messageQuads, messageBytes int

	sent    int   // how much of out has been returned
	started bool  // the current message has a quad
	err     error // io.EOF or a failure, from now on
}

// NewReader returns a reader of the given syntax.
func NewReader(s Syntax, source io.Reader, o rdf.Options) rdf.Reader {
	r := &reader{
		parser:       newParser(s, source, orDefault(o.MaxTokenBytes, defaultTokenBytes)),
		messageQuads: orDefault(o.MaxMessageQuads, defaultMessageQuads),
		messageBytes: orDefault(o.MaxMessageBytes, defaultMessageBytes),
	}
	r.base, r.err = o.Base, r.setVersion(string(o.Version))
	if o.Base != "" {
		if err := checkIRI(o.Base); err != nil {
			r.err = fmt.Errorf("base: %w", err)
		}
	}
	return r
}

func (r *reader) ReadQuad() (rdf.Quad, error) {
	for r.err == nil {
		if r.sent < len(r.out) {
			r.sent++
			r.started = true
			return r.out[r.sent-1], nil
		}
		r.out, r.sent = r.out[:0], 0
		switch found := r.advance(); {
		case r.lexer.Err() != nil:
			r.err = r.lexer.Err()
		case len(r.errs) > 0:
			r.err = r.errs[0]
		case found == delimiter:
			r.message++
			r.started = false
			return rdf.Quad{}, rdf.ErrEndOfMessage
		case found == endOfInput:
			r.err = io.EOF
			if r.started || !r.log {
				return rdf.Quad{}, rdf.ErrEndOfMessage
			}
		}
	}
	return rdf.Quad{}, r.err
}

func (r *reader) ReadMessage() ([]rdf.Quad, error) {
	var quads []rdf.Quad
	for room := int64(r.messageBytes); ; {
		q, err := r.ReadQuad()
		if errors.Is(err, rdf.ErrEndOfMessage) {
			return quads, nil
		}
		if err != nil {
			return nil, err
		}
		room -= size(q.Subject) + size(q.Predicate) + size(q.Object) + size(q.Graph)
		switch {
		case len(quads) == r.messageQuads:
			r.fail(r.token, "a message has more quads than the limit of %d", r.messageQuads)
		case room < 0:
			r.fail(r.token, "a message is larger than the limit of %d bytes", r.messageBytes)
		default:
			quads = append(quads, q)
			continue
		}
		r.err = r.errs[0]
		return nil, r.err
	}
}

// size returns the length of a term's text.
func size(t rdf.Term) int64 {
	if t.Kind() == rdf.KindTriple {
		triple := t.Triple()
		return size(triple.Subject) + size(triple.Predicate) + size(triple.Object)
	}
	return int64(len(t.Value()) + len(t.Datatype()) + len(t.Language()))
}
