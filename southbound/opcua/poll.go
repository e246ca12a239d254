package opcua

import (
	"context"
	"fmt"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/client"
)

// overrunsToWarn is how many polls in a row must be late to earn a warning.
const overrunsToWarn = 3

// round is the items that are polled at one rate.
type round struct {
	every    time.Duration
	due      time.Time
	overruns int
}

// poll reads the items at their rates until the connection fails.
func (r *reader) poll(ctx context.Context) error {
	rounds := map[time.Duration]*round{}
	next := r.plan(rounds)
	for {
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Until(next.due)):
			err = r.pollRound(ctx, next)
		case <-r.retryDue:
			err = r.retry(ctx)
		case all := <-r.rebrowsed:
			r.adopt(all)
			err = r.retry(ctx)
		case <-r.backfillDue():
			err = r.backfill(ctx)
		}
		if err != nil {
			return err
		}
		next = r.plan(rounds)
	}
}

// plan gives each rate a round, and returns the one that is due first.
func (r *reader) plan(rounds map[time.Duration]*round) (next *round) {
	consider := func(every time.Duration) {
		if rounds[every] == nil {
			rounds[every] = &round{every: every, due: time.Now()}
		}
		if next == nil || rounds[every].due.Before(next.due) {
			next = rounds[every]
		}
	}
	consider(r.Every)
	for _, it := range r.items {
		consider(it.every)
	}
	return next
}

func (r *reader) pollRound(ctx context.Context, round *round) error {
	var items []*item
	for _, it := range r.items {
		if it.active && it.every == round.every {
			items = append(items, it)
		}
	}
	values, err := r.session.Read(ctx, ua.AttributeIDValue, idsOf(items)...)
	if err != nil {
		return err
	}
	for i, it := range items {
		if v := values[i]; isGone(v.Status) {
			r.refuse(it, v.Status, client.Status(v.Status))
		} else if !r.repeats(it, v) {
			if err := r.take(ctx, it, v); err != nil {
				return err
			}
		}
	}
	if err := r.flush(ctx, nil); err != nil {
		return err
	}
	r.resumptions = 0
	r.out.Alive()

	var late error
	if round.due = round.due.Add(round.every); time.Now().Before(round.due) {
		round.overruns = 0
	} else {
		round.due = time.Now()
		if round.overruns++; round.overruns >= overrunsToWarn {
			late = fmt.Errorf("reading %d nodes takes longer than that; poll less often, or subscribe", len(items))
		}
	}
	r.out.Warn(fmt.Sprintf("polling every %v", round.every), late)
	return nil
}
