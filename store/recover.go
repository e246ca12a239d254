package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/taglift/taglift/store/internal/disk"
	"github.com/taglift/taglift/store/internal/segment"
)

// recover finds the logs and their ends. It reads only each log's last segment,
// and changes no file: the next segment's base is what cuts off a torn tail.
func (s *Store) recover() error {
	sizes, err := s.folder.List()
	if err != nil {
		return err
	}
	for file, size := range sizes {
		if name, ok := segment.ParseName(file); ok {
			s.addSegment(segmentFile{Name: name, file: file, size: size})
		} else if strings.HasSuffix(file, damagedSuffix) {
			s.setAside++
		}
	}
	if err := s.findEnds(); err != nil {
		return err
	}
	// A killed process may have left names and frames that only the page cache
	// holds. No sink may see them until they are on disk.
	if len(sizes) > 0 {
		err = s.folder.Sync()
	}
	for _, l := range s.logs {
		err = errors.Join(err, l.syncLast())
	}
	if err != nil {
		s.log.Warn("cannot sync the recovered segments", "error", err)
	}

	s.loadFacts()
	for stream := range s.facts.under(endKeys) {
		l := s.logOf(stream)
		if end := s.facts.number(endKeys + stream); end > l.end {
			if len(l.segments) > 0 {
				s.log.Error("the last messages of a stream are damaged or missing", "stream", stream, "messages", end-l.end)
			}
			l.end = end
		}
	}
	s.restoreCursors()
	for _, l := range s.logs {
		for _, c := range l.cursors {
			l.end = max(l.end, c.offset) // Or the cursor would skip new messages.
		}
	}
	return nil
}

func (s *Store) loadFacts() {
	values, err := s.db.Load()
	s.facts = facts{values: values, unsaved: map[string][]byte{}}
	if err != nil {
		s.log.Warn("cannot read all of the cursors; some messages may be sent again", "error", err)
		s.facts.unsaved = maps.Clone(values)
	}
}

func (s *Store) addSegment(seg segmentFile) {
	l := s.logOf(seg.Stream)
	l.segments, l.size = append(l.segments, seg), l.size+seg.size
	s.sequence = max(s.sequence, seg.Sequence)
}

// findEnds puts each log's segments in order, and scans the last.
func (s *Store) findEnds() error {
	for _, l := range s.logs {
		slices.SortFunc(l.segments, func(a, b segmentFile) int {
			return cmp.Or(cmp.Compare(a.Base, b.Base), cmp.Compare(a.Sequence, b.Sequence))
		})
		last := l.segments[len(l.segments)-1]
		if err := l.findEnd(last); err != nil {
			return fmt.Errorf("%s: %w", last.file, err)
		}
	}
	return nil
}

func (l *Log) findEnd(last segmentFile) error {
	file, err := l.store.folder.Open(last.file)
	if err != nil {
		return err
	}
	defer file.Close()
	scanner, err := segment.NewScanner(disk.SkipBadSectors{File: file}, last.Header)
	for l.end = last.Base; err == nil; {
		var f segment.Frame
		if f, err = scanner.Next(last.size); err == nil {
			l.end = max(l.end, f.First+f.Count)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if torn := last.size - scanner.Position(); torn > 0 {
		l.store.log.Info("ignoring the end of an unfinished commit", "segment", last.file, "bytes", torn)
	}
	return nil
}

func (l *Log) syncLast() error {
	file, err := l.store.folder.Open(l.segments[len(l.segments)-1].file)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}
