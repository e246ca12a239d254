package connections

import (
	"cmp"
	_ "embed"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/api"
)

// Field is an option of a source or sink, as a form shows it.
type Field struct {
	// Key is a path such as "tls.ca".
	Key string `json:"key"`
	// Kind is "text", "secret", "file", "boolean", "list", "map", or "rows" of Columns.
	Kind    string   `json:"kind"`
	Label   string   `json:"label"`
	Hint    string   `json:"hint,omitempty"`
	Choices []string `json:"choices,omitempty"`
	// Default is what holds without it, and Example what one might write.
	Default string `json:"default,omitempty"`
	Example string `json:"example,omitempty"`
	// Usual fields come first, and the others by Group.
	Usual bool   `json:"usual,omitempty"`
	Group string `json:"group,omitempty"`
	// Short says that the value may stand for its parent, as in `jetstream: RDF`.
	Short   bool     `json:"short,omitempty"`
	Columns []string `json:"columns,omitempty"`
}

// Type is a type of source or sink.
type Type struct {
	Type  string `json:"type"`
	Title string `json:"title"`
	About string `json:"about,omitempty"`
	// Finder is how its tags are found: "tree", "metrics", "topics" or "registers".
	Finder string `json:"finder,omitempty"`
	// Trusts says that it keeps a list of certificates.
	Trusts bool    `json:"trusts,omitempty"`
	Fields []Field `json:"fields"`
}

// Types are all that the gateway was built with.
type Types struct {
	Sources []Type `json:"sources"`
	Sinks   []Type `json:"sinks"`
}

//go:embed forms.yaml
var formsText []byte

// forms has the words for the options. The connectors say which there are.
type forms struct {
	Sources map[string]form `yaml:"sources"`
	Sinks   map[string]form `yaml:"sinks"`
	Groups  map[string]struct {
		Title  string  `yaml:"title"`
		Fields []Field `yaml:"fields"`
	} `yaml:"groups"`
}

type form struct {
	Title  string   `yaml:"title"`
	About  string   `yaml:"about"`
	Finder string   `yaml:"finder"`
	Trusts bool     `yaml:"trusts"`
	Steps  []string `yaml:"steps"` // of a test, before the last
	Groups []string `yaml:"groups"`
	// Refuses are the keys of every sink that this one does not take.
	Refuses []string `yaml:"refuses"`
}

// anyType names the form of the types that have none of their own.
const anyType = "other"

func readForms() (f forms) {
	if err := yaml.UnmarshalWithOptions(formsText, &f, yaml.Strict()); err != nil {
		panic(fmt.Sprint("forms.yaml: ", err))
	}
	return f
}

func (f forms) of(side string) map[string]form {
	if side == sources {
		return f.Sources
	}
	return f.Sinks
}

func (s *service) types(*api.Request, api.None) (Types, error) {
	all, f, log := Types{[]Type{}, []Type{}}, readForms(), slog.New(slog.DiscardHandler)
	// Of two connectors of one type, the later counts.
	with := func(list []Type, t Type) []Type {
		return append(slices.DeleteFunc(list, func(old Type) bool { return old.Type == t.Type }), t)
	}
	for _, c := range s.Loader.Connectors.Sources {
		var o options
		c.New(southbound.Setup{Options: &o, Probe: true, Log: log, Describe: func(string, *tag.Meta) southbound.Tag { return southbound.Tag{} }})
		all.Sources = with(all.Sources, f.describe(sources, c.Type, &o, &config.Source{}))
	}
	for _, c := range s.Loader.Connectors.Sinks {
		var o options
		var settings northbound.Settings
		settings.Check(&o)
		c.New(northbound.Setup{Options: &o, Settings: settings, Log: log})
		all.Sinks = with(all.Sinks, f.describe(sinks, c.Type, &o, &config.Sink{}, &settings))
	}
	return all, nil
}

// maxUsual is how many of its own options a type without a form shows first.
const maxUsual = 4

// describe joins a connector's options, and those that all have, with their words.
func (f forms) describe(side, kind string, o *options, common ...any) Type {
	own := len(o.fields)
	for _, c := range common {
		o.Decode(c)
	}
	words, known := f.of(side)[kind]
	if !known {
		words = f.of(side)[anyType]
	}
	t := Type{kind, cmp.Or(words.Title, kind), words.About, words.Finder, words.Trusts, []Field{}}
	done := map[string]bool{"type": true}
	for _, name := range words.Groups {
		for _, field := range f.Groups[name].Fields {
			at := slices.IndexFunc(o.fields, func(option Field) bool { return option.Key == field.Key })
			if at >= 0 && !done[field.Key] {
				option := o.fields[at]
				field.Group, field.Columns = f.Groups[name].Title, option.Columns
				field.Kind, field.Default = cmp.Or(field.Kind, option.Kind), cmp.Or(field.Default, option.Default)
				t.Fields, done[field.Key] = append(t.Fields, field), true
			}
		}
	}
	for i, option := range o.fields {
		if !done[option.Key] {
			option.Label, option.Group, option.Usual = option.Key, "Other", !known && i < min(own, maxUsual)
			t.Fields, done[option.Key] = append(t.Fields, option), true
		}
	}
	t.Fields = slices.DeleteFunc(t.Fields, func(field Field) bool {
		first, _, _ := strings.Cut(field.Key, ".")
		return slices.Contains(words.Refuses, first)
	})
	return t
}
