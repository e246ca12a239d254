package consume

import (
	"context"
	"errors"
	"time"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/payload"
)

const (
	// Poll is how long a link waits for messages before it tests the connection.
	Poll = 2 * time.Second
	// Patience bounds the wait for the answer to a short request.
	Patience = 10 * time.Second
	// Farewell bounds the last words to a broker, so that a dead link holds up no shutdown.
	Farewell = 2 * time.Second
)

// Message is one of the broker's. R is what its link needs to commit it.
type Message[R any] struct {
	Body payload.Body
	// Event has the flags and properties. If it holds an RDF Message, Body is not read.
	Event southbound.Event
	// Problem makes the body a dead letter.
	Problem error
	Receipt R
}

// SetHeader takes a header for the body, and as a property for rules and templates.
func (m *Message[R]) SetHeader(name, value string) {
	m.Body.SetHeader(name, value)
	(*payload.Properties)(&m.Event.Properties).AddUser(name, value)
}

// Link is one connection to a broker.
type Link[R any] interface {
	// Receive hands over the next messages, if some come within a few seconds.
	// It returns take's error, or nil if it has seen that the link works.
	Receive(ctx context.Context, take func(*Message[R]) error) error
	// Commit tells the broker of messages that are on disk, in the order in which
	// they were taken. It is called beside Receive.
	Commit(ctx context.Context, receipts []R) error
	Close()
}

// Source is a southbound.Source and Rereader that reads from a Link.
type Source[R any] struct {
	Plan
	// Open connects. resumed says that the broker still has all that followed
	// the source's position.
	Open func(ctx context.Context, out *southbound.Output) (_ Link[R], resumed bool, _ error)
	// Window is how many messages the broker lets go uncommitted, or 0 for any.
	Window int
	// CommitEvery is the least time between two commits.
	CommitEvery time.Duration
}

// Run implements southbound.Source.
func (s *Source[R]) Run(ctx context.Context, out *southbound.Output) error {
	link, resumed, err := s.Open(ctx, out)
	if err != nil {
		return fault(err)
	}
	defer link.Close()
	if err := out.Up(ctx, resumed); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	progress := startProgress(s, link, out, fail)
	take := func(m *Message[R]) error {
		m.Event.Ack = progress.ack(m.Receipt)
		defer progress.taken()
		return s.deliver(ctx, out, m)
	}
	for err == nil && ctx.Err() == nil {
		if err = link.Receive(ctx, take); err == nil {
			out.Alive()
		}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	out.Drain()
	progress.stop()
	return fault(err)
}

func (s *Source[R]) deliver(ctx context.Context, out *southbound.Output, m *Message[R]) error {
	switch {
	case m.Problem != nil:
		kept := m.Body.Data[:min(len(m.Body.Data), s.Reader.MaxPayload())]
		return out.Reject(ctx, southbound.Reject{Payload: kept, Truncated: len(kept) < len(m.Body.Data), Reason: m.Problem, Ack: m.Event.Ack})
	case m.Event.Empty || len(m.Event.Quads) > 0:
		return out.Emit(ctx, m.Event)
	}
	return s.Reader.Deliver(ctx, out, m.Body, m.Event)
}

// Reread implements southbound.Rereader.
func (s *Source[R]) Reread(address string, data []byte) ([]southbound.Event, error) {
	return s.Reader.Reread(address, data)
}

// fault gives an error its step. One that names none is the network's.
func fault(err error) error {
	if _, ok := errors.AsType[*southbound.Fault](err); ok || errors.Is(err, southbound.ErrFinished) {
		return err
	}
	if e, ok := errors.AsType[*broker.Error](err); ok {
		return &southbound.Fault{Step: southbound.Step(e.Step), Err: err, Remedy: e.Remedy}
	}
	return &southbound.Fault{Step: southbound.StepNetwork, Err: err}
}
