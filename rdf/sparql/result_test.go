package sparql_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/nquads"
	"github.com/taglift/taglift/rdf/sparql"
)

func TestWithout(t *testing.T) {
	for form, want := range map[string]string{"SELECT ?v": "1 | 3", "CONSTRUCT { :s :v ?v }": ":s :v 3", "ASK": "false"} {
		before := eval(t, form+" { VALUES ?v { 1 2 } }", nil, sparql.Options{})
		now := eval(t, form+" { VALUES ?v { 1 1 3 } }", nil, sparql.Options{})
		if got := show(now.Without(before)); got != want || show(now.Without(nil)) != show(now) {
			t.Errorf("%s: got %s", form, got)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	data := graph.New(nil, quads(t, `:s :v "=1+1", "-2.5", "a,\"b\"\n\t</literal>&", "é"@fr--rtl, <<( :a :b 1 )>> .`))
	r := eval(t, "SELECT ?v ?none { ?s :v ?v }", data, sparql.Options{})
	const one = `"1"^^<` + rdf.XSDInteger + `>`
	for format, want := range map[sparql.Format]string{
		sparql.CSV: "v,none\r\n'=1+1,\r\n-2.5,\r\n\"a,\"\"b\"\"\n\t</literal>&\",\r\né,\r\n\"<<( <urn:e:a> <urn:e:b> " + strings.ReplaceAll(one, `"`, `""`) + " )>>\",\r\n",
		sparql.TSV: "?v\t?none\n\"=1+1\"\t\n\"-2.5\"\t\n" + `"a,\"b\"\n\t</literal>&"` + "\t\n\"é\"@fr--rtl\t\n<<( <urn:e:a> <urn:e:b> " + one + " )>>\t\n",
	} {
		if got := written(t, r, format); got != want {
			t.Errorf("%s:\n got %q\nwant %q", format, got, want)
		}
	}
	if got := readJSON(t, written(t, r, sparql.JSON)); !sameResults(got, r, true, asItIs) {
		t.Errorf("JSON gives %s", show(got))
	}
	if got := readXML(t, written(t, r, sparql.XML)); !slices.EqualFunc(got.Rows[:3], r.Rows[:3], slices.Equal) {
		t.Errorf("XML gives %s", show(got))
	}
	if got := written(t, eval(t, "ASK {}", nil, sparql.Options{}), sparql.CSV); got != "boolean\r\ntrue\r\n" {
		t.Errorf("an ASK in CSV is %q", got)
	}
}

func oneCell(term string) string {
	return `{"head":{"vars":["v"]},"results":{"bindings":[{"v":` + term + `}]}}`
}

func TestReadJSONRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"<html>":                 "the results are not SPARQL JSON: invalid character '<'",
		`{"error":"busy"}`:       `there is neither "results" nor "boolean"`,
		strings.Repeat(" ", 300): "longer than the limit of 256 bytes",
		`{"head":{"vars":["a","b","c","d","e","f"]},"results":{"bindings":[{},{},{},{},{},{}]}}`: "more cells than the limit of 32",
		oneCell(`{"type":"uri","value":"urn:a> <b"}`):                                            `row 1 of the results, ?v: "urn:a> <b" is not an IRI`,
		oneCell(`{"type":"literal","value":1}`):                                                  `its "value" is not a string`,
		oneCell(`{"type":"literal","value":"","xml:lang":"e n"}`):                                `"e n" is not a language tag`,
	} {
		if _, err := sparql.ReadJSON(strings.NewReader(text), 256); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

// FuzzReadJSON checks that each term that is read can be written as RDF.
func FuzzReadJSON(f *testing.F) {
	f.Add(oneCell(`{"type":"bnode","value":"nodeID://b 1"}`))
	f.Add(oneCell(`{"type":"triple","value":{"subject":{"type":"bnode","value":""},"predicate":{"type":"uri","value":"urn:p"},"object":{"type":"typed-literal","value":"1","datatype":"urn:t"}}}`))
	f.Fuzz(func(t *testing.T, text string) {
		r, err := sparql.ReadJSON(strings.NewReader(text), 1<<16)
		if err != nil {
			return
		}
		w, iri := nquads.NewWriter(io.Discard, rdf.Options{}), rdf.IRI("urn:x")
		for _, term := range slices.Concat(r.Rows...) {
			if err := w.WriteQuad(rdf.Quad{Subject: iri, Predicate: iri, Object: term}); err != nil && !term.IsZero() {
				t.Fatal(err)
			}
		}
	})
}
