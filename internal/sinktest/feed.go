package sinktest

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
)

// Site is the ID of the site in every test.
const Site = "test"

// readSize is how many messages a reader gives at a time.
const readSize = 50

// Feed is a stream in memory, as one sink sees it. It is safe for concurrent use.
type Feed struct {
	site, name string

	mu       sync.Mutex
	epoch    uint64
	messages []message.Message
	dropped  uint64 // the offsets before it
	damaged  map[uint64]bool
	grown    chan struct{}
	failure  error

	cursor, saved cursor
	advances      int
	letters       []Letter
}

type cursor struct {
	offset uint64
	state  []byte
}

// Letter is a dead letter.
type Letter struct {
	Message message.Message
	Reason  error
}

// NewFeed returns an empty stream of a site.
func NewFeed(site, name string) *Feed {
	return &Feed{site: site, name: name, epoch: 1, damaged: map[uint64]bool{}, grown: make(chan struct{})}
}

// Append stores messages. It gives each its ID, each reading its Index, and
// those without one a time of receipt.
func (f *Feed) Append(messages ...message.Message) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range messages {
		m.ID = message.ID{Site: f.site, Stream: f.name, Epoch: f.epoch, Offset: uint64(len(f.messages))}
		if m.Received == 0 {
			m.Received = time.Now().UnixNano()
		}
		for i := range m.Readings {
			m.Readings[i].Index = uint16(i)
		}
		f.messages = append(f.messages, m)
	}
	close(f.grown)
	f.grown = make(chan struct{})
}

// Messages returns all that was stored, whatever has become of it.
func (f *Feed) Messages() []message.Message {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.messages)
}

// Drop deletes the messages before an offset, as a full store may.
func (f *Feed) Drop(before uint64) { f.change(func() { f.dropped = max(f.dropped, before) }) }

// Damage makes a message unreadable.
func (f *Feed) Damage(offset uint64) { f.change(func() { f.damaged[offset] = true }) }

// Fail makes reads and dead letters fail, until it is called with nil.
func (f *Feed) Fail(err error) { f.change(func() { f.failure = err }) }

// Sync makes the cursor durable.
func (f *Feed) Sync() { f.change(func() { f.saved = f.cursor }) }

// Crash puts the cursor back to that of the last Sync, and starts a new epoch.
// No forwarder may be running.
func (f *Feed) Crash() { f.change(func() { f.cursor, f.epoch = f.saved, f.epoch+1 }) }

// Restore is a Crash that also loses the messages from an offset on.
func (f *Feed) Restore(end uint64) {
	f.Crash()
	f.change(func() { f.messages = f.messages[:end:end] })
}

// Advances counts the calls of Advance.
func (f *Feed) Advances() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.advances
}

// Letters returns the dead letters.
func (f *Feed) Letters() []Letter {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.letters)
}

func (f *Feed) change(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// Name implements northbound.Feed.
func (f *Feed) Name() string { return f.name }

// End implements northbound.Feed.
func (f *Feed) End() (uint64, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return uint64(len(f.messages)), f.grown
}

// Cursor implements northbound.Feed.
func (f *Feed) Cursor() (offset uint64, state []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.cursor.offset, f.cursor.state
}

// Advance implements northbound.Feed.
func (f *Feed) Advance(offset uint64, state []byte) {
	f.change(func() { f.cursor, f.advances = cursor{offset, state}, f.advances+1 })
}

// DeadLetter implements northbound.Feed.
func (f *Feed) DeadLetter(_ context.Context, m *message.Message, reason error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failure == nil {
		f.letters = append(f.letters, Letter{*m, reason})
	}
	return f.failure
}

// Open implements northbound.Feed.
func (f *Feed) Open(from uint64) northbound.Reader { return &reader{f, from} }

type reader struct {
	feed *Feed
	at   uint64
}

func (r *reader) Next() (batch message.Batch, err error) {
	f := r.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failure != nil {
		return batch, f.failure
	}
	if r.at < f.dropped {
		batch.Dropped, r.at = f.dropped-r.at, f.dropped
	}
	for ; f.damaged[r.at]; r.at++ {
		batch.Damaged++
	}
	for ; r.at < uint64(len(f.messages)) && !f.damaged[r.at] && len(batch.Messages) < readSize; r.at++ {
		batch.Messages = append(batch.Messages, f.messages[r.at])
	}
	return batch, nil
}

func (r *reader) Close() error { return nil }
