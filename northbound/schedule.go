package northbound

import (
	"context"
	"time"

	"github.com/taglift/taglift/internal/backoff"
)

// step does the next thing on an open sink: a resend, one window of the lane
// whose turn it is, or a wait. An error ends the connection.
func (f *Forwarder) step(ctx, flight context.Context) error {
	if wait := time.Until(f.pace.due); wait > 0 && backoff.Sleep(ctx, wait) != nil {
		return nil
	}
	select {
	case r := <-f.resends:
		return f.serveResend(flight, r)
	default:
	}
	for range f.lanes {
		l := f.lanes[f.turn]
		worked, err := f.prepare(ctx, l)
		if err != nil {
			return err
		}
		if len(l.queue) > 0 && (l.live == nil || len(l.live.queue) == 0) {
			delay, err := f.sendLane(flight, l)
			if err != nil { // The lane keeps its turn, so that a pause is steady.
				return err
			}
			if worked = true; delay != nil {
				if f.stuck {
					f.survey()
				}
				_ = f.retry.Wait(ctx)
			}
		}
		if f.turn = (f.turn + 1) % len(f.lanes); worked {
			return nil
		}
	}
	f.up(nil)
	return f.idle(ctx, flight)
}

// prepare fills a lane if it is empty, and reports whether that took any message.
func (f *Forwarder) prepare(ctx context.Context, l *lane) (took bool, err error) {
	a := l.account
	if time.Now().Before(l.resting) {
		return false, nil
	}
	if a.unread {
		if err := f.resume(ctx, a); err != nil || a.unread {
			return false, err
		}
	}
	if f.settle(ctx, l); !l.busy() {
		f.fill(l)
		took = l.busy()
		f.settle(ctx, l)
	}
	a.moveBookmark(f.bookmark())
	a.save()
	return took, nil
}

func (f *Forwarder) sendLane(ctx context.Context, l *lane) (delay, err error) {
	delay, err = f.send(ctx, &l.load)
	f.settle(ctx, l)
	l.account.moveBookmark(f.bookmark())
	l.account.save()
	return delay, err
}

// finish sends the rest of the messages that have been sent in part.
func (f *Forwarder) finish(ctx context.Context) error {
	for _, l := range f.lanes {
		for l.halfway() && backoff.Sleep(ctx, time.Until(f.pace.due)) == nil {
			if delay, err := f.sendLane(ctx, l); delay != nil || err != nil {
				return err
			}
		}
	}
	return nil
}

// idle waits until there may be something to do, or the link is lost.
func (f *Forwarder) idle(ctx, flight context.Context) error {
	waiting, wake := context.WithCancel(ctx)
	defer wake()
	alarm := f.alarm()
	asked := make(chan *resend, 1)
	go func() {
		defer close(asked)
		defer wake()
		select {
		case r := <-f.resends:
			asked <- r
		case <-f.grown:
		case <-alarm:
		case <-waiting.Done():
		}
	}()
	var err error
	if watcher, ok := f.sink.(Watcher); ok {
		if err = watcher.Watch(waiting); err != nil {
			wake()
		}
	}
	if r := <-asked; r != nil {
		if err == nil {
			return f.serveResend(flight, r)
		}
		r.done <- err
	}
	return err
}

// alarm fires when the first lane ends its rest or its wait for a batch.
func (f *Forwarder) alarm() <-chan time.Time {
	var first time.Time
	for _, l := range f.lanes {
		at := l.resting
		if at.IsZero() && !l.gathering.IsZero() {
			at = l.gathering.Add(f.settings.Batch.Wait)
		}
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	if first.IsZero() {
		return nil
	}
	return time.After(max(time.Until(first), 10*time.Millisecond))
}
