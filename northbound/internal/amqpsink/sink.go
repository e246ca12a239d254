package amqpsink

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/taglift/taglift/broker/amqp"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
)

const (
	// SafeSize is a size of body that every broker is taken to allow.
	SafeSize = 4 << 10
	// stallCheck is how often a link that owes answers is asked why.
	stallCheck = 500 * time.Millisecond
	// farewell bounds the wait for the broker to agree to a close.
	farewell = time.Second
)

var errSilent = errors.New("the broker does not answer")

// identity tells records apart. A context has the same ID under every key.
type identity struct{ id, key string }

func identify(r *northbound.Record) identity { return identity{MessageID(r), r.Key} }

type sink struct {
	endpoint amqp.Endpoint
	attach   Attach
	// served has the keys under which a queue has had records. orphaned says that
	// one of them has since found no queue.
	served   map[string]bool
	orphaned bool

	socket *amqp.Socket
	link   Link
	// proven is the largest body that the broker is known to take, or 0 if it
	// states its limit.
	proven int
	// flight has the answers that the link owes, or is nil. What was written to
	// a stalled broker cannot be recalled, so a flight may outlast its Send. Its
	// outcomes then wait until the records are offered again.
	flight   <-chan answer
	outcomes map[identity]northbound.Outcome
}

// New returns a sink that connects to an endpoint.
func New(endpoint amqp.Endpoint, attach Attach) northbound.Sink {
	return &sink{endpoint: endpoint, attach: attach, served: map[string]bool{}}
}

func (s *sink) Open(ctx context.Context) (northbound.Traits, error) {
	socket, err := s.endpoint.Dial(ctx)
	if err != nil {
		return northbound.Traits{}, link.Failure(s.endpoint.Explain(err, err))
	}
	release := context.AfterFunc(ctx, func() { socket.Cut(errSilent) })
	attached, traits, err := s.attach(ctx, socket)
	if release(); err != nil {
		socket.Close()
		s.orphaned = s.orphaned || len(s.served) > 0 && errors.Is(err, ErrNoQueue)
		if ctx.Err() != nil {
			err = errSilent
		}
		return traits, link.Failure(s.endpoint.Explain(err, socket.Failure()))
	}
	s.socket, s.link, s.outcomes, s.proven = socket, attached, map[identity]northbound.Outcome{}, 0
	if traits.MaxRecord == 0 {
		s.proven = SafeSize
	}
	return traits, nil
}

func (s *sink) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	socket := s.socket
	defer context.AfterFunc(ctx, func() { socket.Cut(errSilent) })()
	delay := s.land()
	if delay == nil && s.orphaned {
		s.orphaned, delay = false, northbound.ErrNeedsContext
		clear(s.served)
		clear(s.outcomes)
	}
	if next := s.next(records); delay == nil && len(next) > 0 {
		s.flight = launch(s.link, slices.Clone(next))
		delay = s.land()
	}

	outcomes := make([]northbound.Outcome, len(records))
	for i := range records {
		id := identify(&records[i])
		outcome, known := s.outcomes[id]
		if delete(s.outcomes, id); !known {
			outcome = northbound.Outcome{Verdict: northbound.Retry, Err: delay}
		}
		outcomes[i] = outcome
	}
	// A failure is not worth keeping: the record gets a fresh attempt.
	maps.DeleteFunc(s.outcomes, func(_ identity, o northbound.Outcome) bool { return o.Verdict != northbound.Accepted })
	return outcomes
}

// next returns the records to publish together. One that may be too large goes
// alone, as a broker refuses it by closing the link, without saying which it was
// and without answering those before it.
func (s *sink) next(records []northbound.Record) []northbound.Record {
	for i := range records {
		if _, known := s.outcomes[identify(&records[i])]; known {
			return records[:i]
		}
		if s.proven > 0 && len(records[i].Body) > s.proven {
			return records[:max(i, 1)]
		}
	}
	return records
}

// land waits for the flight to end, or returns why the broker has stalled.
func (s *sink) land() (stalled error) {
	check := time.NewTicker(stallCheck)
	defer check.Stop()
	for s.flight != nil {
		select {
		case a, more := <-s.flight:
			if more {
				s.note(a)
			} else {
				s.flight = nil
			}
		case <-check.C:
			if err := s.link.Stalled(); err != nil && s.socket.Failure() == nil {
				return err
			}
		}
	}
	return nil
}

func (s *sink) note(a answer) {
	switch {
	case a.Verdict == northbound.Accepted:
		if s.served[a.record.Key] = true; s.proven > 0 {
			s.proven = max(s.proven, len(a.record.Body))
		}
	case a.Verdict == northbound.Unknown && errors.Is(s.socket.Failure(), errSilent):
		a.Err = errSilent
	case errors.Is(a.Err, northbound.ErrTooLarge) && len(a.record.Body) <= s.proven:
		// The limit has been lowered, and the culprit may be another record.
		a.Verdict = northbound.Unknown
	case errors.Is(a.Err, ErrNoQueue):
		s.orphaned = s.orphaned || s.served[a.record.Key]
	}
	s.outcomes[identify(a.record)] = a.Outcome
}

// Watch relies on the protocol's heartbeats to end a socket that has gone silent.
func (s *sink) Watch(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-s.socket.Done():
		return cmp.Or(s.link.Err(), errors.New("the broker closed the connection"))
	}
}

func (s *sink) Close() error {
	socket := s.socket
	if s.flight != nil || s.link.Stalled() != nil {
		socket.Close() // The broker is not listening.
	}
	defer time.AfterFunc(farewell, func() { socket.Close() }).Stop()
	s.link.Close()
	socket.Close()
	return s.land()
}
