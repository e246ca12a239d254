package config

import (
	"regexp"
	"strings"
)

// span is where a value stands in the text. The YAML library says what a text
// means, but its positions are not exact enough to edit by.
type span struct {
	// from and to bound all that follows the value's colon or dash: its anchor,
	// itself, and outside brackets the rest of its last line.
	from, to int
	// start and end bound the value. A block starts at the line break before its
	// first entry, unless that shares a line with a dash.
	start, end int
	shape      shape
	flow       bool
	column     int // of a block's entries
	anchor     string
	alias      string
	comment    string // on the line of its key, with the space before it
	entries    []entry
}

// entry is a key and its value, or an item of a list.
type entry struct {
	start int
	key   string
	*span
}

// scanner finds the spans of a text that is known to be YAML, and that starts
// and ends with a line break. What it misreads, Set finds by parsing the result.
type scanner struct{ text string }

const quotedPattern = `"(?:[^"\\]|\\(?s:.))*"|'(?:[^']|'')*'`

var (
	quotedScalar = regexp.MustCompile(`^(?:` + quotedPattern + `)`)
	blockKey     = regexp.MustCompile(`^(` + quotedPattern + `|[^\s"'\[{#&*!|>](?:\S|[ \t]+[^\s#])*?)[ \t]*:\s`)
	blockPlain   = regexp.MustCompile(`^(?:\S|[ \t]+[^\s#])*`)
	property     = regexp.MustCompile(`^[&!*][^\s,\[\]{}]*`)
	preamble     = regexp.MustCompile(`^(?:\s|#.*|%.*)*\n---`)
)

func (s scanner) document() *span { return s.block(len(preamble.FindString(s.text)), -1, false) }

// skip passes over white space and comments.
func (s scanner) skip(at int) int {
	for at < len(s.text) {
		switch s.text[at] {
		case ' ', '\t', '\n':
			at++
		case '#':
			at = s.lineEnd(at)
		default:
			return at
		}
	}
	return at
}

func (s scanner) lineEnd(at int) int {
	if n := strings.IndexByte(s.text[at:], '\n'); n >= 0 {
		return at + n
	}
	return len(s.text)
}

// column is -1 at the document's end.
func (s scanner) column(at int) int {
	column := at - strings.LastIndexByte(s.text[:at], '\n') - 1
	if rest := s.text[at:]; rest == "" || column == 0 && (strings.HasPrefix(rest, "...") || strings.HasPrefix(rest, "---")) {
		return -1
	}
	return column
}

func (s scanner) isDash(at int) bool {
	return strings.HasPrefix(s.text[at:], "- ") || strings.HasPrefix(s.text[at:], "-\n")
}

// key returns a block's key, and the place after its colon, or 0 if there is none.
func (s scanner) key(at int) (string, int) {
	m := blockKey.FindStringSubmatch(s.text[at:min(s.lineEnd(at)+1, len(s.text))])
	if m == nil {
		return "", 0
	}
	return keyText(m[1]), at + len(m[0]) - 1
}

func keyText(source string) string {
	if source != "" && (source[0] == '"' || source[0] == '\'') {
		value, _ := Get(source)
		source, _ = value.(string)
	}
	return source
}

// properties passes over an anchor and a tag, and leaves v an empty value after them.
func (s scanner) properties(v *span, within func(at int) bool) (next int) {
	for v.start = v.from; ; {
		v.end, next = v.start, s.skip(v.start)
		word := property.FindString(s.text[next:])
		if word == "" || word[0] == '*' || !within(next) {
			return next
		}
		if v.start = next + len(word); word[0] == '&' {
			v.anchor = word[1:]
		}
	}
}

// block reads the value after a colon or a dash, which is in the given column.
func (s scanner) block(from, parent int, afterKey bool) *span {
	v := &span{from: from}
	within := func(at int) bool {
		return at < s.lineEnd(v.start) || s.column(at) > parent || afterKey && s.column(at) == parent && s.isDash(at)
	}
	at := s.properties(v, within)
	headEnd := s.lineEnd(v.start)
	if at >= headEnd {
		v.comment = s.text[v.start:headEnd]
	}
	_, colon := s.key(at)
	switch {
	case !within(at):
	case s.isDash(at) || colon > 0:
		v.start = min(at, headEnd)
		s.blockEntries(v, at)
	case strings.IndexByte(`[{"'*`, s.text[at]) >= 0:
		s.inline(v, at)
	default:
		s.blockScalar(v, at, parent)
	}
	if v.to = s.lineEnd(v.end); v.comment == "" {
		v.comment = s.text[v.end:v.to]
	}
	if !strings.Contains(v.comment, "#") {
		v.comment = ""
	}
	return v
}

func (s scanner) blockEntries(v *span, at int) {
	if v.shape, v.column, v.end = mapping, s.column(at), at; s.isDash(at) {
		v.shape = list
	}
	for ; s.column(at) == v.column && s.isDash(at) == (v.shape == list); at = s.skip(v.end) {
		key, from := "", at+1
		if v.shape == mapping {
			if key, from = s.key(at); from == 0 {
				return
			}
		}
		e := entry{at, key, s.block(from, v.column, v.shape == mapping)}
		v.entries, v.end = append(v.entries, e), e.to
	}
}

// blockScalar reads text without quotes, which may go on over several lines.
func (s scanner) blockScalar(v *span, at, parent int) {
	v.shape, v.start, v.end = scalar, at, at+len(blockPlain.FindString(s.text[at:]))
	literal := s.text[at] == '|' || s.text[at] == '>'
	if literal {
		v.comment = s.text[v.end:s.lineEnd(at)]
	}
	for {
		next := len(s.text) - len(strings.TrimLeft(s.text[s.lineEnd(v.end):], " \t\n"))
		if s.column(next) <= parent || !literal && s.text[next] == '#' {
			return
		}
		if v.end = s.lineEnd(next); !literal {
			v.end = next + len(blockPlain.FindString(s.text[next:]))
		}
	}
}

// inline reads a value as it may stand within brackets.
func (s scanner) inline(v *span, at int) {
	rest := s.text[at:]
	if rest == "" || strings.IndexByte(",]}", rest[0]) >= 0 {
		return
	}
	v.shape, v.start = scalar, at
	switch rest[0] {
	case '[', '{':
		s.flowEntries(v, at)
	case '"', '\'':
		v.end = at + len(quotedScalar.FindString(rest))
	case '*':
		v.end = at + len(property.FindString(rest))
		v.alias = s.text[at+1 : v.end]
	default:
		n := 0
		for n < len(rest)-1 && strings.IndexByte(",]}", rest[n]) < 0 && rest[n:n+2] != ": " && rest[n:n+2] != ":\n" && rest[n:n+2] != " #" {
			n++
		}
		v.end = at + len(strings.TrimRight(rest[:n], " \t\n"))
	}
}

func (s scanner) flowValue(from int) *span {
	v := &span{from: from}
	s.inline(v, s.properties(v, func(int) bool { return true }))
	v.to = v.end
	return v
}

func (s scanner) flowEntries(v *span, at int) {
	if v.shape, v.flow = mapping, true; s.text[at] == '[' {
		v.shape = list
	}
	for at = s.skip(at + 1); at < len(s.text) && s.text[at] != ']' && s.text[at] != '}'; {
		e := entry{start: at, span: s.flowValue(at)}
		if v.shape == mapping {
			e.key = keyText(s.text[e.span.start:e.end])
			if colon := s.skip(e.to); strings.HasPrefix(s.text[colon:], ":") {
				e.span = s.flowValue(colon + 1)
			} else {
				e.span = &span{from: e.to, to: e.to, start: e.to, end: e.to}
			}
		}
		v.entries = append(v.entries, e)
		if at = s.skip(e.to); at < len(s.text) && (s.text[at] == ',' || at == e.start) {
			at = s.skip(at + 1)
		}
	}
	v.end = min(at+1, len(s.text))
}
