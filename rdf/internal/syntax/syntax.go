// Package syntax reads and writes N-Triples, N-Quads, Turtle and TriG, and
// parses the part of SPARQL that is Turtle with variables.
package syntax

import (
	"errors"
	"fmt"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/iri"
	"github.com/taglift/taglift/rdf/internal/lex"
)

// Syntax is one of the grammars. Its value is its name.
type Syntax string

// The syntaxes.
const (
	NTriples Syntax = "N-Triples"
	NQuads   Syntax = "N-Quads"
	Turtle   Syntax = "Turtle"
	TriG     Syntax = "TriG"
	sparql   Syntax = "SPARQL"
)

func (s Syntax) isLines() bool   { return s == NTriples || s == NQuads }
func (s Syntax) hasGraphs() bool { return s == NQuads || s == TriG }

// The limits on input. rdf.Options can change those that are defaults.
const (
	defaultTokenBytes   = 4 << 20
	defaultMessageQuads = 250_000
	defaultMessageBytes = 64 << 20

	maxDepth       = 64
	maxPrefixes    = 1024
	maxPrefixBytes = 4096 // a name and its namespace together
	maxErrors      = 100

	// A query is kept whole, so what its shorthands expand to is bounded too.
	maxQueryIRIBytes   = 16 << 20
	maxTemplateTriples = 10_000
)

func orDefault(limit, fallback int) int {
	if limit <= 0 {
		return fallback
	}
	return limit
}

// checkVersion says why a version cannot hold an object, or returns nil.
func checkVersion(v rdf.Version, object rdf.Term) error {
	if object.Kind() != rdf.KindTriple && object.Direction() == rdf.NoDirection {
		return nil
	}
	switch plain := rdf.Version(strings.TrimSuffix(string(v), "-messages")); {
	case plain == "" || plain == rdf.Version12:
	case object.Kind() == rdf.KindTriple:
		return fmt.Errorf("version %s has no triple terms", v)
	case plain == rdf.Version11:
		return fmt.Errorf("version %s has no base directions", v)
	}
	return nil
}

// checkIRI holds an IRI to the grammars, which ask less than RFC 3987 does.
func checkIRI(s string) error {
	if !iri.IsAbsolute(s) || !lex.IsIRIText(s) {
		_, err := rdf.ParseIRI(s)
		return err
	}
	return nil
}

func checkLanguage(tag string) error {
	if !lex.IsLanguage(tag) {
		return fmt.Errorf("%.60q is not a language tag", tag)
	}
	return nil
}

func checkDatatype(datatype string) error {
	if datatype == rdf.RDFLangString || datatype == rdf.RDFDirLangString {
		return errors.New("a literal of this datatype needs a language tag")
	}
	return nil
}

func checkPrefix(p rdf.Prefix) error {
	if !lex.IsPrefix(p.Name) {
		return fmt.Errorf("%.60q cannot be the name of a prefix", p.Name)
	}
	if err := checkIRI(p.IRI); err != nil {
		return fmt.Errorf("prefix %.60q: %w", p.Name, err)
	}
	return nil
}
