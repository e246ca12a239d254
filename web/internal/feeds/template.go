package feeds

import (
	"cmp"
	"maps"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/rdf"
)

// finding is what a profile says about a stream's template. It is kept for a
// while, since it takes a look at every tag and clients poll.
type finding struct {
	name     string
	timePath rdf.Term
	plan     *pipeline.Plan
	at       time.Time
}

const keepFinding = time.Minute

func (s service) templateOf(stream string) finding {
	kept, _ := s.findings.Load(stream)
	f, _ := kept.(finding)
	if plan := s.gateway.Plan(); f.plan != plan || time.Since(f.at) > keepFinding {
		if f = (finding{name: s.builtinTemplate(stream), plan: plan, at: time.Now()}); f.name != "" {
			f.timePath = s.timePath(f.name)
		}
		s.findings.Store(stream, f)
	}
	return f
}

// builtinTemplate returns the template of all of a stream's readings, or "" if
// they have several or the user's own: those of two templates may contradict.
func (s service) builtinTemplate(stream string) string {
	plan, names := s.gateway.Plan(), map[string]bool{}
	usual := plan.Mapping.DefaultTemplate()
	sources, seen := map[string]bool{}, map[string]bool{}
	var visit func(stream string)
	visit = func(stream string) {
		if seen[stream] {
			return
		}
		seen[stream] = true
		if derived, ok := plan.Config.Streams[plan.Config.WriterOf(stream)]; ok {
			names[cmp.Or(derived.Template, usual)] = true
			if derived.Options.Has("query") { // It may yield anything.
				names[""] = true
			}
			for _, input := range derived.From { // It may pass their readings on.
				visit(input)
			}
		}
		maps.Copy(sources, sourcesOf(plan.Config, stream))
	}
	visit(stream)
	hasTags := false
	for t := range s.gateway.Tags() {
		if sources[t.Source] {
			names[cmp.Or(plan.Mapping.Define(t).Cell("template").Text, usual)], hasTags = true, true
		}
	}
	if !hasTags && len(sources) > 0 {
		names[usual] = true
	}
	for name := range names {
		if _, err := mapping.BuiltinShapes(name); err == nil && len(names) == 1 {
			return name
		}
	}
	return ""
}

func sourcesOf(c *config.Config, stream string) map[string]bool {
	sources := map[string]bool{}
	for name, source := range c.Sources {
		if source.To == stream {
			sources[name] = true
		}
	}
	return sources
}

// timePath returns the property that gives a built-in template's observation its time.
func (s service) timePath(name string) (none rdf.Term) {
	text, _ := mapping.BuiltinTemplate(name) // It has shapes, so it exists.
	template, _ := s.gateway.Plan().Mapping.TryTemplate(text)
	if template == nil {
		return none
	}
	_, triples, _ := template.Definition()
	for _, t := range triples {
		if t.Subject == rdf.Variable("observation") && (t.Object == rdf.Variable("time") || t.Object == rdf.Variable("received")) {
			return t.Predicate
		}
	}
	return none
}
