package store

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/taglift/taglift/store/internal/disk"
	"github.com/taglift/taglift/store/internal/segment"
)

// Inspect returns the logs in some stores' folders, folders of segments or bare
// segment files, to be read only. It takes no lock and changes nothing, so it
// works beside a running gateway. Damage is logged.
func Inspect(paths []string, log *slog.Logger) ([]*Log, error) {
	s := newStore(anywhere{}, log)
	s.closed = true
	for _, path := range paths {
		if err := s.addPath(path); err != nil {
			return nil, err
		}
	}
	if err := s.findEnds(); err != nil {
		return nil, err
	}
	return s.allLogs(), nil
}

func (s *Store) addPath(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		name, ok := segment.ParseName(info.Name())
		if !ok {
			if name, err = identify(path, info.Size()); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		s.addSegment(segmentFile{Name: name, file: path, size: info.Size()})
		return nil
	}
	for _, dir := range []string{path, filepath.Join(path, logFolder)} {
		sizes, err := disk.Dir(dir).List()
		if err != nil {
			return err
		}
		for file, size := range sizes {
			if name, ok := segment.ParseName(file); ok {
				s.addSegment(segmentFile{Name: name, file: filepath.Join(dir, file), size: size})
			}
		}
	}
	return nil
}

// identify finds out from its content what a renamed segment is.
func identify(path string, size int64) (segment.Name, error) {
	file, err := os.Open(path)
	if err != nil {
		return segment.Name{}, err
	}
	defer file.Close()
	scanner, err := segment.NewScanner(file, segment.Header{})
	if err != nil {
		return segment.Name{}, err
	}
	decoder := segment.NewDecoder(scanner.Header, new(segment.Pool))
	for !scanner.HeaderDamaged {
		f, err := scanner.Next(size)
		if err != nil {
			break
		}
		decoder.Learn(f)
		if messages, _, err := decoder.Decode(f); err == nil {
			return segment.Name{Stream: messages[0].ID.Stream, Header: scanner.Header}, nil
		}
	}
	return segment.Name{}, errors.New("this is not a segment of a store, or holds no message")
}

// anywhere is a read-only Folder whose names are whole paths.
type anywhere struct{ disk.Folder }

func (anywhere) Open(path string) (disk.File, error) { return os.Open(path) }
func (anywhere) Create(string) (disk.File, error)    { return nil, fs.ErrPermission }
