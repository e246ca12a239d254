package pipeline

import (
	"cmp"
	"fmt"
	"strings"
)

// Problem is something that needs attention.
type Problem struct {
	// About is source, tag, stream, sink, backlog, store, configuration, fleet, clock or web.
	About string `json:"about"`
	// Name is that of the source, stream or sink; for a tag, of its source.
	Name   string `json:"name,omitempty"`
	Cause  string `json:"cause"`
	Remedy string `json:"remedy,omitempty"`
}

// String returns the problem as "source NAME: cause; remedy".
func (p Problem) String() string {
	text := p.Cause
	if p.Remedy != "" {
		text += "; " + p.Remedy
	}
	switch {
	case p.Name == "":
		return text
	case p.About == "tag":
		p.About = "source"
	case p.About == "backlog":
		p.About = "sink"
	}
	return p.About + " " + p.Name + ": " + text
}

// Problems returns all that needs attention, the gravest first.
func (s *Status) Problems() (problems []Problem) {
	add := func(p Problem) {
		if p.Cause != "" {
			problems = append(problems, p)
		}
	}
	if s.Store.Blocked != "" {
		add(Problem{"store", "", "the sources are blocked, as " + s.Store.Blocked, "get the sinks delivering, raise store.max_size, or mend the disk"})
	}
	if s.Store.CursorError != "" {
		add(Problem{"store", "", "the cursors cannot be saved: " + s.Store.CursorError, "check the disk for room, errors and a read-only mount"})
	}
	if s.ReloadError != "" {
		add(Problem{"configuration", "", "the configuration on disk was refused, and an older one is running:\n" + s.ReloadError, "mend it, or roll back"})
	}
	if s.Fleet != nil {
		problems = append(problems, s.Fleet.Problems...)
	}
	if s.Clock.Doubted {
		add(s.Clock.problem())
	}
	for _, c := range s.Certificates {
		add(c.problem(s.Clock.Time))
	}
	for _, orphan := range s.Orphans {
		add(orphan.problem())
	}
	for _, name := range sortedKeys(s.Sinks) {
		sink := s.Sinks[name]
		add(reported("sink", name, sink.Error, sink.remedy()))
		for _, stream := range sortedKeys(sink.Streams) {
			if b := sink.Streams[stream]; b.Dropped+b.Damaged > 0 {
				add(Problem{
					"backlog", name, fmt.Sprintf("never got some of %s: %d dropped for room, %d damaged on disk", stream, b.Dropped, b.Damaged),
					"a larger store.max_size outlasts a longer outage, and `gateway store verify` looks for damage",
				})
			}
		}
	}
	for _, name := range sortedKeys(s.Streams) {
		add(reported("stream", name, s.Streams[name].Error, ""))
		if stream := s.Streams[name]; stream.Failing {
			add(Problem{"stream", name, "a run has failed, on " + stream.LastFault, "mend what it names; if that is a limit, narrow the query or the shapes, or raise it"})
		}
	}
	for _, name := range sortedKeys(s.Sources) {
		add(reported("source", name, s.Sources[name].Error, "check the device or broker, and test the connection"))
	}
	for _, name := range sortedKeys(s.Sources) {
		warnings := s.Sources[name].Warnings
		for _, subject := range sortedKeys(warnings) {
			p := reported("tag", name, warnings[subject], "")
			p.Cause = subject + ": " + p.Cause
			add(p)
		}
	}
	return problems
}

// reported makes a problem of a part's own words, which end in "; " and a remedy
// where it knows one.
func reported(about, name, text, otherRemedy string) Problem {
	cause, remedy, _ := strings.Cut(text, "; ")
	return Problem{about, name, cause, cmp.Or(remedy, otherRemedy)}
}

func (s SinkStatus) remedy() string {
	switch {
	case s.Paused:
		return "mend the sink's settings or the broker's permissions; its messages wait in the store"
	case s.Up:
		return "its messages wait in the store; if this lasts, check the broker's limits"
	}
	return "check the uplink, the address and the broker; its messages wait in the store"
}

func (o Orphan) problem() Problem {
	return Problem{
		"backlog", o.Sink, fmt.Sprintf("no longer reads %s, and its backlog (%d waiting) will fill the store", o.Stream, o.Waiting),
		fmt.Sprintf("have the sink read it again, give its successor `renamed_from: %[1]s`, or run `gateway forget %[1]s`", o.Sink),
	}
}
