package rdf

import (
	"fmt"

	"github.com/taglift/taglift/rdf/internal/iri"
)

// ParseIRI returns the term for text, which must be an IRI by RFC 3987: it has
// a scheme, and may have a fragment. Nothing is normalised.
func ParseIRI(text string) (Term, error) {
	if err := iri.Validate(text); err != nil {
		return Term{}, fmt.Errorf("%.200q is not an IRI: %w", text, err)
	}
	return IRI(text), nil
}

// SyntaxError is a mistake in a text, or a limit that the text exceeds. Line
// and Column count from 1, and Column counts characters.
type SyntaxError struct {
	Line, Column int
	Message      string
}

// Error returns "line L, column C: message".
func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}
