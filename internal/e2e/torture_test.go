package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/internal/testenv"
)

var kills = flag.Int("kills", 6, "how often TestKills kills the gateway")

func TestKills(t *testing.T) {
	t.Parallel()
	torture(t, "data", *kills, func(g *gateway) { g.Kill() })
}

// torture interrupts a gateway at random moments under load. The broker forgets
// each value that the gateway acknowledges, so one that is acknowledged and then
// lost never arrives. Every value and every window must, once and in order.
func torture(t *testing.T, dir string, times int, interrupt func(*gateway)) {
	broker, addr := startMosquitto(t), testenv.FreeAddr(t)
	cloud, uplink := startJetStream(t, addr), testenv.StartProxy(t, addr)
	// The lateness is so long that only later readings close a window.
	g := newGateway(t, fmt.Sprintf("store: {dir: %q, max_size: 4MiB, commit_every: 10ms}\n", dir)+mqttSource(broker)+`
streams:
  minute: {window: {type: tumbling, size: 1m, lateness: 1h}, aggregate: [min, count]}
sinks:
`+natsSink("cloud", uplink.Addr, "from: [plant, minute]"))
	g.start()
	stopLoad := load(t, broker)
	random := rand.New(rand.NewPCG(1, uint64(times)))
	for i := range times {
		if random.IntN(4) == 0 {
			uplink.Down()
		} else {
			uplink.Restore()
		}
		// Most are interrupted at work, and some while they recover.
		if i%5 != 4 {
			g.WaitFor("source is up")
		}
		time.Sleep(time.Duration(random.Int64N(int64(400 * time.Millisecond)))) // The moment is the test's input.
		interrupt(g)
		g.Process = testenv.Start(t, gatewayCommand(g.dir, "run"))
	}
	uplink.Restore()
	sent := stopLoad()
	minutes := sent/60 + 1
	total := minutes*60 + 3600 + 2
	publish(t, broker, "plant/oven", counter(sent, total))

	countsUp(t, cloud.wait(ovenN, total), 0, total)
	cloud.wait("minute/"+ovenN+"/count", minutes)
	g.waitMetric(`taglift_sink_messages{sink="cloud",state="waiting",stream="minute"} 0`)
	g.waitMetric(`taglift_sink_messages{sink="cloud",state="waiting",stream="plant"} 0`)
	books := g.status().Sinks["cloud"].Streams
	g.stop()
	for stream, b := range books {
		if b.Delivered != b.Stored {
			t.Errorf("the books for %s are %+v", stream, b)
		}
	}
	ids := map[string]bool{}
	for _, r := range cloud.fetch() {
		if isContext := len(r.where("urn:taglift:site", "line1")) > 0; ids[r.id] && !isContext {
			t.Errorf("the stream holds %s twice", r.id)
		}
		ids[r.id] = true
	}
	all := cloud.statements()
	counts, least := all.values("minute/"+ovenN+"/count"), all.values("minute/"+ovenN+"/min")
	if len(counts) != minutes || len(least) != minutes {
		t.Fatalf("got %d and %d windows, want %d", len(counts), len(least), minutes)
	}
	for i := range minutes {
		if counts[i] != "60" || least[i] != strconv.Itoa(60*i) {
			t.Fatalf("window %d has %s values from %s", i, counts[i], least[i])
		}
	}
	contains(t, g.run("store", "verify"), " 0 damaged")
	t.Logf("%d interruptions; %d values and %d windows arrived once and in order; books: %+v", times, total, minutes, books)
}

// load publishes counter's payloads until it is stopped, and says how many.
func load(t *testing.T, broker *testenv.Mosquitto) (stop func() int) {
	const burst = 20
	ctx, cancel := context.WithCancel(t.Context())
	cmd := publisher(t, broker, "plant/oven")
	pipe, err := cmd.StdinPipe()
	check(t, err)
	check(t, cmd.Start())
	var sent atomic.Int64
	done := make(chan error, 1)
	go func() {
		for backoff.Sleep(ctx, 20*time.Millisecond) == nil {
			for _, payload := range counter(int(sent.Load()), int(sent.Load())+burst) {
				fmt.Fprintln(pipe, payload)
			}
			sent.Add(burst)
		}
		pipe.Close()
		done <- cmd.Wait()
	}()
	return func() int {
		cancel()
		check(t, <-done)
		return int(sent.Load())
	}
}
