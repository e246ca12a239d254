// Package websink holds what the sinks to web servers share: how an answer
// becomes an outcome.
package websink

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/taglift/taglift/broker"
	brokerhttp "github.com/taglift/taglift/broker/http"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
)

const (
	// longestRest bounds a server's Retry-After.
	longestRest = 10 * time.Minute
	// mostRefusals is how often a server that has taken nothing may call a
	// request bad. It is more than it takes to halve any batch down to one message.
	mostRefusals = 32
)

// Options are the keys that every sink to a web server has.
type Options struct {
	brokerhttp.Options
	MaxSize   int           `yaml:"max_size,size"`
	KeepAlive time.Duration `yaml:"keep_alive"`
}

// Defaults returns the options to decode into.
func Defaults() Options { return Options{KeepAlive: time.Minute} }

// Server is the far side of one sink.
type Server struct {
	*brokerhttp.Client
	Pulse link.Pulse
	// MaxSize bounds a record, or is 0 if only the server knows its limit.
	MaxSize int

	proven   bool // it has taken a record
	refusals int
	rest     time.Time // when its Retry-After ends
	why      error     // it asked for that
}

// Server checks the options, and reports all that is wrong.
func (o Options) Server(report northbound.Options) *Server {
	if report.Has("max_size") && o.MaxSize < 1<<10 {
		report.Errorf("max_size", "must be at least 1 KiB; leave it out to go by the server's refusals")
	}
	return &Server{Client: o.Client(report), Pulse: link.Pulse{Every: o.KeepAlive}, MaxSize: o.MaxSize}
}

// Deliver makes a request that carries records. status is 0 if there was no answer.
func (s *Server) Deliver(ctx context.Context, method string, to *url.URL, header http.Header, body []byte) (_ northbound.Outcome, status int) {
	if err := s.Pulse.Busy(ctx); err != nil {
		return link.Failed(err), 0
	}
	if time.Now().Before(s.rest) {
		return northbound.Outcome{Verdict: northbound.Retry, Err: s.why}, 0
	}
	a, err := s.Do(ctx, method, to, header, body)
	if err != nil {
		return link.Failed(err), 0
	}
	return s.judge(a), a.Status
}

func (s *Server) judge(a *brokerhttp.Answer) northbound.Outcome {
	switch err := a.Err(); {
	case err == nil:
		s.proven = true
		return northbound.Outcome{Verdict: northbound.Accepted}
	case err.Step != broker.StepNetwork:
		return link.Failed(err)
	case a.Status == http.StatusRequestEntityTooLarge:
		return link.TooLarge(err)
	case a.Status != http.StatusBadRequest && a.Status != http.StatusUnprocessableEntity:
		s.rest, s.why = time.Now().Add(retryAfter(a.Header)), err
		return northbound.Outcome{Verdict: northbound.Retry, Err: err}
	case !s.proven && s.refusals == mostRefusals:
		return northbound.Outcome{Verdict: northbound.BadConfig, Err: fmt.Errorf("%w, and has taken no message at all; check that it takes this format", err)}
	default:
		s.refusals++
		return northbound.Outcome{Verdict: northbound.BadMessage, Err: err}
	}
}

// retryAfter reads a date by the server's clock, as the gateway's may be wrong.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestRest)
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(until.Sub(now), longestRest)
}

// Reach returns nil if the server answers at all. Many have no route for
// OPTIONS, so its status says nothing of what a POST will meet.
func (s *Server) Reach(ctx context.Context) error {
	_, err := s.Do(ctx, http.MethodOptions, s.URL(), nil, nil)
	return err
}

// Watch implements northbound.Watcher.
func (s *Server) Watch(ctx context.Context) error { return s.Pulse.Watch(ctx, s.Reach) }

// Close implements northbound.Sink.
func (s *Server) Close() error {
	s.Pulse.Stop()
	s.Client.Close()
	return nil
}
