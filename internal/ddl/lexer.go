// Package ddl reads and edits the statements that define streams, and has the
// types of their columns.
package ddl

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on a text of statements.
const (
	MaxSize       = 1 << 20
	maxStatements = 1000
	maxColumns    = 10_000 // of one stream, at all levels together
	maxDepth      = 16
	maxName       = 256
)

// Position is a place in a text. Lines and columns count characters from 1.
type Position struct{ Line, Column, offset int }

// Error is a mistake at a place.
type Error struct {
	Position
	Cause string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Cause)
}

// Errorf returns an *Error at the position.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{p, fmt.Sprintf(format, args...)}
}

type tokenKind int

const (
	end tokenKind = iota
	word
	quotedName // in backticks
	quotedText
	number
	symbol
)

type token struct {
	kind tokenKind
	text string // without quotes and escapes
	at   Position
}

// String never repeats quoted text, which may be a secret.
func (t token) String() string {
	switch t.kind {
	case end:
		return "the end"
	case quotedText:
		return "text in quotes"
	}
	return fmt.Sprintf("%.40q", t.text)
}

// scanner yields tokens. After its first error it yields only the end.
type scanner struct {
	input string
	at    Position
	err   error
}

func (s *scanner) fail(at Position, format string, args ...any) {
	if s.err == nil {
		s.err = at.Errorf(format, args...)
	}
}

func (s *scanner) rest() string { return s.input[s.at.offset:] }

func (s *scanner) advance(bytes int) string {
	passed := s.rest()[:bytes]
	for _, r := range passed {
		if s.at.Column++; r == '\n' {
			s.at.Line, s.at.Column = s.at.Line+1, 1
		}
	}
	s.at.offset += bytes
	return passed
}

func (s *scanner) while(holds func(rune) bool) string {
	return s.advance(len(s.rest()) - len(strings.TrimLeftFunc(s.rest(), holds)))
}

func (s *scanner) skipSpace() {
	for s.err == nil {
		s.while(func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
		switch {
		case strings.HasPrefix(s.rest(), "--"):
			s.while(func(r rune) bool { return r != '\n' })
		case !strings.HasPrefix(s.rest(), "/*"):
			return
		default:
			if length := strings.Index(s.rest()[2:], "*/"); length >= 0 {
				s.advance(length + 4)
			} else {
				s.fail(s.at, "this comment is never closed by */")
			}
		}
	}
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func (s *scanner) scan() token {
	s.skipSpace()
	t := token{at: s.at}
	switch r, size := utf8.DecodeRuneInString(s.rest()); {
	case s.err != nil || size == 0:
	case r == '"' || r == '\'':
		t.kind, t.text = quotedText, s.quoted(byte(r))
	case r == '`':
		t.kind, t.text = quotedName, s.quoted('`')
	case strings.ContainsRune("0123456789+-.", r):
		t.kind, t.text = number, s.while(func(r rune) bool { return inWord(r) || strings.ContainsRune("+-.", r) })
	case inWord(r):
		t.kind, t.text = word, s.while(inWord)
	case strings.ContainsRune("“”„‘’", r):
		s.fail(t.at, `%c is a typographic quote, as a word processor makes them; retype it as "`, r)
	default:
		t.kind, t.text = symbol, s.advance(size)
	}
	if s.err != nil {
		t.kind = end
	}
	return t
}

// quoted reads up to the closing quote. Within, a quote is doubled or follows a backslash.
func (s *scanner) quoted(quote byte) string {
	start := s.at
	var text strings.Builder
	for s.advance(1); s.rest() != ""; {
		switch rest := s.rest(); {
		case rest[0] == quote && (len(rest) == 1 || rest[1] != quote):
			s.advance(1)
			return text.String()
		case rest[0] == quote, rest[0] == '\\' && len(rest) > 1 && strings.IndexByte("\"'`/", rest[1]) >= 0:
			text.WriteString(s.advance(2)[1:])
		case rest[0] == '\\':
			r, _, tail, err := strconv.UnquoteChar(rest, 0)
			if err != nil {
				s.fail(s.at, `this backslash starts no escape; write a backslash itself as \\`)
				return ""
			}
			text.WriteRune(r)
			s.advance(len(rest) - len(tail))
		default:
			r, size := utf8.DecodeRuneInString(rest)
			text.WriteRune(r)
			s.advance(size)
		}
	}
	s.fail(start, "this quote is never closed")
	return ""
}
