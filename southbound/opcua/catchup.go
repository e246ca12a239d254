package opcua

import (
	"context"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/client"
	"github.com/taglift/taglift/southbound/opcua/internal/wire"
)

// recoverUpTo fetches the messages that were sent before a given one, and did
// not arrive. Those that the server no longer has are a gap.
func (r *reader) recoverUpTo(ctx context.Context, sub *subscription, sequence uint32) error {
	lost := false
	if int32(sequence-sub.next) > maxRepublish {
		sub.next, lost = max(sequence-maxRepublish, 1), true
		if err := r.loseMessages(ctx, sub); err != nil {
			return err
		}
	}
	for sequence != 0 && int32(sequence-sub.next) > 0 {
		n, err := r.session.Republish(ctx, sub.id, sub.next)
		switch {
		case err == nil:
			r.out.Count("republished", 1)
			err = r.deliver(ctx, sub, n)
		case client.Is(err) && r.link.Err() == nil:
			sub.advance()
			if err = nil; !lost {
				lost, err = true, r.loseMessages(ctx, sub)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// advance moves to the next sequence number, which is never 0.
func (sub *subscription) advance() { sub.next = max(sub.next+1, 1) }

func (r *reader) loseMessages(ctx context.Context, sub *subscription) error {
	for _, it := range sub.items {
		it.current, it.missed = false, true
	}
	sub.interrupted = true
	return r.gap(ctx, sub.complete, "", "the server no longer had the notifications that were missed")
}

// reread is a value that was read beside a subscription, and so may have
// overtaken notifications that are on their way.
type reread struct {
	served time.Time // by the server's clock
	until  time.Time // when those must have arrived
}

// refresh reads the items of a subscription that has caught up after a break.
// Their latest values may be older than the break, and would leave them Stale.
func (r *reader) refresh(ctx context.Context, sub *subscription) error {
	if !sub.interrupted {
		return nil
	}
	var items []*item
	for _, it := range r.items {
		if it.active && it.subscription == sub && !it.current {
			items = append(items, it)
		}
	}
	values, err := r.session.Read(ctx, ua.AttributeIDValue, idsOf(items)...)
	if err != nil {
		return err
	}
	until := time.Now().Add(r.Timeout)
	sub.interrupted = false
	for i, it := range items {
		if err := r.take(ctx, it, values[i]); err != nil {
			return err
		}
		if !wire.IsBad(values[i].Status) {
			it.reread = &reread{values[i].Server, until}
		}
	}
	return r.flush(ctx, nil)
}

// notified takes a value, unless refresh has had it already, or a later one.
func (r *reader) notified(ctx context.Context, it *item, v wire.DataValue) error {
	if read := it.reread; read != nil && it.current && time.Now().Before(read.until) {
		if r.repeats(it, v) {
			return nil
		}
		if at := timeOf(v); !at.IsZero() && at.Before(it.last) && !v.Server.After(read.served) && !wire.IsBad(v.Status) {
			return r.takePast(ctx, it, v)
		}
	}
	it.reread = nil
	return r.take(ctx, it, v)
}
