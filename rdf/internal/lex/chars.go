package lex

import (
	"strings"
	"unicode/utf8"
)

// IsIRIText reports whether s can stand between < and > as it is.
func IsIRIText(s string) bool { return indexNotIRI(s) < 0 && utf8.ValidString(s) }

func indexNotIRI(s string) int {
	// A bit for each ASCII character that is refused, as this runs for most of the input.
	refused := [4]uint64{
		1<<(' '+1) - 1 | 1<<'"' | 1<<'<' | 1<<'>',
		1<<('\\'-64) | 1<<('^'-64) | 1<<('`'-64) | 1<<('{'-64) | 1<<('|'-64) | 1<<('}'-64),
	}
	for i := range len(s) {
		if c := s[i]; refused[c>>6]>>(c&63)&1 != 0 {
			return i
		}
	}
	return -1
}

// IsLabel reports whether s can follow "_:".
func IsLabel(s string) bool { return isName(s, isLabelStart) }

// IsPrefix reports whether s can be the name of a prefix.
func IsPrefix(s string) bool { return s == "" || isName(s, isNameStart) }

func isName(s string, isStart func(rune) bool) bool {
	for i, r := range s {
		if i == 0 && !isStart(r) || !isNameChar(r) && r != '.' {
			return false
		}
	}
	return s != "" && s[len(s)-1] != '.' && utf8.ValidString(s)
}

// IsPlainLocal reports whether s is a local name that needs no escape, and
// that parsers of every age agree on.
func IsPlainLocal(s string) bool {
	for i, r := range s {
		if !isLetter(r) && !isDigit(r) && r != '_' && (r != '-' || i == 0) {
			return false
		}
	}
	return true
}

// IsLanguage reports whether s has the shape of a language tag: subtags of one
// to eight letters and digits, with only letters in the first.
func IsLanguage(s string) bool {
	first := true
	for subtag := range strings.SplitSeq(s, "-") {
		if subtag == "" || len(subtag) > 8 {
			return false
		}
		for _, r := range subtag {
			if !isLetter(r) && (first || !isDigit(r)) {
				return false
			}
		}
		first = false
	}
	return true
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isHex(r rune) bool    { return isDigit(r) || 'a' <= r && r <= 'f' || 'A' <= r && r <= 'F' }

// isNameStart is the grammars' PN_CHARS_BASE.
func isNameStart(r rune) bool {
	if r < 0xC0 {
		return isLetter(r)
	}
	return r <= 0x2FF && r != 0xD7 && r != 0xF7 ||
		0x370 <= r && r <= 0x1FFF && r != 0x37E ||
		r == 0x200C || r == 0x200D ||
		0x2070 <= r && r <= 0x218F ||
		0x2C00 <= r && r <= 0x2FEF ||
		0x3001 <= r && r <= 0xD7FF ||
		0xF900 <= r && r <= 0xFDCF ||
		0xFDF0 <= r && r <= 0xFFFD ||
		0x10000 <= r && r <= 0xEFFFF
}

// isLabelStart is PN_CHARS_U or a digit.
func isLabelStart(r rune) bool { return isNameStart(r) || r == '_' || isDigit(r) }

// isNameChar is PN_CHARS.
func isNameChar(r rune) bool {
	return isLabelStart(r) || r == '-' || r == 0xB7 || 0x300 <= r && r <= 0x36F || r == 0x203F || r == 0x2040
}
