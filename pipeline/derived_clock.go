package pipeline

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/stream"
)

const (
	clockKey = "clock-steps"
	// The clock is looked at every minStep, so a smaller step cannot be placed.
	minStep  = time.Second
	maxSteps = 64
)

// clockWatch notices when the gateway's clock is set forward, which the stored
// times of receipt cannot tell from silence. It keeps the latest steps in the
// store, for backlogs and replays.
type clockWatch struct {
	store *store.Store
	log   *slog.Logger
	task  *task

	mu    sync.Mutex
	read  func() (shown time.Time, elapsed time.Duration)
	zero  time.Time // what the clock would have shown when nothing had elapsed
	steps []stream.ClockStep
}

func newClockWatch(s *store.Store, log *slog.Logger) *clockWatch {
	started := time.Now()
	w := &clockWatch{store: s, log: log, zero: started.Round(0), read: func() (time.Time, time.Duration) {
		now := time.Now()
		return now.Round(0), now.Sub(started)
	}}
	_ = json.Unmarshal(s.Recall(clockKey)[""], &w.steps) // There may be none.
	return w
}

func (w *clockWatch) run(ctx context.Context) {
	for backoff.Sleep(ctx, minStep) == nil {
		w.now()
	}
}

// now returns what the clock shows, and the steps up to then.
func (w *clockWatch) now() (time.Time, []stream.ClockStep) {
	w.mu.Lock()
	defer w.mu.Unlock()
	shown, elapsed := w.read()
	expected := w.zero.Add(elapsed)
	w.zero = shown.Add(-elapsed)
	if by := shown.Sub(expected); by >= minStep {
		w.log.Info("the clock was set forward", "by", by)
		kept := slices.Clip(w.steps[max(len(w.steps)-maxSteps+1, 0):])
		w.steps = append(kept, stream.ClockStep{Before: expected.UnixNano(), By: int64(by)})
		saved, _ := json.Marshal(w.steps)
		w.store.Remember(clockKey, saved)
		_ = w.store.Save() // before any result that depends on it; a failure is logged
	}
	return shown, w.steps
}
