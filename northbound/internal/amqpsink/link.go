// Package amqpsink is what the sinks for AMQP 0-9-1 and AMQP 1.0 share: the
// pipelining of records. Its tests run both sinks against one RabbitMQ.
package amqpsink

import (
	"context"
	"errors"

	"github.com/taglift/taglift/broker/amqp"
	"github.com/taglift/taglift/northbound"
)

// Attach speaks one version of the protocol on a new socket, up to the point
// where it can publish. The socket is closed if ctx ends first, or on an error.
type Attach func(ctx context.Context, socket *amqp.Socket) (Link, northbound.Traits, error)

// Link publishes to a broker. Its methods and receipts may block for as long as
// the broker likes, but return once the socket is closed.
type Link interface {
	// Mend reopens what the broker has closed over a record that was too large.
	// It is called while no answer is owed. If it fails, so does Publish.
	Mend()
	// Publish writes a record. If it cannot, the receipt is nil and the outcome
	// says why. Receipts are called in order, while later records are published.
	Publish(r *northbound.Record) (Receipt, northbound.Outcome)
	// Stalled returns why a broker that is alive takes nothing for now, or nil.
	// It does not block.
	Stalled() error
	// Err says why the socket was closed.
	Err() error
	// Close takes leave of the broker, and waits for the client's goroutines.
	Close()
}

// Receipt waits for the broker's answer to a record.
type Receipt func() northbound.Outcome

// ErrNoQueue marks a failure for want of a queue. One that appears later has
// none of the context.
var ErrNoQueue = errors.New("no queue takes the messages")

// Failed returns the outcome for an error that kept a record from its answer.
func Failed(err error) northbound.Outcome {
	outcome := northbound.Outcome{Err: err}
	if _, ok := errors.AsType[*northbound.ConfigError](err); ok {
		outcome.Verdict = northbound.BadConfig
	} else if errors.Is(err, northbound.ErrTooLarge) {
		outcome.Verdict = northbound.BadMessage
	}
	return outcome
}

// MessageID returns the ID under which a record is published. It includes the
// occasion, since some brokers and most consumers discard a repeated ID.
func MessageID(r *northbound.Record) string { return r.ID + r.Occasion }

// Headers returns the fields of a record that AMQP has no place for, or nil.
func Headers(r *northbound.Record) map[string]any {
	if r.First == "" && r.Profile == "" {
		return nil
	}
	headers := map[string]any{}
	if r.First != "" {
		headers[northbound.HeaderFirst], headers[northbound.HeaderLast] = r.First, r.Last
	}
	if r.Profile != "" {
		headers[northbound.HeaderProfile] = r.Profile
	}
	return headers
}
