package store

import (
	"encoding/binary"
	"strings"
)

// Cursor is how far one reader of a log has come. It outlives a restart, and
// what it has not passed is deleted last, or never.
type Cursor struct {
	log  *Log
	name string

	// Guarded by the store's mu.
	offset uint64
	state  []byte
	hold   bool
}

// Cursor returns the cursor with a name, and whether it is new. A new one is at
// the oldest message. A cursor that holds keeps messages even when that fills
// the store, unless Limits.DropOldest is set.
//
// If the saved cursors were lost, none that is asked for before Start counts as
// new: its reader may have a backlog, and must not start at the latest message.
func (l *Log) Cursor(name string, hold bool) (c *Cursor, isNew bool) {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	c, known := l.cursors[name]
	if !known {
		c = &Cursor{log: l, name: name, offset: l.first()}
		l.cursors[name] = c
	}
	if !known || c.hold != hold {
		c.hold = hold
		c.note()
	}
	return c, !known && !l.store.amnesia
}

// Name returns the cursor's name.
func (c *Cursor) Name() string { return c.name }

// Log returns the log that the cursor is on.
func (c *Cursor) Log() *Log { return c.log }

// Holds reports whether the cursor keeps messages even when that fills the store.
func (c *Cursor) Holds() bool {
	c.log.store.mu.Lock()
	defer c.log.store.mu.Unlock()
	return c.hold
}

// Position returns what was last given to Advance.
func (c *Cursor) Position() (offset uint64, state []byte) {
	c.log.store.mu.Lock()
	defer c.log.store.mu.Unlock()
	return c.offset, c.state
}

// Advance moves the cursor, forwards or back, and attaches the reader's own
// state, of which it keeps a copy. Both are saved together within a few seconds,
// and never later than a move that was made after this one.
func (c *Cursor) Advance(offset uint64, state []byte) {
	c.log.store.mu.Lock()
	defer c.log.store.mu.Unlock()
	c.offset, c.state = min(offset, c.log.end), state
	c.note()
}

// Remove forgets the cursor, and so frees what it held.
func (c *Cursor) Remove() {
	s := c.log.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.log.cursors[c.name] == c {
		delete(c.log.cursors, c.name)
		s.facts.set(c.key(), nil)
		signal(s.moved)
	}
}

func (c *Cursor) key() string { return cursorKeys + c.log.name + "/" + c.name }

// note queues the cursor to be saved, as its offset, its flags and its state.
func (c *Cursor) note() {
	s := c.log.store
	value := append(binary.LittleEndian.AppendUint64(make([]byte, 0, 9+len(c.state)), c.offset), 0)
	if c.hold {
		value[8] = 1
	}
	value = append(value, c.state...)
	c.state = value[9:]
	if c.log.cursors[c.name] == c { // and not removed
		s.facts.set(c.key(), value)
	}
	if s.isFull() {
		signal(s.moved)
	}
}

// restoreCursors makes the cursors that were saved.
func (s *Store) restoreCursors() {
	for key, value := range s.facts.under(cursorKeys) {
		if stream, name, ok := strings.Cut(key, "/"); ok && len(value) >= 9 {
			l := s.logOf(stream)
			c := &Cursor{log: l, name: name, offset: binary.LittleEndian.Uint64(value), hold: value[8]&1 != 0, state: value[9:]}
			l.cursors[name] = c
			l.grow(c.offset) // Or the cursor would skip new messages.
		}
	}
}
