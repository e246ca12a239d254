package lex

import "strings"

// Mode says which of SPARQL's operators are tokens.
type Mode uint8

// The modes. Each has the tokens of the one before.
const (
	Data       Mode = iota
	Pattern         // with the operators of paths
	Expression      // with "<" where it starts no IRI
)

// operator returns the length of the operator that comes next, or 0.
func (l *Lexer) operator() int {
	c, next := l.at(0), l.at(1)
	switch c {
	case '*', '/', '=':
		return 1
	case '<':
		if l.Mode != Expression || l.startsIRI() {
			return 0
		}
		fallthrough
	case '!', '>':
		switch {
		case next == '=':
			return 2
		case c != '>' || next != '>':
			return 1
		}
	case '&', '|':
		switch {
		case next == c:
			return 2
		case c == '|':
			return 1
		}
	case '^':
		if next != '^' {
			return 1
		}
	case '+', '-':
		if !isDigit(next) && (next != '.' || !isDigit(l.at(2))) {
			return 1
		}
	case '?':
		if r, _ := l.runeAt(1); !isLabelStart(r) {
			return 1
		}
	}
	return 0
}

func (l *Lexer) startsIRI() bool {
	n := 1
	for l.at(n) > ' ' && !strings.ContainsRune("<>\"{}|^`", l.at(n)) {
		n++
	}
	return l.at(n) == '>'
}
