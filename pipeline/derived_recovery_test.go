package pipeline

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

// The store in testdata has minuteStream's checkpoint in version 1, after readings
// of two tags at 0, 30, 59, 60, 3660 and 3661. The earlier one is from after 30.
func TestCheckpointsOfVersion1AreResumed(t *testing.T) {
	for _, cursors := range []string{"store/cursors.db", "earlier-cursors.db"} {
		p := newPlant(t, minuteStream)
		check(t, os.CopyFS(p.storeDir(), os.DirFS("testdata/checkpoint-v1/store")))
		saved, err := os.ReadFile(filepath.Join("testdata/checkpoint-v1", cursors))
		check(t, err)
		check(t, os.WriteFile(filepath.Join(p.storeDir(), "cursors.db"), saved, 0o600))
		// An hour after they were received, the windows would close by silence.
		machine := &box{}
		machine.offset.Store(int64(time.Until(time.Date(2026, 12, 25, 11, 0, 5, 0, time.UTC))))
		check(t, machine.start(p).Close()) // which saves version 2

		g := machine.start(p)
		emitAt(t, g, 2, 9000, 9001)
		var got []string
		for _, result := range results(t, g, "minute", 12) {
			if result[:len("minute/feed/t1")] == "minute/feed/t1" {
				got = append(got, result[len("minute/feed/t1/"):])
			}
		}
		if !slices.Equal(got, []string{"max to 60 = 59", "count to 60 = 3", "max to 120 = 60", "count to 120 = 1", "max to 3720 = 3661", "count to 3720 = 2"}) {
			t.Errorf("with %s: got %q", cursors, got)
		}
	}
}

// A power cut may keep a commit in one log and lose it in another.
func TestEachOutputIsCompletedByItself(t *testing.T) {
	const config = "store: {commit_every: 1ms}\nstreams: {odd: {route: {to: even, where: value % 2 == 0}}}"
	original := newPlant(t, config)
	check(t, original.launch().Close())
	cursors, err := os.ReadFile(filepath.Join(original.storeDir(), "cursors.db"))
	check(t, err)
	g := original.launch()
	for i := range int64(6) {
		emitAt(t, g, 1, 2*i, 2*i+1)
		results(t, g, "odd", int(i)+1)
	}
	want := slices.Concat(results(t, g, "odd", 6), results(t, g, "even", 6))
	check(t, g.Close())

	for _, lost := range []string{"odd", "even"} {
		p := newPlant(t, config)
		check(t, os.CopyFS(p.storeDir(), os.DirFS(original.storeDir())))
		check(t, os.WriteFile(filepath.Join(p.storeDir(), "cursors.db"), cursors, 0o600))
		segments, _ := filepath.Glob(filepath.Join(p.storeDir(), "log", lost+".*.seg"))
		info, err := os.Stat(segments[0])
		check(t, err)
		check(t, os.Truncate(segments[0], info.Size()-300))
		g := p.start()
		awaitStreams(t, g, time.Now().Add(-time.Minute))
		if got := slices.Concat(results(t, g, "odd", 6), results(t, g, "even", 6)); !slices.Equal(got, want) || g.Status().Streams["odd"].Results == 0 {
			t.Errorf("without the end of %s: got %q", lost, got)
		}
	}
}

// The clock is a stand-in, which shows 1980 until it is set.
func TestAWindowOutlastsTheSettingOfTheClock(t *testing.T) {
	p := newPlant(t, "store: {commit_every: 1ms}\nstreams: {hour: {window: {size: 1h}, aggregate: count}}")
	machine := &box{}
	machine.offset.Store(int64(time.Until(time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC))))
	g := machine.start(p)
	series := seriesNamed("m", "a")
	read := func(seconds ...int64) {
		for _, second := range seconds {
			feedDirectly(t, g, message.Message{Received: g.clock.Now().UnixNano(), Readings: []message.Reading{{Series: series, Time: second * 1e9, Value: tag.Int(1)}}})
		}
	}
	read(1, 2)
	machine.offset.Store(0)
	awaitStreams(t, g, time.Now().Add(-time.Minute))
	read(3, 4000, 4001)
	want := []string{"hour/m/a/count to 3600 = 3"}
	if got := results(t, g, "hour", 1); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	check(t, g.Close())

	// The step is remembered for a stream that reads all this later.
	p.configure("streams: {later: {window: {size: 1h}, aggregate: count}}")
	g = p.start()
	testenv.Eventually(t, "the backlog's window", func() bool { return slices.Contains(results(t, g, "later", 1), "later/m/a/count to 3600 = 3") })
}
