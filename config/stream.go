package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// These make the names of the streams that take another's late readings, what
// fails its shapes, and its validation reports.
const lateSuffix, invalidSuffix, reportsSuffix = "-late", "-invalid", "-reports"

// Service is an endpoint that SERVICE may ask. Its client decodes it.
type Service struct {
	Options *Section `yaml:",rest"`
}

// Stream is what every derived stream has.
type Stream struct {
	From []string `yaml:"from"`
	// Template is for its results, in place of the site's.
	Template string   `yaml:"template"`
	Options  *Section `yaml:",rest"`

	// Routes are the streams that its routes write. Late is the one that takes
	// its late readings, if it can have any.
	Routes []string
	Late   string
	// Reports takes its validation reports, if it has shapes. Invalid takes what
	// fails them, unless that is only flagged; it may be DeadLetterStream.
	Reports, Invalid string
}

// Outputs returns the streams that it writes besides its own and the dead letters.
func (s Stream) Outputs() []string {
	all := append([]string{s.Late, s.Invalid, s.Reports}, s.Routes...)
	return slices.DeleteFunc(all, func(name string) bool { return name == "" || name == DeadLetterStream })
}

// WriterOf returns the derived stream that writes a stream, or "".
func (c *Config) WriterOf(stream string) string {
	if _, isDerived := c.Streams[stream]; isDerived {
		return stream
	}
	for name, s := range c.Streams {
		if slices.Contains(s.Outputs(), stream) {
			return name
		}
	}
	return ""
}

// findOutputs gives each stream that a derived one writes a single writer.
func (c *Config) findOutputs() {
	for _, name := range slices.Sorted(maps.Keys(c.Streams)) {
		c.Streams[name] = c.withOutputs(name, "streams."+name)
	}
}

// withOutputs returns the stream at a key with the names of its outputs.
func (c *Config) withOutputs(name, key string) Stream {
	s := c.Streams[name]
	isFree := func(below, output string) bool {
		_, isSource := c.Sources[output]
		taken := isSource || c.WriterOf(output) != "" || output == DeadLetterStream
		if taken {
			s.Options.Errorf(below, "writes the stream %s, and that name is already in use", output)
		}
		return !taken
	}
	var peek struct {
		Route []struct {
			To   string   `yaml:"to"`
			Rest *Section `yaml:",rest"`
		} `yaml:"route"`
		OnFail string   `yaml:"on_fail"`
		Rest   *Section `yaml:",rest"`
	}
	s.Options.Decode(&peek)
	for i, route := range peek.Route {
		if below := fmt.Sprint("route.", i, ".to"); route.To == "" {
			s.Options.Errorf(below, "is required: the stream that the route writes")
		} else if c.checkName(joinKeys(key, below), route.To); !slices.Contains(s.Routes, route.To) && isFree(below, route.To) {
			s.Routes = append(s.Routes, route.To)
		}
	}
	if slices.ContainsFunc([]string{"window", "calculate", "pattern", "query"}, s.Options.Has) && isFree("", name+lateSuffix) {
		s.Late = name + lateSuffix
	}
	if s.Options.Has("shapes") && isFree("shapes", name+reportsSuffix) {
		if s.Reports = name + reportsSuffix; peek.OnFail == "route" && isFree("on_fail", name+invalidSuffix) {
			s.Invalid = name + invalidSuffix
		} else if peek.OnFail != "flag" {
			s.Invalid = DeadLetterStream
		}
	}
	return s
}

func (c *Config) checkStreams() {
	for name, s := range c.Streams {
		key := "streams." + name
		c.checkName(key, name)
		if _, taken := c.Sources[name]; taken || name == DeadLetterStream {
			c.Rest.Errorf(key, "the name %s is already in use", name)
		}
		s.From = c.checkFrom(key, s.From)
		c.Streams[name] = s
	}
	for name := range c.Streams {
		if c.reads(name, name, map[string]bool{}) {
			c.Rest.Errorf("streams."+name+".from", "the stream would read its own results")
		}
	}
}

// reads reports whether a stream depends on another, however indirectly.
func (c *Config) reads(stream, other string, seen map[string]bool) bool {
	if seen[stream] {
		return false
	}
	seen[stream] = true
	return slices.ContainsFunc(c.Streams[stream].From, func(from string) bool {
		writer := c.WriterOf(from)
		if from == DeadLetterStream && c.Streams[other].Invalid == from {
			return true
		}
		return writer == other || c.reads(writer, other, seen)
	})
}

// TrialStream reads a stream that is not in the file, as if it stood there under
// a name. Its errors are in a file called "definition". It returns false if there
// is nothing more to check.
func (c *Config) TrialStream(name, text string, report *Report) (s Stream, ok bool) {
	// The text need not be from someone who may read the gateway's secrets.
	if before, _, found := strings.Cut(text, "${"); found {
		report.Errorf("definition", strings.Count(before, "\n")+1, "${...} is not expanded in a trial")
		return s, false
	}
	root := Parse("definition", text, report)
	if root == nil {
		return s, false
	}
	root.Decode(&s)
	trial := &Config{Sources: c.Sources, Streams: map[string]Stream{}, Rest: root}
	maps.Copy(trial.Streams, c.Streams)
	s.From = trial.checkFrom("", s.From)
	trial.Streams[name] = s
	trial.checkName("", name)
	s = trial.withOutputs(name, "")
	return s, report.Err() == nil
}
