package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/fleet/central"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/internal/testenv/natscluster"
)

const tierStreams = `streams:
  all: {from: [plant]}
  tens: {window: {type: tumbling, size: 10s}, aggregate: [avg, count]}
  peaks: {from: [tens], window: {type: sliding, size: 1m, step: 20s}, aggregate: [max]}
  high: {pattern: {type: held, when: n % 20 > 10, for: 3s}}
  sums: {query: sums.rq, window: {type: tumbling, size: 30s}}
`

func startWorker(t *testing.T, c *natscluster.Cluster) *gateway {
	w := newGateway(t, fmt.Sprintf("central: {url: %q, replicas: %d, partition_by: asset, partitions: 2, lease: 3s, checkpoint_every: 2s}\n", c.URL, len(c.Nodes))+tierStreams)
	w.write("sums.rq", "SELECT ?sensor (SUM(?v) AS ?sum) { ?o sosa:madeBySensor ?sensor ; sosa:hasSimpleResult ?v } GROUP BY ?sensor ORDER BY ?sensor")
	w.launchWorker()
	return w
}

func (g *gateway) launchWorker() {
	g.Process = testenv.Start(g.t, gatewayCommand(g.dir, "run"))
	g.WaitFor("for=health")
	g.WaitFor("for=commands")
	testenv.Eventually(g.t, "a worker to join", func() bool { code, _ := g.get("/readyz"); return code == http.StatusOK })
}

// waitTier waits until so many workers own all six partitions, and ok holds for each of those.
func (g *gateway) waitTier(what string, workers int, ok func(central.PartitionStatus) bool) {
	g.t.Helper()
	var s central.Status
	defer func() {
		if g.t.Failed() {
			g.t.Logf("%+v", s)
		}
	}()
	testenv.Eventually(g.t, what, func() bool {
		s = central.Status{}
		stdout, _, _ := g.try("status", "--json") // It fails while there is no leader.
		_ = json.Unmarshal([]byte(stdout), &s)
		owners := map[string]bool{}
		for _, p := range s.Partitions {
			if owners[p.Owner] = true; p.Owner == "" || !ok(p) {
				return false
			}
		}
		return len(s.Partitions) == 6 && len(owners) == workers && len(s.Workers) == workers
	})
}

// held returns all of a stream's messages.
func held(t *testing.T, c *natscluster.Cluster, name string) (all []jetstream.Msg) {
	testenv.Eventually(t, "the messages of "+name, func() bool {
		stream, err := c.JS.Stream(t.Context(), name)
		if err != nil {
			return false
		}
		consumer, err := stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy})
		if err != nil {
			return false
		}
		want := int(stream.CachedInfo().State.Msgs)
		batch, err := consumer.Fetch(want, jetstream.FetchMaxWait(10*time.Second))
		if all = nil; err == nil {
			for m := range batch.Messages() {
				all = append(all, m)
			}
		}
		return len(all) == want
	})
	return all
}

// resultsOf returns the results' texts by subject, in order.
func resultsOf(t *testing.T, c *natscluster.Cluster) map[string][]string {
	results, ids := map[string][]string{}, map[string]bool{}
	all := held(t, c, "TAGLIFT_OUT")
	for _, m := range all {
		if id := m.Headers().Get(jetstream.MsgIDHeader); strings.HasPrefix(m.Subject(), "taglift.out.") {
			if ids[id] {
				t.Errorf("two results have the ID %s", id)
			}
			results[m.Subject()], ids[id] = append(results[m.Subject()], string(m.Data())), true
		}
	}
	return results
}

// feed publishes a rising n for some ovens, until the result is called. That returns how many.
func feed(t *testing.T, m *testenv.Mosquitto, ovens []string) (stop func() int) {
	var inputs []io.WriteCloser
	var publishers sync.WaitGroup
	for _, oven := range ovens {
		cmd := publisher(t, m, "plant/"+oven)
		in, err := cmd.StdinPipe()
		check(t, err)
		check(t, cmd.Start())
		inputs = append(inputs, in)
		publishers.Go(func() { _ = cmd.Wait() })
	}
	stopped, sent := make(chan struct{}), 0
	publishers.Go(func() {
		for pace := time.Tick(100 * time.Millisecond); ; sent++ {
			select {
			case <-pace:
				for _, in := range inputs {
					fmt.Fprintln(in, counter(sent, sent+1)[0])
				}
			case <-stopped:
				for _, in := range inputs {
					in.Close()
				}
				return
			}
		}
	})
	stop = sync.OnceValue(func() int {
		close(stopped)
		publishers.Wait()
		return sent
	})
	t.Cleanup(func() { stop() })
	return stop
}

func TestTheCentralTierOutlastsItsWorkersAndLeaders(t *testing.T) {
	t.Parallel()
	cluster, broker := natscluster.Start(t, 3), startMosquitto(t)
	workers := []*gateway{startWorker(t, cluster), startWorker(t, cluster), startWorker(t, cluster)}
	killed, paused, steady := workers[0], workers[1], workers[2]
	var sites []*gateway
	for _, id := range []string{"north", "south", "west.2"} {
		site := newGateway(t, mqttSource(broker)+`rules: [{match: "plant/{oven}#/{signal}", set: {name: "{oven}/{signal}", asset: "{oven}", property: "{signal}"}}]`+
			fmt.Sprintf("\nsinks:\n  hq: {type: central, url: %q, tick: 500ms, batch: {wait: 200ms}}\n", cluster.URL))
		site.edit("gateway.yaml", `id: line1, base: "`+base, "id: "+id+`, base: "`+base+id+"/")
		site.start()
		sites = append(sites, site)
	}
	ovens := []string{"oven2", "oven3"} // one for each partition
	stopFeed := feed(t, broker, ovens)
	// goesOn waits until every partition has read what was received after a fault.
	goesOn := func(after string, workers int) {
		t.Helper()
		fault := time.Now()
		steady.waitTier("progress after "+after, workers, func(p central.PartitionStatus) bool { return p.Through.After(fault) && p.Readings > 0 })
	}
	goesOn("the start", 3)

	killed.Kill()
	goesOn("a worker's death", 2)
	paused.Signal(syscall.SIGSTOP)
	goesOn("a worker's pause", 1)
	paused.Signal(syscall.SIGCONT)
	killed.launchWorker()
	goesOn("their return", 3)
	t.Log("the paused worker was refused", strings.Count(paused.Output(), "another worker has taken"), "times")
	for _, stream := range []string{"TAGLIFT_OUT", "TAGLIFT_IN"} {
		leader := cluster.Leader(t, stream)
		leader.Kill()
		goesOn("the death of the leader of "+stream, 3)
		leader.Start()
	}
	sent := stopFeed()
	steady.waitTier("every reading", 3, func(p central.PartitionStatus) bool { return p.Readings == uint64(sent) })
	goesOn("the last reading", 3)
	for _, site := range sites {
		site.Kill() // A clean stop would add Stale marks.
	}

	// One undisturbed process is given the same input, on a server of its own.
	calm := natscluster.Start(t, 1)
	alone := startWorker(t, calm)
	input := held(t, cluster, "TAGLIFT_IN")
	ends := map[string]int64{}
	for _, m := range input {
		header := nats.Header{}
		for _, key := range []string{"Taglift-Through", "Taglift-Clock-Steps"} {
			if value := m.Headers().Get(key); value != "" {
				header.Set(key, value)
			}
		}
		_, err := calm.JS.PublishMsg(t.Context(), &nats.Msg{Subject: m.Subject(), Header: header, Data: m.Data()})
		check(t, err)
		through, _ := strconv.ParseInt(header.Get("Taglift-Through"), 10, 64)
		ends[m.Subject()] = max(ends[m.Subject()], through)
	}
	atEnd := func(p central.PartitionStatus) bool {
		return p.Readings == uint64(sent) && p.Through.UnixNano() >= ends[fmt.Sprint("taglift.in.", strings.ReplaceAll(p.Site, ".", "="), ".", p.Number)]
	}
	steady.waitTier("the tier to finish", 3, atEnd)
	alone.waitTier("the lone worker to finish", 1, atEnd)

	got, want := resultsOf(t, cluster), resultsOf(t, calm)
	if len(want) != 6*5 || len(got) != len(want) {
		t.Fatalf("want five streams of six partitions in both\n%v\n%v", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
	total := 0
	for subject, texts := range want {
		if total += len(texts); !slices.Equal(got[subject], texts) {
			t.Errorf("%s: the %d results differ from the %d of the lone worker", subject, len(got[subject]), len(texts))
		}
		if strings.HasSuffix(subject, ".all") { // These must also be all that was published.
			var values []string
			for _, text := range got[subject] {
				for _, observation := range parse(t, []byte(text)) {
					if value, ok := observation[sosa+"hasSimpleResult"]; ok {
						values = append(values, value)
					}
				}
			}
			countsUp(t, values, 0, sent)
		}
	}
	t.Logf("%d readings, %d results", 6*sent, total)
}

func TestAWorkerReloadsAndHandsBack(t *testing.T) {
	t.Parallel()
	server := natscluster.Start(t, 1)
	w := startWorker(t, server)
	contains(t, w.run("check", "--connect"), "a worker with 5 derived streams", "central: ok: 1 worker, 0 partitions")
	contains(t, w.run("status"), "No site has sent anything")
	w.waitMetric("taglift_worker_partitions 0")

	w.edit("gateway.yaml", "size: 10s", "size: ten")
	contains(t, w.fails(1, "reload"), "the old one runs on", "gateway.yaml:7:")
	w.edit("gateway.yaml", "size: ten", "size: 5s")
	w.edit("gateway.yaml", "partitions: 2", "partitions: 3")
	contains(t, w.fails(1, "reload"), "partitioning cannot change")
	w.edit("gateway.yaml", "partitions: 3", "partitions: 2")
	contains(t, w.run("reload"), "Reloaded")
	contains(t, w.fails(1, "dead-letters", "list"), "this is a worker")

	other := newGateway(t, fmt.Sprintf("central: {url: %q}\nstreams: {all: {from: [plant]}}\n", server.URL))
	contains(t, other.fails(1, "check", "--connect"), "has 2 partitions for each site, and this file asks for 1")
	w.stop()
	contains(t, w.run("status"), "no worker is running")
}
