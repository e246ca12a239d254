package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/northbound"
)

// The errors of a publish that need more than a retry.
const (
	codeMessageTooLarge = 10054
	codeWrongStream     = 10060
	codeWrongLastID     = 10070
	codeHeadersTooLarge = 10097
	codeSealed          = 10109
)

// ack is the server's answer to a publish.
type ack struct {
	jetstream.PubAck
	Error *jetstream.APIError `json:"error"`

	arrived, unheard bool // unheard: nothing listens on the subject
}

// Send publishes all records, and then waits for their answers. Publishes fail
// independently, so each names the ID that must be last in the stream: when one
// is refused, the rest are too, and the order holds.
func (s *stream) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	defer s.link.guard(ctx)()
	outcomes := slices.Repeat([]northbound.Outcome{{Verdict: northbound.Retry}}, len(records))
	first, n := s.sent, 0
	for i := range records {
		// One that may well be too large goes alone, with the fewest headers.
		large := records[i].Size() > s.maxRecord
		if large && i > 0 {
			break
		}
		m := newMessage(&records[i])
		m.Reply = s.inbox + strconv.FormatUint(s.sent, 10)
		m.Header.Set(jetstream.ExpectedStreamHeader, s.config.Name)
		if s.chained && i > 0 {
			m.Header.Set(jetstream.ExpectedLastMsgIDHeader, records[i-1].ID+records[i-1].Occasion)
		}
		if outcome := s.publish(ctx, m); outcome.Verdict != northbound.Accepted {
			outcomes[i] = outcome
			break
		}
		if s.sent, n = s.sent+1, n+1; large {
			break
		}
	}
	acks, err := s.collect(ctx, first, n)
	for i, a := range acks {
		if !a.arrived {
			outcomes[i] = failure(err)
			continue
		}
		outcomes[i] = s.judge(a, records[i].Key)
		if i > 0 && a.Error != nil && a.Error.ErrorCode == codeWrongLastID && acks[i-1].Sequence > 0 && !acks[i-1].Duplicate {
			s.share()
		}
	}
	return outcomes
}

// share notes that another writer's message came between two of this sink's,
// which would break every chain. A stream that refuses messages when it is full
// keeps the chain all the same, at the cost of shorter windows.
func (s *stream) share() {
	s.chained = s.info != nil && s.info.Config.Discard == jetstream.DiscardNew
}

// collect waits for the answers to n publishes. The error says why some are missing.
func (s *stream) collect(ctx context.Context, first uint64, n int) ([]ack, error) {
	acks := make([]ack, n)
	waiting, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case err := <-s.link.denied:
			cancel(err)
		case <-waiting.Done():
		}
	}()
	for missing := n; missing > 0; {
		m, err := s.acks.NextMsgWithContext(waiting)
		unheard := errors.Is(err, nats.ErrNoResponders)
		switch cause := context.Cause(waiting); {
		case unheard: // The client keeps to itself which publish this answers.
			if i := slices.IndexFunc(acks, func(a ack) bool { return !a.arrived }); missing == 1 {
				acks[i] = ack{arrived: true, unheard: true}
			}
			return acks, fmt.Errorf("stream %s does not answer", s.config.Name)
		case err != nil && errors.Is(cause, nats.ErrPermissionViolation):
			return acks, classify(cause)
		case err != nil:
			return acks, s.link.lost(ctx, err)
		}
		s.link.heard = time.Now()
		number, err := strconv.ParseUint(strings.TrimPrefix(m.Subject, s.inbox), 10, 64)
		var a ack
		// A plain subscriber to the subject may reply too.
		if err != nil || number-first >= uint64(n) || acks[number-first].arrived || json.Unmarshal(m.Data, &a) != nil || a.Error == nil && a.Stream == "" {
			continue
		}
		a.arrived = true
		acks[number-first] = a
		missing--
	}
	return acks, nil
}

func (s *stream) judge(a ack, subject string) northbound.Outcome {
	name := s.config.Name
	switch {
	case a.unheard && s.info != nil && slices.ContainsFunc(s.info.Config.Subjects, func(filter string) bool { return matches(filter, subject) }):
		return failure(fmt.Errorf("stream %s does not answer", name))
	case a.unheard, a.Error != nil && a.Error.ErrorCode == codeWrongStream:
		return northbound.Outcome{Verdict: northbound.BadConfig, Err: fmt.Errorf("stream %s does not take the subject %s; add it to the stream's subjects", name, subject)}
	case a.Error == nil:
		s.last = max(s.last, a.Sequence)
		return northbound.Outcome{Verdict: northbound.Accepted}
	}
	err := fmt.Errorf("stream %s: %w", name, a.Error)
	switch a.Error.ErrorCode {
	case codeWrongLastID:
		return northbound.Outcome{Verdict: northbound.Retry}
	case codeMessageTooLarge, codeHeadersTooLarge:
		return northbound.Outcome{Verdict: northbound.BadMessage, Err: fmt.Errorf("%w: %w", northbound.ErrTooLarge, err)}
	case codeSealed:
		return northbound.Outcome{Verdict: northbound.BadConfig, Err: err}
	}
	return northbound.Outcome{Verdict: northbound.Retry, Err: err}
}
