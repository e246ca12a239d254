package sparql_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/internal/suitetest"
	"github.com/taglift/taglift/rdf/sparql"
)

func TestQueryErrors(t *testing.T) {
	const window = "SELECT * FROM NAMED WINDOW :w ON :s "
	for text, want := range map[string]string{
		"":                                                 `1:1 expected SELECT, CONSTRUCT, ASK or DESCRIBE, found the end of the input`,
		"SELECT ?s\nWHERE {\n  ?s ?p }":                    `3:9 expected an object, found "}"`,
		"SELECT * { ?s ?p ?o ?s ?p ?o }":                   `1:21 expected ".", ";" or "}", found the variable ?s`,
		"SELECT * { ?s x:p ?o }":                           `1:15 the prefix "x:" is not declared`,
		"SELECT * { ?s <a b> ?o }":                         `1:15 an IRI cannot hold ' '; write %20`,
		"SELECT * { ?s ?p ?o FILTER ?o > 1 }":              `1:28 expected an expression in brackets, found the variable ?o`,
		"SELECT * { FILTER (?o == 1) }":                    `1:24 expected an expression, found "="`,
		"SELECT * { FILTER (?o = hot) }":                   `1:25 unexpected "hot"; a variable starts with "?", and text goes in quotes`,
		"SELECT * { FILTER (contayns(?a, ?b)) }":           `1:20 there is no function "contayns"; did you mean CONTAINS?`,
		"SELECT * { FILTER (SUBSTR(?a)) }":                 `1:20 SUBSTR takes 2 or 3 arguments, not 1`,
		"SELECT * { FILTER (AVG(?a) > 1) }":                `1:20 "AVG" is an aggregate, which can be only in SELECT, HAVING or ORDER BY, and not inside another`,
		"SELECT ?s (AVG(?o) AS ?m) { ?s ?p ?o }":           `1:8 ?s must be in GROUP BY, or inside an aggregate such as SAMPLE`,
		"SELECT * { ?s ?p ?o BIND (1 AS ?o) }":             `1:32 ?o is already bound, so BIND cannot bind it`,
		"SELECT * { VALUES (?a ?b) { (1) } }":              `1:29 this row needs 2 values, not 1; write UNDEF for none`,
		"SELECT * { ?s ?p <<( ?a ?b ?c )>> }":              `1:18 a pattern cannot have a triple term, which is SPARQL 1.2; match it with a variable`,
		"INSERT DATA { :a :b :c }":                         `1:1 "INSERT" starts an update, and only queries are supported`,
		"SELECT * { WINDOW :w {} }":                        `1:19 the window ":w" is not declared by FROM NAMED WINDOW`,
		window + "[RANGE 10] {}":                           `1:44 expected a duration such as PT10S, PT5M or PT1H, found "10"`,
		window + "[RANGE P1M] {}":                          `1:44 "P1M" is no fixed length of time that a window can have: use days, hours, minutes and seconds, as in PT1M for a minute`,
		window + "[RANGE PT1M STEP PT0S] {}":               `1:54 a window's range and step must be longer than zero`,
		"REGISTER ISTREAM :o AS SELECT DSTREAM * {}":       `1:31 the query is registered as ISTREAM, and cannot also be DSTREAM`,
		"ASK " + strings.Repeat("{", 100):                  `1:69 nesting is deeper than the limit of 64`,
		"ASK { FILTER " + strings.Repeat("(", 100):         `1:77 nesting is deeper than the limit of 64`,
		"ASK { ?s " + strings.Repeat("(", 100):             `1:73 nesting is deeper than the limit of 64`,
		"ASK { FILTER (1" + strings.Repeat("*1", 6000):     `1:10011 there are more patterns and operators than the limit of 5000`,
		"ASK { ?s ?p (" + strings.Repeat("1 ", 2000) + ")": `1:2010 there are more variables and blank nodes than the limit of 1000`,
		"CONSTRUCT { ?s ?p (" + strings.Repeat("1 ", 6000): `1:10020 a template has more triples than the limit of 10000`,
		"BASE <urn:" + strings.Repeat("x", 1<<19) + "> DESCRIBE" + strings.Repeat(" <>", 99): `1:524403 written in full, the IRIs are longer than the limit of 16777216 bytes`,
		strings.Repeat(" ", 1<<20) + "ASK {}":                                                `1:1 the query is longer than the limit of 1048576 bytes`,
	} {
		_, err := sparql.Parse(text, "", prefixes())
		if got := mistakes(t, err); !slices.Equal(got, []string{want}) {
			t.Errorf("%.80s:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestUnusableCalls(t *testing.T) {
	for text, want := range map[string]string{
		`ASK { FILTER (:f(1)) }`:                   `line 1, column 15: the function ":f" is not supported`,
		`ASK { FILTER REGEX("a", "(a)\\1") }`:      `line 1, column 14: the regular expression "(a)\\1" cannot be used: back-references are not supported`,
		`ASK { SERVICE SILENT :e { FILTER :f()} }`: `<nil>`,
	} {
		q := parse(t, text)
		if _, err := q.Eval(t.Context(), nil, sparql.Options{}); fmt.Sprint(err) != want || !errors.Is(err, q.Unusable) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestContinuousQueries(t *testing.T) {
	const windows = "\nFROM NAMED WINDOW :w ON STREAM :a [RANGE PT1M STEP PT0.5S]\nfrom named window :v on :b [range p1dt1h] {}"
	for start, want := range map[string]string{
		"SELECT *":                             "SELECT RSTREAM ",
		"REGISTER ISTREAM :out AS SELECT *":    "SELECT ISTREAM urn:e:out",
		"register DStream :out as ASK":         "ASK DSTREAM urn:e:out",
		"REGISTER STREAM :out AS CONSTRUCT {}": "CONSTRUCT RSTREAM urn:e:out",
		"CONSTRUCT ISTREAM {}":                 "CONSTRUCT ISTREAM ",
	} {
		q := parse(t, start+windows)
		if got := fmt.Sprint(q.Form, " ", q.Operator, " ", q.Output); got != want || !slices.Equal(q.Windows, []sparql.Window{
			{Name: rdf.IRI("urn:e:w"), Stream: rdf.IRI("urn:e:a"), Range: time.Minute, Step: time.Second / 2, Line: 2, Column: 32},
			{Name: rdf.IRI("urn:e:v"), Stream: rdf.IRI("urn:e:b"), Range: 25 * time.Hour, Step: 25 * time.Hour, Line: 3, Column: 25},
		}) {
			t.Errorf("%s: got %s, %v", start, got, q.Windows)
		}
	}
}

func TestParsePattern(t *testing.T) {
	data := graph.New(nil, quads(t, ":a :v 1 . :b :v 2 ."))
	for _, text := range []string{"PREFIX e: <urn:e:> ?s e:v ?v FILTER (?v > 1)", "{ ?s :v ?v FILTER (?v > 1) }"} {
		q := suitetest.Must(sparql.ParsePattern(text, "", prefixes()))(t)
		if r := suitetest.Must(q.Eval(t.Context(), data, sparql.Options{}))(t); show(r) != ":b 2" || !slices.Equal(r.Variables, []string{"s", "v"}) {
			t.Errorf("%s: got %v %s", text, r.Variables, show(r))
		}
	}
}

func TestBinds(t *testing.T) {
	c := suitetest.Must(sparql.ParseConstruct(`CONSTRUCT { ?lot a ?class } WHERE {
		BIND (IF(?value > 100, :Hot, :Cold) AS ?class)
		BIND (IRI(CONCAT(STR(?class), "/", ?name, ?name)) AS ?lot) .
		BIND (COALESCE(STRUUID()) AS ?id) }`, prefixes()))(t)
	var got []string
	for _, b := range c.Binds {
		got = append(got, fmt.Sprint(b.Line, " ", b.Variable, " ", b.Reads, b.Deterministic))
	}
	if want := []string{"2 class [value] true", "3 lot [class name] true", "4 id [] false"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for _, step := range []struct {
		bind int
		row  []rdf.Term
		want string
	}{
		{0, []rdf.Term{rdf.Literal("181.5", rdf.XSDDouble)}, "<urn:e:Hot> <nil>"},
		{0, []rdf.Term{{}}, " ?value is unbound"},
		{0, []rdf.Term{rdf.String("off")}, ` ">" has no value for "off" and "100"^^xsd:integer`},
		{1, []rdf.Term{rdf.IRI("urn:c"), rdf.String("a")}, "<urn:c/aa> <nil>"},
		{1, []rdf.Term{rdf.IRI("urn:c"), rdf.String("> <")}, ` IRI has no value for "urn:c/> <> <"`},
	} {
		if got := fmt.Sprint(c.Binds[step.bind].Eval(step.row, time.Time{}, 0)); got != step.want {
			t.Errorf("got %q, want %q", got, step.want)
		}
	}
	for binds, want := range map[string]string{
		"BIND (1 AS ?a) BIND (2 AS ?a)": "1:42 ?a is already bound, so BIND cannot bind it",
		"BIND (EXISTS {} AS ?a)":        "1:16 a template has no graph to match, so it cannot use EXISTS",
		"BIND (:f() AS ?a)":             `1:22 the function ":f" is not supported`,
	} {
		_, err := sparql.ParseConstruct("CONSTRUCT {} { "+binds+" }", prefixes())
		if got := mistakes(t, err); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q", binds, got)
		}
	}
}

// FuzzQuery checks that each text is refused with a place, or gives the same
// outcome twice.
func FuzzQuery(f *testing.F) {
	for _, text := range []string{
		`SELECT DISTINCT ?s (SUM(DISTINCT ?o) + 1 AS ?n) { ?s :p+/!(^:q|a)? ?o OPTIONAL { ?o :v [] FILTER (?o IN (1, 2)) } } GROUP BY ?s HAVING (COUNT(*) > 0) ORDER BY DESC(?n) LIMIT 2`,
		`CONSTRUCT { ?s :r [ :v ?x ] } { { ?s ?p ?o } UNION { GRAPH ?g { ?s :v (1 ?o) } } MINUS { ?s :q ?z } BIND (REPLACE(STR(?o), "(a)", "$1", "i") AS ?x) }`,
		`REGISTER ISTREAM :o AS DESCRIBE ?s FROM NAMED WINDOW :w ON :s [RANGE PT1M] { WINDOW ?w { ?s ?p ?o } VALUES ?s { :a UNDEF } FILTER NOT EXISTS { SELECT * { ?s :q 1 } } }`,
		`ASK { SERVICE SILENT ?e { ?a ?b ?c } FILTER (NOW() - "P1DT2.5S"^^xsd:duration < xsd:dateTime("2026-01-01T24:00:00Z") || ROUND(-2.5 / 3) * RAND() = 1e3) }`,
	} {
		f.Add(text)
	}
	b := graph.NewBuilder(graph.New(nil, quads(f, `:a :p :b, "a" ; :v 1, 2.5 . :b :p :a ; :q [] . :g { :a :v (1 2) }`)))
	b.Add("m", rdf.IRI("urn:e:w"), quads(f, ":a :v 3 ."))
	data, o := b.Dataset(), sparql.Options{Limits: graph.Limits{Work: 20_000, Memory: 1 << 20}, Now: time.Unix(1, 0)}
	f.Fuzz(func(t *testing.T, text string) {
		q, err := sparql.Parse(text, "urn:base", prefixes())
		if err != nil {
			mistakes(t, err)
			return
		}
		if a, b := fmt.Sprint(q.Eval(t.Context(), data, o)), fmt.Sprint(q.Eval(t.Context(), data, o)); a != b {
			t.Fatalf("first %s, then %s", a, b)
		}
	})
}
