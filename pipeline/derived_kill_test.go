package pipeline

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/stream"
	"github.com/taglift/taglift/tag"
)

var streamKills = flag.Int("stream-kills", 8, "how often each test of killed streams kills the gateway")

const everyKind = `store: {max_size: 64MiB, commit_every: 2ms}
streams:
  checked: {checks: {max: 90, max_rate: 60, silence: 4s}}
  rest: {from: checked, route: [{to: faults, where: not good}, {to: ones, select: {assets: m1}}]}
  tens: {from: checked, window: {size: 10s, lateness: 1s}, aggregate: [avg, p90, count]}
  slid: {window: {type: sliding, size: 30s, step: 10s}, lateness: 1s, group_by: asset, aggregate: [time_avg, increase]}
  runs: {from: [faults, ones], window: {type: session, gap: 2s}, aggregate: count}
  fives: {window: {type: count, size: 5}, aggregate: sum}
  sofar: {window: {type: landmark, step: 20s}, time: processing, aggregate: stddev}
  calc: {from: [plant, tens], calculate: {off: now - mean}, inputs: {now: "m?/a", mean: a/avg}}
  match: {pattern: {type: sequence, steps: [a > 80, b < 20], within: 3s}}
`

// feedDirectly stores messages with the times of receipt that they have.
func feedDirectly(t *testing.T, g *Gateway, messages ...message.Message) {
	check(t, g.store.Log("plant").Append(store.Entry{Messages: messages}))
	check(t, g.store.Sync(context.Background()))
}

func seriesNamed(asset, property string) *message.Series {
	template, _ := message.NewTemplate(nil, nil, nil)
	return message.NewSeries(template, message.Tag{Base: "urn:x:", Source: "feed", Name: asset + "/" + property, Asset: asset})
}

// storeBacklog gives a plant some hours' old readings, with disorder and silences.
func storeBacklog(t *testing.T, p *plant) {
	g, r := p.launch(), rand.New(rand.NewPCG(3, 4))
	var series []*message.Series
	for i := range 6 {
		series = append(series, seriesNamed(fmt.Sprint("m", i/2), "ab"[i%2:][:1]))
	}
	at := time.Now().Add(-5 * time.Hour).Truncate(time.Minute).UnixNano()
	for range 150 {
		var commit []message.Message
		for range 10 {
			at += int64(time.Second) * int64(1+r.IntN(40)/39*20)
			m := message.Message{Source: "feed", Received: at}
			for _, s := range series {
				if r.IntN(4) > 0 {
					m.Readings = append(m.Readings, message.Reading{Series: s, Time: at - r.Int64N(3e3)*1e6, Value: tag.Int(r.Int64N(100))})
				}
			}
			commit = append(commit, m)
		}
		feedDirectly(t, g, commit...)
	}
	endBacklog(t, g)
}

// endBacklog has the gateway run on in silence until two hours ago, as the time for which it
// was down closes nothing.
func endBacklog(t *testing.T, g *Gateway) {
	g.steps.add(stream.ClockStep{Before: time.Now().Add(-2 * time.Hour).UnixNano(), By: 1, Down: true})
	check(t, g.Close())
}

// awaitStreams returns once every derived stream has stored all that is due by now.
func awaitStreams(t *testing.T, g *Gateway, by time.Time) {
	testenv.Eventually(t, "the streams to catch up", func() bool {
		return g.frontiers.least(by.UnixNano(), sortedKeys(g.now.Load().streams)) == by.UnixNano()
	})
}

// outcome runs a plant to its end, and returns all that it has derived.
func outcome(t *testing.T, p *plant) (byStream map[string][]string, total int) {
	g := p.start()
	awaitStreams(t, g, time.Now().Add(-time.Hour))
	byStream = map[string][]string{}
	for _, name := range g.now.Load().plan.Config.StreamNames() {
		for _, r := range readings(t, g, name) {
			byStream[name] = append(byStream[name], fmt.Sprint(r.Series.Name, r.Time, r.Span, r.Value, r.Quality, r.Extra))
			total++
		}
	}
	return byStream, total
}

// TestKilledStreamsEndAsUndisturbedOnes has a process work off a backlog, and kill
// itself after a random number of results, again and again.
func TestKilledStreamsEndAsUndisturbedOnes(t *testing.T) {
	if path := os.Getenv("TAGLIFT_TEST_KILLED"); path != "" {
		dieAtWork(t, path)
	}
	undisturbed, killed := newPlant(t, "store: {commit_every: 1ms}"), newPlant(t, everyKind)
	storeBacklog(t, undisturbed)
	check(t, os.CopyFS(killed.storeDir(), os.DirFS(undisturbed.storeDir())))
	undisturbed.configure(everyKind)
	want, total := outcome(t, undisturbed)
	for _, name := range []string{"checked", "rest", "faults", "ones", "tens", "tens-late", "slid", "slid-late", "runs", "fives", "sofar", "calc", "match"} {
		if len(want[name]) < 20 {
			t.Fatalf("%s has only %d results", name, len(want[name]))
		}
	}

	r := rand.New(rand.NewPCG(5, uint64(*streamKills)))
	for range *streamKills {
		killAfter(t, killed, r.IntN(total / *streamKills))
	}
	got, _ := outcome(t, killed)
	for name := range want {
		if !slices.Equal(got[name], want[name]) {
			t.Errorf("%s has %d results, and undisturbed %d, or they differ", name, len(got[name]), len(want[name]))
		}
	}
	t.Log(total, "readings and results")
}

// killAfter runs a plant in a process that kills itself after some results.
func killAfter(t *testing.T, p *plant, results int) {
	child := exec.Command(os.Args[0], "-test.run=^TestKilledStreamsEndAsUndisturbedOnes$")
	child.Env = append(os.Environ(), "TAGLIFT_TEST_KILLED="+p.loader.Path, fmt.Sprint("TAGLIFT_TEST_RESULTS=", results), "TMPDIR="+t.TempDir())
	if output, _ := child.CombinedOutput(); child.ProcessState.ExitCode() != -1 {
		t.Fatalf("the gateway was not killed: %s", output)
	}
}

func dieAtWork(t *testing.T, path string) {
	p := newPlant(t, "")
	p.loader.Path, p.loader.Log = path, slog.Default()
	after, _ := strconv.ParseUint(os.Getenv("TAGLIFT_TEST_RESULTS"), 10, 64)
	g, done := p.launch(), time.Now().Add(-time.Hour).UnixNano()
	for streams := g.now.Load().streams; ; time.Sleep(100 * time.Microsecond) {
		var results uint64
		for _, d := range streams {
			results += d.results.Load()
		}
		if results >= after || g.frontiers.least(done, sortedKeys(streams)) == done {
			self, _ := os.FindProcess(os.Getpid())
			check(t, self.Kill())
		}
	}
}
