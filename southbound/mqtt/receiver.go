package mqtt

import (
	"context"
	"fmt"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/payload"
	"github.com/taglift/taglift/tag"
)

const (
	// A wait this long for a message shows that no backlog stood before it.
	idleWait = time.Millisecond
	// freshFor is how long after that the messages count as just published.
	freshFor = 250 * time.Millisecond
)

// receiver hands one connection's messages to the gateway.
type receiver struct {
	*connection
	properties payload.Properties
	fresh      string    // the topic of the message at hand, if that was just published
	caughtUp   time.Time // when there last was no backlog
	sawForeign bool      // a message from a subscription that is not on record
}

func newReceiver(c *connection) *receiver {
	r := &receiver{connection: c}
	if !c.client.SessionPresent() {
		r.caughtUp = time.Now()
	}
	return r
}

func (r *receiver) run(ctx context.Context) error {
	for {
		if err := r.window.waitForRoom(ctx); err != nil {
			return err
		}
		asked := time.Now()
		m, err := r.client.Receive(ctx)
		if err != nil {
			return err
		}
		now := time.Now()
		if r.waitedFor(m, asked) && !r.window.heldBack(now) {
			r.caughtUp = now
		}
		if err := r.take(ctx, m, now); err != nil {
			return err
		}
		// Only a new session is rid of an unknown subscription, and it loses what
		// the old one has queued. So that waits until the queue is empty.
		if r.sawForeign && !r.ownSession && r.caughtUp.Equal(now) {
			return errForeignSession
		}
	}
}

// waitedFor reports whether the link was idle before a message. A session's
// backlog starts before the subscriptions are answered, so that time is left out.
func (r *receiver) waitedFor(m *mqtt.Message, asked time.Time) bool {
	up := r.upSince.Load()
	return up != nil && min(m.Received.Sub(asked), m.Received.Sub(*up)) >= idleWait
}

// take stores a message, and acknowledges it once it is on disk.
func (r *receiver) take(ctx context.Context, m *mqtt.Message, now time.Time) error {
	event := southbound.Event{Redelivered: m.Duplicate, Retained: m.Retain, Properties: r.listProperties(m.Properties)}
	body := bodyOf(m)
	if m.QoS > 0 {
		m.Payload = nil // Ack keeps the message.
		size := len(body.Data)
		r.window.add(size, now)
		defer r.window.stored()
		event.Ack = func() {
			r.window.release(size, time.Now())
			r.client.Ack(m)
		}
	} else if !m.Retain && r.expiry > 0 && !r.sawQoS0.Swap(true) {
		r.remember(func(r *record) { r.QoS0 = true })
	}

	switch wanted := anyMatch(r.filters, m.Topic); {
	case !wanted && anyMatch(r.removed, m.Topic):
		r.out.Count("payloads_of_removed_topics", 1)
		return r.Emit(ctx, event)
	case !wanted:
		r.sawForeign = true
		problem := fmt.Errorf("none of the source's topics covers %.200q; the broker's session had another subscription", m.Topic)
		return r.Reject(ctx, southbound.Reject{Address: m.Topic, Payload: body.Data, Truncated: m.Omitted > 0, Reason: problem, Ack: event.Ack})
	}
	if r.fresh = ""; !m.Retain && !m.Duplicate && now.Sub(r.caughtUp) < freshFor {
		r.fresh = m.Topic
	}
	return r.reader.Deliver(ctx, r, body, event)
}

// Reject implements payload.Output.
func (r *receiver) Reject(ctx context.Context, reject southbound.Reject) error {
	return r.out.Reject(ctx, reject)
}

// Count implements payload.Output.
func (r *receiver) Count(name string, n int) { r.out.Count(name, n) }

// Emit implements payload.Output.
func (r *receiver) Emit(ctx context.Context, e southbound.Event) error {
	if r.fresh != "" {
		r.measureClock(r.fresh, e.Readings)
	}
	if r.upSince.Load() == nil {
		// Output.Emit would move the start of the gap that Up may yet record.
		return r.out.Destination.Emit(ctx, e)
	}
	return r.out.Emit(ctx, e)
}

// measureClock takes a payload's latest time for the time of its sending.
func (r *receiver) measureClock(topic string, readings []tag.Reading) {
	var latest time.Time
	for i := range readings {
		if readings[i].Time.After(latest) {
			latest = readings[i].Time
		}
	}
	if !latest.IsZero() {
		r.out.Clock(topic, latest)
	}
}
