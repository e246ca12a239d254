package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

func TestCheckListsEveryError(t *testing.T) {
	t.Parallel()
	g := newGateway(t, `tags: tags.csv
template: mine.rq
stor: {dir: data}
sources:
  meter: {type: modbus, url: "tcp://127.0.0.1:502", evry: 1s}
  press: {type: opc-ua}
sinks:
  cloud: {type: nats, url: "nats://127.0.0.1:4222", subject: a, from: [plnat], format: rdfxml}
`)
	g.write("tags.csv", "source,address,unit,scale\nmeter,40001,V,\nmeter,hr:1,C,\nmetre,hr:2,,ten\n")
	g.write("mine.rq", "CONSTRUCT {\n  ?observation sosa:hasSimpleResult ?vaule .\n}\n")
	for _, command := range []string{"check", "run"} {
		lines := strings.Split(strings.TrimSpace(g.fails(1, command)), "\n")
		want := []string{
			`gateway.yaml:6: unknown key "stor"; did you mean "store"?`, `gateway.yaml:8: sources.meter: unknown key "evry"`,
			`gateway.yaml:9: sources.press.type: unknown type "opc-ua"; did you mean "opcua"?`,
			`gateway.yaml:11: sinks.cloud.format: unknown format`, `gateway.yaml:11: sinks.cloud.from.0: nothing writes a stream "plnat"`,
			`mine.rq:2: unknown variable ?vaule; did you mean "value"?`,
			"tags.csv:2: ", "tags.csv:3: unit: ", "tags.csv:4: scale: ", `tags.csv:4: there is no source "metre"`,
		}
		if contains(t, strings.Join(lines, "\n"), want...); len(lines) != len(want) {
			t.Errorf("%s printed %d errors, want %d:\n%s", command, len(lines), len(want), strings.Join(lines, "\n"))
		}
	}
	if made, _ := filepath.Glob(filepath.Join(g.dir, "data")); made != nil {
		t.Error("a refused configuration made a store")
	}
}

func TestCheckWarnsOfASelectionThatNoSourceMatches(t *testing.T) {
	t.Parallel()
	g := newGateway(t, `sources: {meter: {type: mqtt, url: "mqtt://127.0.0.1", topics: [a]}}
streams:
  some: {from: [plant], select: {sources: ["met*", metre]}, checks: [{sources: [oven], max: 9}]}
  more: {from: [some], route: [{select: {sources: [some, press]}, to: routed}]}
`)
	stdout, stderr, status := g.try("check")
	contains(t, stdout+stderr, `streams.some.select.sources.1: "metre" matches no source and no stream; did you mean "meter"?`,
		`streams.some.checks.0.sources.0: "oven"`, `streams.more.route.0.select.sources.1: "press"`)
	if status != 0 || strings.Count(stdout+stderr, "matches no source") != 3 {
		t.Errorf("want three warnings and status 0, got %d:\n%s%s", status, stdout, stderr)
	}
}

func TestWrongCalls(t *testing.T) {
	t.Parallel()
	g := newGateway(t, "")
	for _, args := range [][]string{{}, {"chekc"}, {"check", "--nonsense"}, {"replay", "cloud"}, {"export", "--from", "yesterday"}, {"template", "owl"}} {
		if stdout, stderr, status := g.try(args...); status != 2 || stdout != "" || stderr == "" {
			t.Errorf("gateway %v: status %d, output %q, errors %q", args, status, stdout, stderr)
		}
	}
	contains(t, g.fails(1, "check", "--config", "absent.yaml"), "absent.yaml: no such file")
	contains(t, g.run("--help"), "dead-letters")
	contains(t, g.run("template", "saref"), "saref:Observation")
	if len(parse(t, []byte(g.run("ontology"))).where("", "urn:taglift:Good")) != 1 {
		t.Error("the ontology lacks taglift:Good")
	}
}

func TestExampleConfigurationsAreValid(t *testing.T) {
	t.Parallel()
	examples, _ := filepath.Glob(filepath.Join(testenv.Root(), "configs", "*.yaml"))
	if len(examples) == 0 {
		t.Fatal("found no examples")
	}
	for _, path := range examples {
		if _, stderr, status := newGateway(t, "").try("check", "--config", path); status != 0 || stderr != "" {
			t.Errorf("%s: status %d\n%s", path, status, stderr)
		}
	}
}

func TestConnectNamesTheFailingStep(t *testing.T) {
	t.Parallel()
	nobody, quiet := testenv.FreeAddr(t), startMosquitto(t)
	locked := testenv.StartMosquitto(t, "", "allow_anonymous false")
	g := newGateway(t, fmt.Sprintf(`sources:
  off: {type: opcua, url: "opc.tcp://%[1]s", browse: [Objects]}
  locked: {type: sparkplug, url: %[2]q}
  quiet: {type: mqtt, url: %[3]q, topics: "#"}
sinks:
`, nobody, locked.URL(), quiet.URL())+natsSink("cloud", nobody, ""))
	contains(t, g.fails(1, "check", "--connect", "--timeout", "8s"),
		"source off: FAILED at network", "source locked: FAILED at login", "source quiet: FAILED at first value", "remedy: ", "sink cloud: FAILED")
}

// TestDemo needs nothing but Go, and runs all four protocols end to end.
func TestDemo(t *testing.T) {
	t.Parallel()
	g := newGateway(t, "")
	g.Process = testenv.Start(t, gatewayCommand(g.dir, "demo"))
	for _, text := range []string{"a sosa:Observation", "  press/force ", "  robot/Speed ", "  oven1/temperature ", "  meter/voltage "} {
		g.WaitFor(text)
	}
	contains(t, g.run("check", "--connect", "--config", "demo/gateway.yaml"),
		"source cell: ok", "source meter: ok", "source press: ok", "source sensors: ok", "sink cloud: ok")
	for source, want := range map[string]string{
		"press": "nsu=urn:plant;s=Press.OilTemp", "meter": "hr:2", "cell": "factory/cell1/robot#Speed", "sensors": "plant/line1/oven1#/humidity",
	} {
		contains(t, g.run("browse", source, "--config", "demo/gateway.yaml"), want)
	}

	g.edit("demo/tags.csv", "meter/voltage", "mains/volts")
	g.WaitFor("  mains/volts ")
	if status := g.Stop(syscall.SIGINT); status != 0 {
		t.Fatalf("the demo ended with status %d", status)
	}
	contains(t, g.run("status", "--config", "demo/gateway.yaml"), "not running", "cloud")

	g.Process = testenv.Start(t, gatewayCommand(g.dir, "demo"))
	g.WaitFor("  mains/volts ")
	g.stop()
}
