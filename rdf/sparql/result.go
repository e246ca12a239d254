package sparql

import (
	"fmt"
	"io"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql/internal/results"
)

// Result is the answer to a query. Its Form says which fields are set.
type Result struct {
	Form Form

	// Variables and Rows answer a SELECT. A row has a term for each variable,
	// which is the zero Term where that is unbound.
	Variables []string
	Rows      [][]rdf.Term

	// Boolean answers an ASK.
	Boolean bool

	// Quads answer a CONSTRUCT or a DESCRIBE. They are in the default graph,
	// and each comes once.
	Quads []rdf.Quad
}

// Without returns what r has and other, which may be nil, lacks: ISTREAM is
// now.Without(before), and DSTREAM is before.Without(now). A row that r has
// three times and other once is left twice. An ASK is true if only r is.
func (r *Result) Without(other *Result) *Result {
	if other == nil {
		return r
	}
	rest := &Result{Form: r.Form, Variables: r.Variables, Boolean: r.Boolean && !other.Boolean}
	rest.Quads = without(r.Quads, other.Quads, func(q rdf.Quad) rdf.Quad { return q })
	var key []byte
	rest.Rows = without(r.Rows, other.Rows, func(row []rdf.Term) string {
		key = key[:0]
		for _, term := range row {
			key = append(term.Append(key), '\n')
		}
		return string(key)
	})
	return rest
}

func without[T any, K comparable](all, others []T, key func(T) K) (rest []T) {
	counts := make(map[K]int, len(others))
	for _, item := range others {
		counts[key(item)]++
	}
	for _, item := range all {
		if k := key(item); counts[k] > 0 {
			counts[k]--
		} else {
			rest = append(rest, item)
		}
	}
	return rest
}

// Format is a standard format for the results of SELECT and ASK. Its value is
// its media type.
type Format string

// The formats. CSV and TSV have no form for an ASK, so it is written as one
// column named "boolean".
const (
	JSON Format = "application/sparql-results+json"
	XML  Format = "application/sparql-results+xml"
	CSV  Format = "text/csv"
	TSV  Format = "text/tab-separated-values"
)

// Write writes the result of a SELECT or an ASK. For the other forms, give
// Quads to an rdf.Writer.
//
// In CSV, text that a spreadsheet would run as a formula gets an apostrophe
// before it. In XML, a character that it cannot hold becomes U+FFFD.
func (r *Result) Write(w io.Writer, f Format) error {
	if r.Form == FormConstruct || r.Form == FormDescribe {
		return fmt.Errorf("the result of %s is a graph, which %s cannot hold", r.Form, f)
	}
	t := results.Table{Variables: r.Variables, Rows: r.Rows, IsBoolean: r.Form == FormAsk, Boolean: r.Boolean}
	switch f {
	case JSON:
		return t.WriteJSON(w)
	case XML:
		return t.WriteXML(w)
	case CSV:
		return t.WriteCSV(w)
	case TSV:
		return t.WriteTSV(w)
	}
	return fmt.Errorf("%q is not a format for results", f)
}

// ReadJSON reads results in the format JSON, and fails if there are more than
// maxBytes of them.
func ReadJSON(r io.Reader, maxBytes int64) (*Result, error) {
	t, err := results.ReadJSON(r, maxBytes)
	switch {
	case err != nil:
		return nil, err
	case t.IsBoolean:
		return &Result{Form: FormAsk, Boolean: t.Boolean}, nil
	}
	return &Result{Form: FormSelect, Variables: t.Variables, Rows: t.Rows}, nil
}
