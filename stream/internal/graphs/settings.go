// Package graphs computes with whole messages as RDF: it runs queries over each
// message or over windows of them, looks for one graph pattern after another, and
// validates against shapes.
//
// All of it is deterministic in the messages, the Material and the answers of the
// Service. That is why work is counted, and never timed.
package graphs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/stream/internal/correlate"
	"github.com/taglift/taglift/stream/internal/window"
)

const (
	maxQuerySize, maxShapesSize, maxDataSize = 1 << 20, 4 << 20, 16 << 20

	messageWork, windowWork = 5_000_000, 200_000_000
	defaultTriples          = 1_000_000
)

// Settings are keys of a stream, as they are written. Those that are not given
// leave the hash of a definition as it was without them.
type Settings struct {
	Query    string   `yaml:"query" json:",omitzero"`
	Shapes   []string `yaml:"shapes" json:",omitzero"`
	Data     []string `yaml:"data" json:",omitzero"`
	Per      string   `yaml:"per" json:",omitzero"`
	TimeFrom []string `yaml:"time_from" json:",omitzero"`
	OnFail   string   `yaml:"on_fail" json:",omitzero"`
	Severity string   `yaml:"severity" json:",omitzero"`
	Limits   struct {
		Work    int64 `yaml:"work"`
		Memory  int64 `yaml:"memory,size"`
		Triples int64 `yaml:"triples"`
	} `yaml:"limits" json:",omitzero"`
}

// Spec is all that a stream's keys say. It has a Query, Shapes or a Pattern.
type Spec struct {
	Settings
	Window  *window.Spec
	Pattern *correlate.Pattern
	// OnReceipt is time: processing. TimeKeys are the given keys that need a window.
	OnReceipt bool
	TimeKeys  []string
}

// Check reports what is wrong with the keys, whatever the files say.
func (s *Spec) Check(options window.Options) {
	choose := func(key, value string, choices ...string) {
		if options.Has(key) && !slices.Contains(choices, value) {
			options.Errorf(key, "unknown value %q%s", value, suggest.Hint(value, choices))
		}
	}
	choose("per", s.Per, "message", "reading")
	choose("on_fail", s.OnFail, "dead_letter", "route", "flag")
	choose("severity", s.Severity, "violation", "warning", "info")
	for key, limit := range map[string]int64{"limits.work": s.Limits.Work, "limits.memory": s.Limits.Memory, "limits.triples": s.Limits.Triples} {
		if options.Has(key) && limit < 1 {
			options.Errorf(key, "must be at least 1")
		}
	}
	if options.Has("shapes") && len(s.Shapes) == 0 {
		options.Errorf("shapes", "needs a file, as in [shapes.ttl]")
	}
	if options.Has("query") && (s.Query == "" || strings.ContainsAny(s.Query, "{\n")) {
		options.Errorf("query", "must be the name of a file with the query, such as hot.rq")
		s.Query = ""
	}
	for _, key := range []string{"time", "lateness", "time_from", "limits.triples"} {
		if options.Has(key) {
			s.TimeKeys = append(s.TimeKeys, key)
		}
	}
	switch w := s.Window; {
	case w == nil:
	case w.Type == "landmark":
		options.Errorf("window.type", "a landmark window would keep every message; use tumbling, sliding, session or count")
	case w.Type == "sliding" && len(s.Shapes) > 0:
		options.Errorf("window.type", "a sliding window would pass a message on several times; use tumbling, session or count")
	case w.Fill > 0:
		options.Errorf("window.fill", "applies only to an aggregate")
	}
}

// File is a text that a definition names.
type File struct {
	Key, Name string // such as "data.0", and the name as it is written there
	Limit     int64  // in bytes
}

// Files returns those that Compile needs.
func (s *Spec) Files() (files []File) {
	if s.Query != "" {
		files = append(files, File{"query", s.Query, maxQuerySize})
	}
	for i, name := range s.Shapes {
		files = append(files, File{fmt.Sprint("shapes.", i), name, maxShapesSize})
	}
	for i, name := range s.Data {
		files = append(files, File{fmt.Sprint("data.", i), name, maxDataSize})
	}
	for _, step := range s.steps() {
		if isFile(step.Name) {
			files = append(files, step)
		}
	}
	return files
}

// steps returns those of a pattern, and then its unless. Each Name is a file's,
// or the graph pattern itself.
func (s *Spec) steps() (steps []File) {
	if s.Pattern == nil {
		return nil
	}
	for i, step := range s.Pattern.Steps {
		steps = append(steps, File{fmt.Sprint("pattern.steps.", i), step, maxQuerySize})
	}
	if s.Pattern.Unless != "" {
		steps = append(steps, File{"pattern.unless", s.Pattern.Unless, maxQuerySize})
	}
	return steps
}

func isFile(step string) bool {
	return (strings.HasSuffix(step, ".rq") || strings.HasSuffix(step, ".sparql")) && !strings.ContainsAny(step, "?$")
}
