// Package health is a source whose tags are the gateway's own condition, for those
// who watch a fleet in the place where its readings go.
package health

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// Connector returns the source type "health".
func Connector() southbound.Connector {
	return southbound.Connector{Type: "health", New: newSource, Listens: true}
}

type source struct {
	Every time.Duration `yaml:"every"`
	name  string
}

// gateway is the Destination of a source that is not only being looked at.
type gateway interface{ GatewayStatus() pipeline.Status }

func newSource(setup southbound.Setup) southbound.Source {
	s := &source{Every: time.Minute, name: setup.Name}
	if setup.Options.Decode(s); s.Every < time.Second {
		setup.Options.Errorf("every", "must be at least 1s")
	}
	return s
}

// Run implements southbound.Source.
func (s *source) Run(ctx context.Context, out *southbound.Output) error {
	if err := out.Up(ctx, false); err != nil {
		return err
	}
	for {
		if err := s.report(ctx, out); err != nil {
			return fmt.Errorf("storing the gateway's health: %w", err)
		}
		if err := backoff.Sleep(ctx, s.Every); err != nil {
			return err
		}
	}
}

// report also marks Stale the tags that have gone, as with a sink that was removed.
func (s *source) report(ctx context.Context, out *southbound.Output) error {
	r := report{asset: s.name}
	if g, ok := out.Destination.(gateway); ok {
		r.gateway(g.GatewayStatus())
	}
	r.machine()
	if err := out.Emit(ctx, southbound.Event{Readings: r.readings}); err != nil {
		return err
	}
	return out.Stale(ctx, time.Now(), func(address string) bool {
		return !slices.ContainsFunc(r.readings, func(r tag.Reading) bool { return r.Address == address })
	})
}
