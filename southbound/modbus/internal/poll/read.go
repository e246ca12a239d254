package poll

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/taglift/taglift/southbound/modbus/internal/wire"
	"github.com/taglift/taglift/tag"
)

const (
	// The pause before a refused cell is tried again doubles from firstRetry to
	// longestRetry.
	firstRetry   = time.Second
	longestRetry = 10 * time.Second
	// mergeAfter is how long blocks stay split when no single cell is to blame.
	mergeAfter = 10 * time.Minute
)

// errIgnored is the outcome of a request that a live unit does not answer.
var errIgnored = errors.New("the device answers other requests but not one with this address")

// readGroup reads a group's blocks, and narrows those that fail. It returns an
// error if the unit is silent or the link is broken.
func (s *session) readGroup(ctx context.Context, u *unit, g *group) error {
	if !g.pinned && !g.replanAt.IsZero() && !time.Now().Before(g.replanAt) {
		g.blocks, g.replanAt = plan(g.cells, s.config.Limits), time.Time{}
	}
	for i := 0; i < len(g.blocks); i++ {
		b := g.blocks[i]
		if now := time.Now(); now.Before(b.trialAt) || now.Before(b.cells[0].retryAt) {
			continue
		}
		data, err := s.readBlock(ctx, u, b)
		exception, refused := wire.Refusal(err)
		if err == nil || refused {
			b.trialAt, s.witness[u.id] = time.Time{}, b.cells[0].index
		}
		switch {
		case err == nil:
			s.accept(g, b, data)
		case errors.Is(err, errIgnored):
			// Each step of this search costs a timeout, so each waits its turn.
			s.markBad(b, err)
			parts := []*block{b}
			if len(b.cells) > 1 {
				parts = b.halves()
			}
			for _, part := range parts {
				part.trialAt = s.bookTrial()
			}
			g.blocks, g.pinned = slices.Replace(g.blocks, i, i+1, parts...), true
		case !refused:
			return err
		case exception.Passing():
			s.markBad(b, err)
		case len(b.cells) > 1:
			g.blocks = slices.Replace(g.blocks, i, i+1, b.halves()...)
			g.replanBy(time.Now().Add(mergeAfter))
			i-- // Read the halves in this same poll.
		default:
			s.markBad(b, err)
			g.setAside(b.cells[0])
		}
	}
	return nil
}

// readBlock tells a silent unit from one that ignores this request, as some do
// instead of refusing it.
func (s *session) readBlock(ctx context.Context, u *unit, b *block) ([]byte, error) {
	onTrial, retries := !b.trialAt.IsZero(), s.config.Retries
	if onTrial {
		retries = 0
	}
	data, err := Ask(ctx, s.bus, b.Request, retries)
	if !wire.Silent(err) {
		return data, err
	}
	if len(u.cells) == 1 {
		return nil, err
	}
	if err := s.callWitness(ctx, u); err != nil {
		return nil, err
	}
	if !onTrial { // The unit may have come back just now.
		if data, err = s.bus.Read(ctx, b.Request); !wire.Silent(err) {
			return data, err
		}
	}
	return nil, errIgnored
}

// accept adds the readings of a block that was answered.
func (s *session) accept(g *group, b *block, data []byte) {
	for _, c := range b.cells {
		for _, p := range c.points {
			s.readings = append(s.readings, tag.Reading{Address: p.Name, Value: p.Value(b.Request, data)})
			if c.bad != nil {
				s.out.Warn(p.Name, nil)
			}
		}
		if c.refused {
			g.replanBy(time.Now())
		}
		c.bad, c.refused, c.pause, c.retryAt = nil, false, 0, time.Time{}
	}
}

// markBad adds a Bad reading for each tag of a block, unless its last says the same.
func (s *session) markBad(b *block, cause error) {
	exception, _ := wire.Refusal(cause)
	for _, c := range b.cells {
		if c.reported && errors.Is(c.bad, cause) {
			continue
		}
		c.bad, c.reported = cause, true
		for _, p := range c.points {
			s.readings = append(s.readings, tag.Reading{Address: p.Name, Quality: tag.Bad, Status: uint32(exception)})
			s.out.Warn(p.Name, fmt.Errorf("cannot read %v: %w%s", p.Request, cause, cmp.Or(p.ManualHint(), "; check the address and the datatype against the device's manual")))
		}
	}
}

// setAside keeps a refused cell out of its neighbours' requests, and lets it rest.
func (g *group) setAside(c *cell) {
	if !c.refused {
		g.replanBy(time.Now())
	}
	c.refused, c.pause = true, min(max(2*c.pause, firstRetry), longestRetry)
	c.retryAt = time.Now().Add(c.pause)
}

func (g *group) replanBy(t time.Time) {
	if g.replanAt.IsZero() || t.Before(g.replanAt) {
		g.replanAt = t
	}
}
