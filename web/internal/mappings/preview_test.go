package mappings_test

import (
	"os"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/web/internal/mappings"
)

func TestPreviewSaysWhetherItsValueIsReal(t *testing.T) {
	r := start(t, pumps, table, heard...)
	check := func(name, sentence, sample string) mappings.Preview {
		t.Helper()
		p := call[mappings.Preview](r, "POST", "/preview", mappings.Previewing{Tag: name})
		if p.Sentence != sentence || (p.Sample == "") != (sample == "") || !strings.Contains(p.Sample, sample) {
			t.Errorf("%q: got %q and %q", name, p.Sentence, p.Sample)
		}
		return p
	}
	p := check("", "Pump 3 discharge pressure is 42 bar", "")
	expect(t, []any{p.Graph[0].Text, p.Graph[2].Link, p.Graph[2].Text, p.Graph[3].Parent, p.Graph[3].Text}, "[Observation of asset Pump 3 2 hall]")
	expect(t, check("LOOSE", "s/loose is 3", "").Missing, "[asset property unit]")
	check("p3/n", "p3/n is 4.2", "no value yet")
	refused(t, r, "POST", "/preview", mappings.Previewing{Tag: "nothing"}, "no tag")

	// A raw value can be scaled under the draft, but a scaled one cannot be scaled back.
	const scale = "/draft/config/equipment/pump/signals/p/scale"
	r.Call("PUT", scale, map[string]string{"value": "0.1"}, nil)
	check("p3/p", "Pump 3 discharge pressure is 4.2 bar", "")
	r = start(t, strings.Replace(pumps, "unit: bar", "unit: bar, scale: 2", 1), table, heard...)
	check("p3/p", "Pump 3 discharge pressure is 84 bar", "")
	r.Call("PUT", scale, map[string]string{"value": "3"}, nil)
	check("p3/p", "Pump 3 discharge pressure is 4.2 bar", "The draft changes")

	r = start(t, "", "source,address\n")
	check("", "Pump 3 discharge pressure is 4.2 bar", "no tag yet")
}

func TestATemplateIsTriedAndSaved(t *testing.T) {
	r := start(t, pumps, table, heard...)
	try := func(text string) mappings.Preview {
		return call[mappings.Preview](r, "POST", "/preview", mappings.Previewing{Template: &text})
	}
	expect(t, try("CONSTRUCT {\n ?observation rdf:value ?valeu }").Problems, `[{ 2 0 unknown variable ?valeu; did you mean "value"?}]`)
	if p := try("CONSTRUCT {\n ?observation nope:x ?value }").Problems; len(p) != 1 || p[0].Line != 2 || p[0].Column != 15 {
		t.Errorf("got %v", p)
	}
	const own = "CONSTRUCT { ?observation rdf:value ?value ; rdfs:comment ?equipment, ?p_x }"
	if p := try(own); !strings.Contains(p.Turtle, `rdfs:comment "pump"`) {
		t.Errorf("got %s", p.Turtle)
	}
	refused(t, r, "PUT", "/template", mappings.Template{Name: "own.rq", Text: "CONSTRUCT {"}, "line 1")
	refused(t, r, "PUT", "/template", mappings.Template{Name: "hot.rq", Text: own}, "no template")
	refused(t, r, "PUT", "/template", mappings.Template{Name: "sosa", Text: own}, "file name")
	refused(t, r, "PUT", "/template", mappings.Template{Name: "a/../../own.rq", Text: own}, "own.rq")
	r.Call("PUT", "/template", mappings.Template{Name: "saref"}, nil)
	if p := call[mappings.Preview](r, "POST", "/preview", nil); !strings.Contains(p.Turtle, "saref:Observation") {
		t.Errorf("got %s", p.Turtle)
	}
	r.Call("PUT", "/template", mappings.Template{Name: "own.rq", Text: own}, nil)
	running(r)
	expect(t, []any{call[mappings.Templates](r, "GET", "/template", nil).Current.Name, r.File("own.rq") == own}, "[own.rq true]")
}

func TestCompletedTermsAreInTheirOntologies(t *testing.T) {
	var ontologies string
	for _, name := range []string{"sosa-ssn-2017/sosa.ttl", "sosa-ssn-2017/ssn.ttl", "sosa-ssn-2023-draft/sosa-observation.ttl", "sosa-ssn-2023-draft/sosa-saref.ttl", "saref-3.1.1/saref.ttl"} {
		text, err := os.ReadFile(testenv.Shared(t, "rdf/"+name))
		if err != nil {
			t.Fatal(err)
		}
		ontologies += strings.Join(strings.Fields(string(text)), " ")
	}
	templates := call[mappings.Templates](start(t, "", "source,address\n"), "GET", "/template", nil)
	for _, builtin := range templates.Builtins { // There is no copy of SAREF 4.1.
		ontologies += builtin.Text
	}
	for _, term := range templates.Terms {
		if strings.HasPrefix(term, "s") && !strings.Contains(ontologies, term+" ") {
			t.Errorf("%s is not defined", term)
		}
	}
}
