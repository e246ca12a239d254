package sparql_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/sparql"
)

func ExampleQuery_Eval() {
	ex := func(name string) rdf.Term { return rdf.IRI("urn:ex:" + name) }
	q, err := sparql.Parse(`SELECT ?label (AVG(?value) AS ?mean)
		FROM NAMED WINDOW :minute ON :plant [RANGE PT1M]
		WHERE { ?sensor :label ?label . WINDOW :minute { ?sensor :value ?value } }
		GROUP BY ?label`, "", []rdf.Prefix{{IRI: "urn:ex:"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	static := graph.New(nil, []rdf.Quad{{Subject: ex("oven"), Predicate: ex("label"), Object: rdf.String("Oven")}})

	window := graph.NewBuilder(static)
	for id, value := range []string{"180", "183"} {
		message := []rdf.Quad{{Subject: ex("oven"), Predicate: ex("value"), Object: rdf.Literal(value, rdf.XSDDouble)}}
		window.Add(fmt.Sprint(id), q.Windows[0].Name, message)
	}
	result, err := q.Eval(context.Background(), window.Dataset(), sparql.Options{})
	if err == nil {
		err = result.Write(os.Stdout, sparql.JSON)
	}
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// {"head":{"vars":["label","mean"]},"results":{"bindings":[
	// {"label":{"type":"literal","value":"Oven"},"mean":{"type":"literal","value":"181.5","datatype":"http://www.w3.org/2001/XMLSchema#double"}}
	// ]}}
}

func TestWindowsAndLayers(t *testing.T) {
	b := graph.NewBuilder(graph.New(nil, quads(t, ":s :label 'S' ; :part [ :part [ :label 'deep' ] ] . :g { :s :in 0 }")))
	b.Add("", rdf.Term{}, quads(t, ":s :label 'S', 'T', 'T' ."))
	b.Add("one", rdf.IRI("urn:e:w"), quads(t, "_:o :by :s ; :v 1 . :g { :s :in 1 }"))
	b.Add("two", rdf.IRI("urn:e:w"), quads(t, "_:o :by :s ; :v 2 ."))
	b.Add("two", rdf.IRI("urn:e:x"), quads(t, "_:o :by :s ; :v 2 ."))
	data := b.Dataset()
	for pattern, want := range map[string]string{
		":s :label ?a":               `"T" - | "S" -`,
		"?a :v ?b":                   "",
		"WINDOW :w { ?o :v ?a, ?b }": "1 1 | 2 2",
		"WINDOW :w { ?o :v ?a } WINDOW :x { ?o :by ?b }":                      "2 :s",
		"WINDOW ?a { [] :v ?b }":                                              ":w 1 | :w 2 | :x 2",
		"WINDOW :w { :s :in ?a }":                                             "1 -",
		"WINDOW :w { GRAPH ?a { :s :in ?b } }":                                ":g 1",
		"GRAPH ?a { :s :in ?b }":                                              ":g 0",
		"GRAPH :w { ?a ?p ?b }":                                               "",
		"WINDOW :w { ?o :v ?a FILTER NOT EXISTS { WINDOW :x { ?o :v ?a } } }": "1 -",
		"WINDOW :x { ?o :v ?a OPTIONAL { ?o :by ?s } } ?s :label ?b":          `2 "T" | 2 "S"`,
	} {
		text := "SELECT ?a ?b FROM NAMED WINDOW :w ON :s [RANGE PT1S] FROM NAMED WINDOW :x ON :s [RANGE PT2S] {" + pattern + "}"
		if got := show(eval(t, text, data, sparql.Options{})); got != want {
			t.Errorf("%s:\n got %s\nwant %s", pattern, got, want)
		}
	}
	if got := show(eval(t, "DESCRIBE ?s { ?s :label 'S' }", data, sparql.Options{})); got != `:s :label "T" | :s :label "S" | :s :part _:_1 | _:_1 :part _:_2 | _:_2 :label "deep"` {
		t.Errorf("DESCRIBE gives %s", got)
	}
	if got := show(eval(t, "SELECT ?o FROM :none { :s ?p ?o }", data, sparql.Options{From: []string{"urn:e:g"}})); got != "0" {
		t.Errorf("Options.From gives %s", got)
	}
}

func TestBindings(t *testing.T) {
	data := graph.New(nil, quads(t, ":a :v 1 . :b :v 2 . :c :v 3 ."))
	o := sparql.Options{Bindings: map[string]rdf.Term{"s": rdf.IRI("urn:e:b"), "was": rdf.Literal("2", rdf.XSDInteger), "unused": rdf.String("")}}
	for text, want := range map[string]string{
		"SELECT ?s ?v { ?s :v ?v }":                                ":b 2",
		"SELECT ?t ?was { { ?t :v ?v FILTER (?v > ?was) } }":       ":c 2",
		"SELECT ?t { ?t :v ?v MINUS { ?t :v ?was } }":              ":a | :c",
		"SELECT ?t { ?t :v ?v BIND (?v + 1 AS ?was) }":             ":a",
		"SELECT ?v { { SELECT ?s ?v { ?s :v ?v } LIMIT 2 } }":      "2",
		"CONSTRUCT { ?s :was ?was } {}":                            ":b :was 2",
		"SELECT (SUM(?v * ?was) AS ?n) { ?t :v ?v } GROUP BY ?was": "12",
	} {
		if got := show(eval(t, text, data, o)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestExpressions(t *testing.T) {
	const noon = `"2026-01-31T12:00:00.25Z"^^xsd:dateTime`
	for expression, want := range map[string]string{
		"18446744073709551615 + 1":  "18446744073709551616",
		"9223372036854775807 * -2":  "-18446744073709551614",
		"0.1 + 0.2":                 `"0.3"^^xsd:decimal`,
		"2 / 3":                     `"0.666666666666666666"^^xsd:decimal`,
		"1 / 0":                     "-",
		"1e0 / 0":                   `"INF"^^xsd:double`,
		"1e6 * 2":                   `"2.0E6"^^xsd:double`,
		"3 -1*2":                    "1",
		"1<2 && 2<=2":               "true",
		"ROUND(-2.5)":               `"-2"^^xsd:decimal`,
		`"0.1"^^xsd:float = 0.1`:    "true",
		`"NaN"^^xsd:double <= 1`:    "false",
		`xsd:byte(200)`:             "-",
		`xsd:unsignedByte(" 200 ")`: `"200"^^xsd:unsignedByte`,
		noon + ` - "2026-01-30T12:30:00+01:00"^^xsd:dateTime`: `"P1DT30M0.25S"^^xsd:dayTimeDuration`,
		noon + ` + "P1M"^^xsd:duration`:                       `"2026-02-28T12:00:00.25Z"^^xsd:dateTime`,
		noon + ` - "PT0.5S"^^xsd:duration`:                    `"2026-01-31T11:59:59.75Z"^^xsd:dateTime`,
		noon + ` < "2026-01-31T13:00:00"^^xsd:dateTime`:       "-",
		"xsd:date(" + noon + ")":                              `"2026-01-31Z"^^xsd:date`,
		`"PT90S"^^xsd:duration / "PT1M"^^xsd:duration`:        `"1.5"^^xsd:decimal`,
		`2 * "PT45M"^^xsd:duration > "PT1H"^^xsd:duration`:    "true",
		`REPLACE("é_1", "(\\w)_(\\d)", "$2\\$$10")`:           `"1$é0"`,
		`REGEX("a", CONCAT("(", ""))`:                         "-",
		`STRLANG("a", "en\" .")`:                              "-",
	} {
		if got := show(eval(t, "SELECT ("+expression+" AS ?x) {}", nil, sparql.Options{})); got != want {
			t.Errorf("%s:\n got %s\nwant %s", expression, got, want)
		}
	}
}

// TestAReplayRepeatsItself builds each dataset anew, so their hashing differs.
func TestAReplayRepeatsItself(t *testing.T) {
	q := parse(t, `SELECT ?s (SAMPLE(?o) AS ?one) (GROUP_CONCAT(DISTINCT ?p) AS ?all) (RAND() AS ?r) (UUID() AS ?u) (BNODE() AS ?b) (NOW() AS ?t)
		{ ?o ?p ?s . ?o a [] } GROUP BY ?s`)
	all := observations(150)
	shared := graph.New(nil, all[:800])
	texts := make([]string, 5)
	var wg sync.WaitGroup
	for i := range texts {
		wg.Go(func() {
			static := shared
			if i == 0 {
				static = graph.New(nil, all[:800])
			}
			r, err := q.Eval(t.Context(), graph.New(static, all[800:]), sparql.Options{Now: time.Unix(7, 0), Seed: uint64(i / 4)})
			if err != nil {
				t.Error(err)
				return
			}
			texts[i] = show(r)
		})
	}
	wg.Wait()
	if len(slices.Compact(slices.Clone(texts))) != 2 || texts[3] == texts[4] {
		t.Error("only the last run has another seed, and only it should differ")
	}
	if !regexp.MustCompile(`<urn:uuid:\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}> _:\w+ "1970-01-01T00:00:07Z"`).MatchString(texts[0]) {
		t.Errorf("got %.600s", texts[0])
	}
}

func TestLimits(t *testing.T) {
	data := graph.New(nil, observations(200))
	const product = "{ ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"
	doubling, squaring := "BIND ('xxxxxxxx' AS ?v0)", "BIND (99 AS ?v0)"
	for i := range 60 {
		doubling += fmt.Sprintf(" BIND (CONCAT(?v%d, ?v%[1]d) AS ?v%d)", i, i+1)
		squaring += fmt.Sprintf(" BIND (?v%d * ?v%[1]d AS ?v%d)", i, i+1)
	}
	small := graph.Limits{Memory: 1 << 20}
	for _, c := range []struct {
		text   string
		limits graph.Limits
		want   error
	}{
		{"SELECT (COUNT(*) AS ?n) " + product, graph.Limits{Work: 50_000}, graph.ErrWork},
		{"SELECT (COUNT(*) AS ?n) " + product, graph.Limits{Time: time.Millisecond, Work: -1}, graph.ErrTime},
		{"SELECT * " + product, small, graph.ErrMemory},
		{"SELECT ?a " + product + " ORDER BY ?c", small, graph.ErrMemory},
		{"SELECT (GROUP_CONCAT(?a) AS ?n) " + product, small, graph.ErrMemory},
		{"ASK { { SELECT * " + product + " } }", small, graph.ErrMemory},
		{"CONSTRUCT { [] ?b ?c } " + product, small, graph.ErrMemory},
		{"ASK {" + doubling + "}", small, graph.ErrMemory},
		{"ASK {" + squaring + "}", small, nil},
		{"SELECT * " + product + " LIMIT 10", graph.Limits{Work: 1000}, nil},
		{"SELECT * { ?a ?b ?c } ORDER BY ?c LIMIT 10", graph.Limits{Memory: 20_000}, nil},
	} {
		r, err := parse(t, c.text).Eval(t.Context(), data, sparql.Options{Limits: c.limits})
		if !errors.Is(err, c.want) || (r == nil) != (err != nil) {
			t.Errorf("%.80s: got %v, want %v", c.text, err, c.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	stop := service(func(context.Context, string, string) (*sparql.Result, error) { cancel(); return &sparql.Result{}, nil })
	if _, err := parse(t, "ASK { SERVICE SILENT :e {} }").Eval(ctx, data, sparql.Options{Service: stop}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v once the context had ended", err)
	}
}

// TestJoinsAreLinear allows work in proportion to the data, which a plan that
// tried every pair would pass many times over.
func TestJoinsAreLinear(t *testing.T) {
	const n = 1000
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, ":o%d a :O ; :by :s%d ; :v %[1]d . :s%[2]d a :S . :g%[1]d { :o%[1]d :w 1 }\n", i, i/2)
	}
	data := graph.New(nil, quads(t, text.String()))
	for pattern, want := range map[string]int{
		"?o a :O . ?s a :S . ?p a :O . ?p :by ?s . ?o :by ?s":                2 * n,
		"?o a :O . ?p a :O FILTER (?v = 7) ?o :v ?v":                         n,
		"?o :v ?v { ?p :v ?x BIND (?x + 1 AS ?v) }":                          n - 1,
		"?o :v ?v OPTIONAL { ?p :v ?x BIND (?x + 1 AS ?v) }":                 n,
		"?o :by ?s { SELECT ?s (COUNT(*) AS ?c) { [] :by ?s } GROUP BY ?s }": n,
		"?o a :O MINUS { ?o :v ?v FILTER (?v > 0) }":                         1,
		"?o :v ?v FILTER NOT EXISTS { ?o :by/^:by ?p FILTER (?p != ?o) }":    0,
		"?o (:by|^:by)+ ?p . ?p a :O":                                        3 * n,
		"GRAPH ?g { ?o :w 1 }":                                               n,
		"?o :v ?v GRAPH ?g { ?o :w 1 }":                                      n,
	} {
		got := eval(t, "SELECT (COUNT(*) AS ?n) {"+pattern+"}", data, sparql.Options{Limits: graph.Limits{Work: 150 * n}})
		if show(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %s, want %d", pattern, show(got), want)
		}
	}
}
