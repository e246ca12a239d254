package nats

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	brokernats "github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
)

// expectations bounds the headers that say what a publish expects, less the
// stream's name.
const expectations = 224

// stream is a sink that publishes to a JetStream stream.
type stream struct {
	core
	config jetstream.StreamConfig
	domain string
	window int // the most records in one Send
	log    *slog.Logger
	warned bool // that it cannot read back
	// created tells the stream that was last written to from a new one of its name.
	created time.Time

	// The rest holds for one connection.
	handle    jetstream.Stream      // nil if the login may only publish
	info      *jetstream.StreamInfo // likewise
	last      uint64                // the highest sequence number known to be used
	maxRecord int
	inbox     string
	acks      chan *nats.Msg
	sent      uint64 // numbers the publishes, to match them with their answers
	chained   bool   // each publish is refused unless the one before it was stored
}

func (s *stream) Open(ctx context.Context) (northbound.Traits, error) {
	if _, err := s.core.Open(ctx); err != nil {
		return northbound.Traits{}, err
	}
	if err := s.attach(ctx); err != nil {
		s.Close()
		return northbound.Traits{}, link.Failure(err)
	}
	limit := int(s.link.MaxPayload())
	if s.info != nil && s.info.Config.MaxMsgSize > 0 {
		limit = min(limit, int(s.info.Config.MaxMsgSize))
	}
	s.maxRecord = limit - headerNames - expectations - len(s.config.Name)
	return s.traits(s.maxRecord), nil
}

// Probe implements northbound.Prober. It does not create the stream.
func (s *stream) Probe(ctx context.Context) (string, error) {
	if _, err := s.core.Open(ctx); err != nil {
		return "", err
	}
	defer s.Close()
	switch _, _, err := s.lookUp(ctx); {
	case errors.Is(err, nats.ErrPermissionViolation):
		return "logged in, but not allowed to look stream " + s.config.Name + " up", nil
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return "logged in; stream " + s.config.Name + " does not exist, and will be created", nil
	case err != nil:
		return "", link.Failure(brokernats.ExplainAPI("looking up stream "+s.config.Name, err))
	}
	return "logged in, and found stream " + s.config.Name, nil
}

func (s *stream) lookUp(ctx context.Context) (js jetstream.JetStream, handle jetstream.Stream, err error) {
	if js, err = s.link.JetStream(s.domain); err != nil {
		return nil, nil, err
	}
	err = s.link.Ask(ctx, func(ctx context.Context) (err error) {
		handle, err = js.Stream(ctx, s.config.Name)
		return err
	})
	return js, handle, err
}

// attach subscribes to the acknowledgements, and finds or creates the stream.
func (s *stream) attach(ctx context.Context) error {
	s.handle, s.info, s.last, s.chained = nil, nil, 0, false
	s.inbox = s.link.NewInbox() + "."
	s.acks = make(chan *nats.Msg, 2*s.window)
	if _, err := s.link.ChanSubscribe(s.inbox+"*", s.acks); err != nil {
		return s.link.Lost(ctx, err)
	}
	if err := s.link.Ask(ctx, s.link.Confirm); err != nil {
		return brokernats.Explain(err)
	}
	js, handle, err := s.lookUp(ctx)
	if errors.Is(err, nats.ErrPermissionViolation) {
		s.cannotReadBack(err)
		return nil
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = s.link.Ask(ctx, func(ctx context.Context) (err error) {
			handle, err = js.CreateStream(ctx, s.config)
			return err
		})
		if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return fmt.Errorf("another client has just created stream %s", s.config.Name)
		}
		if err != nil {
			return brokernats.ExplainAPI("creating stream "+s.config.Name, err)
		}
		s.log.Info("created the JetStream stream", "name", s.config.Name, "subjects", s.config.Subjects)
	}
	if err != nil {
		return brokernats.ExplainAPI("looking up stream "+s.config.Name, err)
	}
	s.handle, s.info = handle, handle.CachedInfo()
	s.last, s.chained = s.info.State.LastSeq, !s.inCluster()
	if s.info.Config.NoAck {
		return &northbound.ConfigError{Err: fmt.Errorf("stream %s has no_ack set, so nothing would ever count as delivered", s.config.Name)}
	}
	if subjects := s.info.Config.Subjects; !slices.ContainsFunc(subjects, s.subject.mayMatch) {
		return &northbound.ConfigError{Err: notTaken(s.config.Name, s.subject.forAnyStream())}
	}
	if retention := s.info.Config.Retention; retention != jetstream.LimitsPolicy {
		s.cannotReadBack(fmt.Errorf("the stream's retention is %s", retention))
	}
	return nil
}

// inCluster reports whether the stream has replicas, or may be given some. Those must
// never be sent a chain: nats-server 2.15 checks the expected ID after consensus, takes a
// mismatch for a write error on every replica, and stops the stream for good.
func (s *stream) inCluster() bool { return s.info.Cluster != nil && s.info.Cluster.Name != "" }

// refusesWhenFull reports whether the stream may refuse one message and take the next.
func (s *stream) refusesWhenFull() bool {
	return s.info != nil && s.info.Config.Discard == jetstream.DiscardNew
}

func notTaken(stream, subject string) error {
	return fmt.Errorf("stream %s does not take the subject %s; add it to the stream's subjects", stream, subject)
}

func (s *stream) cannotReadBack(cause error) {
	if !s.warned {
		s.warned = true
		s.log.Warn("cannot read the stream back; after a crash, only its duplicate window prevents repeats", "cause", cause)
	}
}
