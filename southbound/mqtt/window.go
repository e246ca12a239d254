package mqtt

import (
	"context"
	"sync"
	"time"
)

// The window that the source asks for, and keeps to itself.
const (
	windowMessages = 4000
	windowBytes    = 16 << 20
)

// How a smaller window of the broker's is recognised.
const (
	burstMessages = 10                   // this many messages,
	burstSpacing  = 2 * time.Millisecond // this close on average, are a burst
	burstWait     = 2 * time.Millisecond // silence after one that looks like a stall
	promptly      = 5 * time.Millisecond // an answer to our acknowledgements, beyond the round trip

	// Small bursts in step with the commits look like stalls, so now and then
	// the source waits to see whether more comes.
	recheckEvery = 100
	recheckWait  = 15 * time.Millisecond

	sure                     = 3
	minEvidence, maxEvidence = -4, 6
)

// window counts the messages that wait for a commit, and asks for one early only
// where waiting would stall the broker: each costs flash.
//
// No broker says how many it will send unacknowledged. It is at least the most
// that were ever outstanding, the ceiling. A broker that stops at the ceiling
// and goes on the moment it is acknowledged was held back. That is evidence of
// a small window, and silence after the acknowledgement is evidence against.
// With enough evidence, reaching the ceiling asks for a commit at once. With
// less, only a burst that stops there does, after a wait that grows with doubt.
type window struct {
	// erratic distrusts the ceiling. MQTT 3.1.1 agrees on no window, and
	// Mosquitto 2.0.11 stops at 20 or at several hundred, as its queue has it.
	erratic bool
	flush   func()
	timer   *time.Timer // flushes when a burst has stopped
	room    chan struct{}

	mu              sync.Mutex
	messages, bytes int
	flushed         bool // for being half full, since the last commit
	ceiling         int
	stalls          int
	evidence        int
	roundTrip       time.Duration
	last            time.Time     // the latest arrival since the last commit; zero for none
	spacing         time.Duration // a moving average of the time between those arrivals
	freed           time.Time     // when a commit ended what may have been a stall
	wasBurst        bool          // and whether that followed a burst
}

func newWindow(flush func(), erratic bool) *window {
	w := &window{erratic: erratic, flush: flush, timer: time.AfterFunc(time.Hour, flush), room: make(chan struct{}, 1)}
	w.timer.Stop()
	return w
}

func (w *window) close() { w.timer.Stop() }

func (w *window) setRoundTrip(d time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.roundTrip = d
}

// waitForRoom holds back a broker that would send more than the window.
func (w *window) waitForRoom(ctx context.Context) error {
	for w.full() {
		w.flush()
		select {
		case <-w.room:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (w *window) full() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.messages >= windowMessages || w.bytes >= windowBytes
}

// heldBack reports whether a message that arrives now had to wait for a commit.
func (w *window) heldBack(now time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.prompt(now)
}

func (w *window) prompt(now time.Time) bool {
	return !w.freed.IsZero() && now.Sub(w.freed) <= promptly+w.roundTrip
}

// add counts a message that has arrived.
func (w *window) add(size int, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.prompt(now):
		w.evidence = min(w.evidence+1, maxEvidence)
		w.stalls++
	case !w.freed.IsZero() && w.evidence > 0:
		w.evidence--
	case !w.freed.IsZero() && w.wasBurst:
		w.evidence = max(w.evidence-2, minEvidence)
	}
	if !w.last.IsZero() {
		w.spacing += (now.Sub(w.last) - w.spacing) / 4
	}
	w.messages, w.bytes, w.last, w.freed = w.messages+1, w.bytes+size, now, time.Time{}
	if w.messages > w.ceiling {
		w.ceiling, w.evidence = w.messages, min(w.evidence, 0)
	}
}

// stored decides on a commit, now that one would cover the latest message.
func (w *window) stored() {
	switch now, wait := w.decide(); {
	case now:
		w.flush()
	case wait > 0:
		w.timer.Reset(wait)
	default:
		w.timer.Stop()
	}
}

func (w *window) decide() (now bool, wait time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case !w.flushed && (w.messages >= windowMessages/2 || w.bytes >= windowBytes/2):
		w.flushed = true
		return true, 0
	case w.suspectBurst() && !w.erratic && w.stalls%recheckEvery == recheckEvery-1:
		return false, recheckWait
	case w.messages == w.ceiling && w.evidence >= sure:
		return true, 0
	case w.suspectBurst():
		return false, burstWait<<max(0, -w.evidence) + 4*w.spacing
	}
	return false, 0
}

// suspectBurst reports whether a silence now could be the broker's window.
func (w *window) suspectBurst() bool {
	return w.messages >= burstMessages && w.spacing < burstSpacing && (w.messages == w.ceiling || w.erratic)
}

// release counts a message that is on disk.
func (w *window) release(size int, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.last.IsZero() { // The first of this commit.
		w.wasBurst = w.suspectBurst()
		if (w.wasBurst || w.messages == w.ceiling) && now.Sub(w.last) >= 4*w.spacing {
			w.freed = now
		}
		w.last, w.spacing, w.flushed = time.Time{}, 0, false
		w.timer.Stop()
	}
	w.messages, w.bytes = w.messages-1, w.bytes-size
	select {
	case w.room <- struct{}{}:
	default:
	}
}
