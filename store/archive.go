package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store/internal/disk"
	"github.com/taglift/taglift/store/internal/segment"
)

// Inspect returns the logs in some stores' folders, folders of segments or bare
// segment files, to be read only. It takes no lock and changes nothing, so it
// works beside a running gateway. Damage is logged.
//
// Each folder gives logs of its own, and so do the bare files of each site, so
// two logs may have one name.
func Inspect(paths []string, log *slog.Logger) (logs []*Log, err error) {
	archives := map[string][]segmentFile{}
	for _, path := range paths {
		owner, segments, err := segmentsAt(path)
		if err != nil {
			return nil, err
		}
		archives[owner] = append(archives[owner], segments...)
	}
	for _, owner := range slices.Sorted(maps.Keys(archives)) {
		s := newStore(anywhere{}, log)
		s.closed, s.inspected = true, true
		for _, seg := range archives[owner] {
			s.addSegment(seg)
		}
		s.sortSegments()
		if err := s.findEnds(true); err != nil {
			return nil, err
		}
		logs = append(logs, s.allLogs()...)
	}
	return logs, nil
}

// segmentsAt returns a folder's segments and its path, or a file and its site.
func segmentsAt(path string) (owner string, segments []segmentFile, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", nil, err
	}
	if !info.IsDir() {
		name, isNamed := segment.ParseName(info.Name())
		id, header, err := identify(path, info.Size(), name.Header)
		if err != nil && !isNamed {
			return "", nil, fmt.Errorf("%s: %w", path, err)
		}
		if !isNamed {
			name = segment.Name{Stream: id.Stream, Header: header}
		}
		return "site " + id.Site, []segmentFile{{name, path, info.Size()}}, nil
	}
	for _, dir := range []string{path, filepath.Join(path, logFolder)} {
		sizes, err := disk.Dir(dir).List()
		if err != nil {
			return "", nil, err
		}
		for file, size := range sizes {
			if name, ok := segment.ParseName(file); ok {
				segments = append(segments, segmentFile{name, filepath.Join(dir, file), size})
			}
		}
	}
	return "folder " + filepath.Clean(path), segments, nil
}

// identify finds out from its content whose a segment is.
func identify(path string, size int64, named segment.Header) (message.ID, segment.Header, error) {
	file, err := os.Open(path)
	if err != nil {
		return message.ID{}, named, err
	}
	defer file.Close()
	scanner, err := segment.NewScanner(disk.SkipBadSectors{File: file}, named)
	for decoder := segment.NewDecoder(named, nil); err == nil; {
		var f segment.Frame
		f, err = scanner.Next(size)
		decoder.Learn(f)
		if id, ok := decoder.Origin(); ok {
			return id, scanner.Header, nil
		}
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("this is not a segment of a store, or holds no message")
	}
	return message.ID{}, named, err
}

// anywhere is a read-only Folder whose names are whole paths.
type anywhere struct{ disk.Dir }

func (anywhere) Create(string) (disk.File, error) { return nil, fs.ErrPermission }
