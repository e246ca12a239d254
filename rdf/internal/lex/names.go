package lex

import "strings"

// name scans a prefixed name or a bare word.
func (l *Lexer) name() (Kind, string, int) {
	n := 0
	if r, size := l.runeAt(0); isNameStart(r) {
		n = l.nameEnd(size, false)
	}
	switch {
	case l.at(n) == ':':
		n++
	case n == 0:
		return l.unexpected()
	default:
		return Word, string(l.rest[:n]), n
	}
	if r, _ := l.runeAt(n); isLabelStart(r) || r == ':' || r == '%' || r == '\\' {
		n = l.nameEnd(n, true)
	}
	// A local name cannot escape a backslash, so each one is only an escape.
	return PrefixedName, strings.ReplaceAll(string(l.rest[:n]), `\`, ""), n
}

// nameEnd returns the end of the name that goes on at offset i. A name may
// hold dots but not end with one. A local name may also hold colons and escapes.
func (l *Lexer) nameEnd(i int, local bool) int {
	for end := i; ; {
		r, size := l.runeAt(i)
		switch {
		case isNameChar(r), r == '.', local && r == ':':
		case local && r == '%' && isHex(l.at(i+1)) && isHex(l.at(i+2)):
			size = 3
		case local && r == '\\' && strings.ContainsRune("_~.-!$&'()*+,;=/?#@%", l.at(i+1)):
			size = 2
		default:
			return end
		}
		if i += size; r != '.' {
			end = i
		}
	}
}

func (l *Lexer) blank() (Kind, string, int) {
	if l.at(1) != ':' {
		return l.unexpected()
	}
	if r, _ := l.runeAt(2); !isLabelStart(r) {
		return Invalid, `"_:" needs a label after it`, 2
	}
	n := l.nameEnd(2, false)
	return Blank, string(l.rest[2:n]), n
}

func (l *Lexer) variable() (Kind, string, int) {
	n := 1
	r, size := l.runeAt(n)
	if !isLabelStart(r) {
		return Invalid, "a variable needs a name", n
	}
	for ; isNameChar(r) && r != '-'; r, size = l.runeAt(n) {
		n += size
	}
	return Variable, string(l.rest[1:n]), n
}

func (l *Lexer) atWord() (Kind, string, int) {
	if !isLetter(l.at(1)) {
		return Invalid, `"@" needs a language tag or a directive after it`, 1
	}
	n := 1
	for c := l.at(n); isLetter(c) || isDigit(c) || c == '-'; c = l.at(n) {
		n++
	}
	return AtWord, string(l.rest[1:n]), n
}
