package nats

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	brokernats "github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
)

// headerNames bounds what newMessage adds to a record's size.
const headerNames = 160

// core is a sink without JetStream. A record counts as accepted once the server
// has read it, whether or not anyone listens.
type core struct {
	dialer  *brokernats.Dialer
	subject *subject

	link *brokernats.Link
}

func (c *core) Open(ctx context.Context) (traits northbound.Traits, err error) {
	if c.link, err = c.dialer.Connect(ctx); err != nil {
		return traits, link.Failure(err)
	}
	return c.traits(int(c.link.MaxPayload()) - headerNames), nil
}

func (c *core) traits(maxRecord int) northbound.Traits {
	return northbound.Traits{MaxRecord: max(maxRecord, 1), Key: c.subject.Key}
}

func (c *core) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	defer c.link.Guard(ctx)()
	outcomes := make([]northbound.Outcome, len(records))
	for i := range records {
		outcomes[i] = c.publish(ctx, newMessage(&records[i]))
	}
	err := c.link.Confirm(ctx)
	for i, outcome := range outcomes {
		if err != nil && outcome.Verdict == northbound.Accepted {
			outcomes[i] = link.Failed(err)
		}
	}
	return outcomes
}

// publish hands a message to the client. Accepted means no more than that.
func (c *core) publish(ctx context.Context, m *nats.Msg) northbound.Outcome {
	if len(m.Subject) > brokernats.MaxSubject {
		return northbound.Outcome{Verdict: northbound.BadMessage, Err: fmt.Errorf("its subject is longer than %d bytes", brokernats.MaxSubject)}
	}
	switch err := c.link.PublishMsg(m); {
	case errors.Is(err, nats.ErrMaxPayload):
		err = fmt.Errorf("%w: %d bytes, and the server's max_payload is %d", northbound.ErrTooLarge, m.Size(), c.link.MaxPayload())
		return northbound.Outcome{Verdict: northbound.BadMessage, Err: err}
	case err != nil:
		return link.Failed(c.link.Lost(ctx, err))
	}
	return northbound.Outcome{Verdict: northbound.Accepted}
}

func newMessage(r *northbound.Record) *nats.Msg {
	header := nats.Header{nats.MsgIdHdr: {r.ID + r.Occasion}, "Content-Type": {r.ContentType}}
	for _, h := range [...]struct{ name, value string }{
		{"Content-Encoding", r.ContentEncoding},
		{northbound.HeaderFirst, r.First},
		{northbound.HeaderLast, r.Last},
		{northbound.HeaderManifest, r.Manifest},
		{northbound.HeaderProfile, r.Profile},
	} {
		if h.value != "" {
			header.Set(h.name, h.value)
		}
	}
	return &nats.Msg{Subject: r.Key, Header: header, Data: r.Body}
}

func (c *core) Watch(ctx context.Context) error { return link.Failure(c.link.Watch(ctx)) }

func (c *core) Close() error {
	c.link.Close()
	return nil
}
