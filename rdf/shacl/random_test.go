package shacl_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/internal/suitetest"
	"github.com/taglift/taglift/rdf/shacl"
)

var reports = flag.Int("reports", 40, "how many random reports to compare")

func TestRandomReportsAgreeWithRDFValidateSHACL(t *testing.T) {
	t.Parallel()
	var jobs []map[string]string
	for seed := range *reports {
		d := &dice{Rand: rand.New(rand.NewPCG(uint64(seed), 2))}
		for range 3 {
			d.shape(2, d.IntN(3) == 0, d.pick("sh:targetClass :C0", "sh:targetSubjectsOf :p", "sh:targetObjectsOf :q", "sh:targetNode :n1, :absent, 2")+" ; ")
		}
		jobs = append(jobs, map[string]string{"shapes": prologue + d.shapes, "data": prologue + d.data()})
	}
	components := map[string]bool{}
	for seed, text := range suitetest.Ask[[]string](t, testenv.Node(t, "testdata/validate.cjs"), jobs) {
		report := validate(t, jobs[seed]["shapes"], graph.New(nil, quads(t, jobs[seed]["data"])), shacl.Options{MaxResults: -1})
		for _, r := range report.Results {
			components[r.Component] = true
		}
		rows := func(g suitetest.Graph) [][]rdf.Term {
			root := slices.IndexFunc(g, func(q rdf.Quad) bool { return q.Predicate.Value() == sh+"conforms" })
			return reportRows(g, g[root].Subject, nil)
		}
		if got, want := rows(report.Quads(rdf.Term{})), rows(quads(t, text)); !suitetest.SameRows(got, want, false) {
			t.Errorf("seed %d:\n%s\n%s\nonly ours %v\nonly theirs %v", seed, jobs[seed]["shapes"], jobs[seed]["data"], only(got, want), only(want, got))
		}
	}
	if len(components) != 28 {
		t.Errorf("only %d of the 28 kinds of result came up: %v", len(components), components)
	}
}

func only(rows, others [][]rdf.Term) [][]rdf.Term {
	return slices.DeleteFunc(slices.Clone(rows), func(row []rdf.Term) bool {
		return slices.ContainsFunc(others, func(other []rdf.Term) bool { return slices.Equal(row, other) })
	})
}

// dice make data, and shapes that are not recursive. They keep off three places
// where the peer departs from the standard: it applies a property shape's sh:and
// to all the values at once, reports too little for sh:equals in a node shape,
// and compares ill-formed numbers as if they had values.
type dice struct {
	*rand.Rand
	shapes string
	count  int
}

func (d *dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d *dice) node() string     { return fmt.Sprint(":n", d.IntN(5)) }
func (d *dice) property() string { return d.pick(":p", ":q", ":v", ":l", ":l") }
func (d *dice) number() string   { return d.pick("1", "2", "-3", "2.5", "1.5e1") }

func (d *dice) literal() string {
	return d.pick(d.number(), `"oven"`, `"Pump 2"`, `"oven"@en`, `"stove"@en`, `"Ofen"@de-at`, `"maybe"^^xsd:boolean`, `"100"^^xsd:byte`, `"2026-01-01T00:00:00Z"^^xsd:dateTime`)
}

func (d *dice) data() string {
	text := ":C1 rdfs:subClassOf :C0 . :C2 rdfs:subClassOf :C1 . :n1 :l 'a'@en, 'b'@en .\n"
	for range 25 {
		text += d.node() + d.pick(" a :C"+d.pick("0", "1", "2", "3"), " :p "+d.node(), " :q "+d.node(), " :v "+d.number(), " :l "+d.literal(), " :l "+d.literal()) + " . "
	}
	return text
}

func (d *dice) path(depth int) string {
	if depth == 0 || d.IntN(3) > 0 {
		return d.property()
	}
	a, b := d.path(depth-1), d.path(depth-1)
	return d.pick("("+a+" "+b+")", "[sh:alternativePath ("+a+" "+b+")]", "[sh:inversePath "+d.property()+"]",
		"[sh:zeroOrMorePath "+a+"]", "[sh:oneOrMorePath "+a+"]", "[sh:zeroOrOnePath "+a+"]")
}

// shape adds a shape with two different kinds of constraint, and returns its name.
func (d *dice) shape(depth int, isProperty bool, text string) string {
	d.count++
	name, small := fmt.Sprint(":S", d.count), func() string { return d.pick("1", "2") }
	inner := func() string { return d.shape(depth-1, d.IntN(2) == 0, "") }
	kinds := []string{
		"sh:class :C" + d.pick("0", "1"), "sh:datatype xsd:" + d.pick("integer", "string", "byte", "boolean", "dateTime"),
		"sh:nodeKind sh:" + d.pick("IRI", "Literal", "BlankNodeOrLiteral"),
		"sh:minInclusive " + d.number(), "sh:minExclusive " + d.number(), "sh:maxInclusive " + d.number(), "sh:maxExclusive " + d.number(),
		"sh:minLength 4", "sh:maxLength 4", `sh:pattern "^o|2$"` + d.pick("", ` ; sh:flags "i"`), `sh:languageIn ("de" "fr")`,
		"sh:disjoint " + d.property(), "sh:hasValue " + d.node(), "sh:in (:n0 :n1 " + d.literal() + ")",
		"sh:closed true ; sh:ignoredProperties (rdf:type :p)", "sh:severity sh:Warning",
	}
	if isProperty {
		text += "sh:path " + d.path(2) + " ; "
		kinds = append(kinds, "sh:minCount "+small(), "sh:maxCount "+small(), "sh:uniqueLang true", "sh:equals "+d.property(), "sh:lessThan :v", "sh:lessThanOrEquals :v")
	}
	for _, i := range d.Perm(len(kinds))[:1+d.IntN(2)] {
		text += kinds[i] + " ; "
	}
	if depth > 0 {
		switch n := d.IntN(7); {
		case n == 0:
			text += "sh:not " + inner()
		case n == 1:
			text += "sh:node " + d.shape(depth-1, false, "")
		case n == 4 && !isProperty:
			text += "sh:and (" + inner() + " " + inner() + ")"
		case n == 2:
			text += d.pick("sh:or", "sh:xone") + " (" + inner() + " " + inner() + ")"
		case n == 3 && isProperty:
			text += "sh:qualifiedValueShape " + inner() + " ; sh:qualifiedMinCount 1 ; sh:qualifiedMaxCount 1" + d.pick("", " ; sh:qualifiedValueShapesDisjoint true")
		default:
			text += "sh:property " + d.shape(depth-1, true, "") + ", " + d.shape(depth-1, true, "")
		}
	}
	d.shapes += name + " " + text + " .\n"
	return name
}
