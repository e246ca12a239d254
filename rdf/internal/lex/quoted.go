package lex

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// iri scans <…>. It finds the end before it judges the content, as quoted
// does, so that one mistake makes one Invalid token.
func (l *Lexer) iri() (Kind, string, int) {
	n := 1
	if end := bytes.IndexByte(l.rest[:min(len(l.rest), 512)], '>'); end > 0 && bytes.IndexByte(l.rest[:end], '\n') < 0 && bytes.IndexByte(l.rest[:end], '\r') < 0 {
		n = end // it is short and all in the window, as nearly always
	}
	for c := l.at(n); c != '>'; c = l.at(n) {
		if c == eof || c == '\n' || c == '\r' {
			return Invalid, `an IRI lacks its closing ">"`, n
		}
		n++
	}
	text, err := unescape(string(l.rest[1:n]), "")
	if err != nil {
		return Invalid, err.Error(), n + 1
	}
	if i := indexNotIRI(text); i >= 0 {
		return Invalid, fmt.Sprintf("an IRI cannot hold %q; write %%%02X", text[i], text[i]), n + 1
	}
	return IRI, text, n + 1
}

func (l *Lexer) quoted(quote rune) (Kind, string, int) {
	kind, width := String, 1
	switch {
	case l.at(1) == quote && l.at(2) == quote:
		kind, width = LongString, 3
	case quote == '\'':
		kind = SingleString
	}
	for n := width; ; n++ {
		switch c := l.at(n); {
		case c == eof, kind != LongString && (c == '\n' || c == '\r'):
			return Invalid, "a string lacks its closing quote", n
		case c == '\\' && l.at(n+1) != eof:
			n++
		case c == quote && (kind != LongString || l.at(n+1) == quote && l.at(n+2) == quote):
			text, err := unescape(string(l.rest[width:n]), `tbnrf"'\`)
			if err != nil {
				return Invalid, err.Error(), n + width
			}
			return kind, text, n + width
		}
	}
}

// unescape decodes \u, \U, and a backslash before any of the allowed bytes.
func unescape(s, allowed string) (string, error) {
	i := strings.IndexByte(s, '\\')
	if i < 0 {
		return s, nil
	}
	out := make([]byte, 0, len(s))
	for ; i >= 0; i = strings.IndexByte(s, '\\') {
		r, size, err := decodeEscape(s[i:], allowed)
		if err != nil {
			return "", err
		}
		out, s = utf8.AppendRune(append(out, s[:i]...), r), s[i+size:]
	}
	return string(append(out, s...)), nil
}

func decodeEscape(s, allowed string) (r rune, size int, err error) {
	switch {
	case len(s) < 2:
		return 0, 0, errors.New("a backslash escapes nothing")
	case s[1] == 'u':
		size = 6
	case s[1] == 'U':
		size = 10
	case strings.IndexByte(allowed, s[1]) < 0:
		r, _ = utf8.DecodeRuneInString(s[1:])
		return 0, 0, fmt.Errorf("a backslash cannot escape %q here", r)
	default:
		if i := strings.IndexByte("tbnrf", s[1]); i >= 0 {
			return rune("\t\b\n\r\f"[i]), 2, nil
		}
		return rune(s[1]), 2, nil
	}
	code, err := strconv.ParseUint(s[2:min(size, len(s))], 16, 32)
	if err != nil || len(s) < size {
		return 0, 0, fmt.Errorf(`\%c needs %d hexadecimal digits`, s[1], size-2)
	}
	if !utf8.ValidRune(rune(code)) {
		return 0, 0, fmt.Errorf("%s is not a Unicode character", s[:size])
	}
	return rune(code), size, nil
}
