package pipeline

import (
	"bytes"
	"maps"
	"slices"

	"github.com/taglift/taglift/northbound"
)

// Effect is what a reload would do to a source, a derived stream or a sink.
type Effect struct {
	Kind string `json:"kind"` // "source", "stream" or "sink"
	Name string `json:"name"`
	// Action is "added", "removed", "restarted" or "unchanged".
	Action string `json:"action"`
}

// Effects says what reloading a plan would do to each part.
func (g *Gateway) Effects(plan *Plan) []Effect {
	now := g.now.Load()
	sources := maps.Clone(now.sources)
	maps.DeleteFunc(sources, func(name string, s *source) bool { // These are in no file, and outlast a reload.
		return s.plan.Definition != nil && s.plan.Definition.File == "" && plan.sources[name] == nil
	})
	all := effects(nil, "source", sources, plan.sources, (*source).isAsPlanned)
	all = effects(all, "stream", now.streams, plan.streams, (*derived).isAsPlanned)
	return effects(all, "sink", now.sinks, plan.sinks, (*sink).isAsPlanned)
}

func (d *derived) isAsPlanned(p *streamPlan) bool {
	return p != nil && p.Options.Equal(d.plan.Options) && bytes.Equal(p.saved, d.plan.saved)
}

func (s *sink) isAsPlanned(p *sinkPlan) bool {
	return p != nil && p.Options.Equal(s.plan.Options) && slices.Equal(p.certificates, s.plan.certificates)
}

func effects[R, P any](all []Effect, kind string, running map[string]*R, planned map[string]*P, same func(*R, *P) bool) []Effect {
	for _, name := range sortedKeys(planned) {
		action := "restarted"
		if part := running[name]; part == nil {
			action = "added"
		} else if same(part, planned[name]) {
			action = "unchanged"
		}
		all = append(all, Effect{kind, name, action})
	}
	for _, name := range sortedKeys(running) {
		if planned[name] == nil {
			all = append(all, Effect{kind, name, "removed"})
		}
	}
	return all
}

// SinkSettings returns the common options of one of the plan's sinks, with their defaults.
func (p *Plan) SinkSettings(name string) (none northbound.Settings) {
	if s := p.sinks[name]; s != nil {
		return s.settings
	}
	return none
}
