package northbound

import (
	"context"

	"github.com/taglift/taglift/message"
)

// Feed is one stream of the store, as a forwarder sees it.
type Feed interface {
	// Name returns the stream's name.
	Name() string
	// End returns the offset after the last durable message, and a channel that
	// is closed when that grows.
	End() (uint64, <-chan struct{})
	// Open returns a reader of the messages from an offset on.
	Open(from uint64) Reader
	// Cursor returns what was last given to Advance, in this run or, a few
	// seconds out of date after a crash, in an earlier one. For a new sink it
	// is the offset at which to start, with no state.
	Cursor() (offset uint64, state []byte)
	// Advance says that every message before offset is dealt with, so that its
	// space may be used again. state is the forwarder's own, and is saved with
	// the offset in one step. The call is cheap, and does not wait for the disk.
	Advance(offset uint64, state []byte)
	// DeadLetter keeps a message that the sink can never take. It is on disk
	// when the call returns nil.
	DeadLetter(ctx context.Context, m *message.Message, reason error) error
}

// Profiled is a Feed whose stream describes itself.
type Profiled interface {
	// ProfileURL returns what becomes each Record.Profile. It is asked
	// for each load of records, by one goroutine.
	ProfileURL() string
}

func profileOf(feed Feed) string {
	if p, ok := feed.(Profiled); ok {
		return p.ProfileURL()
	}
	return ""
}

// Reader reads a stream in order.
type Reader interface {
	// Next returns the next messages, without waiting: at the stream's end the
	// batch is empty. An error is a failure to read the disk, and Next may be
	// called again.
	Next() (message.Batch, error)
	Close() error
}
