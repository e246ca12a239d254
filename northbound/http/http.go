// Package http posts each record to a URL.
package http

import (
	"context"
	"fmt"
	"net/http"

	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
	"github.com/taglift/taglift/northbound/internal/websink"
)

// Connector returns the connector for sinks of type "http".
func Connector() northbound.Connector { return northbound.Connector{Type: "http", New: newSink} }

type sink struct{ *websink.Server }

func newSink(setup northbound.Setup) northbound.Sink {
	o := websink.Defaults()
	setup.Options.Decode(&o)
	return sink{o.Server(setup.Options)}
}

func (s sink) Open(ctx context.Context) (northbound.Traits, error) {
	if err := s.Reach(ctx); err != nil {
		s.Close()
		return northbound.Traits{}, link.Failure(err)
	}
	return northbound.Traits{MaxRecord: s.MaxSize}, s.Pulse.Busy(ctx)
}

// Probe claims no more than it can know without posting.
func (s sink) Probe(ctx context.Context) (found string, err error) {
	defer s.Close()
	a, err := s.Do(ctx, http.MethodOptions, s.URL(), nil, nil)
	switch {
	case err != nil:
		return "", link.Failure(err)
	case a.Status == http.StatusUnauthorized:
		return "", link.Failure(a.Err())
	}
	return fmt.Sprintf("the server answers OPTIONS with status %d; only a message can show that it takes a POST", a.Status), nil
}

// Send posts one record at a time, as only that keeps their order.
func (s sink) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	outcomes := link.HeldBack(len(records))
	for i, r := range link.Fitting(records, outcomes, s.MaxSize) {
		header := http.Header{}
		link.Headers(&r, header.Set)
		if outcomes[i], _ = s.Deliver(ctx, http.MethodPost, s.URL(), header, r.Body); outcomes[i].Verdict != northbound.Accepted {
			break
		}
	}
	return outcomes
}
