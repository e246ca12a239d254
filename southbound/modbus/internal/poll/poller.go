// Package poll reads a bus's points at their rates. It merges them into
// requests, narrows those that are refused, and keeps silent units from taking
// the others' time.
package poll

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus/internal/point"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
	"github.com/taglift/taglift/tag"
)

const (
	// Requests that will probably time out are spaced by trialSpacing timeouts,
	// and at least minTrialPause, over the whole bus.
	trialSpacing  = 4
	minTrialPause = time.Second
	// linkCheck is how soon another unit is polled once one falls silent.
	linkCheck = 2 * time.Second
)

// Reader is a *wire.Bus.
type Reader interface {
	Read(ctx context.Context, r wire.Request) ([]byte, error)
}

// Config says what to poll.
type Config struct {
	Points  []point.Point
	Unit    uint8         // asked if there are no points
	Every   time.Duration // for points without a rate
	Timeout time.Duration // the bus's
	Retries int
	Limits  Limits
	// Explain adds a remedy to the error of a silent unit.
	Explain func(error) error
}

// Poller polls one bus. It is not safe for concurrent use.
type Poller struct {
	config Config
	bus    Reader
	// witness is, by unit, the index of the cell that is read to learn whether
	// the unit is there. It moves on when that fails, from one Run to the next.
	witness map[uint8]int
}

// New returns a poller.
func New(bus Reader, c Config) *Poller {
	return &Poller{config: c, bus: bus, witness: map[uint8]int{}}
}

// session is the state of one Run.
type session struct {
	*Poller
	out       *southbound.Output
	units     []*unit
	delivered time.Time     // when a unit last answered
	lastTrial time.Time     // the last one booked
	readings  []tag.Reading // of the poll under way
}

// Run polls until ctx ends, the link fails, or every unit is silent.
func (p *Poller) Run(ctx context.Context, out *southbound.Output) error {
	s := &session{Poller: p, out: out, units: unitsOf(p.config)}
	defer s.closeGaps(ctx)
	for ctx.Err() == nil {
		u := slices.MinFunc(s.units, byDue)
		if wait := time.Until(u.due()); wait > 0 && backoff.Sleep(ctx, wait) != nil {
			break
		}
		err := s.poll(ctx, u)
		if wire.Silent(err) {
			err = s.fallSilent(ctx, u, err)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// byDue orders units by urgency. On an overloaded bus, equals take turns.
func byDue(a, b *unit) int { return cmp.Or(a.due().Compare(b.due()), a.heard.Compare(b.heard)) }

// poll reads what is due from a unit, and emits it as one event.
func (s *session) poll(ctx context.Context, u *unit) error {
	if u.silence != nil {
		if err := s.callWitness(ctx, u); err != nil {
			return err
		}
		u.restart()
	}
	s.readings = s.readings[:0]
	now := time.Now()
	var failure error
	for _, g := range u.groups {
		if failure == nil && !g.due.After(now) {
			if missed := g.advance(now); missed > 0 {
				s.out.Count("missed_polls", missed)
			}
			s.out.Warn(g.name, g.overrun())
			failure = s.readGroup(ctx, u, g)
		}
	}
	if failure != nil && len(s.readings) == 0 {
		return failure
	}
	if err := s.deliver(ctx, u); err != nil {
		return err
	}
	return failure
}

// deliver emits the readings of a unit that has answered.
func (s *session) deliver(ctx context.Context, u *unit) error {
	if err := s.out.Up(ctx, false); err != nil {
		return err
	}
	now := time.Now()
	if u.silence != nil {
		if err := s.out.Gap(ctx, u.gapUntil(now)); err != nil {
			return err
		}
		u.silence = nil
		s.out.Warn(u.String(), nil)
	}
	u.heard, s.delivered = now, now
	if len(s.readings) == 0 {
		s.out.Alive()
		return nil
	}
	return s.out.Emit(ctx, southbound.Event{Readings: s.readings})
}

func (u *unit) gapUntil(now time.Time) southbound.Gap {
	return southbound.Gap{From: u.heard, To: now, Scope: u.String(), Reason: u.silence.Error()}
}

// closeGaps stores the gaps of the units that fell silent while others answered.
// The source's own gap starts only where the last of those did.
func (s *session) closeGaps(ctx context.Context) {
	for _, u := range s.units {
		if u.silence != nil && u.heard.Before(s.delivered) {
			_ = s.out.Gap(ctx, u.gapUntil(time.Now())) // It fails only if the store is blocked too.
		}
	}
}

// fallSilent sets a unit aside until its next trial. It returns an error if no
// unit is left, as then the link itself may be dead.
func (s *session) fallSilent(ctx context.Context, u *unit, cause error) error {
	known := u.silence != nil
	u.silence, u.trialAt = cause, s.bookTrial()
	others := slices.DeleteFunc(slices.Clone(s.units), func(u *unit) bool { return u.silence != nil })
	switch {
	case len(s.units) == 1:
		return fmt.Errorf("%v: %w", u, cause)
	case len(others) == 0:
		return fmt.Errorf("none of the %d units answers; %v: %w", len(s.units), u, cause)
	case known:
		return nil
	}
	if g, soon := slices.MinFunc(others, byDue).next(), time.Now().Add(linkCheck); g.due.After(soon) {
		g.due = soon
	}
	s.out.Warn(u.String(), s.config.Explain(cause))
	for _, g := range u.groups {
		s.out.Warn(g.name, nil)
	}
	names := map[string]bool{}
	for _, c := range u.cells {
		for _, p := range c.points {
			names[p.Name] = true
		}
	}
	return s.out.Stale(ctx, time.Now(), func(address string) bool { return names[address] })
}

// bookTrial returns the next free time for a request that will probably time out.
func (s *session) bookTrial() time.Time {
	if now := time.Now(); s.lastTrial.Before(now) {
		s.lastTrial = now
	}
	s.lastTrial = s.lastTrial.Add(max(minTrialPause, trialSpacing*s.config.Timeout))
	return s.lastTrial
}

// callWitness returns nil if the unit answers at all.
func (s *session) callWitness(ctx context.Context, u *unit) error {
	_, err := s.bus.Read(ctx, u.cells[s.witness[u.id]].Request)
	if _, refused := wire.Refusal(err); refused {
		return nil
	}
	if wire.Silent(err) {
		s.witness[u.id] = (s.witness[u.id] + 1) % len(u.cells)
	}
	return err
}

// Ask reads, and tries again while the unit is silent or occupied.
func Ask(ctx context.Context, bus Reader, r wire.Request, retries int) ([]byte, error) {
	for ; ; retries-- {
		data, err := bus.Read(ctx, r)
		if e, _ := errors.AsType[wire.Exception](err); retries == 0 || !wire.Silent(err) && !e.Passing() {
			return data, err
		}
	}
}
