package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
)

// WriteJSON writes SPARQL Query Results JSON, with a row on each line.
func (t Table) WriteJSON(w io.Writer) error {
	if t.IsBoolean {
		_, err := fmt.Fprintf(w, "{\"head\":{},\"boolean\":%t}\n", t.Boolean)
		return err
	}
	head := []byte(`{"head":{"vars":[`)
	for i, name := range t.Variables {
		head = rdf.AppendQuoted(separate(head, i > 0, ','), name)
	}
	first := true
	return t.write(w, append(head, `]},"results":{"bindings":[`...), "\n]}}\n", func(b []byte, row []rdf.Term) []byte {
		b = append(separate(b, !first, ','), "\n{"...)
		first = false
		for i, term := range row {
			if !term.IsZero() {
				b = rdf.AppendQuoted(separate(b, b[len(b)-1] != '{', ','), t.Variables[i])
				b = appendJSON(append(b, ':'), term)
			}
		}
		return append(b, '}')
	})
}

func appendJSON(b []byte, t rdf.Term) []byte {
	b = append(append(append(b, `{"type":"`...), kindName(t)...), `","value":`...)
	if t.Kind() == rdf.KindTriple {
		b = appendJSON(append(b, `{"subject":`...), t.Triple().Subject)
		b = appendJSON(append(b, `,"predicate":`...), t.Triple().Predicate)
		return append(appendJSON(append(b, `,"object":`...), t.Triple().Object), "}}"...)
	}
	b = rdf.AppendQuoted(b, t.Value())
	for name, value := range attributes(t) {
		b = rdf.AppendQuoted(append(rdf.AppendQuoted(append(b, ','), name), ':'), value)
	}
	return append(b, '}')
}

const (
	// maxTripleDepth bounds the nesting of the triple terms that are read.
	maxTripleDepth = 16

	// bytesPerCell bounds rows times variables by the limit on bytes: a row
	// that leaves them all unbound takes three bytes of input, however wide it is.
	bytesPerCell = 8
)

type jsonTerm struct {
	Type, Datatype string
	Value          json.RawMessage
	Language       string `json:"xml:lang"`
	Direction      string `json:"its:dir"`
}

// ReadJSON reads SPARQL Query Results JSON. It checks each term, as these come
// from elsewhere and may be written out again.
func ReadJSON(r io.Reader, maxBytes int64) (Table, error) {
	text, err := io.ReadAll(io.LimitReader(r, min(maxBytes, math.MaxInt64-1)+1))
	if err != nil {
		return Table{}, err
	}
	if int64(len(text)) > maxBytes {
		return Table{}, fmt.Errorf("the results are longer than the limit of %d bytes", maxBytes)
	}
	var document struct {
		Head    struct{ Vars []string }
		Boolean *bool
		Results *struct{ Bindings []map[string]jsonTerm }
	}
	switch err := json.Unmarshal(text, &document); {
	case err != nil:
		return Table{}, fmt.Errorf("the results are not SPARQL JSON: %w", err)
	case document.Boolean != nil:
		return Table{IsBoolean: true, Boolean: *document.Boolean}, nil
	case document.Results == nil:
		return Table{}, errors.New(`the results are not SPARQL JSON: there is neither "results" nor "boolean"`)
	case int64(len(document.Head.Vars))*int64(len(document.Results.Bindings)) > maxBytes/bytesPerCell:
		return Table{}, fmt.Errorf("the results have more cells than the limit of %d", maxBytes/bytesPerCell)
	}
	t := Table{Variables: document.Head.Vars}
	for n, binding := range document.Results.Bindings {
		row := make([]rdf.Term, len(t.Variables))
		for i, name := range t.Variables {
			if j, ok := binding[name]; ok {
				if row[i], err = j.term(0); err != nil {
					return Table{}, fmt.Errorf("row %d of the results, ?%.60s: %w", n+1, name, err)
				}
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t, nil
}

func (j jsonTerm) term(depth int) (rdf.Term, error) {
	if j.Type == "triple" {
		return j.triple(depth + 1)
	}
	var value string
	if json.Unmarshal(j.Value, &value) != nil {
		return rdf.Term{}, errors.New(`its "value" is not a string`)
	}
	switch j.Type {
	case "uri":
		return rdf.ParseIRI(value)
	case "bnode":
		return rdf.Blank(safeLabel(value)), nil
	case "literal", "typed-literal":
		return j.literal(value)
	}
	return rdf.Term{}, fmt.Errorf("%.60q is no type of term", j.Type)
}

// safeLabel turns any label, such as "nodeID://b1", into one that every syntax
// allows. Different labels stay different.
func safeLabel(label string) string {
	var b []byte
	for _, c := range []byte(label) {
		if '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' {
			b = append(b, c)
		} else {
			b = append(strconv.AppendUint(append(b, '_'), uint64(c), 16), '_')
		}
	}
	return string(separate(b, label == "", '_'))
}

func (j jsonTerm) literal(text string) (rdf.Term, error) {
	switch {
	case lex.IsLanguage(j.Language):
		direction := map[string]rdf.Direction{"ltr": rdf.LeftToRight, "rtl": rdf.RightToLeft}[j.Direction]
		return rdf.LangString(text, j.Language, direction), nil
	case j.Language != "" || j.Datatype == rdf.RDFLangString || j.Datatype == rdf.RDFDirLangString:
		return rdf.Term{}, fmt.Errorf("%.60q is not a language tag", j.Language)
	case j.Datatype == "":
		return rdf.String(text), nil
	}
	_, err := rdf.ParseIRI(j.Datatype)
	return rdf.Literal(text, j.Datatype), err
}

func (j jsonTerm) triple(depth int) (rdf.Term, error) {
	if depth > maxTripleDepth {
		return rdf.Term{}, fmt.Errorf("nesting is deeper than the limit of %d", maxTripleDepth)
	}
	var parts struct{ Subject, Predicate, Object jsonTerm }
	if json.Unmarshal(j.Value, &parts) != nil {
		return rdf.Term{}, errors.New(`its "value" is not a triple`)
	}
	var terms [3]rdf.Term
	for i, part := range [...]jsonTerm{parts.Subject, parts.Predicate, parts.Object} {
		var err error
		if terms[i], err = part.term(depth); err != nil {
			return rdf.Term{}, err
		}
	}
	if kind := terms[0].Kind(); kind != rdf.KindIRI && kind != rdf.KindBlank || terms[1].Kind() != rdf.KindIRI {
		return rdf.Term{}, errors.New("a triple term has a subject or a predicate that RDF does not allow")
	}
	return rdf.TripleTerm(rdf.Triple{Subject: terms[0], Predicate: terms[1], Object: terms[2]}), nil
}
