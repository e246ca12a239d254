package sparql_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/sparql"
)

var datasets = flag.Int("datasets", 12, "how many random datasets to query, 50 times each")

// TestRandomQueriesAgreeWithOxigraph gives oxigraph each window as a named graph.
func TestRandomQueriesAgreeWithOxigraph(t *testing.T) {
	t.Parallel()
	const windows = "FROM NAMED WINDOW :w0 ON :a [RANGE PT1M] FROM NAMED WINDOW :w1 ON :b [RANGE PT1M STEP PT1S] "
	asGraphs := strings.NewReplacer(windows, "", "WINDOW", "GRAPH")
	var jobs []job
	var data []*graph.Dataset
	var texts [][]string
	for seed := range *datasets {
		d := &dice{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
		static, added := d.triples("c", 20), d.triples("c", 6)
		b := graph.NewBuilder(graph.New(nil, quads(t, static)))
		b.Add("", rdf.Term{}, quads(t, added))
		j := job{Data: prologue + static + added, Format: "application/trig"}
		for n := range 8 {
			// Every message has the blank node _:m, which must stay its own.
			window, message := fmt.Sprint("w", n%2), d.triples("m", 7)
			b.Add(fmt.Sprint(n), rdf.IRI("urn:e:"+window), quads(t, message))
			j.Data += ":" + window + " {" + strings.ReplaceAll(message, "_:m", fmt.Sprint("_:m", n)) + "}\n"
		}
		var queries []string
		for range 50 {
			queries = append(queries, d.query(windows))
			j.Queries = append(j.Queries, prologue+asGraphs.Replace(queries[len(queries)-1]))
		}
		jobs, data, texts = append(jobs, j), append(data, b.Dataset()), append(texts, queries)
	}
	answered := 0
	for seed, done := range oxigraph(t, jobs) {
		for i, text := range texts[seed] {
			got, want := eval(t, text, data[seed], sparql.Options{}), &sparql.Result{}
			if got.Form == sparql.FormConstruct {
				want = readResultGraph(quads(t, done.Answers[i]), got.Form) // it may repeat a triple
			} else {
				want = readJSON(t, done.Answers[i])
			}
			if len(want.Rows) == 0 && slices.Contains(got.Variables, "all") && got.Rows[0][0].Value() == "0" {
				continue // oxigraph drops the one group of a pattern that it can tell is empty
			}
			if !sameResults(got, want, strings.HasSuffix(text, "# in order"), rounded) {
				t.Errorf("seed %d: %s\n got %v %.600s\nwant %v %.600s", seed, text, got.Variables, show(got), want.Variables, show(want))
			}
			if len(got.Rows)+len(got.Quads) > 0 || got.Boolean {
				answered++
			}
		}
	}
	if t.Logf("%d of %d queries have results", answered, 50**datasets); answered < 25**datasets {
		t.Error("that is too few to show much")
	}
}

// TestPassingValuesInChangesNothing compares a join with the same join of a
// subquery, which is evaluated by itself. Oxigraph cannot judge this, as it too
// passes values in, and sometimes too far.
func TestPassingValuesInChangesNothing(t *testing.T) {
	t.Parallel()
	const start = "SELECT ?a ?b ?c ?x ?y ?s ?w FROM NAMED WINDOW :w0 ON :a [RANGE PT1M] FROM NAMED WINDOW :w1 ON :b [RANGE PT1M] { "
	for seed := range *datasets {
		d, b := &dice{Rand: rand.New(rand.NewPCG(uint64(seed), 3))}, graph.NewBuilder(nil)
		for _, window := range []rdf.Term{{}, rdf.IRI("urn:e:w0"), rdf.IRI("urn:e:w1")} {
			b.Add("", window, quads(t, d.triples("m", 14)))
		}
		data := b.Dataset()
		for range 25 {
			left, right := start+d.triple()+d.pick("", " OPTIONAL "), d.group(2)
			got, want := eval(t, left+"{"+right+"}}", data, sparql.Options{}), eval(t, left+"{ SELECT * "+right+"}}", data, sparql.Options{})
			if !sameResults(got, want, false, rounded) {
				t.Errorf("seed %d: %s{%s}}\n got %.600s\nwant %.600s", seed, left, right, show(got), show(want))
			}
		}
	}
}

// rounded hides the last digits of a quotient, and blank nodes' labels: pairing
// those in hundreds of like rows takes too long, and joins on them still show.
func rounded(t rdf.Term) rdf.Term {
	var f float64
	if _, err := fmt.Sscan(t.Value(), &f); err == nil && (t.Datatype() == rdf.XSDDecimal || t.Datatype() == rdf.XSDDouble) {
		return rdf.Literal(fmt.Sprintf("%.12g", f+0), t.Datatype())
	}
	if t.Kind() == rdf.KindBlank {
		return rdf.IRI("urn:blank")
	}
	return t
}

// dice make data and queries over a vocabulary so small that most joins match.
// ?a, ?b and ?c are for nodes, ?x and ?y for numbers, and ?s for text. Numbers
// are spelled as oxigraph stores them, or joins on them would differ.
type dice struct {
	*rand.Rand
	names int
}

func (d *dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d *dice) iri() string  { return fmt.Sprint(":n", d.IntN(5)) }
func (d *dice) link() string { return d.pick(":p", ":q") }
func (d *dice) node() string { return d.pick("?a", "?a", "?b", "?b", "?c") }
func (d *dice) number() string {
	return d.pick("0", "1", "2", "3", "-4", "10", "0.5", "2.25", `"7.5"^^xsd:double`, `"-1.5"^^xsd:double`)
}
func (d *dice) text() string {
	return d.pick(`"oven"`, `"Oven 2"`, `"pump"`, `"é"`, `"ofen"@de`, `"oven"@en`)
}

func (d *dice) triples(blank string, n int) (text string) {
	node := func() string { return d.pick(d.iri(), d.iri(), d.iri(), d.iri(), "_:"+blank) }
	for range n {
		text += node() + " " + d.pick(":p "+node(), ":q "+node(), ":p "+node(), ":v "+d.number(), ":v "+d.number(), ":l "+d.text()) + " .\n"
	}
	return text
}

func (d *dice) query(from string) string {
	where := from + "WHERE " + d.group(3)
	switch d.IntN(10) {
	case 0:
		return "ASK " + where
	case 1:
		return "CONSTRUCT { ?a :r ?b . ?b :w ?x . ?x :never ?a } " + where
	case 2, 3:
		return "SELECT ?a " + d.aggregate() + d.aggregate() + where + " GROUP BY ?a" + d.pick("", " HAVING (COUNT(*) > 1)")
	case 4:
		return "SELECT (COUNT(*) AS ?all) " + d.aggregate() + where
	case 5:
		return "SELECT DISTINCT ?x ?y " + where + " ORDER BY DESC(?x) ?y LIMIT 7 OFFSET 1 # in order"
	}
	return "SELECT " + d.pick("", "DISTINCT ") + "?a ?b ?c ?x ?y ?s ?w (" + d.pick(d.sum(2), d.words(2), d.condition(1)) + " AS ?e) " + where
}

func (d *dice) aggregate() string {
	d.names++
	call := d.pick("COUNT(*)", "COUNT(?b)", "COUNT(DISTINCT ?b)", "SUM(?x)", "SUM(DISTINCT ?x)", "AVG(?x)", "MIN(?x)", "MAX(COALESCE(?y, 0))")
	return fmt.Sprintf("(%s AS ?n%d) ", call, d.names)
}

func (d *dice) group(depth int) string {
	if depth == 3 && d.IntN(4) > 0 {
		return "{ " + d.window(2) + " " + d.element(2) + " }"
	}
	text := "{ " + d.triple()
	for range d.IntN(min(depth+2, 3)) {
		text += " " + d.element(depth-1)
	}
	return text + " }"
}

func (d *dice) window(depth int) string {
	return "WINDOW " + d.pick(":w0", ":w1") + " " + d.group(depth)
}

func (d *dice) element(depth int) string {
	if depth < 0 {
		return d.triple()
	}
	switch d.IntN(13) {
	case 0, 1:
		return "OPTIONAL " + d.group(depth)
	case 2:
		return d.group(depth) + " UNION " + d.group(depth)
	case 3:
		return "MINUS " + d.group(depth)
	case 4, 5:
		return "FILTER (" + d.condition(2) + ")"
	case 6:
		text := "FILTER " + d.pick("", "NOT ") + "EXISTS { " + d.triple() + d.pick("", d.triple(), " FILTER ("+d.condition(0)+")") + " }"
		// Here oxigraph lets no path of zero steps match a node that the graph lacks.
		return strings.NewReplacer(":q*", ":q+", ":p?", ":p").Replace(text)
	case 7:
		return "{ " + d.node() + " :v ?x BIND (" + d.sum(1) + " AS ?y) }"
	case 8:
		return "VALUES (?a ?x) { (" + d.iri() + " UNDEF) (UNDEF " + d.number() + ") (" + d.iri() + " " + d.number() + ") }"
	case 9:
		return "{ SELECT " + d.pick("?a ?x "+d.group(depth), "DISTINCT ?b "+d.group(depth), "?a (COUNT(*) AS ?y) "+d.group(depth)+" GROUP BY ?a") + " }"
	case 10:
		return d.pick(d.window(depth), "WINDOW ?w { "+d.node()+" "+d.link()+" "+d.node()+" }")
	case 11:
		return d.group(depth)
	}
	return d.triple()
}

func (d *dice) triple() string {
	subject := d.pick(d.node(), d.node(), d.node(), d.node(), d.node(), d.iri())
	switch d.IntN(8) {
	case 0, 1, 2:
		return subject + " :v " + d.pick("?x", "?x", "?y") + " ."
	case 3:
		return subject + " :l ?s ."
	case 4:
		return d.node() + " " + d.pick(":p/:q", "^:p", ":p+", ":q*", ":p?", "(:p|:q)+", "(:p/^:q)+", ":p/:q*") + " " + d.node() + " ."
	}
	return subject + " " + d.link() + " " + d.pick(d.node(), d.node(), d.node(), d.iri()) + " ."
}

func (d *dice) sum(depth int) string {
	if depth == 0 {
		return d.pick("?x", "?x", "?y", d.number())
	}
	a, b := d.sum(depth-1), d.sum(depth-1)
	return d.pick("("+a+" + "+b+")", "("+a+" - "+b+")", "("+a+" * 3)", "("+a+" / 4)", "ABS("+a+")", "FLOOR("+a+")", "CEIL("+a+")",
		"COALESCE("+a+", "+b+")", "IF("+a+" > 1, "+b+", 0)", "STRLEN("+d.words(depth-1)+")", "xsd:integer("+a+")", "xsd:double("+a+")")
}

func (d *dice) words(depth int) string {
	if depth == 0 {
		return d.pick("?s", "?s", d.text())
	}
	a, b := d.words(depth-1), d.words(depth-1)
	return d.pick("UCASE("+a+")", "CONCAT("+a+", "+b+")", "SUBSTR("+a+", 2, 2)", "STRAFTER("+a+", 'v')", "STRBEFORE("+a+", "+b+")",
		"REPLACE("+a+", '([a-e])', '<$1>')", "ENCODE_FOR_URI("+a+")", "STR("+a+")", "LANG("+a+")")
}

func (d *dice) condition(depth int) string {
	if depth > 0 && d.IntN(2) == 0 {
		a, b := d.condition(depth-1), d.condition(depth-1)
		return d.pick("("+a+" && "+b+")", "("+a+" || "+b+")", "!("+a+")")
	}
	return d.pick(
		d.sum(1)+d.pick(" < ", " >= ", " = ", " != ")+d.sum(0), "?x > "+d.number(), "?x IN (1, 2, 7.5)", "?a != ?b", "?a = "+d.iri(),
		"BOUND("+d.pick("?b", "?x", "?y")+")", "isIRI("+d.node()+")", "REGEX(?s, '^o', 'i')", "CONTAINS("+d.words(1)+", 'e')",
	)
}
