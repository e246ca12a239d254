package store

import (
	"bytes"
	"encoding/binary"
	"iter"
	"maps"
	"strings"
)

// The keys of cursors.db start with one of these.
const (
	cursorKeys  = "cursor/"  // + stream/name
	endKeys     = "end/"     // + stream
	removedKeys = "removed/" // + a dead letter's number
	purgedKey   = "purged"
	memoKeys    = "memo/"
)

// facts is the content of cursors.db, and what of it is not yet saved.
type facts struct {
	values  map[string][]byte
	unsaved map[string][]byte // nil for a removed key
	failure string
}

func (f *facts) set(key string, value []byte) {
	if old, ok := f.values[key]; ok == (value != nil) && bytes.Equal(old, value) {
		return
	}
	if f.unsaved[key] = value; value == nil {
		delete(f.values, key)
	} else {
		f.values[key] = value
	}
}

// under yields the keys with a prefix, without it.
func (f *facts) under(prefix string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for key, value := range f.values {
			if rest, ok := strings.CutPrefix(key, prefix); ok && !yield(rest, value) {
				return
			}
		}
	}
}

func (f *facts) number(key string) uint64 {
	if value := f.values[key]; len(value) == 8 {
		return binary.LittleEndian.Uint64(value)
	}
	return 0
}

func (f *facts) setNumber(key string, n uint64) {
	if f.number(key) != n {
		f.set(key, binary.LittleEndian.AppendUint64(nil, n))
	}
}

// noteEnds queues each log's end to be saved. If the segments ever fall short of
// it, their tail was damaged and not merely torn, and its offsets are not reused.
func (s *Store) noteEnds() {
	for _, l := range s.logs {
		s.facts.setNumber(endKeys+l.name, l.end)
	}
}

// Remember keeps a small fact beside the cursors, and with no more certainty.
// The store owns value from then on; nil forgets the key.
func (s *Store) Remember(key string, value []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.facts.set(memoKeys+key, value)
}

// Recall returns the remembered facts whose keys have a prefix, without it.
func (s *Store) Recall(prefix string) map[string][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Collect(s.facts.under(memoKeys + prefix))
}

// Save writes the cursors, the logs' ends and the remembered facts now, if any
// has changed.
func (s *Store) Save() error {
	s.saving.Lock()
	defer s.saving.Unlock()
	if s.db == nil {
		return ErrClosed
	}
	s.mu.Lock()
	s.noteEnds()
	changes := s.facts.unsaved
	s.facts.unsaved = map[string][]byte{}
	s.mu.Unlock()
	if len(changes) == 0 {
		return nil
	}

	err := s.db.Save(changes)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.facts.failure = ""
		return nil
	}
	if s.facts.failure == "" {
		s.log.Warn("cannot save the cursors; a restart would resend messages", "error", err)
	}
	s.facts.failure = err.Error()
	maps.Copy(changes, s.facts.unsaved)
	s.facts.unsaved = changes
	return err
}
