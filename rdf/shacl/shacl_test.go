package shacl_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/internal/suitetest"
	"github.com/taglift/taglift/rdf/shacl"
	"github.com/taglift/taglift/rdf/turtle"
)

const prologue = "PREFIX : <urn:e:> PREFIX sh: <" + sh + "> PREFIX xsd: <" + rdf.XSD + "> PREFIX rdf: <" + rdf.RDF +
	"> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>\n"

func quads(t testing.TB, text string) []rdf.Quad {
	t.Helper()
	return suitetest.Parse(t, prologue+text, "")
}

func compile(t testing.TB, text string) (*shacl.Shapes, error) {
	t.Helper()
	return shacl.Compile(quads(t, text), []rdf.Prefix{{IRI: "urn:e:"}})
}

func validate(t testing.TB, shapes string, data *graph.Dataset, o shacl.Options) *shacl.Report {
	t.Helper()
	return suitetest.Must(suitetest.Must(compile(t, shapes))(t).Validate(t.Context(), data, o))(t)
}

func lines(r *shacl.Report) (all []string) {
	for _, result := range r.Results {
		all = append(all, result.String())
	}
	return all
}

func Example() {
	read := func(text string) []rdf.Quad {
		quads, _ := turtle.NewReader(strings.NewReader(prologue+text), rdf.Options{}).ReadMessage()
		return quads
	}
	shapes, err := shacl.Compile(read(`:Reading sh:targetSubjectsOf :value ;
		sh:property [ sh:path :value ; sh:maxInclusive 250 ], [ sh:path :unit ; sh:minCount 1 ] .`),
		[]rdf.Prefix{{IRI: "urn:e:"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	report, err := shapes.Validate(context.Background(), graph.New(nil, read(":r1 :value 251.5 .")), shacl.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, result := range report.Results {
		fmt.Println(result)
	}
	// Output:
	// :r1 :value: 251.5 must be at most 250
	// :r1 :unit: has no value, and must have at least 1
}

func TestPlainWords(t *testing.T) {
	data := graph.New(nil, quads(t, `:a :v "x"^^xsd:double ; :next :b . :g { :b :v 7 }`))
	for constraint, want := range map[string]string{
		`sh:path :v ; sh:datatype xsd:double`:                                    `:a :v: "x"^^xsd:double is not a valid xsd:double`,
		`sh:path (:next [sh:zeroOrOnePath :v]) ; sh:nodeKind sh:IRI`:             `:a :next/(:v?): 7 is not an IRI`,
		`sh:path :next ; sh:node [ sh:property [sh:path :v ; sh:in (1 2)] ]`:     `:a :next: :b does not conform to a shape in :S (:v: 7 is not one of (1, 2))`,
		`sh:or ([sh:class :C] [sh:nodeKind sh:Literal])`:                         `:a: :a conforms to none of the shapes of sh:or (:a is not of the class :C; :a is not a literal)`,
		`sh:closed true ; sh:ignoredProperties (:v)`:                             `:a :next: the shape is closed, and does not allow this property`,
		`sh:class :C ; sh:message "Falsch"@de, "Not\na C"@en, "Faux"@fr`:         `:a: Not a C`,
		`sh:path :v ; sh:qualifiedValueShape :T ; sh:qualifiedMinCount 2`:        `:a :v: has 1 value conforming to :T, and must have at least 2`,
		`sh:path :next ; sh:node [ sh:not [ sh:path :v ; sh:minInclusive 7.0 ]]`: `:a :next: :b does not conform to a shape in :S (:b must not conform to the shape for :v in :S)`,
	} {
		if got := lines(validate(t, ":S sh:targetNode :a ; "+constraint+" .", data, shacl.Options{})); !slices.Equal(got, []string{want}) {
			t.Errorf("%s:\n got %q\nwant %q", constraint, got, want)
		}
	}
}

func TestBadShapes(t *testing.T) {
	for shapes, want := range map[string]string{
		`:S sh:property [ sh:path :v ; sh:minCont 1 ] .`:         `the shape for :v in :S: sh:minCont is unknown; did you mean sh:minCount?`,
		`:S sh:property [ sh:path :v ; sh:minCount "1" ] .`:      `the shape for :v in :S: sh:minCount needs a whole number that is not negative, not "1"`,
		`:S sh:property [ sh:class :C ] .`:                       `:S: sh:property has a shape without a sh:path`,
		`:S sh:minCount 1 .`:                                     `:S: sh:minCount needs a sh:path`,
		`:S sh:datatype xsd:int, xsd:long .`:                     `:S: sh:datatype has 2 values, and may have only one`,
		`:S sh:in 1, 2 .`:                                        ":S: sh:in has 2 values, and may have only one\n:S: sh:in needs a list in round brackets, not 1",
		`:S sh:or _:l . _:l rdf:first :T ; rdf:rest _:l .`:       `:S: sh:or needs a list in round brackets`,
		`:S sh:pattern "(" .`:                                    `:S: sh:pattern is wrong: the regular expression "(" cannot be used: missing closing )`,
		`[] sh:targetClass :C ; sh:sparql [ sh:select "" ] .`:    `the shape for :C: sh:sparql is not in SHACL Core, which is all that is supported`,
		`:S sh:class :C ; sh:path _:p . _:p sh:inversePath _:p.`: `:S: sh:path contains itself, or passes the limits of 64 levels and 1000 parts`,
		`:S sh:class :C ; sh:path "v" .`:                         `:S: sh:path needs an IRI, a list of paths, or a blank node with one property such as sh:inversePath`,
		`:S sh:class :C ; sh:path (:v) .`:                        `:S: sh:path needs at least two paths in its list`,
		`:S a sh:NodeShape ; sh:path :v .`:                       `:S: sh:path is not allowed on a sh:NodeShape; put it in a sh:property`,
		`:S a sh:PropertyShape .`:                                `:S: sh:path is missing, and a sh:PropertyShape needs one`,
		`:S sh:node [ sh:path :v ] .`:                            `:S: sh:node has a shape with a sh:path; use sh:property for that`,
		`:S sh:nodeKind sh:Iri .`:                                `:S: sh:nodeKind needs one of sh:IRI, sh:BlankNode, sh:Literal, sh:BlankNodeOrIRI, sh:BlankNodeOrLiteral, sh:IRIOrLiteral, not sh:Iri`,
	} {
		if _, err := compile(t, shapes); fmt.Sprint(err) != want {
			t.Errorf("%s:\n got %v\nwant %s", shapes, err, want)
		}
	}
}

func TestOnlyTheTopLayerChoosesFocusNodes(t *testing.T) {
	const shapes = `:S sh:targetClass :Reading ; sh:targetNode :unmentioned ; sh:property [ sh:path :by ; sh:minCount 1 ; sh:maxCount 1 ; sh:class :Sensor ] .`
	static := graph.New(nil, quads(t, ":old a :Reading . :Alarm rdfs:subClassOf :Reading . :s1 a :Sensor . :good :by :s1 ."))
	compiled := suitetest.Must(compile(t, shapes))(t)
	message := quads(t, ":good a :Reading ; :by :s1 . :bad a :Alarm ; :by :s2 .")
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			report, err := compiled.Validate(t.Context(), graph.New(static, message), shacl.Options{})
			if err != nil || !slices.Equal(lines(report), []string{":bad :by: :s2 is not of the class :Sensor"}) {
				t.Errorf("got %v, %v", report, err)
			}
		})
	}
	wg.Wait()
}

func chain(t testing.TB, n int) *graph.Dataset {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, ":n%d :next :n%d .", i, i+1)
	}
	return graph.New(nil, quads(t, text.String()))
}

func TestRecursion(t *testing.T) {
	const shapes = ":S sh:targetNode :n0 ; sh:property [ sh:path :next ; sh:minCount 1 ; sh:node :S ] ."
	if r := validate(t, shapes, graph.New(nil, quads(t, ":n0 :next :n1 . :n1 :next :n0 .")), shacl.Options{}); !r.Conforms() {
		t.Errorf("a ring: %v", lines(r))
	}
	if r := validate(t, shapes, chain(t, 100), shacl.Options{}); len(r.Results) != 1 {
		t.Errorf("a chain with an end: %v", lines(r))
	}
	_, err := suitetest.Must(compile(t, shapes))(t).Validate(t.Context(), chain(t, 600), shacl.Options{})
	if !errors.Is(err, graph.ErrMemory) || !strings.Contains(err.Error(), "nested 1000 shapes deep") {
		t.Errorf("a long chain: %v", err)
	}
}

func TestLimits(t *testing.T) {
	const shapes = ":S sh:targetSubjectsOf :next ; sh:path [ sh:oneOrMorePath :next ] ; sh:maxCount 0 ."
	compiled, data := suitetest.Must(compile(t, shapes))(t), chain(t, 200)
	for want, limits := range map[error]graph.Limits{graph.ErrWork: {Work: 1000}, graph.ErrMemory: {Memory: 1000}, graph.ErrTime: {Time: 1}} {
		if r, err := compiled.Validate(t.Context(), data, shacl.Options{Limits: limits}); r != nil || !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	for limit, truncated := range map[int]bool{199: true, 200: false} {
		if r := validate(t, shapes, data, shacl.Options{MaxResults: limit}); len(r.Results) != limit || r.Truncated != truncated {
			t.Errorf("with room for %d: %d results, truncated %v", limit, len(r.Results), r.Truncated)
		}
	}
}

func FuzzShapes(f *testing.F) {
	f.Add(`:S sh:targetSubjectsOf :p ; sh:property [ sh:path ([sh:inversePath :p] :q) ; sh:node :S ; sh:pattern "a" ; sh:in (1) ] . :a :p :b ; :q 1 .`)
	f.Add(`:S sh:targetNode :S ; sh:closed true ; sh:xone (:S [ sh:path :p ; sh:qualifiedValueShape :S ; sh:qualifiedMinCount 1 ; sh:lessThan :q ]) .`)
	f.Fuzz(func(t *testing.T, text string) {
		all, err := turtle.NewReader(strings.NewReader(prologue+text), rdf.Options{}).ReadMessage()
		if err != nil {
			return
		}
		shapes, err := shacl.Compile(all, nil)
		if err != nil {
			return
		}
		report, err := shapes.Validate(t.Context(), graph.New(nil, all), shacl.Options{Limits: graph.Limits{Work: 100_000}})
		if err != nil {
			return
		}
		if err := turtle.NewWriter(new(strings.Builder), rdf.Options{}).WriteMessage(report.Quads(rdf.Term{})); err != nil {
			t.Fatal(err)
		}
	})
}

// BenchmarkMessage validates one reading that is laid over 5,000 sensors.
func BenchmarkMessage(b *testing.B) {
	var sensors strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&sensors, ":s%d a :Sensor ; :label 'Sensor %[1]d' .", i)
	}
	static := graph.New(nil, quads(b, sensors.String()))
	message := quads(b, `:r a :Reading ; :by :s7 ; :at "2026-01-01T00:00:00Z"^^xsd:dateTime ; :value 1.815e2 ; :unit :C .`)
	shapes := suitetest.Must(compile(b, `:S sh:targetClass :Reading ; sh:property
		[ sh:path :by ; sh:minCount 1 ; sh:class :Sensor ], [ sh:path :at ; sh:maxCount 1 ; sh:datatype xsd:dateTime ],
		[ sh:path :value ; sh:minInclusive 0 ; sh:maxInclusive 250 ], [ sh:path :unit ; sh:in (:C :F) ] .`))(b)
	b.ReportAllocs()
	for b.Loop() {
		if !suitetest.Must(shapes.Validate(b.Context(), graph.New(static, message), shacl.Options{}))(b).Conforms() {
			b.Fatal("it does not conform")
		}
	}
}
