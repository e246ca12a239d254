package syntax_test

import (
	"errors"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/suitetest"
)

const (
	// w3cRoot is where the suites are published, and so the base of their files.
	w3cRoot = "https://w3c.github.io/rdf-tests/"
	mf      = suitetest.MF
)

func TestW3C(t *testing.T) {
	files := w3cFiles(suitetest.Load(t, testenv.Shared(t, "rdf/w3c-rdf-syntax/rdf-syntax-tests.tar.gz"), w3cRoot))
	for _, suite := range []struct {
		format, folder string
		count          int
	}{
		{"N-Triples", "rdf11/rdf-n-triples", 70},
		{"N-Quads", "rdf11/rdf-n-quads", 87},
		{"Turtle", "rdf11/rdf-turtle", 313},
		{"TriG", "rdf11/rdf-trig", 356},
		{"N-Triples", "rdf12/rdf-n-triples/syntax", 29},
		{"N-Triples", "rdf12/rdf-n-triples/c14n", 41},
		{"N-Quads", "rdf12/rdf-n-quads/syntax", 27},
		{"N-Quads", "rdf12/rdf-n-quads/c14n", 41},
		{"Turtle", "rdf12/rdf-turtle/syntax", 74},
		{"Turtle", "rdf12/rdf-turtle/eval", 29},
		{"TriG", "rdf12/rdf-trig/syntax", 35},
		{"TriG", "rdf12/rdf-trig/eval", 25},
	} {
		cases := files.manifest(t, w3cRoot+"rdf/"+suite.folder+"/manifest.ttl")
		if len(cases) != suite.count {
			t.Errorf("%s has %d tests, want %d", suite.folder, len(cases), suite.count)
		}
		for _, c := range cases {
			t.Run(suite.folder+"/"+path.Base(c.action), func(t *testing.T) { files.run(t, named(suite.format), c) })
		}
	}
}

// w3cFiles holds the text of each file by its IRI.
type w3cFiles suitetest.Files

type w3cCase struct{ kind, action, result string }

func (files w3cFiles) text(t *testing.T, iri string) string {
	return suitetest.Files(files).Text(t, iri)
}

// manifest returns the tests in a manifest's list of entries.
func (files w3cFiles) manifest(t *testing.T, iri string) (cases []w3cCase) {
	suitetest.Files(files).Entries(t, iri, func(g suitetest.Graph, entry rdf.Term) {
		cases = append(cases, w3cCase{g.One(entry, rdf.RDFType).Value(), g.One(entry, mf+"action").Value(), g.One(entry, mf+"result").Value()})
	})
	return cases
}

// run judges one test. It also checks that the result is the same when the
// input comes a byte at a time, and that what was read can be written back.
func (files w3cFiles) run(t *testing.T, f format, c w3cCase) {
	text, o := files.text(t, c.action), rdf.Options{Base: c.action}
	got, err := f.parse(text, o)
	slow, slowErr := drain(f.newReader(iotest.OneByteReader(strings.NewReader(text)), o))
	if (err == nil) != (slowErr == nil) || !slices.EqualFunc(got, slow, slices.Equal) {
		t.Errorf("a byte at a time gives %v, %v; at once, %v, %v", slow, slowErr, got, err)
	}
	if strings.HasSuffix(c.kind, "NegativeSyntax") {
		if _, ok := errors.AsType[*rdf.SyntaxError](err); !ok {
			t.Fatalf("got %v, want a syntax error in:\n%s", err, text)
		}
		return
	}
	must(t, err)
	switch {
	case strings.HasSuffix(c.kind, "Eval"):
		wantSame(t, got, named("N-Quads").read(t, files.text(t, c.result), rdf.Options{}))
	case strings.HasSuffix(c.kind, "PositiveC14N"):
		if got, want := f.write(t, got, rdf.Options{}), files.text(t, c.result); got != want {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
	case !strings.HasSuffix(c.kind, "PositiveSyntax"):
		t.Fatalf("unknown kind of test %q", c.kind)
	}
	f.roundTrip(t, got, rdf.Options{Prefixes: []rdf.Prefix{{IRI: "http://a.example/"}, {Name: "e", IRI: "http://example/"}}})
}
