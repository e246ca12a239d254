package mqtt

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
)

// protocolLimit is the size of the largest packet that MQTT can frame.
const protocolLimit = 1<<28 - 1

// The reason codes that concern one message, and not the sink's login.
const (
	codeUnspecified    = 0x80
	codeBrokersOwn     = 0x83
	codePacketTooLarge = 0x95
	codeRate           = 0x96
	codeQuota          = 0x97
	codeBadPayload     = 0x99
)

type sink struct {
	dialer       *mqtt.Dialer
	topic        *northbound.Key
	qos          byte
	retain, text bool
	properties   mqtt.Properties
	room         int // that the properties take

	client *mqtt.Client
}

func (s *sink) Open(ctx context.Context) (_ northbound.Traits, err error) {
	if s.client, err = s.dialer.Connect(ctx, mqtt.Session{}); err != nil {
		return northbound.Traits{}, link.Failure(explain(err))
	}
	limit := cmp.Or(s.client.MaxPacket(), protocolLimit) - link.HeaderRoom - s.room
	return northbound.Traits{MaxRecord: max(limit, 1), Key: s.topic}, nil
}

func (s *sink) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	outcomes := link.HeldBack(len(records))
	if s.client.Err() != nil { // Its reason concerns none of these.
		outcomes[0] = northbound.Outcome{Verdict: northbound.Unknown, Err: s.client.Err()}
		return outcomes
	}
	var waits []func() error
	for i := range records {
		if err := mqtt.CheckTopic(records[i].Key); err != nil {
			outcomes[i] = northbound.Outcome{Verdict: northbound.BadMessage, Err: err}
			break
		}
		wait, err := s.client.Post(ctx, s.message(&records[i]))
		if err != nil {
			outcomes[i] = s.judge(err, len(records))
			break
		}
		waits = append(waits, wait)
	}
	for i, wait := range waits {
		outcomes[i] = s.judge(wait(), len(records))
	}
	return outcomes
}

func (s *sink) message(r *northbound.Record) mqtt.Message {
	p := s.properties
	p.ContentType, p.UTF8, p.User = r.ContentType, s.text && r.ContentEncoding == "", slices.Clip(p.User)
	link.Headers(r, func(name, value string) {
		if name != broker.HeaderContentType {
			p.User = append(p.User, mqtt.UserProperty{Name: name, Value: value})
		}
	})
	return mqtt.Message{Topic: r.Key, Payload: r.Body, QoS: s.qos, Retain: s.retain, Properties: &p}
}

// judge reads the answer to one record of a window.
func (s *sink) judge(err error, window int) northbound.Outcome {
	e, ok := errors.AsType[*mqtt.Error](err)
	switch {
	case err == nil:
		return northbound.Outcome{Verdict: northbound.Accepted}
	case !ok:
		return link.Failed(explain(err))
	case errors.Is(err, s.client.Err()) && window > 1 && e.Code != 0:
		// The broker has hung up over one of them, and will do so again when it is alone.
		return northbound.Outcome{Verdict: northbound.Unknown, Err: err}
	}
	switch e.Code {
	case codePacketTooLarge:
		return link.TooLarge(err)
	case codeBadPayload:
		return northbound.Outcome{Verdict: northbound.BadMessage, Err: err}
	case codeUnspecified, codeBrokersOwn, codeRate, codeQuota:
		if s.client.Err() == nil {
			return northbound.Outcome{Verdict: northbound.Retry, Err: err}
		}
	}
	return link.Failed(explain(err))
}

func explain(err error) error {
	if e, ok := errors.AsType[*mqtt.Error](err); ok {
		return &broker.Error{Step: e.Step, Err: err, Remedy: e.Remedy}
	}
	return broker.LinkError(err, "")
}

// Watch relies on the client's pings to end a link that has gone silent.
func (s *sink) Watch(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-s.client.Done():
		return link.Failure(explain(s.client.Err()))
	}
}

func (s *sink) Close() error {
	s.client.Close()
	return nil
}
