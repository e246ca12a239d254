// Package results reads and writes the standard formats for the results of
// SELECT and ASK.
package results

import (
	"io"
	"iter"

	"github.com/taglift/taglift/rdf"
)

// Table is the result of a SELECT or, if IsBoolean, of an ASK.
type Table struct {
	Variables          []string
	Rows               [][]rdf.Term
	IsBoolean, Boolean bool
}

// write writes the rows between a head and a foot, in pieces of a good size.
func (t Table) write(w io.Writer, head []byte, foot string, appendRow func([]byte, []rdf.Term) []byte) error {
	b := head
	for _, row := range t.Rows {
		if b = appendRow(b, row); len(b) >= 32<<10 {
			if _, err := w.Write(b); err != nil {
				return err
			}
			b = b[:0]
		}
	}
	_, err := w.Write(append(b, foot...))
	return err
}

func separate(b []byte, needed bool, separator byte) []byte {
	if needed {
		return append(b, separator)
	}
	return b
}

// kindName returns what JSON and XML call the kind of a term.
func kindName(t rdf.Term) string {
	switch t.Kind() {
	case rdf.KindIRI:
		return "uri"
	case rdf.KindBlank:
		return "bnode"
	case rdf.KindTriple:
		return "triple"
	}
	return "literal"
}

// attributes yields what JSON and XML say of a literal, beside its text.
func attributes(t rdf.Term) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		switch {
		case t.Language() == "":
			if t.Kind() == rdf.KindLiteral && t.Datatype() != rdf.XSDString {
				yield("datatype", t.Datatype())
			}
		case !yield("xml:lang", t.Language()):
		case t.Direction() == rdf.LeftToRight:
			yield("its:dir", "ltr")
		case t.Direction() == rdf.RightToLeft:
			yield("its:dir", "rtl")
		}
	}
}
