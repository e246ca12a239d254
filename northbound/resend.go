package northbound

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound/internal/pack"
)

// anyLayout stands for that of an earlier attempt, which nothing records.
const anyLayout = "?"

type resend struct {
	message *message.Message
	done    chan error
}

// Resend sends a dead letter with its context, under its ID, and books it as
// delivered. It makes one attempt, by way of Run. After an error the caller
// keeps the letter: no new one is made.
func (f *Forwarder) Resend(ctx context.Context, m *message.Message) error {
	r := &resend{m, make(chan error, 1)}
	select {
	case f.resends <- r:
	case <-f.stopped:
		return errors.New("the sink is stopped")
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-r.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// serveResend answers a request, and returns an error if the connection must end.
func (f *Forwarder) serveResend(ctx context.Context, r *resend) (err error) {
	answer := errors.New("internal error") // if the sink panics
	defer func() { r.done <- answer }()
	item := &pack.Item{Message: r.message}
	var l load
	l.queue = enqueue(f.packer.Pack(f.cut(item, &l.described, nil, anyLayout)))
	own := slices.IndexFunc(f.accounts, func(a *account) bool { return a.feed.Name() == r.message.ID.Stream })
	if own >= 0 {
		l.rival, l.profile = &f.accounts[own].lanes[0].described, profileOf(f.accounts[own].feed)
	}
	var delay error
	for len(l.queue) > 0 && item.Refused == nil && delay == nil && err == nil {
		if err = backoff.Sleep(ctx, time.Until(f.pace.due)); err == nil {
			delay, err = f.send(ctx, &l)
		}
	}
	if answer = errors.Join(item.Refused, delay, err); answer == nil && own >= 0 {
		f.accounts[own].mend(r.message.ID.Offset)
	}
	return err
}

// refuseResends answers the requests that wait while the sink is down. It takes
// them all first, so that one made after a refusal gets the next attempt.
func (f *Forwarder) refuseResends(cause error) {
	var waiting []*resend
	for more := true; more; {
		select {
		case r := <-f.resends:
			waiting = append(waiting, r)
		default:
			more = false
		}
	}
	for _, r := range waiting {
		r.done <- fmt.Errorf("the sink is down: %w", cause)
	}
}
