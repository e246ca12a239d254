package pipeline

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/taglift/taglift/pipeline/internal/clock"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/stream"
)

const (
	clockKey = "clock-steps"
	maxSteps = 64
)

// clockWatch knows when the gateway's clock was set forward, which the stored
// times of receipt cannot tell from silence. It keeps the latest steps in the
// store, for backlogs and replays.
type clockWatch struct {
	store *store.Store
	clock *clock.Clock

	mu    sync.Mutex
	steps []stream.ClockStep
}

func newClockWatch(s *store.Store) *clockWatch {
	w := &clockWatch{store: s}
	_ = json.Unmarshal(s.Recall(clockKey)[""], &w.steps) // There may be none.
	return w
}

func (w *clockWatch) note(forward clock.Step) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.steps = slices.Clip(w.steps[max(len(w.steps)-maxSteps+1, 0):])
	w.steps = append(w.steps, stream.ClockStep{Before: forward.From.UnixNano(), By: int64(forward.By())})
	saved, _ := json.Marshal(w.steps)
	w.store.Remember(clockKey, saved)
	_ = w.store.Save() // before any result that depends on it; a failure is logged
}

// now returns what the clock shows, and the steps up to then.
func (w *clockWatch) now() (time.Time, []stream.ClockStep) {
	shown := w.clock.Watch()
	w.mu.Lock()
	defer w.mu.Unlock()
	return shown, w.steps
}
