package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/tag"
)

func (p *plant) writeBeside(name, text string) {
	check(p.t, os.WriteFile(filepath.Join(filepath.Dir(p.loader.Path), name), []byte(text), 0o600))
}

func emitNow(t testing.TB, g *Gateway, readings ...tag.Reading) {
	check(t, g.now.Load().sources["feed"].Emit(context.Background(), southbound.Event{Readings: readings}))
	check(t, g.store.Sync(context.Background()))
}

// rowsOf joins the lexical forms of an answer.
func rowsOf(a Answer) string {
	var lines []string
	_, rows := a.Table()
	for _, row := range rows {
		var cells []string
		for _, term := range row {
			cells = append(cells, strings.TrimPrefix(term.Value(), "https://plant.example/"))
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return strings.Join(lines, "; ")
}

func askRows(t testing.TB, g *Gateway, q Question) (rows string) {
	t.Helper()
	check(t, g.Query(context.Background(), q, func(a Answer) error { rows = rowsOf(a); return nil }))
	return rows
}

const valuesQuery = `SELECT ?name ?v { ?o sosa:madeBySensor/taglift:name ?name ; sosa:hasSimpleResult ?v } ORDER BY ?name ?v`

func TestWhatAQuerySees(t *testing.T) {
	p := newPlant(t, "store: {commit_every: 1ms}\ntags: tags.csv\nstreams: {big: {where: value > 2}}\n")
	p.writeBeside("tags.csv", "source,address,name\nfeed,a,m1/a\nfeed,b,m2/b\nfeed,c,silent\n")
	g := p.launch()
	now := time.Now()
	ago := func(seconds int) time.Time { return now.Add(-time.Duration(seconds) * time.Second) }
	emitNow(t, g, tag.Reading{Address: "a", Value: tag.Int(1), Time: ago(30)}, tag.Reading{Address: "b", Value: tag.Int(2), Time: ago(20)})
	emitNow(t, g, tag.Reading{Address: "b", Value: tag.Int(0)}, tag.Reading{Address: "a", Value: tag.Int(3), Time: ago(10)})
	emitNow(t, g, tag.Reading{Address: "a", Value: tag.Int(-1), Time: ago(40), Historical: true})
	results(t, g, "big", 1)
	var stamped string // The IRI of a reading without a device time depends on its place in the store.
	for m := range g.store.Log("plant").Messages(1) {
		stamped = strings.TrimPrefix(m.Observation(0), "https://plant.example/")
		break
	}
	cases := map[string]Question{
		"m1/a 3; m2/b 0":     {Query: valuesQuery},
		"m1/a 3":             {Query: valuesQuery, Streams: []string{"big"}},
		"m2/b 0":             {Query: valuesQuery, Tags: []string{"*2*/b", "m1"}},
		"m1/a 1; m2/b 2":     {Query: valuesQuery, Period: Period{From: ago(30), To: ago(10)}},
		"m1/a -1":            {Query: valuesQuery, Period: Period{To: ago(30)}},
		"":                   {Query: valuesQuery, Period: Period{To: ago(5), Received: true}},
		"m1/a; m2/b; silent": {Query: `SELECT ?name { [] taglift:name ?name } ORDER BY ?name`},
		stamped:              {Query: `SELECT ?o { ?o sosa:madeBySensor <sensor/m2/b> }`},
		"3 1": {Period: Period{From: ago(35), To: ago(25)}, Query: `SELECT ?now ?then {
			?o sosa:madeBySensor ?s ; sosa:hasSimpleResult ?then
			GRAPH <urn:taglift:graph:latest> { [] sosa:madeBySensor ?s ; sosa:hasSimpleResult ?now } }`},
		"2; 3": {Period: Period{To: ago(5)}, Query: `SELECT ?v FROM NAMED WINDOW :w ON :plant [RANGE PT20S]
			WHERE { WINDOW :w { ?o sosa:hasSimpleResult ?v ; sosa:resultTime ?t } FILTER (?t >= ?window_start) } ORDER BY ?v`},
	}
	for want, q := range cases {
		if got := askRows(t, g, q); got != want {
			t.Errorf("running: %+v\ngot  %s\nwant %s", q, got, want)
		}
	}
	check(t, g.Close())
	logs, err := store.Inspect([]string{p.storeDir()}, p.loader.Log)
	check(t, err)
	for want, q := range cases {
		if a, err := (Archive{Plan: g.Plan(), Logs: logs, Limits: g.Plan().Config.Query}).Query(t.Context(), q); err != nil || rowsOf(a) != want {
			t.Errorf("stopped: %+v\ngot  %v, %v\nwant %s", q, a.Result, err, want)
		}
	}
}

func TestATagThatHasLeftTheStoreStillHasItsLatestValue(t *testing.T) {
	g := newPlant(t, "store: {commit_every: 1ms, max_size: 1MiB, when_full: drop_oldest}\n").start()
	emitNow(t, g, tag.Reading{Address: "slow", Value: tag.Int(7)})
	noise := make([]byte, 32<<10)
	for i, n := 0, uint32(1); g.store.Log("plant").First() == 0; i++ {
		for j := range noise {
			n = n*1664525 + 1013904223
			noise[j] = byte(n >> 24)
		}
		emitNow(t, g, tag.Reading{Address: "noise", Value: tag.Bytes(noise)})
	}
	if got := askRows(t, g, Question{Query: valuesQuery, Tags: []string{"*slow"}}); got != "feed/slow 7" {
		t.Errorf("got %q", got)
	}
}

func TestAQueryFailsAlone(t *testing.T) {
	p := newPlant(t, "store: {commit_every: 1ms}\nquery: {max_memory: 1MiB, concurrent: 1}\n")
	g := p.start()
	for i := range 3 {
		var many []tag.Reading
		for j := range 700 {
			many = append(many, tag.Reading{Address: fmt.Sprint("t", j%50), Value: tag.Int(int64(i*1000 + j))})
		}
		emitNow(t, g, many...)
	}
	fails := func(q Question, want error, text string) {
		t.Helper()
		if err := g.Query(t.Context(), q, func(Answer) error { return nil }); !errors.Is(err, want) || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
	fails(Question{Query: "ASK {}", Period: Period{From: time.Unix(1, 0)}}, graph.ErrMemory, "its data alone")
	fails(Question{Query: "SELECT * { ?a ?b ?c . ?d ?e ?f }"}, graph.ErrMemory, "of 1.0 MiB; join")

	p.configure("store: {commit_every: 1ms}\nquery: {timeout: 50ms, concurrent: 1}\n")
	check(t, g.Reload(p.loader))
	fails(Question{Query: "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l FILTER (?c != ?l || ?f != ?i) }"}, graph.ErrTime, "of 50ms")
	check(t, g.queries.enter(t.Context(), 1, time.Minute))
	fails(Question{Query: "ASK {}"}, ErrBusy, "runs 1 at once")
	emitNow(t, g, tag.Reading{Address: "t0", Value: tag.Int(-5)})

	p.configure("store: {commit_every: 1ms}\nquery: {concurrent: 1}\n")
	check(t, g.Reload(p.loader))
	go g.queries.leave()
	if got := askRows(t, g, Question{Query: valuesQuery, Tags: []string{"feed/t0"}}); got != "feed/t0 -5" {
		t.Errorf("got %q", got)
	}
}

func TestBindsAreStoredAndOutliveAnEdit(t *testing.T) {
	const template = `CONSTRUCT { ?id a ?class ; <urn:of> ?device ; sosa:usedProcedure ?procedure } WHERE {
		BIND (IRI(CONCAT("urn:device:", ?name)) AS ?device) BIND (UUID() AS ?id)
		BIND (IF(?quality = taglift:Stale, <urn:Silent>, IF(?value > 5, <urn:High>, <urn:Low>)) AS ?class) }`
	p := newPlant(t, "store: {commit_every: 1ms}\ntemplate: own.rq\nstreams: {two: {window: {type: count, size: 2}, aggregate: max}, copy: {where: value < 5}}\n")
	p.writeBeside("own.rq", template)
	g := p.launch()
	emitNow(t, g, tag.Reading{Address: "a", Value: tag.Int(1)})
	emitNow(t, g, tag.Reading{Address: "a", Value: tag.Int(9)})
	results(t, g, "two", 1)
	results(t, g, "copy", 1)
	check(t, g.Close())

	p.writeBeside("own.rq", strings.NewReplacer("urn:device:", "urn:new:", "> 5", "> 50").Replace(template))
	g = p.start()
	check(t, g.now.Load().sources["feed"].staleRecalled(t.Context()))
	emitNow(t, g, tag.Reading{Address: "a", Value: tag.Int(9)})
	for stream, want := range map[string]string{
		"plant": "urn:device:feed/a urn:High; urn:device:feed/a urn:Low; urn:new:feed/a urn:Low; urn:new:feed/a urn:Silent",
		"two":   "urn:device:two/feed/a/max urn:High",
		"copy":  "urn:device:feed/a urn:Low",
	} {
		q := Question{Query: "SELECT DISTINCT ?d ?c { ?o a ?c ; <urn:of> ?d } ORDER BY ?d ?c", Streams: []string{stream}, Period: Period{From: time.Unix(1, 0)}}
		if got := askRows(t, g, q); got != want && (stream == "plant" || !strings.HasPrefix(got, want)) {
			t.Errorf("%s:\ngot  %s\nwant %s", stream, got, want)
		}
	}
}

// BenchmarkQueryData reports what a query's data is counted as, beside the heap that it takes.
func BenchmarkQueryData(b *testing.B) {
	const tags, rounds = 10_000, 10
	p := newPlant(b, "store: {commit_every: 1ms}\ntags: tags.csv\n")
	p.writeBeside("tags.csv", manyTags(tags, "line1/mN"))
	g := p.start()
	for round := range rounds {
		readings := make([]tag.Reading, tags)
		for i := range readings {
			readings[i] = tag.Reading{Address: fmt.Sprint("a", i), Value: tag.Int(int64(i + round*1000)), Time: time.Now()}
		}
		emitNow(b, g, readings...)
	}
	query, err := g.Plan().ParseQuery(valuesQuery)
	check(b, err)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	for name, period := range map[string]Period{"latest": {}, "period": {From: time.Unix(1, 0)}} {
		b.Run(name, func(b *testing.B) {
			in := inquiry{Question: Question{Period: period}, plan: g.Plan(), limits: g.Plan().Config.Query, sources: g.now.Load().sources}
			in.find = func(string) ([]*store.Log, error) { return []*store.Log{g.store.Log("plant")}, nil }
			before := heap()
			var data *graph.Dataset
			var size int64
			for b.Loop() {
				data, size, err = in.gather(b.Context(), query)
				check(b, err)
			}
			b.ReportMetric(heap()-before, "heap-MiB")
			b.ReportMetric(float64(size)/(1<<20), "counted-MiB")
			runtime.KeepAlive(data)
		})
	}
}
