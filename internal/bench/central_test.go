//go:build linux

package bench

import (
	"fmt"
	"log/slog"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet/central"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/internal/testenv/natscluster"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/mqtt"
	"github.com/taglift/taglift/tag"
)

// tier is three servers and some workers, which keep one-minute windows of four functions.
type tier struct {
	*natscluster.Cluster
	b                *testing.B
	workers, servers []*program
}

func startTier(b *testing.B, workers int, options string) *tier {
	newProgram(b) // It may skip.
	t := &tier{Cluster: natscluster.Start(b, 3), b: b}
	for _, node := range t.Nodes {
		t.servers = append(t.servers, &program{b: b, pid: node.Pid})
	}
	for range workers {
		p := newProgram(b)
		p.web = testenv.FreeAddr(b)
		p.write("gateway.yaml", fmt.Sprintf(`version: 1
site: {id: hq, base: "https://plant.example/"}
web: {listen: %q}
central: {url: %q, replicas: 3, %s}
streams: {minute: {window: {type: tumbling, size: 1m}, aggregate: [avg, min, max, count]}}
`, p.web, t.URL, options))
		p.launch(exec.Command(*gatewayPath, runArguments(b)...))
		b.Cleanup(func() { p.Stop(syscall.SIGTERM) })
		p.WaitFor("for=health")
		testenv.Eventually(b, "a worker to join", func() bool { return p.metric("taglift_ready") == 1 })
		t.workers = append(t.workers, p)
	}
	return t
}

func sumOf(programs []*program, figure func(*program) float64) (sum float64) {
	for _, p := range programs {
		sum += figure(p)
	}
	return sum
}

func resident(p *program) float64 { return p.megabytes("VmRSS") }

// await waits until a metric of the workers adds up to a number.
func (t *tier) await(metric string, want int) {
	for sumOf(t.workers, func(p *program) float64 { return p.metric(metric) }) < float64(want) {
		time.Sleep(250 * time.Millisecond)
	}
}

func (t *tier) bytesIn(stream string) float64 {
	s, err := t.JS.Stream(t.b.Context(), "TAGLIFT_"+stream)
	testenv.Must(t.b, err)
	return float64(s.CachedInfo().State.Bytes)
}

// site returns a site's sink, and its records for some seconds of the pump's data: each
// tag once a second, 100 to a message, five seconds to a record.
func (t *tier) site(id string, tags, seconds int, rows [][]string) (northbound.Sink, []northbound.Record) {
	p := newProgram(t.b).table(tags, "°C")
	p.write("gateway.yaml", fmt.Sprintf("version: 1\nsite: {id: %s, base: 'https://plant.example/%[1]s/'}\ntags: tags.csv\nsources: {plant: {type: mqtt, url: 'mqtt://127.0.0.1', topics: '#'}}\n", id))
	plan, err := pipeline.Loader{
		Path: filepath.Join(p.dir, "gateway.yaml"), Log: slog.New(slog.DiscardHandler), Connectors: pipeline.Connectors{Sources: []southbound.Connector{mqtt.Connector()}},
	}.Load()
	testenv.Must(t.b, err)
	sink := central.Sink().New(northbound.Setup{Site: id, Options: config.Parse("sink", "url: "+t.URL, new(config.Report))})
	traits, err := sink.Open(t.b.Context())
	testenv.Must(t.b, err)

	var records []northbound.Record
	var batch []*message.Message
	next, series := message.ID{Site: id, Stream: "plant", Epoch: 1}, plan.Context()
	for second := range seconds {
		at := (midnight + int64(second)*1000) * 1e6
		for n, s := range series {
			if n%100 == 0 {
				batch = append(batch, &message.Message{ID: next, Source: "plant", Received: at})
				next.Offset++
			}
			value, _ := strconv.ParseFloat(rows[1+(second+n/8*9)%(len(rows)-1)][1+n%8], 64)
			m := batch[len(batch)-1]
			m.Readings = append(m.Readings, message.Reading{Series: s, Time: at, Index: uint16(n % 100), Value: tag.Float64(value)})
		}
		if second%5 == 4 {
			records, batch = append(records, northbound.Record{Body: traits.Encode(batch)}), nil
		}
	}
	return sink, records
}

func (t *tier) send(sink northbound.Sink, records []northbound.Record) {
	for _, outcome := range sink.Send(t.b.Context(), records) {
		if outcome.Verdict != northbound.Accepted {
			t.b.Fatal(outcome)
		}
	}
}

// BenchmarkCentral gives the workers ten minutes of 16 sites with 1,000 tags each, flat out.
// A checkpoint a second is about as often, for the data, as one a minute is for live data.
func BenchmarkCentral(b *testing.B) {
	const sites, tags, seconds, readings = 16, 1000, 610, 16 * 1000 * 610
	figures := map[string][]float64{}
	var names []string
	for run := range *runs {
		for _, workers := range []int{1, 2, 4} {
			once(b, fmt.Sprint(workers, "-workers-", run), func(b *testing.B) float64 {
				t, rows := startTier(b, workers, "checkpoint_every: 1s, lease: 5s"), pumpRows(b)
				sinks, records := make([]northbound.Sink, sites), make([][]northbound.Record, sites)
				for i := range sites {
					sinks[i], records[i] = t.site(fmt.Sprint("site", i), tags, seconds, rows)
					defer sinks[i].Close()
				}
				ofWorkers, ofServers := sumOf(t.workers, (*program).cpu), sumOf(t.servers, (*program).cpu)
				for n := range seconds / 5 {
					for i, sink := range sinks {
						t.send(sink, records[i][n:n+1])
					}
				}
				t.await("taglift_worker_readings_total", readings)
				note := func(what string, figure float64) {
					if what = fmt.Sprintf("%d workers: %s", workers, what); figures[what] == nil {
						names = append(names, what)
					}
					figures[what] = append(figures[what], figure)
				}
				ofWorkers = (sumOf(t.workers, (*program).cpu) - ofWorkers) * 1e6 / readings
				note("their µs a reading", ofWorkers)
				note("the three servers' µs a reading", (sumOf(t.servers, (*program).cpu)-ofServers)*1e6/readings)
				note("their MB", sumOf(t.workers, resident))
				note("bytes a reading in", t.bytesIn("IN")/readings)
				note("bytes a reading out", t.bytesIn("OUT")/readings)
				note("bytes a tag in checkpoints", t.bytesIn("CHECKPOINTS")/sites/tags)
				return ofWorkers
			})
		}
	}
	for _, name := range names {
		report(name, median(figures[name]), "", "")
	}
}

// BenchmarkManySites has 1,000 sites of one tag, to show what partitions cost by themselves.
func BenchmarkManySites(b *testing.B) {
	const sites, rest = 1000, 30 * time.Second
	once(b, "1000", func(b *testing.B) float64 {
		t, rows := startTier(b, 4, ""), pumpRows(b)
		for i := range sites {
			sink, records := t.site(fmt.Sprint("site", i), 1, 5, rows)
			t.send(sink, records)
			sink.Close()
		}
		t.await("taglift_worker_readings_total", 5*sites)
		time.Sleep(rest) // for the last hand-overs
		ofWorkers, ofServers := sumOf(t.workers, (*program).cpu), sumOf(t.servers, (*program).cpu)
		time.Sleep(rest)
		report("1,000 quiet sites: four workers", (sumOf(t.workers, (*program).cpu)-ofWorkers)/rest.Seconds(), "cores", "")
		report("1,000 quiet sites: three servers", (sumOf(t.servers, (*program).cpu)-ofServers)/rest.Seconds(), "cores", "")
		report("1,000 quiet sites: four workers", sumOf(t.workers, resident), "MB", "")
		report("1,000 quiet sites: three servers", sumOf(t.servers, resident), "MB", "")

		killed := time.Now()
		t.workers[0].Kill()
		t.workers = t.workers[1:]
		t.await("taglift_worker_partitions", sites)
		report("from a worker's death until all are owned again", time.Since(killed).Seconds(), "s", "")
		return time.Since(killed).Seconds()
	})
}
