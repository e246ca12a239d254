package northbound

import (
	"math"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound/internal/ledger"
)

// maxLag is how long the live lane may be behind before it leaves what it has
// not sent to the backlog.
const maxLag = 30 * time.Second

// lane takes a feed's waiting messages in order, one load at a time.
type lane struct {
	account *account
	// next is the first offset that it has not taken, and limit the first that
	// it may not.
	next, limit uint64
	// Under live_first, each of an account's lanes points to the other.
	live, backlog *lane

	reader Reader
	buffer []message.Message // read and not taken
	at     uint64            // the offset of buffer[0], or of what reader gives next

	load
	loaded   time.Time
	bookmark string // the broker's, when the load was made

	caughtUp  time.Time // when the live lane last was; zero after an outage
	gathering time.Time // since when it has waited for a batch to fill
	resting   time.Time // until when it leaves the store alone, after an error
}

func newLane(a *account, from uint64) *lane {
	return &lane{account: a, next: from, limit: math.MaxUint64}
}

// available returns at most how many messages the lane could take.
func (l *lane) available() uint64 {
	l.next, _ = l.account.ledger.Gap(l.next)
	return max(min(l.limit, l.account.end()), l.next) - l.next
}

// leap moves a live lane that has been away or behind to the newest message,
// if more than slack messages lie between.
func (l *lane) leap(slack uint64) {
	switch n := l.available(); {
	case l.backlog == nil:
	case n <= slack:
		l.caughtUp = time.Now()
	case time.Since(l.caughtUp) > maxLag && !l.account.ledger.Crowded():
		l.next += n - 1
		l.backlog.limit, l.caughtUp = l.next, time.Now()
	}
}

// peek returns the message at next, or nil if there is none to take. It books
// what the store has lost on the way there.
func (l *lane) peek() (*message.Message, error) {
	for {
		if l.next, _ = l.account.ledger.Gap(l.next); l.next >= l.limit {
			l.release()
			return nil, nil
		}
		if l.next >= l.at && l.next-l.at <= uint64(len(l.buffer)) {
			l.buffer, l.at = l.buffer[l.next-l.at:], l.next
		} else {
			l.release()
		}
		if len(l.buffer) > 0 {
			return &l.buffer[0], nil
		}
		if l.reader == nil {
			l.reader, l.at = l.account.feed.Open(l.next), l.next
		}
		batch, err := l.reader.Next()
		if err != nil || batch.IsEmpty() {
			return nil, err
		}
		l.lose(batch.Dropped, ledger.Dropped)
		l.lose(batch.Damaged, ledger.Damaged)
		l.buffer = batch.Messages
	}
}

func (l *lane) lose(n uint64, fate ledger.Fate) {
	if n > 0 {
		l.account.book(l.at, min(l.at+n, l.limit), fate)
		l.at += n
		l.described.Forget()
	}
}

// release lets go of the reader and what it has read.
func (l *lane) release() {
	if l.reader != nil {
		l.reader.Close()
	}
	l.reader, l.buffer = nil, nil
}
