package pipeline

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taglift/taglift/store"
)

const everyQuery = `store: {max_size: 256MiB, commit_every: 2ms}
streams:
  hot: {query: hot.rq, per: reading}
  named: {query: named.rq}
  means: {query: means.rq, lateness: 0s}
  joined: {from: [plant, hot], query: joined.rq}
  gone: {query: gone.rq, window: {type: sliding, size: 6s, step: 2s}}
  fell: {pattern: {type: graph, within: 5s, steps: [
    "[] sosa:madeBySensor ?s ; sosa:hasSimpleResult ?v FILTER (?v > 70)", "[] sosa:madeBySensor ?s ; sosa:hasSimpleResult ?w FILTER (?w < ?v - 50)"]}}
  valid: {shapes: s.ttl}
  tens: {shapes: s.ttl, window: {size: 5s}, on_fail: route}
`

func withQueries(p *plant) *plant {
	const reading = "?o sosa:madeBySensor ?s ; sosa:hasSimpleResult ?v"
	return p.write(
		"hot.rq", "ASK { "+reading+" FILTER (?v > 60) }",
		"named.rq", "CONSTRUCT { ?id :of ?name ; :at [ :now ?now ] } { "+reading+" . ?s taglift:name ?name BIND (UUID() AS ?id) BIND (NOW() AS ?now) }",
		"means.rq", "SELECT ?s (AVG(?v) AS ?mean) FROM NAMED WINDOW :w ON :plant [RANGE PT10S STEP PT5S] { WINDOW :w { "+reading+" } } GROUP BY ?s",
		"joined.rq", `SELECT ISTREAM ?s (MAX(?w) AS ?top) FROM NAMED WINDOW :all ON :plant [RANGE PT4S] FROM NAMED WINDOW :hot ON :hot [RANGE PT12S STEP PT3S]
			{ WINDOW :all { `+reading+` } WINDOW :hot { [] sosa:madeBySensor ?s ; sosa:hasSimpleResult ?w } } GROUP BY ?s`,
		"gone.rq", "CONSTRUCT DSTREAM { ?s :over 80 } { "+reading+" FILTER (?v > 80) }",
		"s.ttl", fmt.Sprintf(smallValues, 94))
}

// statements runs a plant to its end, and returns each derived stream as its quads.
// A dead letter is its message's ID.
func statements(t *testing.T, p *plant) (byStream map[string][]string, results int) {
	g := p.start()
	awaitStreams(t, g, time.Now().Add(-time.Hour))
	byStream = map[string][]string{}
	for letter, err := range g.DeadLetters(0) {
		check(t, err)
		byStream[store.DeadLetters] = append(byStream[store.DeadLetters], letter.Message.ID.String())
	}
	for _, name := range g.now.Load().plan.Config.StreamNames() {
		for m, err := range g.store.Log(name).Messages(0) {
			if check(t, err); name != store.DeadLetters {
				byStream[name] = append(byStream[name], fmt.Sprint(m.Received, m.Expand()))
			}
		}
		results += int(g.Status().Streams[name].Results)
	}
	return byStream, results
}

func TestKilledQueriesEndAsUndisturbedOnes(t *testing.T) {
	t.Parallel()
	undisturbed, killed := withQueries(newPlant(t, "store: {commit_every: 1ms}")), withQueries(newPlant(t, everyQuery))
	storeLiftedBacklog(t, undisturbed, 40)
	check(t, os.CopyFS(killed.storeDir(), os.DirFS(undisturbed.storeDir())))
	undisturbed.configure(everyQuery)
	want, total := statements(t, undisturbed)
	for _, name := range strings.Fields("hot named means means-late joined gone fell valid valid-reports dead-letters tens tens-invalid tens-reports") {
		if len(want[name]) < 10 {
			t.Fatalf("%s has only %d messages", name, len(want[name]))
		}
	}
	r := rand.New(rand.NewPCG(6, uint64(*streamKills)))
	for range *streamKills {
		killAfter(t, killed, r.IntN(2*total / *streamKills))
	}
	got, _ := statements(t, killed)
	for name := range want {
		if !slices.Equal(got[name], want[name]) {
			t.Errorf("%s has %d messages, and undisturbed %d, or they differ", name, len(got[name]), len(want[name]))
		}
	}
	t.Log(total, "results")
}

// TestAReplaySeesTheFilesAndAnswersOfBefore changes them after each kill. Every
// reading must still come out once.
func TestAReplaySeesTheFilesAndAnswersOfBefore(t *testing.T) {
	t.Parallel()
	var limit atomic.Int64
	url := limitService(t, limit.Load)
	p := newPlant(t, "store: {commit_every: 1ms}")
	storeLiftedBacklog(t, p, 30)
	p.configure(`store: {max_size: 256MiB, commit_every: 2ms}
services: {erp: {url: "` + url + `"}}
streams:
  valid: {shapes: s.ttl, on_fail: route, per: reading}
  rows: {query: q.rq, data: d.ttl, per: reading}
  marks: {query: marks.rq, window: {type: sliding, size: 40s, step: 2s}}
  news: {query: news.rq, window: {type: sliding, size: 8s, step: 2s}, lateness: 20s}`)
	// The number of messages for a reading, and all that ISTREAM remembers, depend on them.
	p.write("q.rq", `SELECT ?o { ?o sosa:hasSimpleResult ?v . [] :limit ?own SERVICE SILENT <`+url+`> { [] :limit ?limit }
		FILTER (?v < ?own || ?v > COALESCE(?limit, 50)) }`,
		"news.rq", `SELECT ISTREAM ?o { ?o sosa:hasSimpleResult ?v SERVICE SILENT <`+url+`> { [] :limit ?limit } FILTER (?v > 90 || ?v > ?limit) }`)
	// Under each answer, the first row is its mark, and the others are of readings.
	p.write("marks.rq", `SELECT ISTREAM ?o (CONCAT(IF(BOUND(?o), "", "mark"), STR(COALESCE(?limit, 0))) AS ?l)
		{ {} UNION { ?o sosa:hasSimpleResult ?v FILTER (?v > 50) } SERVICE SILENT <`+url+`> { [] :limit ?limit } } ORDER BY ?o`)
	r := rand.New(rand.NewPCG(7, uint64(*streamKills)))
	for range *streamKills {
		limit.Store(r.Int64N(4) * 30)
		p.write("s.ttl", fmt.Sprintf(smallValues, r.IntN(100)), "d.ttl", fmt.Sprintf("[] <limit> %d .", 10+r.IntN(80)))
		killAfter(t, p, r.IntN(2500 / *streamKills))
	}
	g := p.start()
	awaitStreams(t, g, time.Now().Add(-time.Hour))
	var answer string
	for l := range strings.FieldsSeq(awaitColumn(t, g, "marks", "l", 1)) {
		if marked, isMark := strings.CutPrefix(l, "mark"); isMark {
			answer = marked
		} else if l != answer {
			t.Fatalf("the mark of the answer %s was skipped", l)
		}
	}
	seen := map[string]int{}
	for _, name := range []string{"rows", "news"} {
		for o := range strings.FieldsSeq(awaitColumn(t, g, name, "o", 1)) {
			seen[name+o]++
		}
	}
	for _, name := range []string{"valid", "valid-invalid"} {
		for m := range g.store.Log(name).Messages(0) {
			for i := range m.Readings {
				seen["valid"+m.Observation(i)]++
			}
		}
	}
	for m := range g.store.Log("plant").Messages(0) {
		for i := range m.Readings {
			o, v := m.Observation(i), m.Readings[i].Value.Int()
			if rows, news := seen["rows"+o], seen["news"+o]; seen["valid"+o] != 1 || rows > 1 || (v < 10 || v > 90) && rows != 1 || v > 90 && news != 1 {
				t.Errorf("%s = %d is in valid %d, rows %d and news %d times", o, v, seen["valid"+o], rows, news)
			}
		}
	}
}
