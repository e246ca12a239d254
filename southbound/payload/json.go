package payload

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// jsonFormat is RFC 8259, read as encoding/json reads it.
type jsonFormat struct{}

func (jsonFormat) check(pointer) error { return nil }

func (jsonFormat) parse(d *Decoder, payload []byte) error {
	if len(payload) == 0 {
		return nil
	}
	keep(&d.tree, payload)
	s := scanner{tree: &d.tree, in: payload, nothing: d.nothing}
	if bytes.HasPrefix(payload, []byte(byteOrderMark)) {
		s.at = len(byteOrderMark)
	}
	err := s.value(span{}, 0, d.wanted)
	if err == nil && (s.peek() != 0 || s.at < len(payload)) {
		err = s.expected("the end of the payload")
	}
	if err != nil {
		before := payload[:s.at]
		return fmt.Errorf("JSON, line %d, column %d: %w", 1+bytes.Count(before, []byte{'\n'}), s.at-bytes.LastIndexByte(before, '\n'), err)
	}
	return nil
}

// wanted names the members of an object that are parsed, and what is wanted of
// each. The others are only checked for their syntax. nil wants everything, and
// an array passes it on to its elements.
type wanted map[string]wanted

// scanner parses JSON into a tree whose buffer starts with a copy of the input.
type scanner struct {
	*tree
	in      []byte
	at      int
	nothing wanted
}

// peek skips white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.in); s.at++ {
		if c := s.in[s.at]; c > ' ' || (c != ' ' && c != '\n' && c != '\r' && c != '\t') {
			return c
		}
	}
	return 0
}

func (s *scanner) expected(what string) error {
	if s.at == len(s.in) {
		return fmt.Errorf("expected %s, but the payload ends", what)
	}
	return fmt.Errorf("expected %s, but found %.12q", what, s.in[s.at:])
}

func (s *scanner) value(key span, depth int, w wanted) error {
	if len(s.nodes) == maxNodes {
		return errTooMany
	}
	switch s.peek() {
	case '{':
		return s.container(s.add(kindObject, key, span{}), '}', depth, w)
	case '[':
		return s.container(s.add(kindArray, key, span{}), ']', depth, w)
	case '"':
		text, err := s.quoted()
		s.add(kindString, key, text)
		return err
	case 't':
		return s.word(kindBool, key, "true")
	case 'f':
		return s.word(kindBool, key, "false")
	case 'n':
		return s.word(kindNull, key, "null")
	}
	length := numberLength(s.in[s.at:])
	if length == 0 {
		return s.expected("a value")
	}
	s.scalar(kindNumber, key, length)
	return nil
}

func (s *scanner) word(k kind, key span, word string) error {
	if !bytes.HasPrefix(s.in[s.at:], []byte(word)) {
		return s.expected("a value")
	}
	s.scalar(k, key, len(word))
	return nil
}

func (s *scanner) scalar(k kind, key span, length int) {
	s.add(k, key, span{int32(s.at), int32(s.at + length)})
	s.at += length
}

func (s *scanner) container(n ref, closer byte, depth int, w wanted) (err error) {
	if depth == maxDepth {
		return errTooDeep
	}
	s.at++
	first := closer != '}' || w != nil || !s.compactMembers()
	for ; s.peek() != closer; first = false {
		if !first {
			if s.peek() != ',' {
				return s.expected("a comma or " + string(closer))
			}
			s.at++
		}
		var key span
		below, isWanted := w, w == nil || len(w) > 0
		if closer == '}' {
			if key, err = s.name(); err != nil {
				return err
			}
			if w != nil {
				if below, isWanted = w[string(s.buf[key.from:key.to])]; !isWanted {
					below = s.nothing
				}
			}
		}
		before := len(s.nodes)
		if err := s.value(key, depth+1, below); err != nil {
			return err
		}
		if !isWanted {
			s.nodes = s.nodes[:before]
		}
	}
	s.at++
	s.close(n)
	return nil
}

// compactMembers reads an object's first members, as long as they are numbers and
// plain strings with no space around them, and reports whether there were any.
// That is all that most devices send.
func (s *scanner) compactMembers() (found bool) {
	in := s.in
	for at := s.at; len(s.nodes) < maxNodes && at < len(in) && in[at] == '"'; at++ {
		key := span{int32(at + 1), int32(at + 1 + plainLength(in[at+1:]))}
		if at = int(key.to) + 2; at >= len(in) || in[at-2] != '"' || in[at-1] != ':' {
			break
		}
		if in[at] == '"' {
			end := at + 1 + plainLength(in[at+1:])
			if end == len(in) || in[end] != '"' {
				break
			}
			s.add(kindString, key, span{int32(at + 1), int32(end)})
			at = end + 1
		} else if length := numberLength(in[at:]); length > 0 {
			s.add(kindNumber, key, span{int32(at), int32(at + length)})
			at += length
		} else {
			break
		}
		if s.at, found = at, true; at == len(in) || in[at] != ',' {
			break
		}
	}
	return found
}

// name reads a member's name and its colon.
func (s *scanner) name() (span, error) {
	if s.peek() != '"' {
		return span{}, s.expected("a name in double quotes")
	}
	key, err := s.quoted()
	if err != nil {
		return span{}, err
	}
	if s.peek() != ':' {
		return span{}, s.expected("a colon")
	}
	s.at++
	return key, nil
}

// quoted reads a string. Plain ASCII stays where it is.
func (s *scanner) quoted() (span, error) {
	s.at++
	if end := s.at + plainLength(s.in[s.at:]); end < len(s.in) && s.in[end] == '"' {
		text := span{int32(s.at), int32(end)}
		s.at = end + 1
		return text, nil
	}
	from := len(s.buf)
	for s.at < len(s.in) && s.in[s.at] >= ' ' {
		r, size := utf8.DecodeRune(s.in[s.at:])
		switch r {
		case '"':
			s.at++
			return span{int32(from), int32(len(s.buf))}, nil
		case '\\':
			if r, size = unescape(s.in[s.at:]); size == 0 {
				return span{}, errors.New("invalid escape in a string")
			}
		}
		s.buf = utf8.AppendRune(s.buf, r)
		s.at += size
	}
	return span{}, s.expected("a closing quote")
}

// Every byte of these has the lowest or the highest bit set.
const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

// plainLength returns how many bytes at the start are printable ASCII other than
// a quote or a backslash. It looks at eight at a time.
func plainLength(b []byte) (n int) {
	for ; n+8 <= len(b); n += 8 {
		w := binary.LittleEndian.Uint64(b[n:])
		// A byte's high bit is set if it was, or if taking from it needs a borrow.
		if found := (w | (w - ' '*lowBits) | ((w ^ '"'*lowBits) - lowBits) | ((w ^ '\\'*lowBits) - lowBits)) & highBits; found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(b) && b[n] >= ' ' && b[n] < utf8.RuneSelf && b[n] != '"' && b[n] != '\\' {
		n++
	}
	return n
}

// unescape reads the escape that b starts with. Its size is 0 if it is invalid.
func unescape(b []byte) (r rune, size int) {
	if len(b) >= 2 {
		if i := bytes.IndexByte([]byte(`"\/bfnrt`), b[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2
		}
	}
	r, ok := codeUnit(b)
	if !ok {
		return 0, 0
	}
	if low, ok := codeUnit(b[6:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		return utf16.DecodeRune(r, low), 12
	}
	return r, 6 // A lone surrogate is later written as U+FFFD.
}

func codeUnit(b []byte) (rune, bool) {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(b[2:6]), 16, 16)
	return rune(unit), err == nil
}

// numberLength returns the length of the JSON number that b starts with, or 0.
func numberLength(b []byte) int {
	at := 0
	if at < len(b) && b[at] == '-' {
		at++
	}
	n := countDigits(b[at:])
	if n == 0 || (n > 1 && b[at] == '0') {
		return 0
	}
	if at += n; at < len(b) && b[at] == '.' {
		if n = countDigits(b[at+1:]); n == 0 {
			return 0
		}
		at += 1 + n
	}
	if at < len(b) && b[at]|0x20 == 'e' {
		if at++; at < len(b) && (b[at] == '+' || b[at] == '-') {
			at++
		}
		if n = countDigits(b[at:]); n == 0 {
			return 0
		}
		at += n
	}
	return at
}

func countDigits(b []byte) (n int) {
	for ; n+8 <= len(b); n += 8 {
		w := binary.LittleEndian.Uint64(b[n:])
		if found := ((w - '0'*lowBits) | (w + (0x7F-'9')*lowBits) | w) & highBits; found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(b) && b[n]-'0' <= 9 {
		n++
	}
	return n
}
