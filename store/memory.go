package store

import (
	"github.com/taglift/taglift/store/internal/disk"
	"github.com/taglift/taglift/store/internal/state"
)

// memorySize is the MaxSize of a stream that is kept in memory.
const memorySize = 8 << 20

// KeepInMemory gives a stream a store of its own, which writes no file and drops
// its oldest messages when it is full. Until Release, Log returns the log in that.
func (s *Store) KeepInMemory(stream string) *Store {
	s.mu.Lock()
	limits := Limits{MaxSize: memorySize, DropOldest: true, CommitEvery: s.limits.CommitEvery}
	s.mu.Unlock()
	own := newStore(new(disk.Memory), s.log)
	own.site, own.db = s.site, state.None{}
	own.SetLimits(limits)
	own.Start()
	s.inMemory.Store(stream, own)
	return own
}

// Release discards the messages of a stream that is kept in memory.
func (s *Store) Release(stream string) {
	if own, ok := s.inMemory.LoadAndDelete(stream); ok {
		_ = own.(*Store).Close() // It has nothing that could fail.
	}
}
