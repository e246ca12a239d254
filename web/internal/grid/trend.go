package grid

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/web/internal/api"
)

// The store has no index by tag, so a trend reads every message of its range. These
// bound that work.
const (
	maxTrends   = 16
	maxSearches = 1
	maxSearch   = 20 * time.Second
	maxSpan     = 366 * 24 * time.Hour
	// A search goes back in steps, which grow until one takes this long.
	stepTime = 250 * time.Millisecond
	// lateness is how long after a fixed range its readings are looked for.
	lateness = 5 * time.Minute
	// liveEvery is how often a live trend is brought up to date.
	liveEvery = time.Second
)

// TrendQuery asks for the readings of a tag in a range of time.
type TrendQuery struct {
	Stream string `path:"stream" json:"-"`
	Name   string `query:"name" json:"-"`
	// Span is the range's length in milliseconds; an hour by default.
	Span int64 `query:"span_ms" json:"-"`
	// To is its end in Unix milliseconds. Without one, the range follows the clock.
	To int64 `query:"to_ms" json:"-"`
}

// Trend is what has been found since the last event. Times are Unix milliseconds.
type Trend struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// Searched is the time back to which the store has been read.
	Searched int64 `json:"searched"`
	// State is searching, done, or limited if the search was given up at Searched.
	State string `json:"state"`
	// Buckets replace any earlier ones with the same start.
	Buckets []Bucket `json:"buckets,omitempty"`
	Gaps    []Gap    `json:"gaps,omitempty"`
}

func (s *service) trend(r *api.Request, q TrendQuery, send func(Trend) error) error {
	q.Span = cmp.Or(q.Span, time.Hour.Milliseconds())
	switch {
	case q.Name == "":
		return api.Errorf(http.StatusBadRequest, "name: the name of a tag is required")
	case q.Span < 1 || q.Span > maxSpan.Milliseconds():
		return api.Errorf(http.StatusBadRequest, "span_ms: a range is from a millisecond to a year long")
	case q.To < 0 || time.UnixMilli(q.To).Year() > 2250:
		return api.Errorf(http.StatusBadRequest, "to_ms: the time is not between 1970 and 2250")
	}
	log, err := s.Gateway.Log(q.Stream)
	if err != nil {
		return api.Errorf(http.StatusNotFound, "%v", err)
	}
	select {
	case s.trends <- struct{}{}:
		defer func() { <-s.trends }()
	default:
		return api.Errorf(http.StatusTooManyRequests, "%d trends are open already; close one", maxTrends)
	}

	t := newThinner(q.Name, time.Duration(q.Span)*time.Millisecond, time.UnixMilli(cmp.Or(q.To, time.Now().UnixMilli())))
	end, _ := log.End()
	if until := time.UnixMilli(q.To).Add(lateness); q.To != 0 && until.Before(time.Now()) {
		if end, err = log.OffsetAt(until); err != nil {
			return err
		}
	}
	state, err := s.search(r.Context(), log, end, t, send)
	if err == nil {
		err = send(t.news(state))
	}
	if err != nil || q.To != 0 {
		return err
	}
	return follow(r.Context(), log.Read(end), t, func() error { return send(t.news(state)) })
}

// search shows a thinner the messages before an offset, the newest step first.
func (s *service) search(ctx context.Context, log *store.Log, end uint64, t *thinner, send func(Trend) error) (state string, err error) {
	var spent time.Duration
	for step := uint64(256); end > log.First() && t.searched >= t.from; {
		if spent > maxSearch {
			return "limited", nil
		}
		if err := send(t.news("searching")); err != nil {
			return "", err
		}
		release, err := acquire(ctx, s.searches)
		if err != nil {
			return "", err
		}
		started, from := time.Now(), max(end-min(step, end), log.First())
		err = readStep(ctx, log, from, end, t)
		if release(); err != nil {
			return "", err
		}
		took := time.Since(started)
		if spent, end = spent+took, from; took < stepTime {
			step *= 2
		}
	}
	return "done", nil
}

func readStep(ctx context.Context, log *store.Log, from, end uint64, t *thinner) error {
	first := true
	for m, err := range log.Messages(from) {
		if err = cmp.Or(err, ctx.Err()); err != nil || m.ID.Offset >= end {
			return err
		}
		if t.add(m); first {
			t.searched, first = m.Received, false
		}
	}
	return nil
}

// follow shows a thinner what is stored from now on, and reports until the client goes.
func follow(ctx context.Context, reader *store.Reader, t *thinner, report func() error) error {
	defer reader.Close()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(liveEvery):
		}
		now := time.Now()
		for t.slide(now); time.Since(now) < liveEvery; {
			batch, err := reader.Next()
			if err != nil {
				return err
			}
			if batch.IsEmpty() {
				break
			}
			for i := range batch.Messages {
				t.add(&batch.Messages[i])
			}
		}
		if err := report(); err != nil {
			return err
		}
	}
}
