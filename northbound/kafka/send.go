package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
)

func (s *sink) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	outcomes := link.HeldBack(len(records))
	if err := s.pulse.Busy(ctx); err != nil {
		outcomes[0] = link.Failed(err)
		return outcomes
	}
	records = link.Fitting(records, outcomes, s.maxRecord())
	s.produce(ctx, records, outcomes)
	if len(records) == 1 {
		return outcomes
	}
	// A broker refuses a whole batch for one record, and the client then fails all
	// that follow. They go one by one, as far as the culprit.
	searching := true
	for i := range records {
		if outcomes[i].Verdict != northbound.BadMessage {
			continue
		}
		if outcomes[i] = (northbound.Outcome{Verdict: northbound.Retry}); searching {
			s.produce(ctx, records[i:i+1], outcomes[i:])
			searching = outcomes[i].Verdict == northbound.Accepted
		}
	}
	return outcomes
}

func (s *sink) produce(ctx context.Context, records []northbound.Record, outcomes []northbound.Outcome) {
	var answers sync.WaitGroup
	for i := range records {
		r := &records[i]
		out := &kgo.Record{Key: []byte(r.Key), Value: r.Body}
		link.Headers(r, func(name, value string) {
			out.Headers = append(out.Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
		})
		if s.schema != nil {
			out.Value = slices.Concat(s.schema.frame, s.schema.payload(r.Body))
		}
		answers.Add(1)
		s.client.Produce(ctx, out, func(_ *kgo.Record, err error) {
			outcomes[i] = s.judge(err)
			answers.Done()
		})
	}
	if s.client.Flush(ctx) != nil {
		s.client.Close() // This fails all that is still out.
	}
	answers.Wait()
}

func (s *sink) judge(err error) northbound.Outcome {
	switch {
	case err == nil:
		return northbound.Outcome{Verdict: northbound.Accepted}
	case errors.Is(err, kerr.MessageTooLarge), errors.Is(err, kerr.RecordListTooLarge):
		return link.TooLarge(err)
	case errors.Is(err, kerr.InvalidRecord):
		return northbound.Outcome{Verdict: northbound.BadMessage, Err: err}
	case errors.Is(err, kerr.InvalidTimestamp):
		return northbound.Outcome{Verdict: northbound.BadConfig, Err: fmt.Errorf("%w; check this machine's clock", err)}
	case errors.Is(err, kgo.ErrClientClosed), errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return link.Failed(errors.New("the broker does not answer"))
	}
	return link.Failed(s.explain(err))
}
