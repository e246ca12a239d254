package connections

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// Connection is a source or a sink.
type Connection struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Settings are its keys in gateway.yaml, with secrets masked.
	Settings map[string]any `json:"settings"`
	// Pending is what applying the draft would do to it: "add", "change" or "remove".
	Pending string `json:"pending,omitempty"`
	// Tags and Rules count a source's tags in the table, and the rules that name it.
	Tags  int `json:"tags"`
	Rules int `json:"rules"`
}

// Connections is all sources and sinks of the draft, and those that it removes.
type Connections struct {
	Sources []Connection `json:"sources"`
	Sinks   []Connection `json:"sinks"`
	// Problems say why the draft cannot be applied.
	Problems []string `json:"problems"`
}

func (s *service) list(*api.Request, api.None) (Connections, error) {
	d, running := s.Workspace.Draft(), s.Gateway.Plan().Config
	var drafted *config.Config
	plan, err := d.Plan()
	if err == nil {
		drafted = plan.Config
	}
	all := Connections{listSide(d, sources, running, drafted), listSide(d, sinks, running, drafted), api.FirstOf(api.LinesOf(err))}
	tags, rules := map[string]int{}, map[string]int{}
	if drafted != nil {
		for definition := range plan.Mapping.Definitions() {
			tags[definition.Source]++
		}
	} else if table, err := d.Table(); err == nil { // Else it is among the problems.
		for i := range table.Rows {
			tags[table.Get(i, "source")]++
		}
	}
	for _, rule := range rulesOf(d) {
		rules[sourceOf(rule)]++
	}
	for i, c := range all.Sources {
		all.Sources[i].Tags, all.Sources[i].Rules = tags[c.Name], rules[c.Name]
	}
	return all, nil
}

// listSide compares one side of the draft with what runs. drafted is nil while
// the draft is invalid, and a change is then not noticed.
func listSide(d *workspace.Draft, key string, running, drafted *config.Config) []Connection {
	list, before, after := []Connection{}, partsOf(running, key), partsOf(drafted, key)
	all := entriesOf(d, key)
	for name, value := range all {
		c := Connection{Name: name, Settings: map[string]any{}}
		given, _ := value.(map[string]any)
		maps.Copy(c.Settings, given)
		c.Type, _ = c.Settings["type"].(string)
		if old, runs := before[name]; !runs {
			c.Pending = "add"
		} else if now, known := after[name]; known && !now.options.Equal(old.options) {
			c.Pending = "change"
		}
		list = append(list, c)
	}
	for name, old := range before {
		if _, kept := all[name]; !kept {
			list = append(list, Connection{Name: name, Type: old.kind, Settings: map[string]any{}, Pending: "remove"})
		}
	}
	slices.SortFunc(list, func(a, b Connection) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

type part struct {
	kind    string
	options *config.Section
}

func partsOf(c *config.Config, key string) map[string]part {
	parts := map[string]part{}
	switch {
	case c == nil:
	case key == sources:
		for name, s := range c.Sources {
			if s.Definition == nil { // Statements have a page of their own.
				parts[name] = part{s.Type, s.Options}
			}
		}
	default:
		for name, s := range c.Sinks {
			parts[name] = part{s.Type, s.Options}
		}
	}
	return parts
}

// entriesOf and rulesOf give nothing for a file that cannot be read, which the
// draft's plan reports.
func entriesOf(d *workspace.Draft, key string) map[string]any {
	value, _ := d.Get(key)
	entries, _ := value.(map[string]any)
	return entries
}

func rulesOf(d *workspace.Draft) []any {
	value, _ := d.Get("rules")
	if one, alone := value.(map[string]any); alone {
		return []any{one}
	}
	rules, _ := value.([]any)
	return rules
}

// sourceOf returns "" for a rule that is for every source.
func sourceOf(rule any) string {
	keys, _ := rule.(map[string]any)
	name, _ := keys["source"].(string)
	return name
}
