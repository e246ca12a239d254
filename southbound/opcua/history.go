package opcua

import (
	"context"
	"fmt"
	"time"

	"github.com/taglift/taglift/southbound/opcua/internal/client"
	"github.com/taglift/taglift/southbound/opcua/internal/wire"
)

// maxHoles bounds the backfill that waits. The gap stands in any case.
const maxHoles = 200_000

// hole is the time between two values of an item, in which others may have been
// lost. The times are the device's.
type hole struct {
	item          *item
	after, before time.Time
	reached       time.Time // by the pages so far
	page          []byte    // continues the reading, on the same connection
}

// noteHole plans to fetch what an item missed before the value of a given time.
func (r *reader) noteHole(it *item, before time.Time) {
	if !it.historic || r.History == 0 || it.last.IsZero() || !before.After(it.last) || len(r.holes) >= maxHoles {
		return
	}
	after := it.last
	if earliest := before.Add(-r.History); after.Before(earliest) {
		after = earliest
	}
	r.holes = append(r.holes, hole{item: it, after: after, before: before, reached: after})
}

// backfillDue returns a channel that is ready if there is a hole to fill.
func (r *reader) backfillDue() <-chan time.Time {
	if len(r.holes) == 0 {
		return nil
	}
	return time.After(0)
}

// backfill fetches one page of history, so that live values wait no longer than that.
func (r *reader) backfill(ctx context.Context) error {
	h := &r.holes[0]
	if !h.item.active {
		r.holes = r.holes[1:]
		return nil
	}
	if h.page == nil {
		h.after = h.reached
	}
	page, err := r.session.History(ctx, h.item.id, h.after, h.before, h.page)
	if client.Is(err) && r.link.Err() == nil {
		r.out.Warn("history", fmt.Errorf("%s cannot be backfilled: %w", h.item.address, err))
	} else if err != nil {
		return err
	}
	count := 0
	for _, v := range page.Values {
		if at := timeOf(v); at.After(h.reached) && at.Before(h.before) {
			if err := r.takePast(ctx, h.item, v); err != nil {
				return err
			}
			h.reached = at
			count++
		}
	}
	r.out.Count("backfilled", count)
	if h.page = page.Next; len(h.page) == 0 {
		r.holes = r.holes[1:]
	}
	return r.flush(ctx, nil)
}

// takePast adds a value to the batch that is not the item's latest.
func (r *reader) takePast(ctx context.Context, it *item, v wire.DataValue) (err error) {
	start := len(r.batch.fresh)
	if r.batch.fresh, _, err = it.appendReadings(ctx, r.types, r.batch.fresh, v); err != nil {
		return err
	}
	for i := range r.batch.fresh[start:] {
		r.batch.fresh[start+i].Historical = true
	}
	if len(r.batch.fresh) >= maxBatch {
		return r.flush(ctx, nil)
	}
	return nil
}
