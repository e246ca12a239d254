package mqtt

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/payload"
)

// retryEvery is how often a refused subscription is asked for again, and a
// record that could not be saved is tried again.
const retryEvery = 5 * time.Second

var errForeignSession = errors.New("the session had a subscription that is not in topics, so a new one is started")

type source struct {
	dialer  *mqtt.Dialer
	reader  *payload.Reader
	memory  *memory
	filters []string
	qos     byte
	expiry  time.Duration // 0 for a clean session
	v311    bool
	probe   bool
	log     *slog.Logger

	subscribed bool // an earlier connection has had the retained messages
	ownSession bool // the session began with this source, and so holds no surprise
}

// connection is one run of a source.
type connection struct {
	*source
	client  *mqtt.Client
	out     *southbound.Output
	window  *window
	removed []string                  // filters that the session has had, and should not
	upSince atomic.Pointer[time.Time] // nil until the source is up
	sawQoS0 atomic.Bool
}

// Run implements southbound.Source.
func (s *source) Run(ctx context.Context, out *southbound.Output) error {
	c := &connection{source: s, out: out, window: newWindow(out.Flush, s.v311)}
	defer c.window.close()
	err := c.connect(ctx)
	if err == nil {
		err = c.run(ctx)
	}
	if errors.Is(err, errForeignSession) {
		if failure := s.dialer.EndSession(ctx, s.memory.inUse()); failure != nil {
			err = failure
		}
	}
	if e, ok := errors.AsType[*mqtt.Error](err); ok {
		return &southbound.Fault{Step: southbound.Step(e.Step), Err: err, Remedy: e.Remedy}
	}
	return err
}

func (c *connection) connect(ctx context.Context) (err error) {
	session := mqtt.Session{Expiry: c.expiry, Window: windowMessages, MaxPayload: c.reader.MaxPayload(), Heartbeat: func() {
		if c.upSince.Load() != nil {
			c.out.Alive()
		}
	}}
	if !c.probe {
		session.ClientID = c.memory.inUse()
	}
	c.client, err = c.dialer.Connect(ctx, session)
	return err
}

// run receives while it subscribes, as a backlog comes before any answer.
func (c *connection) run(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var subscriber sync.WaitGroup
	defer func() {
		cancel(nil)
		subscriber.Wait()
		if c.client.Err() == nil {
			c.out.Drain()
		}
		c.client.Close()
	}()
	kept := c.recall(ctx)
	r := newReceiver(c)
	subscriber.Go(func() {
		// If the connection has ended, what came before the end is still taken.
		if err := c.maintain(ctx, kept); c.client.Err() == nil {
			cancel(err)
		}
	})
	cancel(r.run(ctx))
	return context.Cause(ctx)
}

// recall brings the record up to date before any subscription is made, and
// reports whether the broker has kept all that was published meanwhile.
func (c *connection) recall(ctx context.Context) (kept bool) {
	present := c.client.SessionPresent()
	c.ownSession = c.ownSession || !present
	if c.probe {
		return false
	}
	old, id := c.memory.load(), c.memory.inUse()
	// A session under an ID that the user gave may by now be another gateway's.
	if old.ClientID == old.OwnID && id != old.OwnID {
		if err := c.dialer.EndSession(ctx, old.OwnID); err != nil {
			c.log.Warn("the session under the earlier client ID is left to expire", "client_id", old.OwnID, "error", err)
		}
	}
	if present {
		c.removed = slices.DeleteFunc(slices.Clone(old.Filters), func(f string) bool { return slices.Contains(c.filters, f) })
	} else if c.expiry > 0 && old.ClientID == id {
		c.out.Count("sessions_lost", 1)
		c.log.Warn("the broker has lost the session, and whatever it had queued", "client_id", id)
	}
	c.remember(func(r *record) { r.ClientID, r.Filters = id, slices.Concat(c.filters, c.removed) })
	return present && !old.QoS0
}

func (c *connection) remember(change func(*record)) {
	if !c.probe {
		c.out.Warn("session record", c.memory.update(change))
	}
}

// maintain subscribes, says that the source is up, and then retries what failed.
func (c *connection) maintain(ctx context.Context, kept bool) error {
	asked := time.Now()
	refused, qos, err := c.subscribe(ctx, c.filters)
	if err != nil {
		return err
	}
	c.window.setRoundTrip(time.Since(asked) / time.Duration(len(c.filters)))
	c.subscribed = true
	// Only now, so that a topic that both cover is never without a subscription.
	for _, filter := range c.removed {
		if err := c.client.Unsubscribe(ctx, filter); err != nil && c.client.Err() != nil {
			return err
		} else if ctx.Err() == nil {
			c.out.Warn("old topic "+filter, err)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := c.out.Up(ctx, kept && qos > 0 && len(refused) == 0); err != nil {
		return err
	}
	c.upSince.Store(new(time.Now()))
	c.remember(func(r *record) { r.QoS0 = c.sawQoS0.Load() }) // The last connection's gap is recorded.
	for backoff.Sleep(ctx, retryEvery) == nil {
		c.remember(func(*record) {})
		if refused, _, err = c.subscribe(ctx, refused); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// subscribe returns the filters that the broker refused, and the lowest QoS that
// it granted. A refusal is a standing warning while other topics flow, and an
// error if none does, or in a probe.
func (c *connection) subscribe(ctx context.Context, filters []string) (refused []string, qos byte, err error) {
	qos = c.qos
	for _, filter := range filters {
		granted, err := c.client.Subscribe(ctx, mqtt.Subscription{Filter: filter, QoS: c.qos, RetainedIfNew: c.subscribed})
		e, fromBroker := errors.AsType[*mqtt.Error](err)
		switch {
		case err == nil && granted < c.qos:
			qos = granted
			c.out.Warn("topic "+filter, fmt.Errorf("the broker grants only QoS %d, and so keeps nothing while the gateway is away", granted))
		case err == nil:
			c.out.Warn("topic "+filter, nil)
		case !fromBroker || c.client.Err() != nil || c.probe || len(refused)+1 == len(c.filters):
			return nil, 0, err
		default:
			refused = append(refused, filter)
			c.out.Warn("topic "+filter, &southbound.Fault{Step: southbound.StepLogin, Err: e, Remedy: e.Remedy})
		}
	}
	return refused, qos, nil
}

// Reread implements southbound.Rereader.
func (s *source) Reread(topic string, payload []byte) ([]southbound.Event, error) {
	return s.reader.Reread(topic, payload)
}
