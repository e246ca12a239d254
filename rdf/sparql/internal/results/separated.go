package results

import (
	"io"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/syntax"
	"github.com/taglift/taglift/rdf/internal/xsd"
)

// WriteCSV writes the plain text of each term.
func (t Table) WriteCSV(w io.Writer) error { return t.writeSeparated(w, ',', "\r\n", appendCSV) }

// WriteTSV writes each term as Turtle does.
func (t Table) WriteTSV(w io.Writer) error {
	return t.writeSeparated(w, '\t', "\n", func(b []byte, term rdf.Term) []byte { return syntax.AppendTerm(b, term, nil) })
}

func (t Table) writeSeparated(w io.Writer, separator byte, end string, appendTerm func([]byte, rdf.Term) []byte) error {
	if t.IsBoolean {
		t.Variables, t.Rows = []string{"boolean"}, [][]rdf.Term{{new(xsd.Bool(t.Boolean)).Term()}}
	}
	appendRow := func(b []byte, row []rdf.Term) []byte {
		for i, term := range row {
			b = appendTerm(separate(b, i > 0, separator), term)
		}
		return append(b, end...)
	}
	head := make([]rdf.Term, len(t.Variables))
	for i, name := range t.Variables {
		head[i] = rdf.Variable(name)
	}
	return t.write(w, appendRow(nil, head), "", appendRow)
}

func appendCSV(b []byte, t rdf.Term) []byte {
	text := t.Value()
	switch {
	case t.Kind() == rdf.KindBlank || t.Kind() == rdf.KindTriple:
		text = t.String()
	case isFormula(t):
		text = "'" + text
	}
	if strings.ContainsAny(text, "\",\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return append(b, text...)
}

// isFormula reports whether a spreadsheet might run a term's text. A number or
// a duration with a sign is harmless.
func isFormula(t rdf.Term) bool {
	if t.Value() == "" || !strings.ContainsAny(t.Value()[:1], "=+-@\t\r") {
		return false
	}
	asNumber := xsd.Of(rdf.Literal(t.Value(), rdf.XSDDouble))
	return !asNumber.IsNumber() && xsd.Of(t).Kind != xsd.Duration
}
