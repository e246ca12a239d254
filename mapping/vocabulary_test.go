package mapping_test

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/turtle"
)

var builtins = []string{"sosa", "sosa-qudt", "saref", "saref3"}

func parseTurtle(t *testing.T, text string) []rdf.Quad {
	t.Helper()
	quads, err := turtle.NewReader(strings.NewReader(text), rdf.Options{Base: "urn:file"}).ReadMessage()
	if err != nil {
		t.Fatal(err)
	}
	return quads
}

// ovenWith lifts a reading and its four aggregates with a built-in template.
func ovenWith(t *testing.T, template string) *plant {
	p := newPlant(t, "-- gateway.yaml --\ntags: tags.csv\ntemplate: "+template+
		"\n-- tags.csv --\nsource,address,name,asset,property,unit\nplc,t,oven1/temp,line1/oven1,temperature,degC")
	p.run("load gateway.yaml")
	for _, function := range []string{"avg", "min", "max", "count"} {
		p.run("read plc t 181.5 at=0.12")
		p.run("aggregate " + function + " 1")
	}
	return p
}

func TestSosaYieldsTheManualsExample(t *testing.T) {
	_, example, _ := strings.Cut(readFile(t, "../docs/templates.md"), "```turtle\n")
	example, _, _ = strings.Cut(example, "```")
	want := parseTurtle(t, `PREFIX sosa: <http://www.w3.org/ns/sosa/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
		PREFIX qudt: <http://qudt.org/schema/qudt/> PREFIX unit: <http://qudt.org/vocab/unit/>`+example)
	if got := ovenWith(t, "sosa").stored[0].Expand(); len(want) != 8 || !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// constants returns the terms in a built-in template, which has no blank nodes.
func constants(t *testing.T, name string) (iris []string) {
	_, triples, _ := ovenWith(t, name).stored[0].Readings[0].Series.Template().Definition()
	for _, triple := range triples {
		for _, term := range []rdf.Term{triple.Subject, triple.Predicate, triple.Object} {
			if term.Kind() == rdf.KindIRI {
				iris = append(iris, term.Value())
			} else if term.Kind() != rdf.KindVariable {
				t.Errorf("%s has the term %v", name, term)
			}
		}
	}
	return iris
}

func TestBuiltinsUseOnlyTermsOfTheirOntologies(t *testing.T) {
	defined := map[string]bool{}
	for _, file := range []string{"sosa-ssn-2017/sosa.ttl", "sosa-ssn-2017/ssn.ttl", "sosa-ssn-2023-draft/sosa-observation.ttl", "saref-3.1.1/saref.ttl"} {
		for _, q := range parseTurtle(t, readFile(t, testenv.Shared(t, "rdf/"+file))) {
			defined[q.Subject.Value()] = true
		}
	}
	// There is no copy of SAREF 4.1. The W3C's alignment names most of what it adds.
	const saref = "https://saref.etsi.org/core/"
	added := []string{saref + "PropertyValue", saref + "isValueOfProperty"}
	for _, q := range parseTurtle(t, readFile(t, testenv.Shared(t, "rdf/sosa-ssn-2023-draft/sosa-saref.ttl"))) {
		added = append(added, q.Subject.Value(), q.Object.Value())
	}
	for _, name := range builtins {
		checked := 0
		for _, iri := range constants(t, name) {
			if strings.HasPrefix(iri, "http://www.w3.org/ns/s") || strings.HasPrefix(iri, saref) {
				if checked++; !defined[iri] && (name != "saref" || !slices.Contains(added, iri)) {
					t.Errorf("%s uses %s, which is not defined", name, iri)
				}
			}
		}
		if checked < 10 {
			t.Errorf("only %d terms of %s were checked", checked, name)
		}
	}
}

func TestTheOntologyDefinesEveryTermOfOurs(t *testing.T) {
	used := map[string]string{}
	for _, name := range builtins {
		for _, iri := range constants(t, name) {
			used[iri] = name
		}
	}
	p := ovenWith(t, "sosa")
	for _, line := range []string{"read plc t 1 bad", "read plc t 1 retained", "read plc t 1 redelivered"} {
		p.run(line)
	}
	for _, m := range p.stored {
		for _, q := range slices.Concat(m.Expand(), message.Context(m.Readings[0].Series).Quads) {
			used[q.Object.Value()] = "a reading"
		}
	}
	// A name that goes on after a colon is an ID, and no term.
	inCode := regexp.MustCompile(`(?:message\.Namespace ?\+ ?"|["<]urn:taglift:)(\w+)[">]`)
	err := filepath.WalkDir("..", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && path != ".." && (strings.HasPrefix(d.Name(), ".") || d.Name() == "node_modules" || filepath.Dir(path) == ".." && (d.Name() == "demo" || d.Name() == "data")):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			for _, match := range inCode.FindAllStringSubmatch(readFile(t, path), -1) {
				used[message.Namespace+match[1]] = path
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	delete(used, "urn:taglift:gateway") // An OPC UA application's name, and not RDF.

	described := map[string]bool{}
	for _, q := range parseTurtle(t, mapping.Ontology()) {
		if strings.HasSuffix(q.Predicate.Value(), "#comment") {
			described[q.Subject.Value()] = true
		}
	}
	for iri, where := range used {
		if strings.HasPrefix(iri, message.Namespace) && !described[iri] {
			t.Errorf("%s uses %s, which ontology.ttl lacks", where, iri)
		}
	}
	for _, name := range []string{"Gap", "DeadLetter", "Stale", "readingCount", "status"} {
		if used[message.Namespace+name] == "" {
			t.Errorf("the search missed %s", name)
		}
	}
}

func TestSosaQudtPassesTheWorkingGroupsShape(t *testing.T) {
	shape := testenv.Shared(t, "rdf/sosa-ssn-2023-draft/shapes/01-observation-collection.shacl")
	violations := func(template string) []string {
		var data []byte
		renderer := message.NewRenderer(message.Turtle)
		for _, m := range ovenWith(t, template).stored {
			for _, part := range []message.Message{m, message.Context(m.Readings[0].Series)} {
				var err error
				if data, err = renderer.AppendDocument(data, &part); err != nil {
					t.Fatal(err)
				}
			}
		}
		cmd := testenv.Node(t, "testdata/shacl.cjs", shape)
		cmd.Stdin = strings.NewReader(string(data))
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return slices.Collect(strings.Lines(string(out)))
	}
	if got := violations("sosa-qudt"); len(got) > 0 {
		t.Errorf("sosa-qudt fails the shape: %q", got)
	}
	// The control: a measurement in plain sosa has no phenomenonTime.
	if got := violations("sosa"); len(got) != 1 || !strings.Contains(got[0], "/obs/oven1/temp/") || !strings.Contains(got[0], "MinCount") {
		t.Errorf("sosa should fail the shape once, and has %q", got)
	}
}
