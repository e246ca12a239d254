package nats

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	brokernats "github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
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
// is refused, the rest are too, and the order holds. See inCluster for where they cannot.
func (s *stream) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	defer s.link.Guard(ctx)()
	outcomes := slices.Repeat([]northbound.Outcome{{Verdict: northbound.Retry}}, len(records))
	if s.replaced() {
		outcomes[0].Err = northbound.ErrNeedsContext
		return outcomes
	}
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
		if s.sent, n = s.sent+1, n+1; large || !s.chained && s.refusesWhenFull() {
			break
		}
	}
	acks, err := s.collect(ctx, first, n)
	for i, a := range acks {
		if !a.arrived {
			outcomes[i] = link.Failed(err)
			continue
		}
		outcomes[i] = s.judge(a, records[i].Key)
		if i > 0 && a.Error != nil && a.Error.ErrorCode == codeWrongLastID && acks[i-1].Sequence > 0 && !acks[i-1].Duplicate {
			s.share()
		}
	}
	return outcomes
}

// replaced reports, once, that the stream is not the one that earlier records went to.
func (s *stream) replaced() bool {
	was := s.created
	if s.info != nil {
		s.created = s.info.Created
	}
	return !was.IsZero() && !was.Equal(s.created)
}

// share notes that another writer's message came between two of this sink's,
// which would break every chain. A stream that refuses messages when it is full
// keeps the chain all the same, at the cost of shorter windows.
func (s *stream) share() {
	s.chained = s.refusesWhenFull()
}

// collect waits for the answers to n publishes. The error says why some are missing.
func (s *stream) collect(ctx context.Context, first uint64, n int) (acks []ack, err error) {
	acks = make([]ack, n)
	for missing := n; missing > 0 && (err == nil || len(s.acks) > 0); {
		select {
		case m := <-s.acks:
			s.link.Heard()
			number, bad := strconv.ParseUint(strings.TrimPrefix(m.Subject, s.inbox), 10, 64)
			if i := number - first; bad == nil && i < uint64(n) && !acks[i].arrived {
				if acks[i] = parseAck(m); acks[i].arrived {
					missing--
				}
			}
		case denial := <-s.link.Denied():
			err = brokernats.Explain(denial)
		case <-s.link.Closed():
			err = cmp.Or(err, s.link.Lost(ctx, nats.ErrConnectionClosed))
		case <-ctx.Done():
			err = cmp.Or(err, brokernats.ErrSilent)
		}
	}
	return acks, err
}

// parseAck gives an ack that has not arrived for the reply of a plain subscriber.
func parseAck(m *nats.Msg) (a ack) {
	if m.Header.Get("Status") == "503" {
		return ack{arrived: true, unheard: true}
	}
	a.arrived = json.Unmarshal(m.Data, &a) == nil && (a.Error != nil || a.Stream != "")
	return a
}

func (s *stream) judge(a ack, subject string) northbound.Outcome {
	name := s.config.Name
	switch {
	case a.unheard && s.info != nil && slices.ContainsFunc(s.info.Config.Subjects, func(filter string) bool { return matches(filter, subject) }):
		return link.Failed(fmt.Errorf("stream %s does not answer", name))
	case a.unheard, a.Error != nil && a.Error.ErrorCode == codeWrongStream:
		return northbound.Outcome{Verdict: northbound.BadConfig, Err: notTaken(name, subject)}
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
