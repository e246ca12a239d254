// Package nats publishes to NATS, with JetStream or without.
package nats

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	brokernats "github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/northbound"
)

// Connector returns the connector for sinks of type "nats".
func Connector() northbound.Connector { return northbound.Connector{Type: "nats", New: newSink} }

type options struct {
	brokernats.Options
	Subject   string         `yaml:"subject"`
	JetStream *streamOptions `yaml:"jetstream"`
}

// streamOptions name a stream. All but the name and the domain apply only to
// one that has to be created.
type streamOptions struct {
	Name            string        `yaml:"name"`
	Domain          string        `yaml:"domain"`
	Subjects        []string      `yaml:"subjects"`
	Storage         string        `yaml:"storage"`
	Replicas        int           `yaml:"replicas"`
	MaxAge          time.Duration `yaml:"max_age"`
	MaxSize         int64         `yaml:"max_size,size"`
	Discard         string        `yaml:"discard"`
	DuplicateWindow time.Duration `yaml:"duplicate_window"`
}

// UnmarshalText reads the short form, which is the name alone.
func (s *streamOptions) UnmarshalText(text []byte) error {
	if s.Name = string(text); s.Name == "true" || s.Name == "false" {
		return errors.New("expected the name of a stream; leave it out for core NATS")
	}
	return nil
}

func newSink(setup northbound.Setup) northbound.Sink {
	var o options
	report := setup.Options
	report.Decode(&o)
	c := core{subject: parseSubject(o.Subject, setup.Site, report), dialer: o.Dialer(report, "taglift "+setup.Site+" "+setup.Name)}
	if o.JetStream == nil {
		return &c
	}
	return &stream{
		core: c, config: o.JetStream.config(c.subject, report), domain: o.JetStream.Domain,
		window: setup.Settings.MaxInFlight, log: setup.Log,
	}
}

func (s *streamOptions) config(subject *subject, report northbound.Options) jetstream.StreamConfig {
	brokernats.CheckStream(s.Name, s.Domain, report)
	choose := func(key, value string, known ...string) string {
		if value = cmp.Or(value, known[0]); !slices.Contains(known, value) {
			report.Errorf("jetstream."+key, "unknown value %q%s", value, suggest.Hint(value, known))
		}
		return value
	}
	config := jetstream.StreamConfig{
		Name: s.Name, Subjects: s.Subjects, Replicas: s.Replicas,
		MaxAge: s.MaxAge, MaxBytes: s.MaxSize, Duplicates: s.DuplicateWindow,
	}
	if choose("storage", s.Storage, "file", "memory") == "memory" {
		config.Storage = jetstream.MemoryStorage
	}
	if choose("discard", s.Discard, "old", "new") == "new" {
		config.Discard = jetstream.DiscardNew
	}
	if report.Has("jetstream.replicas") && (s.Replicas < 1 || s.Replicas > 5) {
		report.Errorf("jetstream.replicas", "must be from 1 to 5")
	}
	if s.MaxAge > 0 && s.DuplicateWindow > s.MaxAge {
		report.Errorf("jetstream.duplicate_window", "cannot be longer than max_age")
	}
	for _, pattern := range s.Subjects {
		if err := brokernats.CheckSubject(pattern, true); err != nil {
			report.Errorf("jetstream.subjects", "%q %v", pattern, err)
		}
	}
	if len(s.Subjects) == 0 && subject != nil {
		config.Subjects = []string{subject.forAllSites()}
	}
	return config
}
