// Package sinktest runs a sink under the real forwarder, from a stream in
// memory. It also holds the suite that every sink to a broker must pass.
package sinktest

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/northbound"
)

// New makes a sink from YAML without `type`, which may hold the common settings
// too. The error lists the problems as `gateway check` would.
func New(t testing.TB, connector northbound.Connector, options string) (northbound.Sink, northbound.Settings, error) {
	t.Helper()
	return newAt(t, Site, connector, options)
}

func newAt(t testing.TB, site string, connector northbound.Connector, options string) (northbound.Sink, northbound.Settings, error) {
	var report config.Report
	var common struct {
		northbound.Settings
		Rest *config.Section `yaml:",rest"`
	}
	section := config.Parse(filepath.Join(t.TempDir(), "gateway.yaml"), options, &report)
	if section == nil {
		return nil, common.Settings, report.Err()
	}
	section.Decode(&common)
	common.Check(section)
	sink := connector.New(northbound.Setup{Name: connector.Type, Site: site, Options: common.Rest, Settings: common.Settings, Log: logger(t)})
	return sink, common.Settings, report.Err()
}

// Run is a forwarder that is running.
type Run struct {
	*northbound.Forwarder
	// Stop ends it cleanly, as the end of the test also does.
	Stop func()

	t testing.TB
}

// Start makes a sink for the site of the feeds, and forwards them to it.
func Start(t testing.TB, connector northbound.Connector, options string, feeds ...*Feed) *Run {
	t.Helper()
	sink, settings, err := newAt(t, feeds[0].site, connector, options)
	if err != nil {
		t.Fatal(err)
	}
	var all []northbound.Feed
	for _, feed := range feeds {
		all = append(all, feed)
	}
	forwarder := northbound.NewForwarder(sink, settings, all, logger(t))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		forwarder.Run(ctx)
	}()
	stop := func() {
		cancel()
		<-done
	}
	t.Cleanup(stop)
	return &Run{Forwarder: forwarder, Stop: stop, t: t}
}

// Wait returns the first status for which ok reports true.
func (r *Run) Wait(what string, ok func(northbound.Status) bool) northbound.Status {
	r.t.Helper()
	for deadline := time.Now().Add(testenv.Patience); ; time.Sleep(2 * time.Millisecond) {
		status := r.Status()
		if ok(status) {
			return status
		}
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s; the status is %+v", what, status)
		}
	}
}

// WaitDown waits until the sink is down, and says why.
func (r *Run) WaitDown() northbound.Status {
	r.t.Helper()
	return r.Wait("the sink to be down", func(s northbound.Status) bool { return !s.Up && s.Error != "" })
}

// WaitPaused waits until the sink is paused.
func (r *Run) WaitPaused() northbound.Status {
	r.t.Helper()
	return r.Wait("a pause", func(s northbound.Status) bool { return s.Paused })
}

// WaitDrained waits until the sink is up and nothing waits for it.
func (r *Run) WaitDrained() northbound.Status {
	r.t.Helper()
	return r.Wait("an empty backlog", func(s northbound.Status) bool {
		for _, books := range s.Streams {
			if books.Waiting > 0 {
				return false
			}
		}
		return s.Up
	})
}

// CheckBooks fails the test unless a stream's books are as wanted.
func (r *Run) CheckBooks(stream string, want northbound.Books) {
	r.t.Helper()
	if got := r.Status().Streams[stream]; got != want {
		r.t.Fatalf("the books of %s are %+v, want %+v", stream, got, want)
	}
}

func logger(t testing.TB) *slog.Logger {
	if _, ok := t.(*testing.B); ok {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(t.Output(), nil))
}
