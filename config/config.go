// Package config reads gateway.yaml. It knows the file's frame; the mapping,
// the streams and the connectors decode and check their own parts of it.
package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/internal/textfile"
)

// The streams that need no definition.
const (
	DefaultStream    = "plant"
	DeadLetterStream = "dead-letters"
)

// Config is a configuration file, with its defaults filled in.
type Config struct {
	Version string            `yaml:"version"`
	Site    Site              `yaml:"site"`
	Store   Store             `yaml:"store"`
	Web     Web               `yaml:"web"`
	Clock   string            `yaml:"clock"`
	Sources map[string]Source `yaml:"sources"`
	Streams map[string]Stream `yaml:"streams"`
	Sinks   map[string]Sink   `yaml:"sinks"`
	SQL     SQL               `yaml:"sql"`
	// Services are the endpoints that a query may ask.
	Services map[string]Service `yaml:"services"`
	Query    Query              `yaml:"query"`
	// Shapes are files, and the names of built-in templates.
	Shapes []string `yaml:"shapes"`
	// Central is set in the file of a worker of the central tier.
	Central *Central `yaml:"central"`
	// Rest is the whole file, and decodes the keys of the mapping.
	Rest *Section `yaml:",rest"`

	incomplete bool // a file of statements could not be read, so streams may be missing
}

// Site says where the gateway is.
type Site struct {
	ID         string `yaml:"id"`
	Base       string `yaml:"base"`
	Vocabulary string `yaml:"vocabulary"`
}

// Store says where and how messages are kept.
type Store struct {
	Dir         string        `yaml:"dir"` // resolved
	MaxSize     int64         `yaml:"max_size,size"`
	WhenFull    string        `yaml:"when_full"`
	CommitEvery time.Duration `yaml:"commit_every"`
}

// Source is what every source has.
type Source struct {
	Type       string   `yaml:"type"`
	To         string   `yaml:"to"`
	Timestamps string   `yaml:"timestamps"`
	WhenFull   string   `yaml:"when_full"` // "" for the store's
	Options    *Section `yaml:",rest"`
	// Definition is nil unless the source was translated from a statement.
	Definition *Definition
}

// Sink is what every sink has.
type Sink struct {
	Type        string   `yaml:"type"`
	From        []string `yaml:"from"`
	Hold        *bool    `yaml:"hold"` // nil means true
	Start       string   `yaml:"start"`
	RenamedFrom string   `yaml:"renamed_from"`
	Options     *Section `yaml:",rest"`
}

// Load reads a file and checks its frame. It returns nil if there is nothing
// more to check; otherwise the report says whether the result may be used.
func Load(path string, report *Report) *Config { return Overlay(nil).Load(path, report) }

// Load is like the function, and looks in the overlay first.
func (o Overlay) Load(path string, report *Report) *Config {
	if err := textfile.Finish(path); err != nil {
		report.Warnf(path, 0, "a change that was interrupted cannot be completed: %v", err)
	}
	text, err := o.Read(path, maxFileSize)
	if err != nil {
		report.Errorf(path, 0, "%v", err)
		return nil
	}
	root := Parse(path, text, report)
	if root == nil {
		return nil
	}
	c := &Config{Store: Store{WhenFull: "block", CommitEvery: 200 * time.Millisecond}, Web: Web{Listen: "127.0.0.1:8080"}}
	c.Query = DefaultQuery()
	root.Decode(c)
	if c.Version != "1" {
		root.Errorf("version", "must be 1")
	}
	c.checkSite()
	c.checkStore()
	c.checkWeb()
	c.checkClock()
	c.readSQL(o)
	c.checkQuery()
	c.findOutputs()
	c.checkSources()
	c.checkStreams()
	c.checkSinks()
	return c
}

var (
	validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)
	validSite = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
)

func (c *Config) checkName(key, name string) { c.Rest.checkName(key, name) }

func (s *Section) checkName(key, name string) {
	if !validName.MatchString(name) {
		s.Errorf(key, `the name %q must be 1 to 64 ASCII letters, digits, "-" and "_"`, name)
	}
}

func (s *Section) checkChoice(key, value string, choices ...string) {
	if !slices.Contains(choices, value) {
		s.Errorf(key, "unknown value %q%s", value, suggest.Hint(value, choices))
	}
}

func (c *Config) checkSite() {
	if !validSite.MatchString(c.Site.ID) {
		c.Rest.Errorf("site.id", `must be 1 to 64 ASCII letters, digits, ".", "-" and "_", such as line1`)
	}
}

// DefaultStoreDir may be relative to the configuration file.
func DefaultStoreDir() string {
	stateDir, _, _ := strings.Cut(os.Getenv("STATE_DIRECTORY"), ":")
	return cmp.Or(stateDir, "data")
}

func (c *Config) checkStore() {
	s := &c.Store
	s.Dir = c.Rest.Path(cmp.Or(s.Dir, DefaultStoreDir()))
	c.Rest.checkChoice("store.when_full", s.WhenFull, "block", "drop_oldest")
	if c.Rest.Has("store.max_size") && s.MaxSize < 1<<20 {
		c.Rest.Errorf("store.max_size", "must be at least 1MiB")
	}
	if s.CommitEvery < time.Millisecond || s.CommitEvery > time.Minute {
		c.Rest.Errorf("store.commit_every", "must be from 1ms to 1m")
	}
}

func (c *Config) checkSources() {
	switch {
	case c.Central != nil:
		c.checkCentral()
	case !c.Rest.Has("sources") && !c.Rest.Has("sql"):
		c.Rest.Errorf("sources", "at least one source is required; write `sources: {}` to add them in the web UI")
	case len(c.Sources) == 0:
		c.Rest.Warnf("sources", "there is no source yet, so nothing is collected")
	}
	writers := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Sources)) {
		s := c.Sources[name]
		if s.check(name); c.WriterOf(s.To) != "" || s.To == DeadLetterStream {
			s.Options.Errorf("to", "the gateway itself writes the stream %s, so a source cannot", s.To)
		}
		if other, shared := writers[s.To]; shared && (s.Temporary() || c.Sources[other].Temporary()) {
			s.Options.Errorf("to", "the source %s writes the stream %s too, and a temporary stream has only one source", other, s.To)
		} else if shared && s.WhenFull != c.Sources[other].WhenFull {
			s.Options.Errorf("when_full", "must be the same as that of the source %s, which writes the stream %s too", other, s.To)
		}
		c.Sources[name], writers[s.To] = s, name
	}
}

// check fills in a source's defaults, and checks what concerns it alone.
func (s *Source) check(name string) {
	s.To, s.Timestamps = cmp.Or(s.To, DefaultStream), cmp.Or(s.Timestamps, "device")
	s.Options.checkName("", name)
	s.Options.checkName("to", s.To)
	s.Options.checkChoice("timestamps", s.Timestamps, "device", "receipt")
	s.Options.checkChoice("when_full", cmp.Or(s.WhenFull, "block"), "block", "drop_oldest")
}

// StreamNames returns every stream that something writes.
func (c *Config) StreamNames() []string {
	names := append(slices.Collect(maps.Keys(c.Streams)), DeadLetterStream)
	if c.Central != nil {
		names = append(names, DefaultStream)
	}
	for _, s := range c.Sources {
		names = append(names, s.To)
	}
	for _, s := range c.Streams {
		names = append(names, s.Outputs()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// checkFrom returns the streams that something reads. A trial has no key.
func (c *Config) checkFrom(key string, from []string) []string {
	isTrial := key == ""
	if len(from) == 0 {
		from = []string{DefaultStream}
	}
	for i, name := range from {
		if key := joinKeys(key, fmt.Sprint("from.", i)); slices.Index(from, name) < i {
			c.Rest.Errorf(key, "%s is given twice", name)
		} else if c.Sources[name].Temporary() && !isTrial {
			c.Rest.Errorf(key, "the stream %s is temporary, so only a trial can read it", name)
		} else if (len(c.Sources) > 0 || c.Central != nil || c.Rest.Has("sql") && name != DefaultStream) && !c.incomplete && !slices.Contains(c.StreamNames(), name) {
			c.Rest.Errorf(key, "nothing writes a stream %q%s", name, suggest.Hint(name, c.StreamNames()))
		}
	}
	return from
}

func (c *Config) checkSinks() {
	for name, s := range c.Sinks {
		key := "sinks." + name
		c.checkName(key, name)
		s.From, s.Start = c.checkFrom(key, s.From), cmp.Or(s.Start, "earliest")
		if _, err := time.Parse(time.RFC3339, s.Start); err != nil && s.Start != "earliest" && s.Start != "latest" {
			c.Rest.Errorf(key+".start", "%q is not earliest, latest, or a time such as 2026-01-01T00:00:00Z", s.Start)
		}
		if _, exists := c.Sinks[s.RenamedFrom]; exists {
			c.Rest.Errorf(key+".renamed_from", "there is still a sink %s", s.RenamedFrom)
		}
		c.Sinks[name] = s
	}
}
