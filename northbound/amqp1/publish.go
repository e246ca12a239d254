package amqp1

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/amqpsink"
)

// creditWait is how long a wait for credit may last before it is reported.
const creditWait = time.Second

var (
	errNoCredit = errors.New("the broker grants no credit; it may have a memory or disk alarm, or a full queue")
	errRejected = errors.New("the broker rejected a message; its queue may be full")
	errModified = errors.New("the broker handed a message back")
)

// Publish waits for credit. It has no deadline, since the client would leave
// half a message on the link; closing the socket ends it.
func (l *link) Publish(r *northbound.Record) (amqpsink.Receipt, northbound.Outcome) {
	l.publishing.Store(new(time.Now()))
	defer l.publishing.Store(nil)
	receipt, err := l.sender.SendWithReceipt(context.Background(), l.message(r), nil)
	if err != nil {
		return nil, l.failed(err)
	}
	l.unsettled.Add(1)
	return func() northbound.Outcome {
		defer l.unsettled.Add(-1)
		state, err := receipt.Wait(context.Background())
		if err != nil {
			return l.failed(err)
		}
		return judge(state, l.addressOf(r))
	}, northbound.Outcome{}
}

// Stalled infers a lack of credit, which the client does not show: a record
// waits although the socket is free and the broker owes no answer.
func (l *link) Stalled() error {
	since := l.publishing.Load()
	if since != nil && time.Since(*since) > creditWait && l.unsettled.Load() == 0 && !l.socket.Writing() {
		return errNoCredit
	}
	return nil
}

func (l *link) message(r *northbound.Record) *amqp.Message {
	properties := &amqp.MessageProperties{
		MessageID: amqpsink.MessageID(r), Subject: optional(r.Key),
		ContentType: optional(r.ContentType), ContentEncoding: optional(r.ContentEncoding),
	}
	if l.relayed {
		properties.To = new(l.addressOf(r))
	}
	const usualPriority = 4
	return &amqp.Message{
		Header:     &amqp.MessageHeader{Durable: true, Priority: usualPriority},
		Properties: properties, ApplicationProperties: amqpsink.Headers(r), Data: [][]byte{r.Body},
	}
}

// addressOf escapes the subject once more, as RabbitMQ decodes an address.
func (t *target) addressOf(r *northbound.Record) string {
	if !t.relayed {
		return t.address
	}
	return strings.ReplaceAll(t.address, subjectVariable, url.PathEscape(r.Key))
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// failed returns the outcome for an error of the client. If a broker that states
// its limit ends the link over a size, nothing says which record it means.
func (l *link) failed(err error) northbound.Outcome {
	outcome := amqpsink.Failed(explain(err))
	_, local := err.(*amqp.Error) //nolint:errorlint // The broker's errors come wrapped.
	if outcome.Verdict == northbound.BadMessage && !local {
		if l.overloaded.Store(true); l.sender.MaxMessageSize() > 0 {
			outcome.Verdict = northbound.Unknown
		}
	}
	return outcome
}

// judge reads the state in which the broker settled a message.
func judge(state amqp.DeliveryState, address string) northbound.Outcome {
	switch state := state.(type) {
	case *amqp.StateAccepted:
		return northbound.Outcome{Verdict: northbound.Accepted}
	case *amqp.StateReleased:
		return northbound.Outcome{Verdict: northbound.Retry, Err: fmt.Errorf(
			"%w: the broker released one for %s; bind a queue to it", amqpsink.ErrNoQueue, address)}
	case *amqp.StateModified:
		return northbound.Outcome{Verdict: northbound.Retry, Err: errModified}
	case *amqp.StateRejected:
		return rejection(state.Error)
	}
	return northbound.Outcome{Err: errors.New("the broker settled a message without an outcome")}
}

// rejection blames the message only where the broker plainly does, since a full
// queue rejects too.
func rejection(fault *amqp.Error) northbound.Outcome {
	if fault == nil {
		return northbound.Outcome{Verdict: northbound.Retry, Err: errRejected}
	}
	outcome := amqpsink.Failed(explain(fault))
	if fault.Condition == amqp.ErrCondDecodeError {
		outcome.Verdict = northbound.BadMessage
	} else if outcome.Verdict == northbound.Unknown {
		outcome = northbound.Outcome{Verdict: northbound.Retry, Err: fmt.Errorf("%w; %w", errRejected, outcome.Err)}
	}
	return outcome
}
