package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

// TestQueriesOfTheDemo runs each example of the Query tab and of the manual against
// the demo, and then asks the stopped gateway, its store and an export the same.
func TestQueriesOfTheDemo(t *testing.T) {
	t.Parallel()
	g := newGateway(t, "")
	g.Process = testenv.Start(t, gatewayCommand(g.dir, "demo", "--any-ports"))
	for _, text := range []string{"  press/oil-temperature ", "  oven1/temperature "} {
		g.WaitFor(text)
	}
	ask := func(args ...string) string {
		return g.run(append([]string{"query", "-c", "demo/gateway.yaml"}, args...)...)
	}
	examples, _ := filepath.Glob(filepath.Join(testenv.Root(), "web/internal/query/examples/*.rq"))
	if len(examples) == 0 {
		t.Fatal("found no examples")
	}
	for _, path := range examples {
		text, err := os.ReadFile(path)
		check(t, err)
		args := []string{path, "--format", "table"}
		head, _, _ := strings.Cut(string(text), "\n")
		if _, from, ok := strings.Cut(head, " | "); ok {
			args = append(args, "--from", from)
		}
		if out := ask(args...); strings.Contains(out, "(0 rows)") || !strings.Contains(out, "oven1") && !strings.Contains(out, "taglift:Good") {
			t.Errorf("%s yields:\n%s", filepath.Base(path), out)
		}
	}
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs/query.md"))
	check(t, err)
	for _, block := range strings.Split(string(manual), "```sparql\n")[1:] {
		text, _, _ := strings.Cut(block, "```")
		contains(t, ask(text, "--from", "1h"), "oven1")
	}

	const units = `SELECT DISTINCT ?unit { ?o sosa:madeBySensor/taglift:name "oven1/temperature" ; qudt:hasUnit ?unit }`
	const asTSV = "?unit\n<http://qudt.org/vocab/unit/DEG_C>\n"
	contains(t, ask(units, "--format", "table"), "unit\nunit:DEG_C\n(1 row)\n")
	contains(t, ask("DESCRIBE <sensor/press/force>"), `rdfs:label "Ram force"`)
	contains(t, g.fails(1, "query", "-c", "demo/gateway.yaml", "ASK {\n?s nope:p ?o }"), "query:2: column 4: ", "  ?s nope:p ?o }\n     ^\n")
	contains(t, g.fails(2, "query", "-c", "demo/gateway.yaml", units, "--format", "turtle"), "only CONSTRUCT")
	contains(t, g.fails(1, "query", "absent.rq"), "cannot read the query in absent.rq")
	running := ask(units)
	g.stop()
	g.write("log.trig", g.run("export", "-c", "demo/gateway.yaml"))
	for i, got := range []string{running, ask(units), g.run("query", units, "demo/data"), g.run("query", units, "log.trig")} {
		if got != asTSV {
			t.Errorf("way %d: got %q", i, got)
		}
	}
	g.write("bad.ttl", "\n<urn:a> <urn:b> .")
	contains(t, g.fails(1, "query", units, "bad.ttl"), "bad.ttl: line 2, column 17")
}

func TestCheckValidatesSamples(t *testing.T) {
	t.Parallel()
	g := newGateway(t, "tags: tags.csv\nshapes: site.ttl\nsources: {meter: {type: modbus, url: \"tcp://127.0.0.1:1\"}}\n")
	g.write("tags.csv", "source,address,name,unit,datatype\nmeter,hr:0,volts,V,int16\nmeter,hr:1,amps,,int16\n")
	g.write("site.ttl", g.run("shapes")+"shape:SosaObservation sh:property [sh:path qudt:hasUnit ; sh:minCount 1] .")
	contains(t, g.fails(1, "check"), "tags.csv:3: amps: a reading fails the shapes at qudt:hasUnit", "fill in the tag's unit")
	g.edit("tags.csv", "amps,", "amps,A")
	contains(t, g.run("check"), "is valid")
}
