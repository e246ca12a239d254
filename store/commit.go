package store

import (
	"context"
	"slices"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/store/internal/disk"
	"github.com/taglift/taglift/store/internal/segment"
)

// saveEvery is how far the saved cursors may lag, and so bounds the resends
// after a crash.
const saveEvery = 5 * time.Second

// writer is the state of the one goroutine that writes and deletes segments.
type writer struct {
	queue     pending // taken for a commit, and not yet durable
	frame     []byte
	failure   error // of the last commit
	unsettled bool  // the segments that were found at the start are not yet synced
}

func (s *Store) run(ctx context.Context) {
	save := time.NewTicker(saveEvery)
	defer save.Stop()
	var pause backoff.Backoff
	for ctx.Err() == nil {
		s.noteTurn()
		if s.writer.failure != nil {
			_ = s.Save() // It logs a failure, and the next call tries again.
			if pause.Wait(ctx) == nil {
				s.commit()
			}
		} else {
			pause.Reset()
			select {
			case <-s.due.C:
				s.commit()
			case <-s.urgent:
				s.commit()
			case <-save.C:
				_ = s.Save()
			case <-s.moved:
			case <-ctx.Done():
			}
		}
		s.reclaim()
	}
}

func (s *Store) noteTurn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turned = time.Now()
}

// Silence returns how long ago the writer last looked for work, which it does
// every few seconds even while the disk is full or failing. It is 0 before Start.
func (s *Store) Silence() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turned.IsZero() {
		return 0
	}
	return time.Since(s.turned)
}

// commit writes all that is pending. What it cannot write stays at the head of
// the queue, for the next call.
func (s *Store) commit() {
	w := &s.writer
	if w.failure = s.settle(); w.failure != nil {
		return
	}
	s.takePending()
	for len(w.queue.groups) > 0 {
		g := w.queue.groups[0]
		if err := s.write(g); err == nil {
			w.queue.groups = slices.Delete(w.queue.groups, 0, 1)
			s.recycle(g)
		} else if !disk.IsFull(err) || !s.evict() {
			w.failure = err
			return
		}
	}
	for _, durable := range w.queue.durable {
		durable()
	}
	w.queue.durable = nil
}

func (s *Store) takePending() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.due.Stop()
	for _, g := range s.pending.groups {
		g.log.filling = nil
	}
	queue := &s.writer.queue
	queue.groups = append(queue.groups, s.pending.groups...)
	queue.durable = append(queue.durable, s.pending.durable...)
	s.pending = pending{}
	s.broadcast()
}

// write makes a group durable, as one frame, and then shows it to readers.
//
// After a failure the file is given up: the kernel may have marked its pages
// clean, so a second fsync would prove nothing. The next attempt starts a
// segment at the same offset, which overrides whatever the old one holds there.
func (s *Store) write(g *group) error {
	l, w := g.log, &s.writer
	name, isNew := s.nextSegment(l)
	if isNew {
		l.seal()
		file, err := s.folder.Create(name.String())
		if err != nil {
			return err
		}
		l.file, l.encoder = file, segment.NewEncoder(name.Header, s.site, l.name, &s.pool)
	}
	w.frame = l.encoder.Append(w.frame[:0], g.messages, g.note)
	started := time.Now()
	written, err := l.file.Write(w.frame)
	if err == nil {
		err = l.file.Sync()
	}
	if err == nil && isNew {
		err = s.folder.Sync()
	}
	took := time.Since(started)
	s.log.Debug("store.commit", "took", took, "stream", l.name, "messages", len(g.messages), "bytes", written, "error", err)
	if err != nil {
		if l.seal(); isNew && s.folder.Remove(name.String()) == nil {
			return err
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if isNew {
		s.addSegment(segmentFile{Name: name, file: name.String()})
	}
	// What a failed write left takes room, although it holds no offset.
	l.segments[len(l.segments)-1].size += int64(written)
	l.size += int64(written)
	if err != nil {
		return err
	}
	l.grow(l.end + uint64(len(g.messages)))
	s.totals.Commits++
	s.totals.BytesWritten += uint64(written)
	s.totals.SyncTime += took
	s.totals.countSync(took)
	return nil
}

// nextSegment returns a new segment's name, if the log needs one.
func (s *Store) nextSegment(l *Log) (segment.Name, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.file != nil && l.segments[len(l.segments)-1].size < s.limits.segmentSize(l) {
		return segment.Name{}, false
	}
	s.sequence++
	return segment.Name{Stream: l.name, Sequence: s.sequence, Header: segment.Header{Epoch: s.epoch, Base: l.end}}, true
}

// seal stops appending to the last segment.
func (l *Log) seal() {
	if l.file != nil {
		l.file.Close()
	}
	l.file, l.encoder = nil, nil
}
