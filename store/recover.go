package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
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
	s.sortSegments()
	s.writer.failure = s.syncFound()
	s.writer.unsettled = s.writer.failure != nil
	if err := s.findEnds(!s.writer.unsettled); err != nil {
		return err
	}

	if s.facts.values, err = s.db.Load(); err != nil {
		s.log.Warn("cannot read all of the cursors; some messages may be sent again", "error", err)
	}
	s.amnesia = err != nil || len(s.facts.values) == 0 && s.sequence > 0
	for stream := range s.facts.under(endKeys) {
		l, end := s.logOf(stream), s.facts.number(endKeys+stream)
		if end > l.end && len(l.segments) > 0 && !s.writer.unsettled {
			s.log.Error("the last messages of a stream are damaged or missing", "stream", stream, "messages", end-l.end)
		}
		l.grow(end)
	}
	s.restoreCursors()
	s.forgetRemovals()
	return nil
}

// settle finishes a recovery whose fsyncs failed.
func (s *Store) settle() error {
	if !s.writer.unsettled {
		return nil
	}
	err := s.syncFound()
	if err == nil {
		err = s.findEnds(true)
	}
	s.writer.unsettled = err != nil
	return err
}

// syncFound makes what can be read the same as what is on disk. A killed process
// may have left names and frames that only the page cache holds, and after a
// failed fsync the cache may hold frames that will never be written.
func (s *Store) syncFound() error {
	err := s.folder.Sync()
	for _, l := range s.allLogs() {
		if err == nil && len(l.segments) > 0 {
			err = s.syncSegment(l.segments[len(l.segments)-1].file)
		}
	}
	return err
}

func (s *Store) syncSegment(name string) error {
	file, err := s.folder.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Sync(); err != nil {
		return err
	}
	file.DropCache()
	return nil
}

func (s *Store) addSegment(seg segmentFile) {
	l := s.logOf(seg.Stream)
	l.segments, l.size = append(l.segments, seg), l.size+seg.size
	s.sequence = max(s.sequence, seg.Sequence)
}

func (s *Store) sortSegments() {
	for _, l := range s.logs {
		slices.SortFunc(l.segments, func(a, b segmentFile) int {
			return cmp.Or(cmp.Compare(a.Base, b.Base), cmp.Compare(a.Sequence, b.Sequence))
		})
	}
}

// findEnds scans each log's last segment. Unless that is synced, its last frame
// is held back: every other was durable before the next was written.
func (s *Store) findEnds(synced bool) error {
	for _, l := range s.allLogs() {
		if len(l.segments) == 0 {
			continue
		}
		seg := l.segments[len(l.segments)-1]
		last, err := s.lastFrame(seg)
		if err != nil {
			return fmt.Errorf("%s: %w", seg.file, err)
		}
		s.mu.Lock()
		if l.grow(last.First); synced {
			l.grow(last.First + last.Count)
		}
		s.mu.Unlock()
	}
	return nil
}

// lastFrame returns an empty frame at the base if the segment has none.
func (s *Store) lastFrame(seg segmentFile) (last segment.Frame, err error) {
	file, err := s.folder.Open(seg.file)
	if err != nil {
		return last, err
	}
	defer file.Close()
	scanner, err := segment.NewScanner(disk.SkipBadSectors{File: file}, seg.Header)
	for last.First = seg.Base; err == nil; {
		var f segment.Frame
		if f, err = scanner.Next(seg.size); err == nil && f.First >= last.First {
			last = f
		}
	}
	if !errors.Is(err, io.EOF) {
		return last, err
	}
	if torn := seg.size - scanner.Position(); torn > 0 {
		s.log.Info("ignoring the end of an unfinished commit", "segment", seg.file, "bytes", torn)
	}
	return last, nil
}
