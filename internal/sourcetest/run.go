// Package sourcetest runs a source under the real supervisor and records what
// it yields. It also holds the suite that every source must pass.
package sourcetest

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// Config describes a source under test.
type Config struct {
	Options string // YAML, without `type`
	Name    string // default: its type
	Tags    []southbound.Tag
	Dir     string // default: a new temporary folder
	Probe   bool
	// CommitEvery is how long acknowledgements wait unless the source calls
	// Flush. The default is 10 ms.
	CommitEvery time.Duration
}

// New makes a source. The error lists the problems as `gateway check` would,
// with the options in gateway.yaml and the tags from line 2 of tags.csv.
func New(t testing.TB, connector southbound.Connector, c Config) (southbound.Source, error) {
	t.Helper()
	if c.Dir == "" {
		c.Dir = t.TempDir()
	}
	var report config.Report
	options := config.Parse(filepath.Join(c.Dir, "gateway.yaml"), c.Options, &report)
	if options == nil {
		return nil, report.Err()
	}
	tags := make([]southbound.Tag, len(c.Tags))
	for i, row := range c.Tags {
		row.Errorf = func(format string, args ...any) { report.Errorf("tags.csv", i+2, format, args...) }
		tags[i] = row
	}
	source := connector.New(southbound.Setup{
		Name: cmp.Or(c.Name, connector.Type), Site: "test", Options: options, Tags: tags, Dir: c.Dir, Probe: c.Probe, Log: logger(t),
		Describe: func(address string, _ *tag.Meta) southbound.Tag { return southbound.Tag{Address: address} },
	})
	return source, report.Err()
}

// Run is a source that is running.
type Run struct {
	*Recorder
	Source     southbound.Source
	Supervisor *southbound.Supervisor
	// Stop ends the source cleanly, as the end of the test also does.
	Stop func()
}

// Start makes a source and runs it.
func Start(t testing.TB, connector southbound.Connector, c Config) *Run {
	t.Helper()
	source, err := New(t, connector, c)
	if err != nil {
		t.Fatal(err)
	}
	recorder := newRecorder(t, c.CommitEvery)
	supervisor := southbound.NewSupervisor(source, recorder, time.Time{}, logger(t))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		supervisor.Run(ctx)
	}()
	stop := func() {
		cancel()
		<-done
		recorder.close()
	}
	t.Cleanup(stop)
	return &Run{Recorder: recorder, Source: source, Supervisor: supervisor, Stop: stop}
}

// WaitUp waits until the source is up, or down.
func (r *Run) WaitUp(up bool) {
	r.t.Helper()
	r.wait(fmt.Sprintf("up to be %v", up), func() bool { return r.Supervisor.Status().Up == up })
}

func logger(t testing.TB) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }
