package lex

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

const (
	// eof is the byte and the character beyond the end of the input.
	eof = -1

	// lookahead is how far past a token the lexer may need to see.
	lookahead = 8
)

// input is a window on a stream, which starts at the current token. It reads
// only when asked for a byte that it lacks, so a live stream is never waited
// on for more than it takes to tell where a token ends.
type input struct {
	source io.Reader
	err    error // from source, due once rest is used up
	buf    []byte
	rest   []byte // the part of buf that is read but not consumed
	limit  int

	starved  bool // a byte was wanted, and err came instead
	overflow bool // a byte was wanted from beyond limit

	line, column int
	offset       int
	afterCR      bool
}

// at returns the byte at offset i of the window, or eof.
func (in *input) at(i int) rune {
	if i < len(in.rest) {
		return rune(in.rest[i])
	}
	return in.fill(i)
}

func (in *input) fill(i int) rune {
	if i-lookahead > in.limit {
		in.overflow = true
		return eof
	}
	for idle := 0; i >= len(in.rest); {
		if in.err != nil {
			in.starved = true
			return eof
		}
		if len(in.rest) == cap(in.rest) {
			if 2*len(in.rest) >= len(in.buf) {
				in.buf = make([]byte, max(4096, 2*len(in.buf)))
			}
			in.rest = in.buf[:copy(in.buf, in.rest)]
		}
		n, err := in.source.Read(in.rest[len(in.rest):cap(in.rest)])
		in.rest, in.err = in.rest[:len(in.rest)+n], err
		switch idle++; {
		case err != io.EOF && errors.Is(err, io.EOF):
			// A failure that only wraps io.EOF must not pass for a clean end.
			in.err = fmt.Errorf("%w: %s", io.ErrUnexpectedEOF, err.Error())
		case n == 0 && err == nil && idle > 100:
			in.err = io.ErrNoProgress
		}
	}
	return rune(in.rest[i])
}

// runeAt returns the character at offset i and its size, or eof if there is
// none or it is not valid UTF-8.
func (in *input) runeAt(i int) (rune, int) {
	if c := in.at(i); c < utf8.RuneSelf {
		return c, 1
	}
	for !utf8.FullRune(in.rest[i:]) {
		if in.fill(len(in.rest)) == eof {
			break
		}
	}
	r, size := utf8.DecodeRune(in.rest[i:])
	if size == 1 {
		return eof, 1
	}
	return r, size
}

// consume moves the window n bytes on. A line ends with LF, CR or both.
func (in *input) consume(n int) {
	text := in.rest[:n]
	if n > 16 && bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') < 0 && utf8.Valid(text) {
		in.column, in.afterCR, text = in.column+utf8.RuneCount(text), false, nil
	}
	for _, c := range text {
		switch {
		case c == '\n' && in.afterCR:
		case c == '\n' || c == '\r':
			in.line, in.column = in.line+1, 1
		case utf8.RuneStart(c):
			in.column++
		}
		in.afterCR = c == '\r'
	}
	in.rest, in.offset = in.rest[n:], in.offset+n
}
