package nats

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"

	brokernats "github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/southbound/internal/consume"
)

// maxPending bounds the bytes that wait in a subscription.
const maxPending = 16 << 20

// subscription reads what passes. The server keeps nothing, and is told nothing.
type subscription struct {
	*brokernats.Link
	sub *nats.Subscription
}

func subscribe(ctx context.Context, conn *brokernats.Link, subject string) (consume.Link[string], error) {
	sub, err := conn.SubscribeSync(subject)
	if err == nil {
		err = sub.SetPendingLimits(nats.DefaultSubPendingMsgsLimit, maxPending)
	}
	if err != nil {
		return nil, conn.Lost(ctx, err)
	}
	return &subscription{conn, sub}, brokernats.Explain(conn.Ask(ctx, conn.Confirm))
}

func (s *subscription) Receive(ctx context.Context, take func(*message) error) error {
	wait, cancel := context.WithTimeout(ctx, consume.Poll)
	defer cancel()
	switch m, err := s.sub.NextMsgWithContext(wait); {
	case err == nil:
		return take(newMessage(m.Subject, m.Header, m.Data))
	case errors.Is(err, context.DeadlineExceeded):
		return s.Ask(ctx, s.Confirm)
	case errors.Is(err, nats.ErrSlowConsumer): // The new connection records the gap.
		return errors.New("messages came faster than they could be taken, and some were lost; a JetStream stream would keep them")
	default:
		return s.Lost(ctx, err)
	}
}

func (s *subscription) Commit(context.Context, []string) error { return nil }
