package northbound

import (
	"bytes"
	"sync"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound/internal/ledger"
)

// Rewind has a sink sent everything from an offset on, whatever became of it
// before. No forwarder may be running on the feed.
func Rewind(feed Feed, offset uint64) {
	l, _ := loadLedger(feed)
	l.Reopen(offset)
	l.Bookmark, l.Held, l.Replay = "", ledger.Held{}, true
	feed.Advance(l.Save())
}

func loadLedger(feed Feed) (*ledger.Ledger, error) {
	cursor, state := feed.Cursor()
	end, _ := feed.End()
	return ledger.Load(cursor, state, end)
}

// account is a forwarder's dealings with one feed.
type account struct {
	feed Feed
	// lanes are the one lane of a sink that drains in order, or else the live
	// lane and the backlog's.
	lanes []*lane
	// inDoubt says that the broker may hold messages that are booked as waiting.
	inDoubt bool
	// readTo is how far the broker's log has been read back, if that is beyond
	// the ledger's bookmark.
	readTo string
	// unread says that the doubt could not be cleared up, so nothing may be sent.
	unread  bool
	unsaved bool

	// mu guards what report reads. Only Run's goroutine changes the ledger, so
	// that one reads it freely.
	mu      sync.Mutex
	ledger  *ledger.Ledger
	trouble error // with the store
	oldest  struct {
		offset   uint64
		received time.Time
	}
}

// open starts from the feed's cursor.
func (a *account) open(drain string) error {
	l, err := loadLedger(a.feed)
	a.mu.Lock()
	a.ledger = l
	a.mu.Unlock()
	// A ledger that the feed has corrected must not come back after a crash.
	wasAt, was := a.feed.Cursor()
	at, state := l.Save()
	a.unsaved = at != wasAt || len(was) > 0 && !bytes.Equal(state, was)
	a.inDoubt = l.Cursor() < a.end() && !l.Replay
	a.lanes = []*lane{newLane(a, l.Cursor())}
	if drain == liveFirst {
		live, backlog := newLane(a, l.Top()), a.lanes[0]
		live.backlog, backlog.live, backlog.limit = backlog, live, l.Top()
		backlog.rival = &live.described
		a.lanes = []*lane{live, backlog}
	}
	return err
}

func (a *account) end() uint64 {
	end, _ := a.feed.End()
	return end
}

func (a *account) book(from, to uint64, fate ledger.Fate) {
	if from < to {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.ledger.Book(from, to, fate)
		a.unsaved = true
	}
}

// mend books a dead letter as delivered.
func (a *account) mend(offset uint64) {
	a.mu.Lock()
	mended := a.ledger.Mend(offset)
	a.mu.Unlock()
	a.unsaved = a.unsaved || mended
	a.save()
}

// save gives the feed what has been booked, if anything has.
func (a *account) save() {
	if a.unsaved {
		a.unsaved = false
		a.feed.Advance(a.ledger.Save())
	}
}

// moveBookmark moves the ledger's bookmark to now, or if a lane has records
// out, only to where the broker's log stood before the first of them.
func (a *account) moveBookmark(now string) {
	var first *lane
	for _, l := range a.lanes {
		if l.busy() && (first == nil || l.loaded.Before(first.loaded)) {
			first = l
		}
	}
	if a.inDoubt = first != nil; a.inDoubt {
		now = first.bookmark
	}
	if now != a.ledger.Bookmark {
		a.ledger.Bookmark, a.readTo = now, ""
	}
	a.ledger.Replay = false
}

func (a *account) setTrouble(err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.trouble = err
}

// report returns the books, when the oldest waiting message was received, and
// any trouble with the store.
func (a *account) report() (books Books, oldest time.Time, trouble error) {
	a.mu.Lock()
	totals, cursor, known, trouble := a.ledger.Totals(), a.ledger.Cursor(), a.oldest, a.trouble
	a.mu.Unlock()
	books = Books{
		Stored: a.end(), Delivered: totals[ledger.Delivered], DeadLettered: totals[ledger.DeadLettered],
		Dropped: totals[ledger.Dropped], Skipped: totals[ledger.Skipped], Damaged: totals[ledger.Damaged],
	}
	books.Waiting = books.Stored - books.Delivered - books.DeadLettered - books.Dropped - books.Skipped - books.Damaged
	if books.Waiting == 0 {
		return books, time.Time{}, trouble
	}
	if known.offset != cursor || known.received.IsZero() {
		m, _ := a.peek(cursor) // The lane that gets there reports the error.
		if m == nil {
			return books, time.Time{}, trouble
		}
		known.offset, known.received = cursor, time.Unix(0, m.Received)
		a.mu.Lock()
		a.oldest = known
		a.mu.Unlock()
	}
	return books, known.received, trouble
}

// peek returns the first message at or after an offset, or nil.
func (a *account) peek(offset uint64) (*message.Message, error) {
	reader := a.feed.Open(offset)
	defer reader.Close()
	for {
		batch, err := reader.Next()
		if err != nil || batch.IsEmpty() {
			return nil, err
		}
		if len(batch.Messages) > 0 {
			return &batch.Messages[0], nil
		}
	}
}
