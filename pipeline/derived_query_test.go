package pipeline

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/tag"
)

const smallValues = `PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX sosa: <http://www.w3.org/ns/sosa/>
<Small> sh:targetClass sosa:Observation ; sh:property [ sh:path sosa:hasSimpleResult ; sh:maxInclusive %d ] .`

// write puts files, each a name and a text, beside the configuration.
func (p *plant) write(files ...string) *plant {
	for file := range slices.Chunk(files, 2) {
		check(p.t, os.WriteFile(filepath.Join(filepath.Dir(p.loader.Path), file[0]), []byte(file[1]), 0o600))
	}
	return p
}

// emitValues has the source read some values of one tag, each in a message.
func emitValues(t *testing.T, g *Gateway, values ...int64) {
	for _, value := range values {
		e := southbound.Event{Readings: []tag.Reading{{Address: "a", Value: tag.Int(value)}}}
		check(t, g.now.Load().sources["feed"].Emit(context.Background(), e))
	}
}

// awaitColumn waits for n values of a column, or of the readings if it has no name.
func awaitColumn(t *testing.T, g *Gateway, stream, name string, n int) string {
	t.Helper()
	var values []string
	testenv.Eventually(t, fmt.Sprint(n, " results in ", stream), func() bool {
		values = nil
		for m, err := range g.store.Log(stream).Messages(0) {
			check(t, err)
			for _, q := range m.Expand() {
				if property := q.Predicate.Value(); strings.HasSuffix(property, "column/"+name) || name == "" && strings.HasSuffix(property, "hasSimpleResult") {
					values = append(values, q.Object.Value())
				}
			}
		}
		return len(values) >= n
	})
	return strings.Join(values, " ")
}

func same(t *testing.T, what string, got, want any) {
	if t.Helper(); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// limitService stands in for an endpoint that gives ?limit. It fails while that is
// 0, and hangs while it is negative.
func limitService(t *testing.T, limit func() int64) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch n := limit(); {
		case n < 0:
			<-r.Context().Done()
		case n == 0:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			fmt.Fprintf(w, `{"head":{"vars":["limit"]},"results":{"bindings":[{"limit":{"type":"literal","value":"%d","datatype":"http://www.w3.org/2001/XMLSchema#integer"}}]}}`, n)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestMistakesInQueriesHaveTheirPlace(t *testing.T) {
	t.Parallel()
	const windowed = "SELECT *\nFROM NAMED WINDOW :w ON :%s [RANGE %s] {}"
	for _, x := range [][3]string{
		{"query: q.rq", "ASK {\n  ?s ?p }", "q.rq:2: column 9: "},
		{"query: none.rq", "", "gateway.yaml:4: streams.s.query: cannot read"},
		{"query: 'ASK {}'", "", "must be the name of a file"},
		{"query: q.rq", fmt.Sprintf(windowed, "plnt", "PT1S"), `q.rq:2: column 25: the window is on "plnt", which is not in the stream's ` + "`from`; did you mean"},
		{"query: q.rq", fmt.Sprintf(windowed, "plant", "P400D"), "RANGE and STEP must be from 1 ms to 366 days"},
		{"query: q.rq, window: {size: 1s}", fmt.Sprintf(windowed, "plant", "PT1S"), "cannot go with a query that has FROM NAMED WINDOW"},
		{"query: q.rq", "ASK {\n SERVICE <http://127.0.0.1/x> {} }", "q.rq:2: column 10: SERVICE may not ask http://127.0.0.1/x"},
		{"query: q.rq", "SELECT ISTREAM * {}", "ISTREAM compares"},
		{"query: q.rq, lateness: 1s", "ASK {}", "streams.s.lateness: applies only with a window"},
		{"query: q.rq, data: q.rq", "ASK {}", "q.rq:1: column 1: "},
		{"query: q.rq, window: {size: 1s}, aggregate: avg", "ASK {}", "cannot have both query and window"},
		{"query: q.rq, on_fail: flag", "ASK {}", "applies only to a stream with one of [shapes]"},
		{"shapes: q.rq", "<a> <b> <c> .", "q.rq: no shape has a target"},
		{"shapes: sossa", "", `did you mean "sosa"`},
		{"shapes: sosa, on_fail: drop", "", `unknown value "drop"`},
		{"shapes: sosa, from: dead-letters", "", "would read its own results"},
		{"shapes: sosa, window: {type: sliding, size: 2s, step: 1s}", "", "several times"},
		{"pattern: {type: graph, steps: [q.rq, '?a ?b'], within: 1s}", "?a ?b ?c", "streams.s.pattern.steps.1: line 1, column 6 of the pattern: "},
	} {
		_, err := newPlant(t, "streams: {s: {"+x[0]+"}}").write("q.rq", x[1]).loader.Load()
		if !strings.Contains(fmt.Sprint(err), x[2]) {
			t.Errorf("%s: got %v, want %s", x[0], err, x[2])
		}
	}
}

func TestAQueryFailsAloneAndIsMendedByAReload(t *testing.T) {
	t.Parallel()
	const over = "SELECT ?v { ?o sosa:hasSimpleResult ?v . [] :limit ?limit FILTER (?v > ?limit) }"
	p := newPlant(t, "store: {commit_every: 1ms}\nstreams: {over: {query: q.rq, data: d.ttl}, slow: {query: slow.rq, limits: {work: 500}}}")
	g := p.write("q.rq", over, "d.ttl", "[] <limit> 5 .", "slow.rq", "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }").start()
	emitValues(t, g, 3, 7)
	same(t, "over", awaitColumn(t, g, "over", "v", 1), "7")
	testenv.Eventually(t, "both runs to fail", func() bool { return g.Status().Streams["slow"].FailedRuns == 2 })
	status := g.Status()
	if problems := fmt.Sprint(status.Problems()); !strings.Contains(problems, "stream slow: a run has failed, on message 1 of plant: over the limit on work (500 steps)") {
		t.Error(problems)
	}

	check(t, g.Reload(p.write("d.ttl", "[] <limit> 1 .", "slow.rq", "ASK {}").loader))
	emitValues(t, g, 2)
	same(t, "over", awaitColumn(t, g, "over", "v", 2), "7 2")
	same(t, "slow", awaitColumn(t, g, "slow", "", 1), "2")
	same(t, "failing", g.Status().Streams["slow"].Failing, false)

	tried, err := g.TryStream(t.Context(), Trial{Definition: "{query: new.rq, data: d.ttl, window: {size: 366d}}", Files: map[string]string{"new.rq": over}})
	check(t, err)
	same(t, "the quads of a trial's three rows", len(tried.Messages["trial"][0].Quads), 3*5)
	if _, err := g.TryStream(t.Context(), Trial{Definition: "{query: q.rq, data: " + p.loader.Path + "}"}); !strings.Contains(fmt.Sprint(err), "only the files of saved streams") {
		t.Errorf("a trial that names another file: %v", err)
	}
}

func TestAnEndpointThatIsDownHoldsNothingUp(t *testing.T) {
	t.Parallel()
	var limit atomic.Int64
	limit.Store(5)
	var hung atomic.Bool
	url := limitService(t, func() int64 {
		n := limit.Load()
		hung.Store(n < 0)
		return n
	})
	query := "SELECT (COALESCE(?limit, 'none') AS ?l) { ?o sosa:hasSimpleResult ?v SERVICE %s <" + url + "> { [] :limit ?limit } }"
	p := newPlant(t, "store: {commit_every: 1ms}\nservices: {erp: {url: '"+url+"', cache: 1s, timeout: 30s}}\nstreams: {silent: {query: s.rq}, strict: {query: q.rq}}")
	g := p.write("s.rq", fmt.Sprintf(query, "SILENT"), "q.rq", fmt.Sprintf(query, "")).start()
	sent := 0
	await := func(want string) {
		testenv.Eventually(t, "the answer "+want, func() bool {
			emitValues(t, g, 1)
			sent++
			return strings.HasSuffix(awaitColumn(t, g, "silent", "l", sent), want)
		})
	}
	await("5")
	limit.Store(0)
	await("none")
	testenv.Eventually(t, "the strict query to fail", func() bool {
		await("none")
		return strings.Contains(g.Status().Streams["strict"].LastFault, "it answers 503")
	})
	limit.Store(6)
	await("6")
	limit.Store(-1)
	testenv.Eventually(t, "a request that hangs", hung.Load)
	emitValues(t, g, 1)
	same(t, "the result meanwhile", strings.HasSuffix(awaitColumn(t, g, "silent", "l", sent+1), "6"), true)
}

func TestWhatFailsItsShapesIsADeadLetterUntilTheyAllowIt(t *testing.T) {
	t.Parallel()
	p := newPlant(t, "store: {commit_every: 1ms}\nstreams: {valid: {shapes: [sosa, s.ttl]}, marked: {shapes: s.ttl, on_fail: flag}}")
	g := p.write("s.ttl", fmt.Sprintf(smallValues, 5)).start()
	emitValues(t, g, 1, 9, 2)
	same(t, "valid", awaitColumn(t, g, "valid", "", 2), "1 2")
	same(t, "marked", awaitColumn(t, g, "marked", "", 3), "1 9 2")
	var checks []string
	for _, r := range readings(t, g, "marked") {
		checks = append(checks, r.Check())
	}
	same(t, "checks", checks, []string{"", "invalid", ""})
	check(t, g.store.Sync(t.Context()))
	for m := range g.store.Log("valid-reports").Messages(0) {
		text, _ := message.NewRenderer(message.NQuads).AppendDocument(nil, m)
		for _, part := range []string{"ValidationReport>", `conforms> "false"`, "MaxInclusiveConstraintComponent>", "prov#used> <urn:taglift:msg:line1:plant:"} {
			same(t, part, strings.Count(string(text), part), 1)
		}
	}
	status := g.Status().Streams
	same(t, "reports and invalid", []uint64{status["valid-reports"].End, status["valid"].Invalid}, []int{1, 1})

	letters, err := g.RetryLetters(t.Context(), Selection{})
	check(t, err)
	if len(letters) != 1 || letters[0].Source != "valid" || !strings.Contains(letters[0].Reason, "sosa:hasSimpleResult") || letters[0].Failure != letters[0].Reason {
		t.Fatalf("%+v", letters)
	}
	check(t, g.Reload(p.write("s.ttl", fmt.Sprintf(smallValues, 10)).loader))
	letters, err = g.RetryLetters(t.Context(), Selection{})
	check(t, err)
	same(t, "the retry's failure", letters[0].Failure, "")
	same(t, "valid", awaitColumn(t, g, "valid", "", 3), "1 2 9")
	same(t, "dead letters", g.store.Status().DeadLetters, 0)
}

// storeLiftedBacklog is like storeBacklog, with readings that have triples.
func storeLiftedBacklog(t *testing.T, p *plant, commits int) {
	g := p.launch()
	var series []*message.Series
	for _, name := range []string{"a", "b", "c"} {
		series = append(series, g.now.Load().plan.Mapping.Aggregate("x", "last", message.Tag{Base: "https://plant.example/", Name: name}))
	}
	at, n := time.Now().Add(-5*time.Hour).Truncate(time.Minute).UnixNano(), int64(1)
	random := func(below int64) int64 { n = n * 48271 % (1<<31 - 1); return n % below }
	for range commits {
		var commit []message.Message
		for range 10 {
			at += int64(time.Second) * (1 + random(40)/39*20)
			m, taken := message.Message{Source: "feed", Received: at}, at-random(3e3)*1e6-random(15)/14*12e9
			for _, s := range series[random(3):] {
				m.Readings = append(m.Readings, message.Reading{Series: s, Time: taken, Value: tag.Int(random(100))})
			}
			commit = append(commit, m)
		}
		check(t, g.store.Log("plant").Append(store.Entry{Messages: commit}))
		check(t, g.store.Sync(t.Context()))
	}
	endBacklog(t, g)
}
