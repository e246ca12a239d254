package turtle_test

import (
	"testing"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/turtle"
)

func TestAppendTerm(t *testing.T) {
	prefixes := []rdf.Prefix{
		{Name: "e", IRI: "urn:old:"},
		{Name: "not legal", IRI: "urn:bad:"},
		{Name: "e", IRI: "urn:e:"},
		{IRI: "urn:e:a/"},
		{Name: "xsd", IRI: rdf.XSD},
	}
	inner := rdf.Triple{Subject: rdf.Blank("b"), Predicate: rdf.IRI("urn:e:p"), Object: rdf.Variable("v")}
	buf := make([]byte, 0, 256)
	for want, term := range map[string]rdf.Term{
		`e:DEG_C-1`:          rdf.IRI("urn:e:DEG_C-1"),
		`e:`:                 rdf.IRI("urn:e:"),
		`:1`:                 rdf.IRI("urn:e:a/1"),
		`<urn:e:-a>`:         rdf.IRI("urn:e:-a"),
		`<urn:e:a.>`:         rdf.IRI("urn:e:a."),
		`<urn:e:b/c>`:        rdf.IRI("urn:e:b/c"),
		`<urn:old:a>`:        rdf.IRI("urn:old:a"),
		`<urn:bad:a>`:        rdf.IRI("urn:bad:a"),
		`"1.5"^^xsd:double`:  rdf.Literal("1.5", rdf.XSDDouble),
		`"x"`:                rdf.String("x"),
		`"x"@en`:             rdf.LangString("x", "en", rdf.NoDirection),
		`<<( _:b e:p ?v )>>`: rdf.TripleTerm(inner),
	} {
		allocations := testing.AllocsPerRun(10, func() { buf = turtle.AppendTerm(buf[:0], term, prefixes) })
		if string(buf) != want || allocations > 0 {
			t.Errorf("got %s with %v allocations, want %s with none", buf, allocations, want)
		}
	}
}
