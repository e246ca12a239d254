package central

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/internal/backoff"
)

// maxProblems bounds those that a worker tells of.
const maxProblems = 20

// Worker computes its share of a tier's partitions. It keeps nothing on its own disk.
type Worker struct {
	tier *Tier
	name string
	log  *slog.Logger

	joined           atomic.Bool
	owned            atomic.Int64
	waiting          atomic.Int64
	readings, faults atomic.Uint64

	mu       sync.Mutex
	problems map[string]string // by what they are about
}

// WorkerStatus is how a worker is doing. It is also the value of its lease, as JSON.
type WorkerStatus struct {
	Name string `json:"name"`
	// Joined says that it holds a lease.
	Joined     bool `json:"joined"`
	Partitions int  `json:"partitions"`
	// Waiting counts the packets that its partitions have yet to read.
	Waiting int `json:"waiting"`
	// Readings and Faults count those since it started, with any that it replayed.
	Readings uint64 `json:"readings"`
	Faults   uint64 `json:"faults"`
	// Streams is a hash of the definitions that it runs.
	Streams  string   `json:"streams"`
	Problems []string `json:"problems,omitempty"`
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9-]+`)

// NewWorker returns a worker that is named after its machine, and unlike any other.
func (t *Tier) NewWorker() *Worker {
	machine, _ := os.Hostname() // The name is unique without it.
	name := fmt.Sprintf("%.24s-%s", notInName.ReplaceAllString(machine, "-"), strings.ToLower(rand.Text()[:6]))
	return &Worker{tier: t, name: name, log: t.log.With("worker", name), problems: map[string]string{}}
}

// Run works until ctx ends, and then hands its partitions back. It reconnects without end.
func (w *Worker) Run(ctx context.Context) {
	for pause := new(backoff.Backoff); ; {
		began := time.Now()
		h, err := w.tier.connect(ctx, true)
		if err == nil {
			w.setProblem("NATS", nil)
			err = (&session{Worker: w, hub: h}).run(ctx)
			h.link.Close()
		}
		if ctx.Err() != nil {
			return
		}
		if w.setProblem("NATS", err); time.Since(began) > time.Minute {
			pause.Reset()
		}
		_ = pause.Wait(ctx)
	}
}

// setProblem logs a problem when it is new. nil ends it.
func (w *Worker) setProblem(about string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil {
		delete(w.problems, about)
		return
	}
	if text := explained(err).Error(); w.problems[about] != text {
		w.problems[about] = text
		w.log.Error("held up; retrying", "about", about, "error", text)
	}
}

// explained adds the remedy to an error that has one.
func explained(err error) error {
	if e, ok := errors.AsType[*broker.Error](err); ok && e.Remedy != "" {
		return fmt.Errorf("%w; %s", err, e.Remedy)
	}
	return err
}

// Status returns how the worker is doing.
func (w *Worker) Status() WorkerStatus {
	s := WorkerStatus{
		Name: w.name, Joined: w.joined.Load(), Partitions: int(w.owned.Load()), Waiting: int(w.waiting.Load()),
		Readings: w.readings.Load(), Faults: w.faults.Load(), Streams: w.tier.Plan.StreamsHash(),
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, about := range slices.Sorted(maps.Keys(w.problems))[:min(len(w.problems), maxProblems)] {
		s.Problems = append(s.Problems, about+": "+w.problems[about])
	}
	return s
}
