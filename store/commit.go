package store

import (
	"context"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store/internal/disk"
	"github.com/taglift/taglift/store/internal/segment"
)

// saveEvery is how far the saved cursors may lag, and so bounds the resends
// after a crash.
const saveEvery = 5 * time.Second

// run is the one goroutine that writes and deletes segments.
func (s *Store) run(ctx context.Context) {
	save := time.NewTicker(saveEvery)
	defer save.Stop()
	c := committer{Store: s}
	for {
		select {
		case <-s.due.C:
			c.commit(ctx)
		case <-s.urgent:
			c.commit(ctx)
		case <-s.moved:
		case <-save.C:
			_ = s.Save() // It logs a failure, and the next tick tries again.
		case <-ctx.Done():
			c.commit(ctx)
			return
		}
		s.reclaim()
	}
}

// committer holds the buffers of the goroutine that commits.
type committer struct {
	*Store
	frame   []byte
	durable []func()
}

// commit writes all that is pending, and keeps trying until ctx ends.
func (c *committer) commit(ctx context.Context) {
	if c.failure() != nil {
		return // An earlier commit was given up, and none may overtake it.
	}
	for _, l := range c.takePending() {
		g, from := &l.writing, 0
		for _, cut := range g.cuts {
			if !c.persist(ctx, l, g.messages[from:cut], nil) {
				return
			}
			from = cut
		}
		if !c.persist(ctx, l, g.messages[from:], g.note) {
			return
		}
		g.reset()
	}
	for _, durable := range c.durable {
		durable()
	}
	clear(c.durable)
}

// persist returns false only if ctx ends while the disk is failing.
func (c *committer) persist(ctx context.Context, l *Log, messages []message.Message, note []byte) bool {
	var pause backoff.Backoff
	for {
		err := c.write(l, messages, note)
		if disk.IsFull(err) && c.evict() {
			continue
		}
		if c.setFailure(err); err == nil {
			return true
		}
		if pause.Wait(ctx) != nil {
			return false
		}
	}
}

// takePending returns the logs that have something to write.
func (c *committer) takePending() (logs []*Log) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.due.Stop()
	for _, l := range c.logs {
		if len(l.filling.messages) > 0 {
			l.filling, l.writing = l.writing, l.filling
			logs = append(logs, l)
		}
	}
	c.durable, c.pending = c.pending.durable, pending{durable: c.durable[:0]}
	c.broadcast()
	return logs
}

// write makes messages durable, as one frame, and then shows it to readers.
//
// After a failure the file is given up: the kernel may have marked its pages
// clean, so a second fsync would prove nothing. The next attempt starts a
// segment at the same offset, which overrides whatever the old one holds there.
func (c *committer) write(l *Log, messages []message.Message, note []byte) error {
	name, isNew := c.nextSegment(l)
	if isNew {
		l.seal()
		file, err := c.folder.Create(name.String())
		if err != nil {
			return err
		}
		l.file, l.encoder = file, segment.NewEncoder(name.Header, c.site, l.name, &c.pool)
	}
	c.frame = l.encoder.Append(c.frame[:0], messages, note)
	started := time.Now()
	_, err := l.file.Write(c.frame)
	if err == nil {
		err = l.file.Sync()
	}
	if err == nil && isNew {
		err = c.folder.Sync()
	}
	if err != nil {
		l.seal()
		if isNew {
			_ = c.folder.Remove(name.String()) // If it stays, it holds no offset.
		}
		return err
	}
	size := int64(len(c.frame))
	l.written += size

	c.mu.Lock()
	defer c.mu.Unlock()
	if isNew {
		l.segments = append(l.segments, segmentFile{Name: name, file: name.String()})
	}
	l.segments[len(l.segments)-1].size += size
	l.size += size
	l.end += uint64(len(messages))
	close(l.grown)
	l.grown = make(chan struct{})
	c.totals.Commits++
	c.totals.BytesWritten += uint64(size)
	c.totals.SyncTime += time.Since(started)
	return nil
}

// nextSegment returns a new segment's name, if the log needs one.
func (s *Store) nextSegment(l *Log) (segment.Name, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.file != nil && l.written < s.limits.segmentSize(l) {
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
	l.file, l.encoder, l.written = nil, nil, 0
}
