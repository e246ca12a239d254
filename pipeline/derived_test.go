package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

const minuteStream = `store: {max_size: 1MiB, commit_every: 1ms}
streams:
  minute: {window: {type: tumbling, size: 1m, lateness: 1h}, aggregate: [max, count]}
`

// emitAt stores a reading of each of some tags, whose value is its time.
func emitAt(t *testing.T, g *Gateway, tags int, seconds ...int64) {
	for _, second := range seconds {
		var e southbound.Event
		for i := range tags {
			e.Readings = append(e.Readings, tag.Reading{Address: fmt.Sprint("t", i), Value: tag.Int(second), Time: time.Unix(second, 0)})
		}
		check(t, g.now.Load().sources["feed"].Emit(context.Background(), e))
	}
	check(t, g.store.Sync(context.Background()))
}

// results waits until a stream has n results, and returns all that it has.
func results(t *testing.T, g *Gateway, stream string, n int) (all []string) {
	testenv.Eventually(t, fmt.Sprint(n, " results"), func() bool { return len(readings(t, g, stream)) >= n })
	for _, r := range readings(t, g, stream) {
		all = append(all, fmt.Sprint(r.Series.Name, " to ", r.Time/1e9, " = ", r.Value))
	}
	return all
}

// TestResumingRepeatsAndSkipsNothing cuts the results short at many places, as a
// crash would, with a checkpoint from before them or with none at all.
func TestResumingRepeatsAndSkipsNothing(t *testing.T) {
	const tags = 200 // so that one step's results take several messages and commits
	original := newPlant(t, minuteStream)
	g := original.start()
	emitAt(t, g, tags, 0, 30)
	check(t, g.Close())
	cursors, err := os.ReadFile(filepath.Join(original.storeDir(), "cursors.db"))
	check(t, err)
	g = original.start()
	emitAt(t, g, tags, 59, 60, 120, 4000, 4001)
	want := results(t, g, "minute", 3*2*tags)
	check(t, g.Close())
	if want[0] != "minute/feed/t0/max to 60 = 59" || want[1] != "minute/feed/t0/count to 60 = 3" {
		t.Fatalf("the undisturbed run gave %v", want[:2])
	}

	const cuts = 12
	for cut := range cuts + 1 {
		p := newPlant(t, minuteStream)
		check(t, os.CopyFS(p.storeDir(), os.DirFS(original.storeDir())))
		if check(t, os.Remove(filepath.Join(p.storeDir(), "cursors.db"))); cut%3 != 0 {
			check(t, os.WriteFile(filepath.Join(p.storeDir(), "cursors.db"), cursors, 0o600))
		}
		segments, _ := filepath.Glob(filepath.Join(p.storeDir(), "log", "minute.*.seg"))
		info, err := os.Stat(segments[len(segments)-1])
		check(t, err)
		check(t, os.Truncate(segments[len(segments)-1], info.Size()*int64(cut)/cuts))

		// One more window shows when all before it has been dealt with.
		g := p.start()
		emitAt(t, g, 1, 9000, 9001)
		testenv.Eventually(t, "the last window", func() bool {
			return slices.Contains(results(t, g, "minute", 0), "minute/feed/t0/count to 4020 = 2")
		})
		if got := results(t, g, "minute", 0); !slices.Equal(got[:len(got)-2], want) {
			t.Fatalf("cut %d: got %d results, want %d", cut, len(got)-2, len(want))
		}
		check(t, g.Close())
	}
}

func TestEditingAStream(t *testing.T) {
	p := newPlant(t, minuteStream)
	g := p.start()
	emitAt(t, g, 1, 0, 4000, 4001)
	results(t, g, "minute", 2)

	// Other functions apply to the windows that are open.
	p.configure(strings.Replace(minuteStream, "max, count", "min", 1))
	check(t, g.Reload(p.loader))
	emitAt(t, g, 1, 8000, 8001)
	results(t, g, "minute", 3)

	// Another size discards them, and goes on from the same place.
	p.configure(strings.Replace(minuteStream, "size: 1m,", "size: 10s,", 1))
	check(t, g.Reload(p.loader))
	emitAt(t, g, 1, 8002, 12000, 12001)
	want := []string{
		"minute/feed/t0/max to 60 = 0", "minute/feed/t0/count to 60 = 1", "minute/feed/t0/min to 4020 = 4000",
		"minute/feed/t0/max to 8010 = 8002", "minute/feed/t0/count to 8010 = 1",
	}
	if got := results(t, g, "minute", len(want)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}

	p.configure("")
	check(t, g.Reload(p.loader))
	if cursors := g.store.Cursors(); len(cursors) > 0 {
		t.Errorf("a removed stream still holds %s", cursors[0].Log().Name())
	}
}

func TestQuietWindowsCloseThroughTwoStreams(t *testing.T) {
	g := newPlant(t, `store: {commit_every: 1ms}
streams:
  second: {window: {type: tumbling, size: 1s, lateness: 0s}, aggregate: [count]}
  both: {from: second, window: {type: tumbling, size: 1s, lateness: 0s}, aggregate: [max]}
`).start()
	emitAt(t, g, 1, 5)
	if got := results(t, g, "both", 1); !slices.Equal(got, []string{"both/second/feed/t0/count/max to 6 = 1"}) {
		t.Errorf("got %q", got)
	}
}
