package shacl_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/internal/suitetest"
	"github.com/taglift/taglift/rdf/shacl"
)

const sh = shacl.Namespace

func TestW3C(t *testing.T) {
	t.Parallel()
	const root, sht = "http://datashapes.org/sh/tests/", "http://www.w3.org/ns/shacl-test#"
	files := suitetest.Load(t, testenv.Shared(t, "rdf/w3c-shacl/shacl-core-tests.tar.gz"), root)
	count := 0
	files.Entries(t, root+"core/manifest.ttl", func(g suitetest.Graph, entry rdf.Term) {
		count++
		t.Run(strings.TrimPrefix(entry.Value(), root), func(t *testing.T) {
			action, expected := g.One(entry, suitetest.MF+"action"), g.One(entry, suitetest.MF+"result")
			shapes := suitetest.Must(shacl.Compile(files.Graph(t, g.One(action, sht+"shapesGraph").Value()), nil))(t)
			data := graph.New(nil, files.Graph(t, g.One(action, sht+"dataGraph").Value()))
			report := suitetest.Must(shapes.Validate(t.Context(), data, shacl.Options{}))(t)
			node := rdf.IRI("urn:report")
			got, want := reportRows(report.Quads(node), node, g), reportRows(g, expected, g)
			if !suitetest.SameRows(got, want, false) {
				t.Errorf("\n got %v\nwant %v", got, want)
			}
		})
	})
	if count != 98 {
		t.Errorf("there are %d tests, want 98", count)
	}
}

// reportRows returns a row for a report and one for each result. Of the
// messages, it keeps those that the shapes give, as the suite's rules say.
func reportRows(g suitetest.Graph, report rdf.Term, shapes suitetest.Graph) [][]rdf.Term {
	rows := [][]rdf.Term{{g.One(report, rdf.RDFType), g.One(report, sh+"conforms")}}
	given := shapes.All(rdf.Term{}, sh+"message")
	for _, result := range g.All(report, sh+"result") {
		row := []rdf.Term{g.One(result, rdf.RDFType), rdf.String(pathText(g, g.One(result, sh+"resultPath")))}
		for _, name := range []string{"focusNode", "value", "resultSeverity", "sourceShape", "sourceConstraintComponent"} {
			row = append(row, g.One(result, sh+name))
		}
		for _, message := range g.All(result, sh+"resultMessage") {
			if slices.Contains(given, message) {
				row = append(row, message)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func pathText(g suitetest.Graph, node rdf.Term) string {
	if node.Kind() != rdf.KindBlank {
		return node.String()
	}
	var parts []string
	for _, q := range g {
		if q.Subject == node {
			parts = append(parts, q.Predicate.String()+" "+pathText(g, q.Object))
		}
	}
	slices.Sort(parts)
	return "[" + strings.Join(parts, "; ") + "]"
}
