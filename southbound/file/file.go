// Package file reads a file or standard input: an RDF Message Log, or a payload
// on each line.
package file

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/internal/consume"
	"github.com/taglift/taglift/southbound/payload"
)

// Connector returns the source type "file".
func Connector() southbound.Connector {
	return southbound.Connector{Type: "file", New: newFile, Listens: true, Datasource: "path"}
}

// Stdin returns the source type "stdin", which reads r.
func Stdin(r io.Reader) southbound.Connector {
	in := newPump(func() (io.ReadCloser, error) { return io.NopCloser(r), nil })
	return southbound.Connector{Type: "stdin", Listens: true, New: func(setup southbound.Setup) southbound.Source {
		var o payload.Options
		setup.Options.Decode(&o)
		s := newSource(setup, consume.Options{Options: o, Mode: consume.Live, Start: "earliest"}, "standard input")
		s.address = "stdin"
		s.Open = func(context.Context, *southbound.Output) (consume.Link[position], bool, error) {
			return s.openStream(in)
		}
		return s
	}}
}

type options struct {
	consume.Options
	Path string `yaml:"path"`
	// Follow waits for more at the file's end, and goes on with a file that replaces it.
	Follow bool `yaml:"follow"`
}

type source struct {
	consume.Source[position]
	path    string // as errors name it
	address string // starts those of its readings
	// syntax is nil if each line is a payload. header then says that the first names the columns.
	syntax        *message.Format
	header        bool
	follow, probe bool
	marks         *consume.Marks[position]
	// failure is what ended a stream, which cannot be read again.
	failure error
}

func newFile(setup southbound.Setup) southbound.Source {
	o, report := options{Follow: setup.Dir != ""}, setup.Options
	o.Start = "earliest"
	report.Decode(&o)
	if o.Path == "" {
		report.Errorf("path", "is required")
	}
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(o.Path), ".gz"), ".zst")
	if format, _, err := message.FormatOf(name); err == nil && o.Format == "" && filepath.Ext(name) != "" && !describesPayloads(report) {
		o.Format = format.String()
	}
	s := newSource(setup, o.Options, report.Path(o.Path))
	if !s.Start.Time.IsZero() {
		report.Errorf("start", "a file has no times; give earliest, latest, or how many messages or lines to skip")
	}
	s.address, s.follow, s.Open, s.CommitEvery = name, o.Follow, s.openFile, consume.SaveEvery
	if s.marks = consume.NewMarks[position](setup, s.Plan); s.probe {
		s.Start = consume.Start{}
	}
	return s
}

func describesPayloads(report southbound.Options) bool {
	return report.Has("time") || report.Has("records") || report.Has("schema") || report.Has("delimited")
}

func newSource(setup southbound.Setup, o consume.Options, path string) *source {
	s := &source{path: path, header: o.Delimited != nil && o.Delimited.Header, probe: setup.Probe}
	s.Plan = o.Plan(setup, nil, consume.Offsets{Pattern: `\d{1,18}`, Example: "100"})
	var format message.Format
	if format.UnmarshalText([]byte(o.Format)) == nil {
		if s.syntax = &format; format == message.JSONLD { // A document is a log of one.
			format = message.NDJSONLD
		}
	}
	if o.Format == "binary" || o.Format == "protobuf" || o.Binary != nil || o.Protobuf != nil {
		setup.Options.Errorf("format", "a file holds one payload a line, so they cannot be binary")
	}
	return s
}

// unreadable is a fault of the input, and not of a link.
func unreadable(err error) error {
	return &southbound.Fault{Step: southbound.StepFirstValue, Err: err, Remedy: "check the file, and its path and format"}
}
