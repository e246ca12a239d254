// Package lex splits text into the tokens that N-Triples, N-Quads, Turtle,
// TriG and SPARQL have in common. Which are legal where is a parser's concern.
package lex

import (
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// Lexer reads tokens from a stream.
//
// Each of its scanning methods starts at offset 0 of the input, consumes
// nothing, and returns a token's kind, its text, and its length in the input.
type Lexer struct {
	input

	// Mode holds for the tokens that are not yet read.
	Mode Mode
}

// New returns a Lexer that accepts tokens of up to limit bytes.
func New(r io.Reader, limit int) *Lexer {
	return &Lexer{input: input{source: r, limit: limit, line: 1, column: 1}}
}

// Next returns the next token. A mistake is an Invalid token, after which the
// rest can still be read; but a token over the limit ends the input.
func (l *Lexer) Next() Token {
	l.skipSpace()
	t := Token{Line: l.line, Column: l.column, Offset: l.offset}
	var n int
	t.Kind, t.Text, n = l.scan()
	switch {
	case l.Err() != nil:
		t.Kind, t.Text = Invalid, l.Err().Error()
	case l.overflow || n > l.limit:
		t.Kind, t.Text = Invalid, fmt.Sprintf("a token is longer than the limit of %d bytes", l.limit)
		l.rest, l.err, l.overflow = nil, io.EOF, false
		return t
	case !utf8.Valid(l.rest[:n]):
		t.Kind, t.Text = Invalid, "the text is not valid UTF-8"
	}
	l.consume(n)
	return t
}

// Err returns the stream's error, if one has cut the tokens short.
func (l *Lexer) Err() error {
	if l.starved && !errors.Is(l.err, io.EOF) {
		return l.err
	}
	return nil
}

// skipSpace consumes white space, comments and a leading byte order mark.
func (l *Lexer) skipSpace() {
	if l.line == 1 && l.column == 1 {
		if r, size := l.runeAt(0); r == '\uFEFF' {
			l.rest, l.offset = l.rest[size:], l.offset+size
		}
	}
	for comment := false; ; l.consume(1) {
		switch c := l.at(0); {
		case c == '#':
			comment = true
		case c == '\n' || c == '\r':
			comment = false
		case c == eof, !comment && c != ' ' && c != '\t':
			return
		}
	}
}

func (l *Lexer) scan() (Kind, string, int) {
	if l.Mode != Data {
		if n := l.operator(); n > 0 {
			return Punct, string(l.rest[:n]), n
		}
	}
	switch c := l.at(0); c {
	case eof:
		return EOF, "", 0
	case '<':
		if l.at(1) != '<' {
			return l.iri()
		}
		return l.punct("<<(", "<<")
	case '"', '\'':
		return l.quoted(c)
	case '@':
		return l.atWord()
	case '_':
		return l.blank()
	case '?', '$':
		return l.variable()
	case '+', '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		return l.number()
	case '.':
		if isDigit(l.at(1)) {
			return l.number()
		}
		return Punct, ".", 1
	case ';', ',', '[', ']', '(', '}', '~':
		return Punct, string(l.rest[:1]), 1
	case ')', '{', '|', '>', '^':
		return l.punct(")>>", ")", "{|", "{", "|}", ">>", "^^")
	}
	return l.name()
}

// punct scans the first of the candidates that the input starts with.
func (l *Lexer) punct(candidates ...string) (Kind, string, int) {
	for _, s := range candidates {
		n := 0
		for n < len(s) && l.at(n) == rune(s[n]) {
			n++
		}
		if n == len(s) {
			return Punct, s, n
		}
	}
	return l.unexpected()
}

func (l *Lexer) unexpected() (Kind, string, int) {
	r, size := l.runeAt(0)
	return Invalid, fmt.Sprintf("unexpected character %q", r), size
}

func (l *Lexer) number() (Kind, string, int) {
	start := l.sign(0)
	kind, n := Integer, l.digits(start)
	if l.at(n) == '.' && (isDigit(l.at(n+1)) || n > start && l.exponent(n+1) > n+1) {
		kind, n = Decimal, l.digits(n+1)
	}
	if n == start {
		return l.unexpected()
	}
	if end := l.exponent(n); end > n {
		kind, n = Double, end
	}
	return kind, string(l.rest[:n]), n
}

// sign, digits and exponent return the end of an optional part that starts at i.

func (l *Lexer) sign(i int) int {
	if c := l.at(i); c == '+' || c == '-' {
		return i + 1
	}
	return i
}

func (l *Lexer) digits(i int) int {
	for isDigit(l.at(i)) {
		i++
	}
	return i
}

func (l *Lexer) exponent(i int) int {
	if c := l.at(i); c == 'e' || c == 'E' {
		if start := l.sign(i + 1); isDigit(l.at(start)) {
			return l.digits(start)
		}
	}
	return i
}
