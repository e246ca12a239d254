package jsonld_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/formattest"
	"github.com/taglift/taglift/rdf/jsonld"
	"github.com/taglift/taglift/rdf/turtle"
)

func read(text string) ([][]rdf.Quad, error) {
	return formattest.Drain(jsonld.NewReader(strings.NewReader(text), rdf.Options{}))
}

func ExampleNewWriter() {
	quads, _ := turtle.NewReader(strings.NewReader(`<urn:oven> a <urn:Oven>; <urn:on> true; <urn:heat> 181.50; <urn:in> <urn:line1> .`), rdf.Options{}).ReadMessage()
	_ = jsonld.NewWriter(os.Stdout, rdf.Options{}).WriteMessage(quads)
	// Output:
	// {"@context":{"id":"@id","type":"@type","value":"@value","graph":"@graph","Oven":"urn:Oven","on":"urn:on","heat":"urn:heat","decimal":"http://www.w3.org/2001/XMLSchema#decimal","in":{"@id":"urn:in","@type":"@id"}},"graph":[{"id":"urn:oven","type":"Oven","on":true,"heat":{"value":"181.50","type":"decimal"},"in":"urn:line1"}]}
}

func TestNumbersAndDirectionsAreReadExactly(t *testing.T) {
	for value, want := range map[string]rdf.Term{
		`18446744073709551615`:                               rdf.Literal("18446744073709551615", rdf.XSDInteger),
		`0.30000000000000004`:                                rdf.Literal("3.0000000000000004E-1", rdf.XSDDouble),
		`{"@value":"a","@language":"ar","@direction":"rtl"}`: rdf.LangString("a", "ar", rdf.RightToLeft),
	} {
		got, err := read(`{"urn:p":` + value + `}`)
		if err != nil || got[0][0].Object != want {
			t.Fatalf("%s: got %v, %v", value, got, err)
		}
		again, _ := read(string(formattest.Log(t, jsonld.NewWriter, got)))
		formattest.WantSame(t, again, got)
	}
}

func TestContextsAreNeverFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a context was fetched") }))
	defer server.Close()
	for _, document := range []string{
		`{"@context":%q,"a":1}`, `{"@context":%q}`, `{"@context":{"@import":%q},"a":1}`,
		`{"urn:p":{"@context":[{},%q],"a":1}}`, `{"@context":{"a":{"@id":"urn:a","@context":%q}},"a":{"b":1}}`,
	} {
		_, err := read(fmt.Sprintf(document, server.URL))
		formattest.WantError(t, err, server.URL)
	}
}

func TestAContextAloneIsAnEmptyDocumentButNoMessageOfALog(t *testing.T) {
	for version, want := range map[rdf.Version]int{"": 1, rdf.Version12Messages: 0} {
		if got := formattest.Read(t, jsonld.NewReader(strings.NewReader("\uFEFF{\"@context\":{}}\r\n"), rdf.Options{Version: version})); len(got) != want {
			t.Errorf("version %q: %d messages, want %d", version, len(got), want)
		}
	}
}

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	terms := func(n int) (members string) {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, `"t%d":"urn:t",`, i)
		}
		return b.String() + `"p":"urn:p"`
	}
	for want, text := range map[string]string{
		"line 1, column 1: there is no JSON":         "",
		"line 2, column 1: expected a JSON object":   "{}\n42",
		"line 3, column 8: invalid character 'x'":    "{}\n{\n  \"é\": x}",
		"line 2, column 6: the input ends within":    "{}\n{\"a\":",
		`line 2, column 1: "oven" is not an IRI`:     "{}\n" + `{"@id":"oven","urn:p":1}`,
		"line 1, column 1: this is JSON but not":     `{"temp":181.5}`,
		"JSON but not JSON-LD":                       `[{"@context":{"@vocab":"urn:v:"}},{"@id":"urn:a","name":"a"}]`,
		"in string literal":                          "{\"a\n{}",
		"not UTF-8":                                  "{\"urn:p\":\"\xff\"}",
		"out of range":                               `{"urn:p":1e999}`,
		"invalid @id value":                          `{"@id":1}`,
		"nesting is deeper than the limit of 64":     strings.Repeat("[", 65),
		"more values than the limit":                 "[" + strings.Repeat("0,", 1_000_000),
		"more terms than the limit of 10000":         `{"@context":{` + terms(10_000) + `},"p":1}`,
		"size times that of its contexts":            `{"@context":{` + terms(5000) + `},"p":[` + strings.Repeat(`{"@context":{}},`, 5000) + `1]}`,
		"times that of its contexts is over the lim": `{"@context":{"x":"urn:` + strings.Repeat("x", 100_000) + `:"},"@type":[` + strings.Repeat(`"x:a",`, 20_000) + `"x:a"]}`,
	} {
		_, err := read(text)
		formattest.WantError(t, err, want)
	}
}

// FuzzReader wants a syntax error, or quads that are the same when written and read again.
func FuzzReader(f *testing.F) {
	for line := range strings.Lines(features) {
		f.Add(line)
	}
	f.Add("{\"@context\":{\"a\":\"urn:a\"}}\n{}\n{\"a\":1}")
	f.Add(string(formattest.Log(f, jsonld.NewWriter, formattest.NewDice(6, true).Messages(3))))
	f.Fuzz(func(t *testing.T, text string) {
		messages, err := read(text)
		if _, ok := errors.AsType[*rdf.SyntaxError](err); err != nil && !ok {
			t.Fatal(err)
		}
		log := formattest.Log(t, jsonld.NewWriter, messages)
		formattest.WantSame(t, formattest.Read(t, jsonld.NewReader(bytes.NewReader(log), rdf.Options{Version: rdf.Version12Messages})), messages)
	})
}
