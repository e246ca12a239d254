package rdf

import "unicode/utf8"

// Append appends t in canonical N-Triples form: a variable as ?name, and the
// zero Term as nothing. It allocates only to grow b.
//
// IRIs, labels and language tags are written as they are. A Writer checks them
// first; other callers must know that they are valid.
func (t Term) Append(b []byte) []byte {
	switch t.kind {
	case KindIRI:
		return append(append(append(b, '<'), t.value...), '>')
	case KindBlank:
		return append(append(b, "_:"...), t.value...)
	case KindVariable:
		return append(append(b, '?'), t.value...)
	case KindLiteral:
		return t.appendLiteral(b)
	case KindTriple:
		triple := t.triple.Value()
		b = triple.Subject.Append(append(b, "<<( "...))
		b = triple.Predicate.Append(append(b, ' '))
		b = triple.Object.Append(append(b, ' '))
		return append(b, " )>>"...)
	}
	return b
}

func (t Term) appendLiteral(b []byte) []byte {
	b = AppendQuoted(b, t.value)
	if !t.tagged {
		if t.note == XSDString {
			return b
		}
		return append(append(append(b, "^^<"...), t.note...), '>')
	}
	b = append(append(b, '@'), t.note...)
	switch t.direction {
	case LeftToRight:
		b = append(b, "--ltr"...)
	case RightToLeft:
		b = append(b, "--rtl"...)
	}
	return b
}

// String returns t in the form that Append gives it.
func (t Term) String() string { return string(t.Append(make([]byte, 0, 128))) }

// AppendQuoted appends text in double quotes, escaped as canonical N-Triples
// requires. The result is also a string in Turtle, SPARQL and JSON. Each byte
// that is not valid UTF-8 becomes U+FFFD.
func AppendQuoted(b []byte, text string) []byte {
	b = append(b, '"')
	done := 0
	for i := 0; i < len(text); {
		c := text[i]
		if ' ' <= c && c <= '~' && c != '"' && c != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case r == utf8.RuneError:
			b = utf8.AppendRune(append(b, text[done:i]...), r)
			done = i + size
		case r < utf8.RuneSelf, r == 0xFFFE, r == 0xFFFF:
			b = appendEscape(append(b, text[done:i]...), r)
			done = i + size
		}
		i += size
	}
	return append(append(b, text[done:]...), '"')
}

func appendEscape(b []byte, r rune) []byte {
	switch r {
	case '"', '\\':
		return append(b, '\\', byte(r))
	case '\b':
		return append(b, `\b`...)
	case '\t':
		return append(b, `\t`...)
	case '\n':
		return append(b, `\n`...)
	case '\f':
		return append(b, `\f`...)
	case '\r':
		return append(b, `\r`...)
	}
	const hex = "0123456789ABCDEF"
	return append(b, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
