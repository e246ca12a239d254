package lex

import (
	"fmt"
	"strings"
)

// Kind says what a Token is, and what its Text holds.
type Kind uint8

// The kinds of token.
const (
	EOF          Kind = iota
	Invalid           // what is wrong
	IRI               // the reference, unescaped and perhaps relative
	PrefixedName      // prefix:local, with the local part unescaped
	Blank             // the label
	Variable          // the name
	String            // the unescaped text of "…"
	SingleString      // of '…'
	LongString        // of """…""" or '''…'''
	AtWord            // a language tag or a directive, without the @
	Integer           // the number as written
	Decimal           // likewise
	Double            // likewise
	Word              // a keyword, or any other bare name
	Punct             // the punctuation
)

// Token is a word of the input, and the place where it starts.
type Token struct {
	Kind         Kind
	Text         string
	Line, Column int
	Offset       int // in bytes
}

// Is reports whether t is the given punctuation.
func (t Token) Is(punct string) bool { return t.Kind == Punct && t.Text == punct }

// IsKeyword reports whether t is the given upper-case word, in any case.
func (t Token) IsKeyword(word string) bool {
	// Equal lengths keep out the non-ASCII letters that fold to K and S.
	return t.Kind == Word && len(t.Text) == len(word) && strings.EqualFold(t.Text, word)
}

// String describes t for an error message.
func (t Token) String() string {
	switch t.Kind {
	case EOF:
		return "the end of the input"
	case IRI:
		return fmt.Sprintf("<%.60s>", t.Text)
	case Blank:
		return fmt.Sprintf("_:%.60s", t.Text)
	case Variable:
		return fmt.Sprintf("the variable ?%.60s", t.Text)
	case AtWord:
		return fmt.Sprintf("@%.60s", t.Text)
	case String:
		return fmt.Sprintf("the string %.60q", t.Text)
	case SingleString:
		return "a string in single quotes"
	case LongString:
		return "a string in triple quotes"
	}
	return fmt.Sprintf("%.60q", t.Text)
}
