package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/internal/suggest"
)

// ErrUnknown says that a name is that of no stream, or of no schema.
var ErrUnknown = errors.New("there is no")

// Stream is a stream, and its definition if a statement gives it one.
type Stream struct {
	Name string `json:"name"`
	// Statement is as it was written, in File. A temporary one may be in none.
	Statement  string `json:"statement,omitempty"`
	File       string `json:"file,omitempty"`
	Type       string `json:"type,omitempty"`
	Datasource string `json:"datasource,omitempty"`
	Format     string `json:"format,omitempty"`
	Version    string `json:"version,omitempty"`
	Temporary  bool   `json:"temporary,omitempty"`
	// Running says that the gateway runs it in just this form.
	Running bool `json:"running"`

	// Only a description has the rest. Columns are declared, by the statement or by
	// a Protobuf message, and Inferred are those of the latest Sampled messages.
	Properties map[string]string `json:"properties,omitempty"`
	Settings   map[string]string `json:"settings,omitempty"` // of CONF_KEY and EXTRA together, without secrets
	Columns    []Column          `json:"columns,omitempty"`
	Inferred   []Column          `json:"inferred,omitempty"`
	Sampled    int               `json:"sampled,omitempty"`
}

// Column is a column, with its type and its default as a statement writes them.
type Column struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Default string `json:"default,omitempty"`
}

func columnsOf(columns []ddl.Column) (all []Column) {
	for _, c := range columns {
		all = append(all, Column{c.Name, c.Type.String(), c.DefaultText()})
	}
	return all
}

// Streams lists the definitions, by name.
func (c *Catalog) Streams() ([]Stream, error) {
	all, err := c.entries()
	streams := []Stream{}
	for _, e := range all {
		streams = append(streams, c.summary(e))
	}
	slices.SortFunc(streams, func(a, b Stream) int { return strings.Compare(a.Name, b.Name) })
	return streams, err
}

func (c *Catalog) summary(e entry) Stream {
	s := Stream{
		Name: e.Name, Statement: e.Text(), File: e.File, Type: e.Type(), Datasource: e.Get("DATASOURCE"),
		Format: strings.ToLower(cmp.Or(e.Get("FORMAT"), "json")), Version: e.Get("VERSION"), Temporary: e.Temporary(),
	}
	if c.Gateway != nil {
		running := c.Gateway.Plan().Config.Sources[e.Name].Definition
		s.Running = running != nil && running.Text() == s.Statement
	}
	return s
}

// Describe describes any stream, whether or not a statement defines it.
func (c *Catalog) Describe(name string) (*Stream, error) {
	all, err := c.entries()
	if err != nil {
		return nil, err
	}
	loaded, err := c.config()
	if err != nil {
		return nil, err
	}
	s := Stream{Name: name, Running: c.Gateway != nil && slices.Contains(c.Gateway.Plan().Config.StreamNames(), name)}
	if e, names := find(all, name); e != nil {
		s = c.summary(*e)
		s.Columns, s.Properties = columnsOf(e.Columns), map[string]string{}
		for key, p := range e.Properties {
			s.Properties[key] = p.Value
		}
		if s.Settings = e.Settings; e.File != "" && loaded.Sources[name].Definition != nil {
			s.Settings = loaded.Sources[name].Definition.Settings
		}
	} else if !slices.Contains(loaded.StreamNames(), name) {
		names = append(names, loaded.StreamNames()...)
		slices.Sort(names)
		return nil, fmt.Errorf("%w stream %q%s", ErrUnknown, name, suggest.Hint(name, slices.Compact(names)))
	}
	if s.Columns == nil {
		s.Columns = columnsOf(c.implied(&s))
	}
	if c.Gateway != nil {
		if log, unknown := c.Gateway.Log(name); unknown == nil {
			var columns []ddl.Column
			columns, s.Sampled, err = infer(log)
			s.Inferred = columnsOf(columns)
		}
	}
	return &s, err
}

// implied returns the columns that a stream has from its only source's options.
func (c *Catalog) implied(s *Stream) (columns []ddl.Column) {
	plan, err := c.Files.Probe()
	if c.Gateway != nil && (s.Temporary && s.File == "" || err != nil && s.Running) {
		plan, err = c.Gateway.Plan().WithTemporary(c.dropped, c.added)
	}
	if err != nil {
		return nil
	}
	writers := 0
	for name, source := range plan.Config.Sources {
		if source.To == s.Name {
			columns, writers = plan.Columns(name), writers+1
		}
	}
	if writers > 1 {
		return nil
	}
	return columns
}
