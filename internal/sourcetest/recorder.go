package sourcetest

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// Recorder is a southbound.Destination that stands in for the mapping and the
// store. It acknowledges in groups, as commits do.
type Recorder struct {
	t     testing.TB
	flush chan struct{}
	close func()

	mu      sync.Mutex
	events  []southbound.Event
	rejects []southbound.Reject
	gaps    []southbound.Gap
	live    map[[2]string]bool
	acks    []func()
	held    bool
	commits int
}

func newRecorder(t testing.TB, every time.Duration) *Recorder {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	r := &Recorder{t: t, flush: make(chan struct{}, 1), live: map[[2]string]bool{}, close: func() { cancel(); <-done }}
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			select {
			case <-time.After(cmp.Or(every, 10*time.Millisecond)):
			case <-r.flush:
			case <-ctx.Done():
			}
			for _, ack := range r.commit() {
				ack()
			}
		}
	}()
	return r
}

func (r *Recorder) commit() (acks []func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.held && len(r.acks) > 0 {
		acks, r.acks = r.acks, nil
		r.commits++
	}
	return acks
}

// record runs f under the lock, and queues an acknowledgement.
func (r *Recorder) record(ack func(), f func()) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
	if ack != nil {
		r.acks = append(r.acks, ack)
	}
	return nil
}

// Emit implements southbound.Destination.
func (r *Recorder) Emit(_ context.Context, e southbound.Event) error {
	return r.record(e.Ack, func() {
		if len(e.Readings)+len(e.Quads) == 0 && !e.Empty {
			return
		}
		e.Readings, e.Quads, e.Properties = slices.Clone(e.Readings), slices.Clone(e.Quads), slices.Clone(e.Properties)
		r.events = append(r.events, e)
		for _, reading := range e.Readings {
			if !reading.Historical {
				r.live[[2]string{reading.Address, reading.Member}] = reading.Quality != tag.Stale
			}
		}
	})
}

// Reject implements southbound.Destination.
func (r *Recorder) Reject(_ context.Context, reject southbound.Reject) error {
	reject.Payload = slices.Clone(reject.Payload)
	return r.record(reject.Ack, func() { r.rejects = append(r.rejects, reject) })
}

// Gap implements southbound.Destination.
func (r *Recorder) Gap(_ context.Context, g southbound.Gap) error {
	return r.record(nil, func() { r.gaps = append(r.gaps, g) })
}

// Stale implements southbound.Destination.
func (r *Recorder) Stale(_ context.Context, at time.Time, match func(string) bool) error {
	return r.record(nil, func() {
		var e southbound.Event
		for key, live := range r.live {
			if live && match(key[0]) {
				r.live[key] = false
				e.Readings = append(e.Readings, tag.Reading{Address: key[0], Member: key[1], Time: at, Quality: tag.Stale})
			}
		}
		if len(e.Readings) > 0 {
			r.events = append(r.events, e)
		}
	})
}

// Flush implements southbound.Destination.
func (r *Recorder) Flush() {
	select {
	case r.flush <- struct{}{}:
	default:
	}
}

// HoldAcks keeps acknowledgements back, as a slow disk does, or lets them go.
func (r *Recorder) HoldAcks(held bool) { _ = r.record(nil, func() { r.held = held }) }

// Commits returns how many groups have been acknowledged.
func (r *Recorder) Commits() int { return locked(r, &r.commits) }

// Events returns the events so far that held readings or an RDF Message.
func (r *Recorder) Events() []southbound.Event { return locked(r, &r.events) }

// Rejects returns the dead letters so far.
func (r *Recorder) Rejects() []southbound.Reject { return locked(r, &r.rejects) }

// Gaps returns the gaps so far.
func (r *Recorder) Gaps() []southbound.Gap { return locked(r, &r.gaps) }

func locked[T any](r *Recorder, field *T) T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return *field
}

// Readings returns the readings so far of one address, or of all for "".
func (r *Recorder) Readings(address string) (readings []tag.Reading) {
	for _, e := range r.Events() {
		for _, reading := range e.Readings {
			if address == "" || reading.Address == address {
				readings = append(readings, reading)
			}
		}
	}
	return readings
}

// WaitReadings waits until Readings has at least n, and returns them.
func (r *Recorder) WaitReadings(address string, n int) (readings []tag.Reading) {
	r.t.Helper()
	r.wait("readings of "+cmp.Or(address, "any tag"), func() bool {
		readings = r.Readings(address)
		return len(readings) >= n
	})
	return readings
}

func (r *Recorder) wait(what string, ok func() bool) {
	r.t.Helper()
	testenv.Eventually(r.t, what, ok)
}
