// Package file writes an RDF Message Log to a file or to standard output.
package file

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"syscall"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
)

// Connector returns the connector for sinks of type "file".
func Connector() northbound.Connector { return northbound.Connector{Type: "file", New: newSink} }

type options struct {
	Path string `yaml:"path"`
	// MaxSize is the size at which the file is set aside; 0 for never.
	MaxSize int64 `yaml:"max_size,size"`
	// Keep is how many files that were set aside are kept; 0 for all.
	Keep int `yaml:"keep"`
}

type sink struct {
	options
	format message.Format
	header []byte
	log    *slog.Logger

	file *os.File // nil after a failure
	size int64
	// hasData says that the log that was last written to holds more than context.
	hasData bool
}

func newSink(setup northbound.Setup) northbound.Sink {
	s := &sink{format: setup.Settings.Format, header: logHeader(setup), log: setup.Log}
	o := setup.Options
	o.Decode(&s.options)
	if s.Path = o.Path(s.Path); s.Path == "" {
		o.Errorf("path", "is required")
	} else if info, err := os.Stat(s.Path); err == nil && !info.Mode().IsRegular() {
		o.Errorf("path", "%s is not a regular file", s.Path)
	}
	if o.Has("max_size") && s.MaxSize < 1<<10 {
		o.Errorf("max_size", "must be at least 1 KiB")
	}
	if o.Has("keep") && s.Keep < 1 {
		o.Errorf("keep", "must be at least 1; leave it out to keep every file")
	} else if o.Has("keep") && !o.Has("max_size") {
		o.Errorf("keep", "needs max_size")
	}
	return s
}

// logHeader returns the start of the log, and refuses settings that a log has no use for.
func logHeader(setup northbound.Setup) []byte {
	if setup.Settings.Batch != nil {
		setup.Options.Errorf("batch", "does not apply: this sink always writes one uncompressed RDF Message Log")
	}
	return message.NewRenderer(setup.Settings.Format).StartLog(nil)
}

func (s *sink) Open(context.Context) (northbound.Traits, error) {
	err := s.open()
	s.hasData = s.hasData || err == nil && s.size > int64(len(s.header))
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) || errors.Is(err, errNotALog) {
		err = &northbound.ConfigError{Err: err}
	}
	return northbound.Traits{LogEntries: true}, err
}

func (s *sink) Send(_ context.Context, records []northbound.Record) []northbound.Outcome {
	outcomes := make([]northbound.Outcome, len(records))
	n, err := s.write(records)
	for i := range outcomes {
		switch {
		case i < n:
			outcomes[i].Verdict = northbound.Accepted
		case errors.Is(err, northbound.ErrNeedsContext):
			outcomes[i] = northbound.Outcome{Verdict: northbound.Retry, Err: err}
		default:
			outcomes[i].Err = err
		}
	}
	return outcomes
}

// write appends the first n records durably, and says why it stopped there. It
// stops at each new file, which gets the context so that it can be read alone.
func (s *sink) write(records []northbound.Record) (n int, err error) {
	if err := s.followPath(); err != nil {
		return 0, err
	}
	if s.hasData && s.size == int64(len(s.header)) {
		s.hasData = false
		return 0, northbound.ErrNeedsContext
	}
	var text []byte
	hasData := s.hasData
	for _, r := range records {
		if hasData && s.MaxSize > 0 && s.size+int64(len(text)+len(r.Body)) > s.MaxSize {
			break
		}
		text, n = append(text, r.Body...), n+1
		hasData = hasData || !strings.HasPrefix(r.ID, message.Namespace+"context:")
	}
	if err := s.append(text); err != nil {
		return 0, err
	}
	if s.hasData = hasData; n == len(records) {
		return n, nil
	}
	if err := s.rotate(); err != nil {
		return n, err
	}
	s.hasData = false
	return n, northbound.ErrNeedsContext
}

// followPath opens the path again if someone has moved, deleted or cut the file.
func (s *sink) followPath() error {
	open, err := s.file.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Stat(s.Path); err == nil && os.SameFile(open, named) && open.Size() == s.size {
		return nil
	}
	s.Close()
	return s.open()
}

func (s *sink) Close() error {
	file := s.file
	if s.file = nil; file == nil {
		return nil
	}
	return file.Close()
}
