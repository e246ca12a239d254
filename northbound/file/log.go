package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/internal/fsutil"
	"github.com/taglift/taglift/northbound"
)

var errNotALog = errors.New("is not an RDF Message Log that this sink wrote; move it away, or choose another path")

// Probe implements northbound.Prober. It leaves the log alone, as a running
// gateway may be writing it, and tries the nearest folder that exists.
func (s *sink) Probe(context.Context) (string, error) {
	dir := filepath.Dir(s.Path)
	for _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	trial, err := os.CreateTemp(dir, ".taglift-probe-")
	if err != nil {
		return "", &northbound.ConfigError{Err: fmt.Errorf("no file can be made in %s: %w", dir, errors.Unwrap(err))}
	}
	return "files can be written in " + dir, errors.Join(trial.Close(), os.Remove(trial.Name()))
}

// open opens or makes the log, and leaves it ending in a whole message.
func (s *sink) open() (err error) {
	dir := filepath.Dir(s.Path)
	if err := fsutil.MkdirAll(dir); err != nil {
		return err
	}
	if s.file, err = os.OpenFile(s.Path, os.O_RDWR|os.O_CREATE, 0o640); err != nil {
		return err
	}
	if err = errors.Join(s.mend(), fsutil.SyncDir(dir)); err != nil {
		s.Close()
	}
	return err
}

func (s *sink) mend() error {
	if err := lock(s.file); err != nil {
		return fmt.Errorf("%s is being written by another sink: %w", s.Path, err)
	}
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	size := info.Size()
	start := make([]byte, min(size, int64(len(s.header))))
	if _, err := s.file.ReadAt(start, 0); err != nil {
		return err
	}
	if !bytes.Equal(start, s.header) {
		// The header is synced alone, so only a file that is no longer can be torn in it.
		if size > int64(len(s.header)) || !bytes.HasPrefix(s.header, bytes.TrimRight(start, "\x00")) {
			return fmt.Errorf("%s %w", s.Path, errNotALog)
		}
		s.size = 0
		return s.append(s.header)
	}
	if s.size, err = s.wholeMessages(size); err != nil || s.size == size {
		return err
	}
	s.log.Warn("dropped the torn end of the file; its messages are sent again", "path", s.Path, "bytes", size-s.size)
	return errors.Join(s.file.Truncate(s.size), s.file.Sync())
}

// append adds text durably. After a failure it takes back what it can, since
// a later fsync would not cover what a failed one has lost.
func (s *sink) append(text []byte) error {
	_, err := s.file.WriteAt(text, s.size)
	if err == nil {
		err = s.file.Sync()
	}
	if err != nil {
		_ = s.file.Truncate(s.size)
		return err
	}
	s.size += int64(len(text))
	return nil
}

// rotate renames out.trig to out.000001.trig, or the next free number, and
// starts a new file. It then deletes the oldest that are not to be kept.
func (s *sink) rotate() error {
	ext := filepath.Ext(s.Path)
	stem := strings.TrimSuffix(s.Path, ext) + "."
	name := func(n uint64) string { return fmt.Sprintf("%s%06d%s", stem, n, ext) }
	entries, err := os.ReadDir(filepath.Dir(s.Path))
	if err != nil {
		return err
	}
	var numbers []uint64
	var last uint64
	for _, entry := range entries {
		digits := strings.TrimSuffix(strings.TrimPrefix(entry.Name(), filepath.Base(stem)), ext)
		if n, err := strconv.ParseUint(digits, 10, 63); err == nil && filepath.Base(name(n)) == entry.Name() {
			numbers, last = append(numbers, n), max(last, n)
		}
	}
	s.Close()
	if err := os.Rename(s.Path, name(last+1)); err != nil {
		return err
	}
	slices.Sort(numbers)
	for ; s.Keep > 0 && len(numbers) >= s.Keep; numbers = numbers[1:] {
		if err := os.Remove(name(numbers[0])); err != nil {
			s.log.Warn("cannot delete an old file", "error", err)
		}
	}
	return s.open()
}
