package nats

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	brokernats "github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/southbound/internal/consume"
)

const pullSize = 256

// pullRequest waits for a first message, and ends as soon as there is no more.
var pullRequest = fmt.Appendf(nil, `{"batch":%d,"expires":%d,"no_wait":true}`, pullSize, consume.Poll)

// puller asks a consumer for messages, one request at a time. The client's Fetch
// drops what is on its way when it is cancelled or runs out of time; here every
// message that the server has sent can be read.
type puller struct {
	*brokernats.Link
	handle  jetstream.Consumer
	subject string
	sub     *nats.Subscription
	inbox   chan *nats.Msg
	left    int // how many messages the open request may still yield; 0 if there is none
}

func newPuller(link *brokernats.Link, domain string, handle jetstream.Consumer) (_ *puller, err error) {
	api, info := "$JS.API", handle.CachedInfo()
	if domain != "" {
		api = "$JS." + domain + ".API"
	}
	p := &puller{
		Link: link, handle: handle, subject: api + ".CONSUMER.MSG.NEXT." + info.Stream + "." + info.Name,
		inbox: make(chan *nats.Msg, 2*pullSize), // A request that was given up may yet answer, beside the next.
	}
	p.sub, err = link.ChanSubscribe(link.NewInbox(), p.inbox)
	return p, err
}

// pull makes a request, and hands over what it yields.
func (p *puller) pull(ctx context.Context, take func(*nats.Msg) error) error {
	if err := p.PublishRequest(p.subject, p.sub.Subject, pullRequest); err != nil {
		return p.Lost(ctx, err)
	}
	p.left = pullSize
	return p.finish(ctx, take)
}

// finish reads the open request to its end.
func (p *puller) finish(ctx context.Context, take func(*nats.Msg) error) error {
	const overdue = consume.Poll + time.Second
	silence := time.NewTimer(overdue)
	defer silence.Stop()
	for ; p.left > 0; silence.Reset(overdue) {
		select {
		case m := <-p.inbox:
			if p.left--; isStatus(m) {
				p.left = 0
			} else if err := take(m); err != nil {
				return err
			}
		case <-silence.C: // The link is slow or dead, or the server has forgotten the request.
			if err := p.Ask(ctx, p.Confirm); err != nil {
				return err
			} else if len(p.inbox) == 0 {
				p.left = 0
			}
		case err := <-p.Denied():
			return brokernats.Explain(err)
		case <-p.Closed():
			return p.Lost(ctx, nats.ErrConnectionClosed)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// withdraw cuts the open request short, so that finish does not wait. No request can follow.
func (p *puller) withdraw(ctx context.Context) error {
	if err := p.sub.Drain(); err != nil {
		return err
	}
	// This also has the server forget the request, which would reorder what it offers again.
	_, err := p.info(ctx)
	p.left = len(p.inbox)
	return err
}

func (p *puller) info(ctx context.Context) (info *jetstream.ConsumerInfo, err error) {
	err = p.Ask(ctx, func(ctx context.Context) (err error) {
		info, err = p.handle.Info(ctx)
		return err
	})
	return info, err
}

// isStatus reports whether the server ends a request, for whatever reason.
func isStatus(m *nats.Msg) bool { return m.Reply == "" }
