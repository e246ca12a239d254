package sparql_test

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/internal/suitetest"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/rdf/turtle"
)

const prologue = "PREFIX : <urn:e:> PREFIX xsd: <" + rdf.XSD + "> "

func prefixes() []rdf.Prefix { return []rdf.Prefix{{IRI: "urn:e:"}, {Name: "xsd", IRI: rdf.XSD}} }

func quads(t testing.TB, text string) []rdf.Quad {
	t.Helper()
	return suitetest.Parse(t, prologue+text, "")
}

func parse(t testing.TB, text string) *sparql.Query {
	t.Helper()
	q, err := sparql.Parse(text, "", prefixes())
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return q
}

func eval(t testing.TB, text string, data *graph.Dataset, o sparql.Options) *sparql.Result {
	t.Helper()
	r, err := parse(t, text).Eval(t.Context(), data, o)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return r
}

// rowsOf returns a result of any form as rows.
func rowsOf(r *sparql.Result) [][]rdf.Term {
	if r.Form == sparql.FormAsk {
		return [][]rdf.Term{{rdf.Literal(strconv.FormatBool(r.Boolean), rdf.XSDBoolean)}}
	}
	return append(suitetest.Rows(r.Quads), r.Rows...)
}

// show writes a result briefly: "-" is unbound, and "|" parts the rows.
func show(r *sparql.Result) string {
	var rows []string
	for _, row := range rowsOf(r) {
		if r.Quads != nil {
			row = row[:3]
		}
		var cells []string
		for _, term := range row {
			text := string(turtle.AppendTerm(nil, term, prefixes()))
			switch {
			case term.IsZero():
				text = "-"
			case term.Datatype() == rdf.XSDInteger, term.Datatype() == rdf.XSDBoolean:
				text = term.Value()
			}
			cells = append(cells, text)
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return strings.Join(rows, " | ")
}

// sameResults compares results whose columns may be in any order, after
// passing each term through normal.
func sameResults(a, b *sparql.Result, ordered bool, normal func(rdf.Term) rdf.Term) bool {
	names := slices.Sorted(slices.Values(a.Variables))
	rows := func(r *sparql.Result) (all [][]rdf.Term) {
		for _, row := range rowsOf(r) {
			sorted := slices.Clone(row)
			for i, name := range names {
				sorted[i] = row[slices.Index(r.Variables, name)]
			}
			for i := range sorted {
				sorted[i] = normal(sorted[i])
			}
			all = append(all, sorted)
		}
		return all
	}
	return slices.Equal(names, slices.Sorted(slices.Values(b.Variables))) && suitetest.SameRows(rows(a), rows(b), ordered)
}

func asItIs(t rdf.Term) rdf.Term { return t }

// byValue gives a number one spelling, since SPARQL leaves that of a computed
// one open. The datatype stays.
func byValue(t rdf.Term) rdf.Term {
	switch t.Datatype() {
	case rdf.XSDInteger, rdf.XSDDecimal, rdf.XSDDouble, rdf.XSD + "float":
		if n, ok := new(big.Rat).SetString(t.Value()); ok {
			return rdf.Literal(fmt.Sprint(n), t.Datatype())
		}
	}
	return t
}

// job and outcome are those of testdata/oxigraph.cjs.
type job struct {
	Data    string   `json:"data"`
	Format  string   `json:"format"`
	Base    string   `json:"base"`
	Queries []string `json:"queries"`
}

type outcome struct {
	Dump    string
	Answers []string
	CPU     float64
}

func oxigraph(t testing.TB, jobs []job) []outcome {
	return suitetest.Ask[[]outcome](t, testenv.Node(t, "testdata/oxigraph.cjs"), jobs)
}
