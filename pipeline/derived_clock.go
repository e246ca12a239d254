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

// clockWatch knows when the gateway was down or its clock was set forward, which the stored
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
	w.add(stream.ClockStep{Before: forward.From.UnixNano(), By: int64(forward.By())})
}

// noteDowntime is called at the start. The time counts from a little after the
// last message of any stream, so that a replay reaches each result that is stored.
func (w *clockWatch) noteDowntime(streams []string, now time.Time) {
	var last int64
	for _, name := range streams {
		l := w.store.Log(name)
		if end, _ := l.End(); end > l.First() {
			for m, err := range l.Messages(end - 1) {
				if err == nil {
					last = max(last, m.Received+int64(time.Millisecond))
				}
			}
		}
	}
	for _, s := range w.steps { // An earlier start may have been followed by no message.
		if end := s.Before + s.By; s.Down && last != 0 && end <= now.UnixNano() {
			last = max(last, end)
		}
	}
	if down := now.UnixNano() - last; last != 0 && down > 0 {
		w.add(stream.ClockStep{Before: last, By: down, Down: true})
	}
}

func (w *clockWatch) add(step stream.ClockStep) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.steps = slices.Clip(w.steps[max(len(w.steps)-maxSteps+1, 0):])
	w.steps = append(w.steps, step)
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
