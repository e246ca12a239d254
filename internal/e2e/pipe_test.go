package e2e

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/internal/testenv/kafkafake"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/nquads"
)

// awkward has a named graph, an empty message, and one label for two blank nodes.
const awkward = `VERSION "1.2-messages"
PREFIX : <urn:x:>
:g { _:a :p 1, "é\n" }
MESSAGE
MESSAGE
_:a :p 3 .
`

const awkwardSummary = `[1@urn:x:g "é\n"@urn:x:g] [] [3]`

// summary lists each message's objects in a log of N-Quads.
func summary(t *testing.T, log string) string {
	t.Helper()
	var messages []string
	for reader := nquads.NewReader(strings.NewReader(log), rdf.Options{}); log != ""; {
		quads, err := reader.ReadMessage()
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		var objects []string
		for _, q := range quads {
			object := regexp.MustCompile(`^"(\d+)".*`).ReplaceAllString(q.Object.String(), "$1")
			objects = append(objects, strings.TrimSuffix(object+"@"+q.Graph.Value(), "@"))
		}
		messages = append(messages, fmt.Sprint(objects))
	}
	return strings.Join(messages, " ")
}

func (g *gateway) pipes(want string, args ...string) {
	g.t.Helper()
	if got := summary(g.t, g.run(append([]string{"pipe", "--out-format", "nquads"}, args...)...)); got != want {
		g.t.Errorf("pipe %v gave %s, want %s", args, got, want)
	}
}

func TestPipeConvertsFiles(t *testing.T) {
	t.Parallel()
	g := newGateway(t, "")
	g.write("a.trig", awkward)
	g.run("pipe", "a.trig", "--to", "b.jelly", "--to", "b.ndjsonld", "--in-turn")
	g.pipes(awkwardSummary, "b.jelly")
	g.pipes(awkwardSummary, "b.ndjsonld", "--buffer", "1")
	g.pipes(`[1@urn:x:g "é\n"@urn:x:g] []`, "a.trig", "--count", "2")
	g.pipes("[3]", "a.trig", "--query", "ASK { ?s ?p 3 }")
	g.pipes("[4]", "a.trig", "--query", "CONSTRUCT { ?s ?p ?next } { ?s ?p 3 BIND (3 + 1 AS ?next) }")

	contains(t, g.fails(1, "pipe", "a.trig", "--to", "b.jelly"), "b.jelly exists")
	contains(t, g.fails(1, "pipe", "absent.ttl", "--to", "b.jelly", "--overwrite"), "cannot read absent.ttl")
	contains(t, g.fails(1, "pipe", "redis://"+testenv.FreeAddr(t)+"/x", "--to", "b.jelly", "--overwrite"), "refused")
	contains(t, g.fails(2, "pipe", "b.jelly", "--to", "./b.jelly", "--overwrite"), "both an input and an output")
	g.run("pipe", "a.trig", "--to", "b.jelly", "--append")
	g.pipes(awkwardSummary+" "+awkwardSummary, "b.jelly")

	contains(t, g.fails(1, "pipe", "a.trig", "--to", "c.ttl"), "c.ttl: message 1: cannot write Turtle: it has no named graphs")
	g.write("shapes.ttl", `PREFIX sh: <http://www.w3.org/ns/shacl#> [] sh:targetObjectsOf <urn:x:p> ; sh:minInclusive 2 .`)
	stdout, stderr, status := g.try("pipe", "a.trig", "--shapes", "shapes.ttl", "--keep-going", "--out-format", "nquads")
	if contains(t, stderr, "a.trig: message 1: it fails the shapes", "left out 1 message"); summary(t, stdout) != "[] [3]" || status != 1 {
		t.Errorf("status %d and %s", status, stdout)
	}

	stdout, stderr, status = g.tryWith(awkward+"MESSAGE\n:s :p .", "pipe", "-", "--out-format", "nquads")
	if contains(t, stderr, "standard input: as trig: line 8, column 7"); status == 0 || summary(t, stdout) != awkwardSummary {
		t.Errorf("before a mistake, got %s and status %d", stdout, status)
	}
}

func TestPipeThroughEachBroker(t *testing.T) {
	t.Parallel()
	g, nats := newGateway(t, ""), testenv.FreeAddr(t)
	g.write("a.trig", awkward)
	startJetStream(t, nats)
	logs := []string{"nats://" + nats + "/rdf?jetstream=RDF&", testenv.StartRedis(t).URL() + "/rdf?db=2&", kafkafake.Start(t, kfake.SeedTopics(1, "rdf")).URL() + "/rdf?"}
	g.run("pipe", "a.trig", "--to", logs[0]+"format=jelly", "--to", logs[1]+"format=jsonld", "--to", logs[2]+"batch.compression=zstd")
	for _, url := range logs {
		g.pipes(awkwardSummary, url+"start=earliest", "--count", "3")
	}

	// What an output has not taken is not acknowledged, and what it has taken is.
	for _, url := range logs[:2] {
		member := url + "group=crew&takeover=30m"
		g.fails(1, "pipe", member, "--to", "lost.ttl")
		g.pipes(`[1@urn:x:g "é\n"@urn:x:g] []`, member, "--count", "2")
		g.pipes("[3]", member, "--count", "1")
	}

	broker := testenv.StartMosquitto(t, "", "log_type all")
	listener := testenv.Start(t, gatewayCommand(g.dir, "pipe", broker.URL()+"/rdf/#", "--to", "heard.nq"))
	testenv.Eventually(t, "the subscription", func() bool { return strings.Contains(broker.Log(), "Sending SUBACK") })
	g.run("pipe", "a.trig", "--to", broker.URL()+"/rdf/plant")
	testenv.Eventually(t, "three acknowledgements", func() bool { return strings.Count(broker.Log(), "Received PUBACK") == 3 })
	if status := listener.Stop(syscall.SIGINT); status != 0 {
		t.Errorf("an interrupted pipe ended with status %d", status)
	}
	g.pipes(awkwardSummary, "heard.nq")
	if files, _ := filepath.Glob(filepath.Join(g.dir, "*.json")); len(files) > 0 {
		t.Errorf("the pipe left %v", files)
	}
}

func TestAGroupLosesNothingWhenAMemberIsKilled(t *testing.T) {
	t.Parallel()
	nats, redis, kafka := testenv.FreeAddr(t), testenv.StartRedis(t), kafkafake.Start(t, kfake.SeedTopics(4, "rdf"), kfake.GroupMinSessionTimeout(1))
	startJetStream(t, nats)
	var all sync.WaitGroup
	for name, c := range map[string]struct{ source, url string }{
		"nats":  {`type: nats, url: "nats://` + nats + `", jetstream: RDF`, "nats://" + nats + "/rdf?jetstream=RDF"},
		"redis": {`type: redis, url: "` + redis.URL() + `", stream: rdf`, redis.URL() + "/rdf"},
		"kafka": {`type: kafka, url: "` + kafka.URL() + `", topic: rdf`, kafka.URL() + "/rdf?partition_key="},
	} {
		all.Go(func() { t.Run(name, func(t *testing.T) { killAMember(t, c.source, c.url) }) })
	}
	all.Wait()
}

func killAMember(t *testing.T, source, url string) {
	config := "sources: {in: {" + source + ", group: crew, takeover: 3s}}\nsinks: {out: {type: file, path: out.nq, format: nquads}}\n"
	a, b, sent := newGateway(t, config), newGateway(t, config), 0
	b.edit("gateway.yaml", "id: line1", "id: line2")
	send := func() {
		log := `VERSION "1.2-messages"`
		for range 50 {
			log += fmt.Sprintf("\n<urn:n:%d> <urn:p> 1 .\nMESSAGE", sent)
			sent++
		}
		a.write("next.ttl", log)
		a.run("pipe", "next.ttl", "--to", regexp.MustCompile("key=$").ReplaceAllString(url, fmt.Sprint("key=", sent)))
	}
	stored := func(members ...*gateway) int {
		seen := map[string]bool{}
		for _, g := range members {
			text, _ := os.ReadFile(filepath.Join(g.dir, "out.nq")) // It may not be there yet.
			for _, subject := range regexp.MustCompile(`<urn:n:\d+>`).FindAllString(string(text), -1) {
				seen[subject] = true
			}
		}
		return len(seen)
	}
	send()
	a.start()
	b.start()
	testenv.Eventually(t, "both members to store messages", func() bool { send(); return stored(a) > 0 && stored(b) > 0 })
	send()
	a.Kill()
	send()

	// What the dead member acknowledged is on its disk, which it reads with no source.
	a.configure("sources: {}\nsinks: {out: {type: file, path: out.nq, format: nquads}}\n")
	a.start()
	testenv.Eventually(t, "every message", func() bool { return stored(a, b) == sent })
}

func TestLiftGivesTheObservationsOfLiveData(t *testing.T) {
	t.Parallel()
	export := testenv.Shared(t, "plant/series_skab_valve1.csv")
	g := newGateway(t, `
rules: [{match: "pump.csv#/{signal}", set: {name: "pump/{signal}", asset: rig/pump, property: "{signal}"}}]
sources:
  rig: {type: file, path: pump.csv, delimited: {header: true, separator: ";"}, time: {path: /datetime, layout: "2006-01-02 15:04:05"}}
sinks: {live: {type: file, path: live.trig}}
`)
	text, err := os.ReadFile(export)
	check(t, err)
	g.write("pump.csv", string(text))
	g.start()
	g.waitStored(pumpRows)
	g.fileValues("live")
	g.stop()
	text, err = os.ReadFile(filepath.Join(g.dir, "live.trig"))
	check(t, err)

	args := []string{"lift", export, "--source", "rig", "--address", "pump.csv#/{tag}"}
	contains(t, g.fails(2, args...), "series_skab_valve1.csv:2:", "give --zone")
	live, lifted := parse(t, text), parse(t, []byte(g.run(append(args, "--zone", "UTC")...)))
	observations := func(s statements) statements { return s.where(rdf.RDFType, sosa+"Observation") }
	if n := len(observations(lifted)); n != pumpRows*10 || fmt.Sprint(observations(lifted)) != fmt.Sprint(observations(live)) {
		t.Errorf("%d observations, which differ from the %d live ones", n, len(observations(live)))
	}
}

func TestTheRDFConnectPipelineMeetsItsReadersShapes(t *testing.T) {
	t.Parallel()
	shapes, ok := testenv.Tool("node/node_modules/ldes-client/processor.ttl")
	if !ok {
		testenv.Missing(t, "needs npm's ldes-client; `make test` installs it")
	}
	text, err := os.ReadFile("../../configs/rdf-connect.ttl")
	check(t, err)
	g := newGateway(t, "")
	g.write("pipeline.ttl", "BASE <file:///pipeline.ttl>\n"+string(text))
	g.run("pipe", "pipeline.ttl", "--shapes", shapes)
	g.edit("pipeline.ttl", "rdfc:output", "rdfc:writer")
	contains(t, g.fails(1, "pipe", "pipeline.ttl", "--shapes", shapes), "fails the shapes")
}
