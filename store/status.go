package store

import (
	"cmp"
	"slices"
	"time"
)

// Status is how a store is doing.
type Status struct {
	MaxSize int64 `json:"max_size"`
	// Size is that of all segments. Room is what sources can still write before
	// they block or undelivered messages are dropped.
	Size int64 `json:"size"`
	Room int64 `json:"room"`
	// Blocked says why sources cannot append, and is empty while they can.
	Blocked      string    `json:"blocked,omitempty"`
	BlockedSince time.Time `json:"blocked_since,omitzero"`
	// CursorError says why the cursors could not be saved the last time.
	CursorError string `json:"cursor_error,omitempty"`
	// DeadLetters is the number that are kept.
	DeadLetters uint64 `json:"dead_letters"`
	Totals
}

// Totals count from when the store was opened.
type Totals struct {
	Commits      uint64        `json:"commits"`
	BytesWritten uint64        `json:"bytes_written"`
	SyncTime     time.Duration `json:"sync_time_ns"`
	BlockedTime  time.Duration `json:"blocked_time_ns"`
	// SyncsWithin counts the commits that took at most 1 ms, 4 ms, 16 ms and so on.
	SyncsWithin [8]uint64 `json:"syncs_within"`
}

// SyncBound returns the time that an element of Totals.SyncsWithin stands for.
func SyncBound(i int) time.Duration { return time.Millisecond << (2 * i) }

func (t *Totals) countSync(took time.Duration) {
	for i := range t.SyncsWithin {
		if took <= SyncBound(i) {
			t.SyncsWithin[i]++
		}
	}
}

// Status returns how the store is doing.
func (s *Store) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{
		MaxSize: s.limits.MaxSize, Room: s.limits.sourceRoom(), Blocked: s.blockage.reason(),
		CursorError: s.facts.failure, DeadLetters: s.countDeadLetters(), Totals: s.totals,
	}
	if status.Blocked != "" {
		status.BlockedSince = s.blockage.since
		status.BlockedTime += time.Since(s.blockage.since)
	}
	for _, l := range s.logs {
		status.Size += l.size
		for i, seg := range l.segments {
			if l.name != DeadLetters && l.claimOn(i) == held {
				status.Room = max(status.Room-seg.size, 0)
			}
		}
	}
	return status
}

// Cursors returns the cursors of every log, by name and stream.
func (s *Store) Cursors() (cursors []*Cursor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.logs {
		for _, c := range l.cursors {
			cursors = append(cursors, c)
		}
	}
	slices.SortFunc(cursors, func(a, b *Cursor) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.log.name, b.log.name))
	})
	return cursors
}
