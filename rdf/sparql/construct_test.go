package sparql_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql"
)

func predeclared() []rdf.Prefix {
	return []rdf.Prefix{{Name: "e", IRI: "urn:e:"}, {Name: "f", IRI: "urn:f:"}}
}

func ExampleParseConstruct() {
	c, err := sparql.ParseConstruct(`CONSTRUCT {
		?observation sosa:madeBySensor ?sensor ;
			sosa:hasSimpleResult ?value .
	}`, []rdf.Prefix{{Name: "sosa", IRI: "http://www.w3.org/ns/sosa/"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, t := range c.Triples {
		fmt.Println(c.Lines[t.Object], t.Subject, t.Predicate, t.Object)
	}
	// Output:
	// 2 ?observation <http://www.w3.org/ns/sosa/madeBySensor> ?sensor
	// 3 ?observation <http://www.w3.org/ns/sosa/hasSimpleResult> ?value
}

func TestTriples(t *testing.T) {
	short := strings.NewReplacer(rdf.RDF, "rdf:", rdf.XSD, "xsd:", "urn:e:", "")
	for text, want := range map[string]string{
		`CONSTRUCT {}`:                               ``,
		`construct { ?s $p ?o } where {}`:            `?s ?p ?o`,
		`CONSTRUCT { ?s a e:C, e:D ;; . } {}`:        `?s <rdf:type> <C> | ?s <rdf:type> <D>`,
		`CONSTRUCT { ?s ?p TRUE, 1.5, 'x'@EN }`:      `?s ?p "true"^^<xsd:boolean> | ?s ?p "1.5"^^<xsd:decimal> | ?s ?p "x"@en`,
		`CONSTRUCT { ?s ?p [ e:q ?o ]. _:b ?p ?o.}`:  `?s ?p _:_1 | _:_1 <q> ?o | _:b ?p ?o`,
		`CONSTRUCT { (?o) }`:                         `_:_1 <rdf:first> ?o | _:_1 <rdf:rest> <rdf:nil>`,
		`CONSTRUCT { ?s ?p ?o ~ ?r {| e:q 'x' |} }`:  `?s ?p ?o | ?r <rdf:reifies> <<( ?s ?p ?o )>> | ?r <q> "x"`,
		`BASE <http://h/a/> CONSTRUCT {<b> ?p <..>}`: `<http://h/a/b> ?p <http://h/>`,
		"\uFEFFVERSION '1.2' # note\r\nCONSTRUCT {}": ``,
	} {
		c, err := sparql.ParseConstruct(text, predeclared())
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		var triples []string
		for _, triple := range c.Triples {
			triples = append(triples, short.Replace(fmt.Sprint(triple.Subject, triple.Predicate, triple.Object)))
		}
		if got := strings.Join(triples, " | "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestPrefixesAndLines(t *testing.T) {
	given := predeclared()
	c, err := sparql.ParseConstruct("PREFIX g: <urn:g:> PREFIX e: <urn:new:>\nCONSTRUCT {\n?s e:p _:b ,\n[] , $s ,\n<<( ?s ?p _:b )>> }", given)
	if err != nil {
		t.Fatal(err)
	}
	prefixes := []rdf.Prefix{{Name: "e", IRI: "urn:new:"}, {Name: "f", IRI: "urn:f:"}, {Name: "g", IRI: "urn:g:"}}
	if !slices.Equal(c.Prefixes, prefixes) || !slices.Equal(given, predeclared()) {
		t.Errorf("the prefixes are %v, and the caller's are now %v", c.Prefixes, given)
	}
	lines := map[rdf.Term]int{rdf.Variable("s"): 3, rdf.Blank("b"): 3, c.Triples[1].Object: 4, rdf.Variable("p"): 5}
	if !maps.Equal(c.Lines, lines) {
		t.Errorf("the lines are %v, want %v", c.Lines, lines)
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string][]string{
		``:                               {`1:1 expected PREFIX, BASE or CONSTRUCT, found the end of the input`},
		`SELECT * { ?s ?p ?o }`:          {`1:1 expected PREFIX, BASE or CONSTRUCT, found "SELECT"`},
		`CONSTRUCT WHERE { ?s ?p ?o }`:   {`1:11 expected "{", found "WHERE"`},
		`CONSTRUCT { ?s ?p ?o .`:         {`1:23 expected "}"`},
		`CONSTRUCT {} WHERE { ?s ?p 1 }`: {`1:22 a template's WHERE can hold only BIND`},
		`CONSTRUCT {} WHERE {`:           {`1:21 expected "}"`},
		`CONSTRUCT {} WHERE`:             {`1:19 expected "{"`},
		`CONSTRUCT {} LIMIT 1`:           {`1:14 expected the end of the template`},
		`CONSTRUCT { ?s ?p <urn:100%> }`: {`1:19 "urn:100%" is not an IRI`},
		`CONSTRUCT { ? ?p ?o }`:          {`1:13 a variable needs a name`},
		"PREFIX g <urn:g:>\nPREFIX h: <h>\nCONSTRUCT { ?s h:p x:a ; y:p ?o }": {
			`1:8 expected a prefix`, `2:11 <h> is relative`, `3:20 the prefix "x:"`, `3:26 the prefix "y:"`,
		},
		"CONSTRUCT {\n?s ?p .\n?s ?p <urn:a b.c> .\n'x' ?p ?o .\n?s ?p [ ?q 'a.\\z' ] .\n?s ?p ?o\n?s ?p ?o } WHERE { 1 }": {
			`2:7 expected an object`, `3:7 an IRI cannot hold ' '`, `4:1 expected a subject`,
			`5:12 a backslash cannot escape 'z'`, `7:1 expected "." or ";"`, `7:20 a template's WHERE`,
		},
	} {
		_, err := sparql.ParseConstruct(text, predeclared())
		got := mistakes(t, err)
		if !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Errorf("%s:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestBadPredeclaredPrefix(t *testing.T) {
	_, err := sparql.ParseConstruct("CONSTRUCT {}", []rdf.Prefix{{Name: "e", IRI: "urn:a> b"}})
	if got := mistakes(t, err); len(got) != 1 || !strings.Contains(got[0], `prefix "e"`) {
		t.Errorf("got %q", got)
	}
}

func TestErrorsAreBounded(t *testing.T) {
	_, err := sparql.ParseConstruct("CONSTRUCT {"+strings.Repeat(" .", 500)+"}", nil)
	if got := len(mistakes(t, err)); got != 100 {
		t.Errorf("got %d errors, want 100", got)
	}
}

func FuzzParseConstruct(f *testing.F) {
	f.Add(`BASE <http://h/> PREFIX g: <g#> CONSTRUCT { ?s a g:C ; e:p (1 [ $p "x"@en ]) {| ?p << ?s ?p 2 >> |} } WHERE {}`)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := sparql.ParseConstruct(text, predeclared())
		if err != nil {
			mistakes(t, err)
			return
		}
		for _, triple := range c.Triples {
			for _, term := range []rdf.Term{triple.Subject, triple.Predicate, triple.Object} {
				if kind := term.Kind(); term.IsZero() || (kind == rdf.KindVariable || kind == rdf.KindBlank) && c.Lines[term] == 0 {
					t.Fatalf("%v has a term that is missing or has no line", triple)
				}
			}
		}
	})
}

// mistakes returns "line:column message" for each of the joined errors.
func mistakes(t *testing.T, err error) []string {
	t.Helper()
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		t.Fatalf("got %v, want joined errors", err)
	}
	var all []string
	for _, err := range joined.Unwrap() {
		e, ok := errors.AsType[*rdf.SyntaxError](err)
		if !ok {
			t.Fatalf("%v is not a SyntaxError", err)
		}
		all = append(all, fmt.Sprintf("%d:%d %s", e.Line, e.Column, e.Message))
	}
	return all
}
