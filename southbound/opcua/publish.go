package opcua

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua/internal/client"
)

const (
	// publishWindow is how many Publish requests wait at the server.
	publishWindow = 3
	// maxRepublish bounds the missed messages that are asked for.
	maxRepublish = 1000
	// maxScopedGaps is how many nodes get a gap each, before the source gets one.
	maxScopedGaps = 10
	// overflowed are the bits of a status that follows values that a queue lost.
	overflowed, overflowMask = 0x480, 0xc80
)

// acks are the messages that are on disk, of which the server has not been told.
type acks struct {
	mu   sync.Mutex
	list []ack
}

type ack struct {
	subscription *subscription
	sequence     uint32
}

func (a *acks) add(sub *subscription, sequence uint32) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.list = append(a.list, ack{sub, sequence})
}

// take empties the list, and returns what concerns the given subscriptions.
func (a *acks) take(live []*subscription) (due []*ua.SubscriptionAcknowledgement) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, one := range a.list {
		if slices.Contains(live, one.subscription) {
			due = append(due, &ua.SubscriptionAcknowledgement{SubscriptionID: one.subscription.id, SequenceNumber: one.sequence})
		}
	}
	a.list = nil
	return due
}

// publish receives notifications until the connection fails.
func (r *reader) publish(ctx context.Context) error {
	replies := make(chan client.Reply, publishWindow)
	window, outstanding := publishWindow, 0
	pulse := r.pulse()
	watchdog := time.NewTicker(pulse)
	defer watchdog.Stop()
	for {
		for ; outstanding < window && len(r.subscriptions) > 0; outstanding++ {
			if err := r.session.Publish(r.acks.take(r.subscriptions), replies); err != nil {
				return err
			}
		}
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case reply := <-replies:
			outstanding--
			var published client.Published
			switch err = reply.Decode(&published); {
			case err == nil:
				err = r.receive(ctx, published)
			case client.Is(err, ua.StatusBadTooManyPublishRequests) && window > 1:
				window, err = window-1, nil
			case client.Is(err, ua.StatusBadTimeout): // The server gave up on the request, which it may.
				err = nil
			}
		case <-watchdog.C:
			if len(replies) == 0 {
				err = r.checkSilence(pulse)
			}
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
	}
}

// checkSilence fails a subscription that sends neither values nor keep-alives,
// though the server answers. It counts ticks, which a blocked store does not add.
func (r *reader) checkSilence(waited time.Duration) error {
	if len(r.subscriptions) == 0 {
		r.resumptions = 0
		r.out.Alive()
	}
	for _, sub := range r.subscriptions {
		if sub.silence += waited; sub.silence > sub.keepAlive+r.Timeout {
			return &southbound.Fault{
				Step: southbound.StepFirstValue, Err: fmt.Errorf("the server answers, but its subscription has been silent for %v", sub.silence),
				Remedy: "if it lasts, set poll: true",
			}
		}
	}
	return nil
}

// receive handles the answer to a Publish request.
func (r *reader) receive(ctx context.Context, p client.Published) error {
	i := slices.IndexFunc(r.subscriptions, func(sub *subscription) bool { return sub.id == p.Subscription })
	if i < 0 {
		return nil // The last word of one that was given up.
	}
	sub, n := r.subscriptions[i], p.Notification
	sub.silence = 0
	if err := n.Ended(); err != nil {
		return fmt.Errorf("the server ended the subscription: %w", err)
	}
	if err := r.recoverUpTo(ctx, sub, n.Sequence); err != nil {
		return err
	}
	switch {
	case len(n.Data) == 0:
	case n.Sequence == sub.next:
		if err := r.deliver(ctx, sub, n); err != nil {
			return err
		}
	case sub.next-n.Sequence > maxRepublish:
		return fmt.Errorf("the subscription went back from message %d to %d", sub.next, n.Sequence)
	}
	r.resumptions = 0
	if p.More {
		return nil
	}
	sub.complete = r.onOurClock(n.Published)
	r.out.Alive()
	return r.refresh(ctx, sub)
}

// deliver emits the notification that is due, to be acknowledged once it is on disk.
func (r *reader) deliver(ctx context.Context, sub *subscription, n client.Notification) error {
	changes, err := n.Changes()
	if err != nil {
		return err
	}
	var overflows []string
	var gone []uint32
	for _, change := range changes {
		it, v := sub.items[change.Handle], change.Value
		if it == nil {
			continue
		}
		if v.Status&overflowMask == overflowed {
			overflows, it.missed = append(overflows, it.address), true
		}
		if isGone(v.Status) {
			gone = append(gone, it.monitorID)
			delete(sub.items, it.handle)
			r.refuse(it, v.Status, client.Status(v.Status))
		} else if err := r.notified(ctx, it, v); err != nil {
			return err
		}
	}
	if err := r.overflow(ctx, sub, overflows); err != nil {
		return err
	}
	sequence := sub.next
	if err := r.flush(ctx, func() { r.acks.add(sub, sequence) }); err != nil {
		return err
	}
	sub.advance()
	if err := r.session.Unmonitor(ctx, sub.id, gone); !client.Is(err) {
		return err
	}
	return nil // The server has dropped them itself.
}

func (r *reader) overflow(ctx context.Context, sub *subscription, addresses []string) error {
	if len(addresses) == 0 {
		return nil
	}
	r.out.Count("queue_overflows", len(addresses))
	if len(addresses) > maxScopedGaps {
		return r.gap(ctx, sub.complete, "", fmt.Sprintf("the server's queues overflowed for %d nodes", len(addresses)))
	}
	for _, address := range addresses {
		if err := r.gap(ctx, sub.complete, address, "the server's queue overflowed"); err != nil {
			return err
		}
	}
	return nil
}
