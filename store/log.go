package store

import (
	"sort"

	"github.com/taglift/taglift/store/internal/disk"
	"github.com/taglift/taglift/store/internal/segment"
)

// Log is the messages of one stream, numbered by offsets from 0.
type Log struct {
	store *Store
	name  string

	// Guarded by the store's mu.
	segments     []segmentFile // oldest first
	size         int64         // of the segments
	end          uint64        // the offset after the last durable message
	grown        chan struct{} // closed when end grows
	cursors      map[string]*Cursor
	filling      *group // the pending group that entries join
	lastReadings int    // of the group that was written last
	spares       []*group
	whenFull     WhenFull

	// Used only by the goroutine that commits.
	drops   uint64    // segments deleted while a cursor needed them
	file    disk.File // the last segment, if it is still appended to
	encoder *segment.Encoder
}

// segmentFile holds the offsets from its Base up to the next segment's. A frame
// beyond that was never acknowledged, and is ignored.
type segmentFile struct {
	segment.Name
	file string
	size int64
}

// Name returns the stream's name.
func (l *Log) Name() string { return l.name }

// End returns the offset after the last durable message, and a channel that is
// closed when that grows.
func (l *Log) End() (uint64, <-chan struct{}) {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	return l.end, l.grown
}

// grow shows readers the messages before an offset. The caller holds mu.
func (l *Log) grow(end uint64) {
	if end > l.end {
		close(l.grown)
		l.end, l.grown = end, make(chan struct{})
	}
}

// First returns the offset of the oldest message that is still kept.
func (l *Log) First() uint64 {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	return l.first()
}

func (l *Log) first() uint64 {
	if len(l.segments) == 0 {
		return l.end
	}
	return l.segments[0].Base
}

// Tail returns an offset from which about the given number of bytes are stored.
func (l *Log) Tail(bytes int64) uint64 {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	for i := len(l.segments) - 1; i >= 0; i-- {
		seg := l.segments[i]
		if seg.size > bytes {
			share := float64(bytes) / float64(seg.size)
			return l.endOf(i) - uint64(share*float64(l.endOf(i)-seg.Base))
		}
		bytes -= seg.size
	}
	return l.first()
}

// SameSegment reports whether keeping offset a costs no more room than keeping
// the later offset b.
func (l *Log) SameSegment(a, b uint64) bool {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	return max(l.indexOf(a), 0) == max(l.indexOf(b), 0)
}

// indexOf returns the segment that holds an offset, or -1 if it is before them.
func (l *Log) indexOf(offset uint64) int {
	return sort.Search(len(l.segments), func(i int) bool { return l.segments[i].Base > offset }) - 1
}

// endOf returns the offset after the last that a segment holds.
func (l *Log) endOf(i int) uint64 {
	if i+1 < len(l.segments) {
		return l.segments[i+1].Base
	}
	return l.end
}
