package opcua

import (
	"context"
	"slices"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/client"
	"github.com/taglift/taglift/southbound/opcua/internal/wire"
)

// maxResumptions is how many times in a row an old session may break the link
// before it is given up, in case that it is the cause.
const maxResumptions = 5

// logIn returns to the session of the last connection, or opens a new one.
func (r *reader) logIn(ctx context.Context) (err error) {
	if r.ticket != nil && r.resumptions < maxResumptions {
		r.resumptions++
		if r.session, err = r.link.Activate(ctx, r.ticket, r.link.login); err == nil {
			return nil
		}
		if r.link.Err() != nil {
			if client.Is(err) { // The server refused, and hung up.
				r.ticket = nil
			}
			return err
		}
	}
	purpose := "Taglift"
	if r.setup.Probe {
		purpose = "Taglift probe"
	}
	if r.resumptions >= maxResumptions {
		r.abandon()
		r.resumptions = 0
	}
	r.ticket = nil
	for _, sub := range r.subscriptions {
		sub.orphan = true
	}
	r.session, r.ticket, err = r.openSession(ctx, r.link, purpose, r.SessionTimeout)
	return err
}

// resume reports whether the subscriptions of the last connection go on. If not,
// it leaves none.
func (r *reader) resume(ctx context.Context, health client.Health) (bool, error) {
	// After a restart, the same numbers may be another client's subscriptions.
	sameServer := health.Started.Equal(r.server.Started)
	ok := r.established && len(r.subscriptions) > 0 && sameServer && extends(health.Namespaces, r.server.Namespaces)
	for _, sub := range r.subscriptions {
		if sub.orphan && sameServer && !health.Started.IsZero() {
			if err := r.transfer(ctx, sub); r.link.Err() != nil {
				return false, err
			}
		}
		if ok = ok && !sub.orphan; ok {
			// Asking for the next message tells whether the subscription lives.
			_, err := r.session.Republish(ctx, sub.id, sub.next)
			if r.link.Err() != nil {
				return false, r.link.Err()
			}
			ok = err == nil || client.Is(err, ua.StatusBadMessageNotAvailable)
		}
	}
	if !ok {
		_ = r.session.Unsubscribe(ctx, r.ownSubscriptions()...) // If this fails, they expire.
		r.abandon()
		return false, r.link.Err()
	}
	for _, sub := range r.subscriptions {
		sub.silence, sub.interrupted = 0, true
	}
	// A queue of one keeps only the latest value, and does not say that it overflowed.
	for _, it := range r.items {
		if it.active && it.unqueued {
			it.missed = true
			r.lose(it.subscription.complete)
		}
	}
	r.out.Count("resumptions", 1)
	return true, nil
}

// transfer moves a subscription that outlived its session into the new one.
func (r *reader) transfer(ctx context.Context, sub *subscription) error {
	var resp ua.TransferSubscriptionsResponse
	err := r.session.Call(ctx, &ua.TransferSubscriptionsRequest{SubscriptionIDs: []uint32{sub.id}}, &resp)
	sub.orphan = err != nil || len(resp.Results) != 1 || wire.IsBad(resp.Results[0].StatusCode)
	return err
}

// ownSubscriptions returns the IDs of the subscriptions in the present session.
func (s *source) ownSubscriptions() (ids []uint32) {
	for _, sub := range s.subscriptions {
		if !sub.orphan {
			ids = append(ids, sub.id)
		}
	}
	return ids
}

// abandon forgets the subscriptions, and notes the gap that this leaves.
func (s *source) abandon() {
	for _, sub := range s.subscriptions {
		if s.established {
			s.lose(sub.complete)
		}
	}
	s.subscriptions, s.established = nil, false
}

func (s *source) lose(since time.Time) {
	if s.lostSince.IsZero() || since.Before(s.lostSince) {
		s.lostSince = since
	}
}

// endSession closes a session that is not to be resumed. Subscriptions that the
// server no longer takes orders for are remembered, for a transfer.
func (r *reader) endSession(ctx context.Context) {
	if r.session == nil {
		return
	}
	stopping := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	err := r.session.Unsubscribe(ctx, r.ownSubscriptions()...)
	orphans := slices.ContainsFunc(r.subscriptions, func(sub *subscription) bool { return sub.orphan })
	if stopping || !orphans && !client.Is(err, ua.StatusBadSessionIDInvalid, ua.StatusBadSessionClosed) {
		r.abandon()
	}
	if ctx.Err() == nil {
		r.link.closeSession(ctx, r.ticket)
	}
	r.ticket = nil
}
