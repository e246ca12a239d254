package northbound

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/taglift/taglift/message"
)

func (f *Forwarder) bookmark() string {
	if resumer, ok := f.sink.(Resumer); ok {
		return resumer.Bookmark()
	}
	return ""
}

// resume asks a sink that has just opened which of an account's waiting
// messages its broker already holds. It goes by each record that is there, and
// not by the last, since a broker may refuse one record and take the next.
func (f *Forwarder) resume(ctx context.Context, a *account) error {
	resumer, ok := f.sink.(Resumer)
	if !ok || !a.inDoubt {
		return nil
	}
	oldest, err := a.firstWaiting()
	if err != nil { // Nothing can be sent from it either, so only this stream waits.
		a.unread = true
		for _, l := range a.lanes {
			f.noteTrouble(l, "reading the store", err)
		}
		return nil
	}
	if a.unread = false; oldest == nil {
		return nil
	}
	accept := map[string]func(){} // the records that may have been stored
	for _, l := range a.lanes {
		for _, o := range l.queue {
			if id := o.ID + o.Occasion; o.tried && !o.done && accept[id] == nil {
				accept[id] = func() { f.conclude(&l.load, o, Outcome{Verdict: Accepted}) }
			}
		}
	}
	end, from := a.end(), cmp.Or(a.readTo, a.ledger.Bookmark)
	err = resumer.ReadBack(ctx, oldest.ID.Stream, from, time.Unix(0, oldest.Received), func(held Held) {
		if do := accept[held.ID]; do != nil {
			delete(accept, held.ID)
			do()
		}
		a.ledger.Found(cmp.Or(held.Manifest, held.ID), oldest.ID, end)
		a.readTo = held.Bookmark
	})
	if err != nil {
		return fmt.Errorf("asking the broker what it holds: %w", err)
	}
	a.readTo = resumer.Bookmark()
	return nil
}

// firstWaiting returns the oldest message that has no fate, or nil.
func (a *account) firstWaiting() (*message.Message, error) {
	m, err := a.peek(a.ledger.Cursor())
	for _, l := range a.lanes { // The store may have dropped what a lane still has.
		if len(l.items) > 0 && (m == nil || l.items[0].Offset < m.ID.Offset) {
			m, err = l.items[0].Message, nil
		}
	}
	return m, err
}
