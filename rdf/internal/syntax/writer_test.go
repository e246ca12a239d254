package syntax_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/rdf"
)

func quad(object rdf.Term) rdf.Quad {
	return rdf.Quad{Subject: rdf.IRI("urn:s"), Predicate: rdf.IRI("urn:p"), Object: object}
}

func quoted(object rdf.Term, depth int) rdf.Term {
	for range depth {
		object = rdf.TripleTerm(rdf.Triple{Subject: rdf.IRI("urn:s"), Predicate: rdf.IRI("urn:p"), Object: object})
	}
	return object
}

func TestWriterRefuses(t *testing.T) {
	o := rdf.IRI("urn:o")
	for _, c := range []struct {
		version rdf.Version
		quad    rdf.Quad
		want    string
	}{
		{quad: rdf.Quad{}, want: "lacks a subject"},
		{quad: rdf.Quad{Subject: rdf.String("x"), Predicate: o, Object: o}, want: "cannot be a subject"},
		{quad: rdf.Quad{Subject: quoted(o, 1), Predicate: o, Object: o}, want: "cannot be a subject"},
		{quad: rdf.Quad{Subject: o, Predicate: rdf.Blank("b"), Object: o}, want: "cannot be a predicate"},
		{quad: rdf.Quad{Subject: o, Predicate: rdf.IRI("p"), Object: o}, want: "is not an IRI"},
		{quad: rdf.Quad{Subject: o, Predicate: o, Object: o, Graph: rdf.String("g")}, want: "graph"},
		{quad: quad(rdf.Variable("v")), want: "cannot be an object"},
		{quad: quad(rdf.IRI("urn:o> .\nMESSAGE\n<urn:a")), want: "is not an IRI"},
		{quad: quad(rdf.IRI(`urn:\u003E`)), want: "is not an IRI"},
		{quad: quad(rdf.IRI("urn:\xff")), want: "UTF-8"},
		{quad: quad(rdf.Blank("b .")), want: "label"},
		{quad: quad(rdf.Blank("b.")), want: "label"},
		{quad: quad(quoted(rdf.Blank(""), 2)), want: "label"},
		{quad: quad(rdf.Literal("x", "urn:a> <urn:g")), want: "is not an IRI"},
		{quad: quad(rdf.Literal("x", rdf.RDFLangString)), want: "needs a language tag"},
		{quad: quad(rdf.LangString("x", "", rdf.LeftToRight)), want: "needs a language tag"},
		{quad: quad(rdf.LangString("x", "en--rtl", rdf.NoDirection)), want: "not a language tag"},
		{quad: quad(rdf.LangString("x", "en", 3)), want: "not a base direction"},
		{quad: quad(quoted(o, 65)), want: "limit of 64"},
		{rdf.Version11, quad(rdf.LangString("x", "ar", rdf.RightToLeft)), "no base directions"},
		{rdf.Version11Messages, quad(quoted(o, 1)), "no triple terms"},
		{rdf.Version12BasicMessages, quad(quoted(o, 1)), "no triple terms"},
	} {
		for _, f := range formats() {
			var out strings.Builder
			w := f.newWriter(&out, rdf.Options{Version: c.version})
			wantError(t, w.WriteQuad(c.quad), c.want)
			wantError(t, w.WriteMessage([]rdf.Quad{quad(rdf.String("dropped")), c.quad}), c.want)
			must(t, w.WriteQuad(quad(o)))
			must(t, w.Close())
			wantSame(t, f.read(t, out.String(), rdf.Options{}), [][]rdf.Quad{{quad(o)}})
		}
	}
}

func TestWriterRefusesGraphsWhereThereAreNone(t *testing.T) {
	q := quad(rdf.IRI("urn:o"))
	q.Graph = rdf.IRI("urn:g")
	for _, name := range []string{"N-Triples", "Turtle"} {
		wantError(t, named(name).newWriter(io.Discard, rdf.Options{}).WriteQuad(q), name+": it has no named graphs")
	}
}

func TestWriterRefusesBadOptions(t *testing.T) {
	for want, o := range map[string]rdf.Options{
		"unknown RDF version":  {Version: `1.2" .`},
		"the name of a prefix": {Prefixes: []rdf.Prefix{{Name: "a b", IRI: "urn:"}}},
		"is not an IRI":        {Prefixes: []rdf.Prefix{{Name: "a", IRI: "urn:> ."}}},
	} {
		var out strings.Builder
		w := named("Turtle").newWriter(&out, o)
		wantError(t, w.WriteMessage(nil), want)
		wantError(t, w.Close(), want)
		if out.Len() > 0 {
			t.Errorf("wrote %q", &out)
		}
	}
}

func TestPlainDocumentHoldsOneMessage(t *testing.T) {
	w := named("TriG").newWriter(io.Discard, rdf.Options{})
	must(t, w.WriteMessage(nil))
	wantError(t, w.WriteMessage(nil), "holds one message")
	must(t, w.Close())
	must(t, w.Close())
	wantError(t, w.WriteQuad(quad(rdf.String("x"))), "closed")
}

func TestAnnouncement(t *testing.T) {
	for version, want := range map[rdf.Version]string{
		"":                    triple,
		rdf.Version11:         triple,
		rdf.Version12Basic:    "VERSION \"1.2-basic\"\n" + triple,
		rdf.Version11Messages: "VERSION \"1.1-messages\"\n" + triple + "MESSAGE\n",
	} {
		for _, f := range formats() {
			if got := f.write(t, [][]rdf.Quad{{quad(rdf.IRI("urn:o"))}}, rdf.Options{Version: version}); got != want {
				t.Errorf("%s: got %q, want %q", f.name, got, want)
			}
		}
	}
}

func TestTriGGroupsByGraphAndSubject(t *testing.T) {
	f, o := named("TriG"), rdf.Options{Prefixes: []rdf.Prefix{{IRI: "urn:"}}}
	messages := f.read(t, "PREFIX : <urn:> :s a :C . :g { :s :p :a } :t :p :a . :s a :D ; :p :b . :g { :s :q :b }", o)
	before := slices.Clone(messages[0])
	const want = `@prefix : <urn:> .
:s a :C, :D ;
  :p :b .
:t :p :a .
:g {
  :s :p :a ;
    :q :b .
}
`
	if got := f.write(t, messages, o); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if !slices.Equal(messages[0], before) {
		t.Error("the caller's quads were reordered")
	}
}

func TestWriteQuadStreamsUntilTheOutputFails(t *testing.T) {
	broken := errors.New("disk full")
	in, out := io.Pipe()
	must(t, in.CloseWithError(broken))
	w := named("N-Quads").newWriter(out, rdf.Options{})
	wantError(t, w.WriteQuad(quad(rdf.String(strings.Repeat("x", 64<<10)))), "disk full")
	if err := w.Close(); !errors.Is(err, broken) {
		t.Errorf("Close gives %v", err)
	}
}
