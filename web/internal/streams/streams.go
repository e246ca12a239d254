// Package streams edits and tries derived streams, and serves the profiles of tags.
package streams

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// These are keys of the configuration.
const streams, sinks = "streams", "sinks"

type service struct {
	*api.Env
	trials chan struct{}
}

// Routes returns the package's part of the API.
func Routes(env *api.Env) []api.Route {
	s := &service{env, make(chan struct{}, 1)}
	const one = "/derived/{name}"
	return []api.Route{
		api.JSON("GET /derived", api.Viewer, "The draft's derived streams, and what its sinks read", s.list),
		api.JSON("GET /derived/names", api.Viewer, "Names of tags, assets and properties that some streams have stored", s.names),
		api.JSON("POST "+one, api.Admin, "Add a derived stream to the draft", s.add),
		api.JSON("PUT "+one, api.Admin, "Replace the settings of a derived stream in the draft", s.replace),
		api.JSON("DELETE "+one, api.Admin, "Remove a derived stream from the draft, and from what the sinks read", s.remove),
		api.JSON("POST "+one+"/check", api.Admin, "What is wrong with the settings of a derived stream, by key", s.check).Looking(),
		api.JSON("POST "+one+"/try", api.Viewer, "What some settings would have yielded from the stored data", s.try).Looking(),
		api.JSON("GET /streams/{stream}/profiles", api.Viewer, "The rate, range and share of bad readings of a stream's tags", s.profiles),
	}
}

// Derived is a derived stream.
type Derived struct {
	Name string `json:"name"`
	// Settings are its keys in gateway.yaml.
	Settings map[string]any `json:"settings"`
	// Pending is what applying the draft would do to it: "add", "change" or "remove".
	Pending string `json:"pending,omitempty"`
}

// Listing is the derived streams of the draft, and those that it removes.
type Listing struct {
	Streams []Derived `json:"streams"`
	// Readable are all streams that a derived one may read.
	Readable []string `json:"readable"`
	// Sinks has the streams that each sink reads.
	Sinks map[string][]string `json:"sinks"`
	// Problems say why the draft cannot be applied.
	Problems []string `json:"problems"`
}

func (s *service) list(*api.Request, api.None) (Listing, error) {
	d, running := s.Workspace.Draft(), s.Gateway.Plan().Config
	drafted, err := s.configOf(d)
	all := Listing{Streams: []Derived{}, Sinks: readers(d, sinks), Problems: api.FirstOf(api.LinesOf(err))}
	all.Readable = slices.DeleteFunc(drafted.StreamNames(), func(name string) bool { return name == config.DeadLetterStream })
	entries := entriesOf(d, streams)
	for name, value := range entries {
		stream := Derived{Name: name, Settings: map[string]any{}}
		given, _ := value.(map[string]any)
		maps.Copy(stream.Settings, given)
		if old, runs := running.Streams[name]; !runs {
			stream.Pending = "add"
		} else if now, known := drafted.Streams[name]; known && !now.Options.Equal(old.Options) {
			stream.Pending = "change"
		}
		all.Streams = append(all.Streams, stream)
	}
	for name := range running.Streams {
		if _, kept := entries[name]; !kept {
			all.Streams = append(all.Streams, Derived{name, map[string]any{}, "remove"})
		}
	}
	slices.SortFunc(all.Streams, func(a, b Derived) int { return cmp.Compare(a.Name, b.Name) })
	return all, nil
}

// configOf returns a draft's configuration, or else the running one and why.
func (s *service) configOf(d *workspace.Draft) (*config.Config, error) {
	plan, err := d.Plan()
	if err != nil {
		plan = s.Gateway.Plan()
	}
	return plan.Config, err
}

// entriesOf gives nothing for a file that cannot be read, which the draft's plan reports.
func entriesOf(d *workspace.Draft, key string) map[string]any {
	value, _ := d.Get(key)
	entries, _ := value.(map[string]any)
	return entries
}

// readers returns what each sink or each derived stream reads.
func readers(d *workspace.Draft, key string) map[string][]string {
	all := map[string][]string{}
	for name, value := range entriesOf(d, key) {
		settings, _ := value.(map[string]any)
		from, isList := settings["from"].([]any)
		if !isList {
			from = []any{settings["from"]}
		}
		for _, item := range from {
			if stream, isText := item.(string); isText {
				all[name] = append(all[name], stream)
			}
		}
		if len(all[name]) == 0 {
			all[name] = []string{config.DefaultStream}
		}
	}
	return all
}
