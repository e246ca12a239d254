package member

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/taglift/taglift/fleet/internal/hub"
	"github.com/taglift/taglift/tag"
)

const (
	// firstPause doubles up to the heartbeat's period, as each attempt costs bytes.
	firstPause = 500 * time.Millisecond
	// lookEvery is how often the release is read although none was announced. An
	// announcement can be lost between servers without the connection noticing.
	lookEvery = time.Hour
)

// keepLink connects to the fleet, again and again, until ctx ends.
func (m *member) keepLink(ctx context.Context) {
	for pause := firstPause; ctx.Err() == nil; {
		var retry <-chan time.Time
		if membership := m.now().membership; membership != nil {
			began := time.Now()
			err := m.converse(ctx, membership)
			if err == nil || ctx.Err() != nil {
				continue
			}
			if was := m.now().lost; was == nil || was.Error() != err.Error() {
				m.log.Warn("the fleet cannot be reached; the gateway runs on", "error", err)
			}
			m.update(func(s *shared) { s.lost = err })
			if pause = min(2*pause, membership.Heartbeat); time.Since(began) > membership.Heartbeat {
				pause = firstPause
			}
			retry = time.After(pause/2 + rand.N(pause/2))
		}
		select {
		case <-m.reloaded:
			m.reread()
		case <-retry:
		case <-ctx.Done():
		}
	}
}

// converse serves one connection. It returns nil when the membership changes.
func (m *member) converse(ctx context.Context, membership *Membership) error {
	h, err := membership.Hub.Connect(ctx)
	if err != nil {
		return err
	}
	defer h.Close()
	defer m.update(func(s *shared) { s.hub, s.twin = nil, false })
	announced, err := h.Announcements(ctx, m.site)
	if err != nil {
		return err
	}
	pulse := pulse{member: m, hub: h, every: membership.Heartbeat}
	if err := pulse.beat(ctx); err != nil {
		return err
	}
	m.log.Info("in contact with the fleet", "fleet", membership.Hub.Name)
	offer := func(signed []byte) {
		m.update(func(s *shared) { s.hub, s.lost, s.signed = h, nil, signed })
		m.work.raise()
	}
	due, look := time.NewTicker(membership.Heartbeat), time.NewTimer(0)
	for err == nil {
		select {
		case <-look.C:
			var signed []byte
			if signed, err = h.Release(ctx, m.site); err == nil {
				offer(signed)
			}
			look.Reset(lookEvery)
		case message := <-announced:
			offer(message.Data)
		case <-due.C:
			err = pulse.beat(ctx)
		case <-m.news:
			err = pulse.beat(ctx)
		case <-m.reloaded:
			if m.reread() {
				return nil
			}
		case <-h.Closed():
			err = errors.New("the connection was lost")
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

// pulse sends the heartbeats of one connection.
type pulse struct {
	*member
	hub      *hub.Hub
	every    time.Duration
	revision uint64
	// suspicion rises with each heartbeat that finds another's in place of the last,
	// and falls with each that does not. A single one may be the work of an operator.
	suspicion int
}

func (p *pulse) beat(ctx context.Context) (err error) {
	b := p.heartbeat()
	b.Every = uint32(p.every / time.Second)
	var overtaken bool
	if p.revision, overtaken, err = p.hub.Beat(ctx, p.site, b, p.revision); overtaken {
		p.suspicion = min(p.suspicion+3, 9)
	} else {
		p.suspicion = max(p.suspicion-1, 0)
	}
	p.update(func(s *shared) { s.twin = p.suspicion > 3 })
	return err
}

func (m *member) heartbeat() hub.Heartbeat {
	s, status := m.now(), m.gateway.Status()
	b := hub.Heartbeat{Build: m.build, Version: s.running.Version, Offer: s.offer, Drift: strings.Join(s.drift, ", "), Twin: s.twin}
	status.Fleet = nil // That has fields of its own.
	if problems := status.Problems(); len(problems) > 0 {
		problems[0].Remedy = ""
		b.Problems, b.Problem = uint32(len(problems)), problems[0].String()
	} else if s.invalid != nil {
		b.Problems, b.Problem = 1, s.invalid.Error()
	}
	for _, sink := range status.Sinks {
		for _, books := range sink.Streams {
			b.Backlog += books.Waiting
		}
	}
	for t := range m.gateway.Heard() {
		if t.Quality == tag.Stale {
			b.Stale++
		}
	}
	for _, c := range status.Certificates {
		if b.Expires == 0 || c.Expires.Unix() < b.Expires {
			b.Expires = c.Expires.Unix()
		}
	}
	return b
}
