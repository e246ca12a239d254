package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/taglift/taglift/message"
)

// ErrTooLarge is returned for an Entry that no frame can hold: it is too long,
// or its triple terms are nested too deep.
var ErrTooLarge = fmt.Errorf("the message is larger than the store's limit of %d MiB", maxEntrySize>>20)

// Entry is what one Append adds. All of it survives a power cut, or none.
type Entry struct {
	// Messages are copied, and their IDs ignored. There may be none.
	Messages []message.Message
	// Note is kept with the messages for the writer's own use. A Reader gives
	// the notes of one commit joined together.
	Note []byte
	// Durable, if set, is called once this entry and every earlier one, of any
	// log, is on disk. Calls are made in order, and must not block.
	Durable func()
}

// WaitForRoom blocks while the store is full, cannot be written, or has a whole
// commit pending. A writer calls it before each Append of messages; as Append
// itself never blocks, it can then do what cannot be undone, and still append.
//
// Gaps and derived streams ask for reserved room, which is kept free so that
// they can be written while the sources are blocked.
func (l *Log) WaitForRoom(ctx context.Context, reserved bool) error {
	s := l.store
	for {
		s.mu.Lock()
		closed, admitted, changed := s.closed, s.admits(l, reserved), s.changed
		s.mu.Unlock()
		switch {
		case closed:
			return ErrClosed
		case admitted:
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Append queues an entry for the next commit, and does not block.
func (l *Log) Append(e Entry) error {
	size := int64(len(e.Note))
	for i := range e.Messages {
		size += estimate(&e.Messages[i])
	}
	if size > maxEntrySize {
		return ErrTooLarge
	}
	return l.append(e, size)
}

func (l *Log) append(e Entry, size int64) error {
	s := l.store
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return ErrClosed
	case len(e.Messages) == 0 && len(e.Note) > 0:
		return errors.New("a note needs a message to go with")
	case len(e.Messages) == 0 && e.Durable == nil:
		return nil
	}
	if s.pending.isEmpty() {
		s.due.Reset(s.limits.CommitEvery)
	}
	if len(e.Messages) > 0 {
		l.groupFor(size).add(e, size)
	}
	if e.Durable != nil {
		s.pending.durable = append(s.pending.durable, e.Durable)
	}
	if s.pending.size += size; s.pending.size >= s.limits.groupSize() {
		s.Flush()
	}
	return nil
}

func (s *Store) admits(l *Log, reserved bool) bool {
	switch {
	case s.pending.size >= s.limits.groupSize() || s.blockage.failure != nil:
		return false
	case !s.blockage.full || l.name == DeadLetters:
		return true
	}
	return reserved && s.used() < s.limits.reservedRoom()
}

// Flush asks for a commit now, and does not wait for it.
func (s *Store) Flush() { signal(s.urgent) }

// Sync commits now, and waits until all that was appended is on disk.
func (s *Store) Sync(ctx context.Context) error {
	done := make(chan struct{})
	if err := s.Log(DeadLetters).Append(Entry{Durable: func() { close(done) }}); err != nil {
		return err
	}
	s.Flush()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
