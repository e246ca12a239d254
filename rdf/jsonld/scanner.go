package jsonld

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/taglift/taglift/rdf"
)

const (
	defaultDocumentBytes = 16 << 20
	maxDepth             = 64
	maxValues            = 1_000_000
	byteOrderMark        = "\uFEFF"
)

type place struct{ line, column int }

// after returns the place that follows some text.
func (p place) after(text []byte) place {
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		p, text = place{p.line + bytes.Count(text, []byte("\n")), 1}, text[last+1:]
	}
	p.column += utf8.RuneCount(text)
	return p
}

func (p place) errorf(format string, args ...any) error {
	return &rdf.SyntaxError{Line: p.line, Column: p.column, Message: fmt.Sprintf(format, args...)}
}

// scanner cuts its input into JSON objects and arrays. It holds each to the
// limits before it is parsed, and never reads on after its end.
type scanner struct {
	in          *bufio.Reader
	limit       int
	text        []byte // of the last document
	start, next place
	values      int // about how many it has
}

// skipSpace returns io.EOF if no document follows.
func (s *scanner) skipSpace() error {
	for {
		r, _, err := s.in.ReadRune()
		switch {
		case err != nil:
			return err
		case r == '\n':
			s.next = place{s.next.line + 1, 1}
		case r == ' ', r == '\t', r == '\r', string(r) == byteOrderMark && s.next == place{1, 1}:
			s.next.column++
		case r == '{', r == '[':
			return s.in.UnreadRune()
		default:
			return s.next.errorf("expected a JSON object or array, found %q", r)
		}
	}
}

// scan returns the next document, with its numbers as json.Number.
func (s *scanner) scan() (document any, err error) {
	if err := s.skipSpace(); err != nil {
		return nil, err
	}
	s.start = s.next
	if err := s.gather(); err != nil {
		return nil, err
	}
	s.next = s.start.after(s.text)
	if !utf8.Valid(s.text) {
		return nil, s.start.errorf("the document is not UTF-8")
	}
	d := json.NewDecoder(bytes.NewReader(s.text))
	d.UseNumber()
	if err := d.Decode(&document); err != nil {
		at := s.next
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			at = s.start.after(s.text[:max(syntax.Offset-1, 0)])
		}
		return nil, at.errorf("%v", err)
	}
	return document, nil
}

func (s *scanner) gather() error {
	s.text, s.values = s.text[:0], 0
	quoted, escaped := false, false
	for depth := 0; depth > 0 || len(s.text) == 0; {
		c, err := s.in.ReadByte()
		if errors.Is(err, io.EOF) {
			return s.start.after(s.text).errorf("the input ends within the document that starts on line %d", s.start.line)
		} else if err != nil {
			return err
		}
		switch s.text = append(s.text, c); {
		case len(s.text) > s.limit:
			return s.start.errorf("a document is larger than the limit of %d bytes", s.limit)
		case quoted && c == '\n':
			return nil // Parsing says what is wrong, without waiting for more of a live stream.
		case quoted:
			quoted, escaped = escaped || c != '"', !escaped && c == '\\'
		case c == '"':
			quoted = true
		case c == '}', c == ']':
			depth--
		case c == '{', c == '[':
			if depth++; depth > maxDepth {
				return s.start.after(s.text).errorf("nesting is deeper than the limit of %d", maxDepth)
			}
			fallthrough
		case c == ',':
			if s.values++; s.values > maxValues {
				return s.start.errorf("a document has more values than the limit of %d", maxValues)
			}
		}
	}
	return nil
}
