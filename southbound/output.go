package southbound

import (
	"context"
	"time"

	"github.com/taglift/taglift/internal/backoff"
)

// Bounds on what a source can make the supervisor remember.
const (
	maxWarnings = 1000
	maxClocks   = 1000
)

// drainTimeout bounds Drain, so that a full store cannot hold up a shutdown.
const drainTimeout = 3 * time.Second

// Output is a running Source's way to the gateway. It is safe for concurrent use.
type Output struct {
	Destination
	s *Supervisor
}

// Up says that the source is connected and its link is proven. resumed means
// that nothing was missed since it was last up, as the peer kept or resent it;
// otherwise that time is stored as a gap.
func (o *Output) Up(ctx context.Context, resumed bool) error {
	gap, ok := o.s.up()
	if !ok || resumed {
		return nil
	}
	return o.Gap(ctx, gap)
}

// Emit stores an event, and blocks while the store is full.
func (o *Output) Emit(ctx context.Context, e Event) error {
	if err := o.Destination.Emit(ctx, e); err != nil {
		return err
	}
	o.Alive()
	return nil
}

// Alive says that all is in order up to now, so that a later gap starts no
// earlier. Emit implies it; a source of rare values calls it on its heartbeat.
func (o *Output) Alive() { o.s.alive.Store(time.Now().UnixNano()) }

// Lag says how long a value may take to reach the source, so that the gap which
// Up records starts that much earlier.
func (o *Output) Lag(d time.Duration) {
	o.s.mu.Lock()
	defer o.s.mu.Unlock()
	o.s.lag = d
}

// Drain waits a short while for the Ack of every event so far. A source calls
// it before a clean disconnection, to spare redeliveries.
func (o *Output) Drain() {
	ctx, done := context.WithCancel(context.Background())
	defer done()
	if o.Destination.Emit(ctx, Event{Ack: done}) == nil {
		o.Flush()
		_ = backoff.Sleep(ctx, drainTimeout) // Either end will do.
	}
}

// Warn shows a problem that leaves the rest of the source working, such as a
// missing node. It stands, under its subject, until a nil error clears it or
// Run returns. Only changes are logged, so it may be repeated on every poll.
func (o *Output) Warn(subject string, err error) {
	s := o.s
	s.mu.Lock()
	defer s.mu.Unlock()
	old, known := s.status.Warnings[subject]
	switch {
	case err == nil && known:
		delete(s.status.Warnings, subject)
		s.log.Info("problem cleared", "subject", subject)
	case err != nil && old != describe(err) && (known || len(s.status.Warnings) < maxWarnings):
		s.status.Warnings[subject] = describe(err)
		s.log.Warn("source has a problem", "subject", subject, "error", describe(err))
	}
}

// Count adds to one of the source's own counters, which are metrics. Names are
// few and fixed, such as "rebirth_requests".
func (o *Output) Count(name string, n int) {
	o.s.mu.Lock()
	defer o.s.mu.Unlock()
	o.s.status.Counts[name] += uint64(n)
}

// Clock measures a device's clock against the gateway's, from a time that the
// device stamped just now. device is "" where the source has only one.
func (o *Output) Clock(device string, now time.Time) {
	o.s.mu.Lock()
	defer o.s.mu.Unlock()
	offsets := o.s.status.ClockOffsets
	if _, known := offsets[device]; known || len(offsets) < maxClocks {
		offsets[device] = time.Until(now)
	}
}
