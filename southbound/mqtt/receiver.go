package mqtt

import (
	"context"
	"fmt"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/southbound"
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
	properties []tag.Property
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
	payload := m.Payload
	if r.probe {
		event.Topic, event.Payload = m.Topic, payload
	}
	if m.QoS > 0 {
		m.Payload = nil // Ack keeps the message.
		size := len(payload)
		r.window.add(size, now)
		defer r.window.stored()
		event.Ack = func() {
			r.window.release(size, time.Now())
			r.client.Ack(m)
		}
	} else if !m.Retain && r.expiry > 0 && !r.sawQoS0.Swap(true) {
		r.remember(func(r *record) { r.QoS0 = true })
	}

	var problem error
	switch wanted := anyMatch(r.filters, m.Topic); {
	case !wanted && anyMatch(r.removed, m.Topic):
		r.out.Count("payloads_of_removed_topics", 1)
	case !wanted:
		r.sawForeign = true
		problem = fmt.Errorf("none of the source's topics covers %.200q; the broker's session had another subscription", m.Topic)
	case m.Omitted > 0:
		problem = fmt.Errorf("the payload has %d bytes, which is more than max_payload (%s)", len(payload)+m.Omitted, quantity.Size(int64(r.maxPayload)))
	default:
		if event.Readings, problem = r.decoder.Decode(m.Topic, payload); len(event.Readings) == 0 && problem == nil {
			r.out.Count("empty_payloads", 1)
		}
	}
	if !m.Retain && !m.Duplicate && now.Sub(r.caughtUp) < freshFor {
		r.measureClock(m.Topic, event.Readings)
	}
	if problem == nil {
		return r.emit(ctx, event)
	}

	// What could be read flows, and the whole payload is kept besides.
	reject := southbound.Reject{Address: m.Topic, Payload: payload, Truncated: m.Omitted > 0, Reason: problem, Ack: event.Ack}
	if event.Ack = nil; len(event.Readings) > 0 {
		reject.Reason = fmt.Errorf("%w; readings stored from it: %d", problem, len(event.Readings))
		if err := r.emit(ctx, event); err != nil {
			return err
		}
	}
	return r.out.Reject(ctx, reject)
}

func (r *receiver) emit(ctx context.Context, e southbound.Event) error {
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
