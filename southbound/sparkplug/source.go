package sparkplug

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/sparkplug/internal/host"
	"github.com/taglift/taglift/southbound/sparkplug/internal/payload"
)

const (
	// tickEvery is the precision of the host's timers.
	tickEvery = 100 * time.Millisecond
	// farewellTimeout bounds each step of a shutdown, which neither a full store
	// nor a dead link may hold up.
	farewellTimeout = 2 * time.Second
)

// source joins a host.Host to a broker.
type source struct {
	dialer  *mqtt.Dialer
	filters []string
	host    *host.Host
	state   *state // nil unless the gateway is a primary host
}

// Run implements southbound.Source.
func (s *source) Run(ctx context.Context, out *southbound.Output) error {
	err := s.run(ctx, out)
	if e, ok := errors.AsType[*mqtt.Error](err); ok {
		return &southbound.Fault{Step: southbound.Step(e.Step), Err: e, Remedy: e.Remedy}
	}
	return err
}

func (s *source) run(ctx context.Context, out *southbound.Output) error {
	session := mqtt.Session{MaxPayload: payload.MaxSize, Heartbeat: out.Alive}
	filters := s.filters
	if s.state != nil {
		session.Will = s.state.begin(time.Now())
		if !mqtt.Match(filters[0], s.state.topic) {
			filters = append(slices.Clip(filters), s.state.topic)
		}
	}
	client, err := s.dialer.Connect(ctx, session)
	if err != nil {
		return err
	}
	defer s.leave(ctx, client)

	for _, filter := range filters {
		if _, err := client.Subscribe(ctx, mqtt.Subscription{Filter: filter, QoS: 1}); err != nil {
			return err
		}
	}
	if s.state != nil {
		if err := client.Publish(ctx, s.state.message(true)); err != nil {
			return err
		}
	}
	if err := out.Up(ctx, false); err != nil {
		return err
	}

	e := &effects{Output: out, ctx: ctx, client: client}
	s.host.Connect(time.Now(), e)
	defer func() {
		if ctx.Err() != nil {
			last, cancel := farewell(ctx)
			defer cancel()
			e.ctx = last
		}
		s.host.Disconnect(time.Now())
	}()
	for {
		if err := s.receive(ctx, client, out); err != nil {
			return err
		}
		s.host.Tick(time.Now())
	}
}

// receive takes messages until the next tick.
func (s *source) receive(ctx context.Context, client *mqtt.Client, out *southbound.Output) error {
	tick, cancel := context.WithTimeout(ctx, tickEvery)
	defer cancel()
	for {
		m, err := client.Receive(tick)
		if err != nil && errors.Is(err, tick.Err()) {
			return ctx.Err()
		} else if err != nil {
			return err
		}
		client.Ack(m) // At once, as a clean session never brings it again.
		if s.state == nil || m.Topic != s.state.topic {
			s.host.Receive(time.Now(), host.Message{Topic: m.Topic, Payload: m.Payload, Retained: m.Retain, Cut: m.Omitted > 0})
		} else if err := s.state.observe(ctx, client, m, out); err != nil {
			return err
		}
	}
}

// leave disconnects. If a primary host cannot say so itself, its will does.
func (s *source) leave(ctx context.Context, client *mqtt.Client) {
	ctx, cancel := farewell(ctx)
	defer cancel()
	if s.state != nil && client.Publish(ctx, s.state.message(false)) != nil {
		client.Abort()
		return
	}
	client.Close()
}

func farewell(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), farewellTimeout)
}

// effects is the host.Effects of one connection. Its calls fail only when ctx
// or the connection has ended, which the receiving loop finds out for itself.
type effects struct {
	*southbound.Output
	ctx    context.Context
	client *mqtt.Client
}

func (e *effects) Emit(event southbound.Event) { _ = e.Output.Emit(e.ctx, event) }
func (e *effects) Reject(r southbound.Reject)  { _ = e.Output.Reject(e.ctx, r) }
func (e *effects) Gap(g southbound.Gap)        { _ = e.Output.Gap(e.ctx, g) }

func (e *effects) Stale(at time.Time, match func(string) bool) {
	_ = e.Output.Stale(e.ctx, at, match)
}

func (e *effects) Publish(topic string, payload []byte) {
	_ = e.client.Publish(e.ctx, mqtt.Message{Topic: topic, Payload: payload})
}
