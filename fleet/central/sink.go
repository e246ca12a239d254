package central

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/broker"
	brokernats "github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/stream"
)

// headerRoom is kept in a publish for the clock's steps.
const headerRoom = 8 << 10

// Sink returns the connector for sinks of type "central", by which a site sends its
// messages to the tier as they are stored.
func Sink() northbound.Connector { return northbound.Connector{Type: "central", New: newSink} }

type sinkOptions struct {
	place
	// Tick is how often a site with nothing to send says what time it is.
	Tick time.Duration `yaml:"tick"`
}

// sink sends at least once and in order. The workers drop what they have seen.
type sink struct {
	sinkOptions
	site   string
	dialer *brokernats.Dialer
	clock  func() (through int64, steps []stream.ClockStep) // nil outside a gateway

	// The rest holds for one connection.
	link *brokernats.Link
	js   jetstream.JetStream
	layout
	maxPacket int
	told      []stream.ClockStep
	spoke     time.Time
}

func newSink(setup northbound.Setup) northbound.Sink {
	s, at := &sink{site: setup.Site, sinkOptions: sinkOptions{Tick: 10 * time.Second}}, setup.Options
	at.Decode(&s.sinkOptions)
	s.InboxPrefix = cmp.Or(s.InboxPrefix, "_INBOX."+siteToken(setup.Site)) // so that a login can be held to its own answers
	s.dialer = s.check(at, "taglift "+setup.Site+" "+setup.Name)
	if s.Tick < 100*time.Millisecond {
		at.Errorf("tick", "must be at least 100ms")
	}
	for _, key := range []string{"format", "envelope", "skolemize", "batch.compression"} {
		if at.Has(key) {
			at.Errorf(key, "does not apply, as messages are sent as they are stored; the workers choose the format of their results")
		}
	}
	if setup.Settings.Drain == "live_first" {
		at.Errorf("drain", "must be in_order, or the backlog would be late for its windows")
	}
	return s
}

// KeepTime is called by the pipeline, before the sink is opened.
func (s *sink) KeepTime(clock func() (int64, []stream.ClockStep)) { s.clock = clock }

func (s *sink) Open(ctx context.Context) (_ northbound.Traits, err error) {
	if s.link, err = s.dialer.Connect(ctx); err != nil {
		return northbound.Traits{}, failure(err)
	}
	if err := s.learnLayout(ctx); err != nil {
		s.link.Close()
		return northbound.Traits{}, failure(err)
	}
	s.told, s.spoke = nil, time.Now()
	return northbound.Traits{Encode: func(messages []*message.Message) []byte { return encodeRounds(messages, s.partitions) }}, nil
}

func (s *sink) learnLayout(ctx context.Context) (err error) {
	if s.js, err = s.link.JetStream(s.Domain); err != nil {
		return err
	}
	var in jetstream.Stream
	err = s.link.Ask(ctx, func(ctx context.Context) (err error) {
		in, err = s.js.Stream(ctx, s.stream("in"))
		return err
	})
	if isMissing(err) {
		return &northbound.ConfigError{Err: fmt.Errorf("there is no stream %s; start a worker, which makes it, or check name", s.stream("in"))}
	} else if err != nil {
		return brokernats.ExplainAPI("looking up stream "+s.stream("in"), err)
	}
	found, err := layoutOf(in.CachedInfo())
	if err == nil && s.partitions != 0 && found.partitions != s.partitions { // Records have been made for the old number.
		err = errors.New("the tier has a new number of partitions; restart the gateway")
	}
	if err != nil {
		return &northbound.ConfigError{Err: err}
	}
	s.layout, s.maxPacket = found, int(s.link.MaxPayload())-headerRoom
	if limit := in.CachedInfo().Config.MaxMsgSize; limit > 0 {
		s.maxPacket = min(s.maxPacket, int(limit)-headerRoom)
	}
	return nil
}

// failure pauses the sink for what a person must mend.
func failure(err error) error {
	if e, ok := errors.AsType[*broker.Error](err); ok && e.Step != broker.StepNetwork {
		return &northbound.ConfigError{Err: explained(err)}
	}
	return err
}

func (s *sink) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	defer s.link.Guard(ctx)()
	outcomes := slices.Repeat([]northbound.Outcome{{Verdict: northbound.Retry}}, len(records))
	for i := range records {
		if outcomes[i] = s.sendRecord(ctx, packetsIn(records[i].Body)); outcomes[i].Verdict != northbound.Accepted {
			break
		}
	}
	return outcomes
}

func (s *sink) sendRecord(ctx context.Context, packets [][]byte) northbound.Outcome {
	if slices.ContainsFunc(packets, func(p []byte) bool { return len(p) > s.maxPacket }) {
		return northbound.Outcome{Verdict: northbound.BadMessage, Err: northbound.ErrTooLarge}
	}
	for round := range slices.Chunk(packets, s.partitions) {
		err := s.publish(ctx, round, nats.Header{})
		if paused, ok := errors.AsType[*northbound.ConfigError](failure(err)); ok {
			return northbound.Outcome{Verdict: northbound.BadConfig, Err: paused.Err}
		} else if err != nil {
			return northbound.Outcome{Verdict: northbound.Unknown, Err: err}
		}
	}
	return northbound.Outcome{Verdict: northbound.Accepted}
}

// publish gives each partition a body, and waits for all. No partition ever has two
// in flight, as a change of leader could fail the first and store the second.
func (s *sink) publish(ctx context.Context, bodies [][]byte, header nats.Header) error {
	steps := s.told
	if s.clock != nil {
		if _, steps = s.clock(); !slices.Equal(steps, s.told) {
			text, _ := json.Marshal(steps)
			header.Set(headerSteps, string(text))
		}
	}
	var acks []jetstream.PubAckFuture
	for i, body := range bodies {
		ack, err := s.js.PublishMsgAsync(&nats.Msg{Subject: s.subject("in", partitionID{s.site, i}.String()), Header: header, Data: body})
		if err != nil {
			return s.link.Lost(ctx, err)
		}
		acks = append(acks, ack)
	}
	for _, ack := range acks {
		select {
		case <-ack.Ok():
			s.link.Heard()
		case err := <-ack.Err():
			return fmt.Errorf("stream %s: %w", s.stream("in"), err)
		case denial := <-s.link.Denied():
			return brokernats.Explain(denial)
		case <-s.link.Closed():
			return s.link.Lost(ctx, nats.ErrConnectionClosed)
		case <-ctx.Done():
			return brokernats.ErrSilent
		}
	}
	s.told, s.spoke = steps, time.Now()
	return nil
}

// Watch sends a mark at each tick, so that the workers close a quiet site's windows
// and yet never take a site that is cut off for a quiet one.
func (s *sink) Watch(ctx context.Context) error {
	for s.clock != nil {
		until, cancel := context.WithDeadline(ctx, s.spoke.Add(s.Tick))
		err := s.link.Watch(until)
		if cancel(); err != nil || ctx.Err() != nil {
			return failure(err)
		}
		s.spoke = time.Now()
		if through, _ := s.clock(); through != 0 {
			if err := s.mark(ctx, through); err != nil && ctx.Err() == nil {
				return failure(err)
			}
		}
	}
	return failure(s.link.Watch(ctx))
}

// mark may be given up at any moment, as a mark that comes late is ignored.
func (s *sink) mark(ctx context.Context, through int64) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return s.publish(ctx, make([][]byte, s.partitions), nats.Header{headerThrough: {strconv.FormatInt(through, 10)}})
}

func (s *sink) Close() error {
	s.link.Close()
	s.js.CleanupPublisher()
	return nil
}
