package store

import (
	"flag"
	"maps"
	"slices"
	"testing"
)

var crashes = flag.Int("crashes", 1000, "how many crashes TestCrashes goes through")

const crashesPerWorld = 25

func TestCrashes(t *testing.T) {
	t.Parallel()
	seen, crashes := map[string]int{}, *crashes
	if testing.Short() {
		crashes /= 4
	}
	for seed := range uint64((crashes + crashesPerWorld - 1) / crashesPerWorld) {
		if err := newWorld(seed, seen).run(crashesPerWorld); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	for _, event := range []string{
		"kills", "power cuts", "crashes during recovery", "recoveries that could not sync", "lost cursors", "failed commits",
		"blocked appends", "deletions", "acknowledged messages", "dropped messages", "damaged messages",
	} {
		if t.Logf("%7d %s", seen[event], event); seen[event] == 0 && crashes >= 1000 {
			t.Errorf("the model went through no %s", event)
		}
	}
}

// TestEveryFsyncIsNeeded also shows that the model can fail.
func TestEveryFsyncIsNeeded(t *testing.T) {
	t.Parallel()
	w := newWorld(1, map[string]int{})
	check(t, w.run(4*crashesPerWorld))
	fsyncs := slices.Sorted(maps.Keys(w.fsyncs))
	if len(fsyncs) != 5 {
		t.Errorf("want those of a commit, a new segment and a deletion, and two in recovery; got %q", fsyncs)
	}
	for _, fsync := range fsyncs {
		t.Run(fsync, func(t *testing.T) {
			for seed := range uint64(400) {
				w := newWorld(seed, map[string]int{})
				w.ignored = fsync
				if err := w.run(crashesPerWorld); err != nil {
					t.Logf("without it, seed %d: %v", seed, err)
					return
				}
			}
			t.Error("the model passes without it")
		})
	}
}
