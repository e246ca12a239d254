package northbound

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/taglift/taglift/northbound/internal/ledger"
	"github.com/taglift/taglift/northbound/internal/pack"
)

const (
	// storeRest is how long a lane waits after the store has failed it.
	storeRest = time.Second
	// itemCost is counted for each message of a load besides its text, so that
	// empty messages fill one too.
	itemCost = 128
)

// load is messages that have been rendered, and the records still to be sent
// for them. A record stays the same however often it is sent.
type load struct {
	items   []*pack.Item
	queue   []*outgoing
	profile string // the URL of its stream's
	// described lasts from one load to the next. rival is that of the lane with
	// newer readings of the same tags, if there is one.
	described pack.Described
	rival     *pack.Described
}

type outgoing struct {
	*pack.Parcel
	tried, done bool
}

func (o *outgoing) record(profile string) Record {
	return Record{
		ID: o.ID, Occasion: o.Occasion, Key: o.Key, ContentType: o.ContentType, ContentEncoding: o.ContentEncoding,
		First: o.First, Last: o.Last, Manifest: o.Manifest, Profile: profile, Body: o.Body,
	}
}

func enqueue(parcels []*pack.Parcel) []*outgoing {
	queue := make([]*outgoing, len(parcels))
	for i, parcel := range parcels {
		queue[i] = &outgoing{Parcel: parcel}
	}
	return queue
}

func (l *load) busy() bool { return len(l.items)+len(l.queue) > 0 }

// halfway reports whether a message has been sent in part.
func (l *load) halfway() bool {
	return slices.ContainsFunc(l.items, func(item *pack.Item) bool { return item.Begun && item.Left > 0 })
}

// fill gives an empty lane its next load, which may be nothing.
func (f *Forwarder) fill(l *lane) {
	a := l.account
	l.profile = profileOf(a.feed)
	if reader, ok := l.reader.(interface{ Recycle() }); ok { // as the store's is
		reader.Recycle()
	}
	most, size := f.settings.MaxInFlight, f.settings.MaxInFlightSize
	l.leap(uint64(most))
	if b := f.settings.Batch; b != nil {
		if f.gathers(l, b) {
			return
		}
		most, size = int(min(int64(most)*int64(b.MaxMessages), mostBytes/itemCost)), max(size, b.MaxSize)
	}
	var pieces []*pack.Piece
	for len(l.items) < most && size > 0 {
		m, err := l.peek()
		if f.noteTrouble(l, "reading the store", err); m == nil {
			break
		}
		item := &pack.Item{Message: m, Offset: l.next}
		l.items, size = append(l.items, item), size-itemCost
		l.next++
		if !a.ledger.Held.Has(m.ID) {
			held, layout := a.ledger.Held.Parts(m.ID)
			for _, piece := range f.cut(item, &l.described, held, layout) {
				pieces, size = append(pieces, piece), size-piece.Size()
			}
		}
	}
	l.queue, l.loaded, l.bookmark = enqueue(f.packer.Pack(pieces)), time.Now(), f.bookmark()
}

// gathers reports whether a lane should wait for more messages to batch.
func (f *Forwarder) gathers(l *lane, b *Batch) bool {
	if n := l.available(); n > 0 && n < uint64(b.MaxMessages) && l.live == nil {
		if l.gathering.IsZero() {
			l.gathering = time.Now()
		}
		if time.Since(l.gathering) < b.Wait {
			return true
		}
	}
	l.gathering = time.Time{}
	return false
}

// cut returns the pieces to send for an item, each after its context. held are
// the parts that the broker has, cut under a layout, or "" if it has none.
func (f *Forwarder) cut(item *pack.Item, described *pack.Described, held []int, layout string) (pieces []*pack.Piece) {
	now := f.packer.Layout()
	for _, piece := range f.packer.Cut(item) {
		if layout == now && slices.Contains(held, piece.Part()) {
			continue
		}
		if layout != "" && layout != now && piece.Part() > 0 {
			piece.Occasion = ":" + now // Its number may have stood for other readings.
		}
		if piece.Err != nil {
			item.Refuse(piece.Err)
			continue
		}
		pieces = append(f.appendContext(pieces, described, piece), piece)
		item.Left++
	}
	return pieces
}

func (f *Forwarder) appendContext(pieces []*pack.Piece, described *pack.Described, piece *pack.Piece) []*pack.Piece {
	for _, context := range f.packer.Describe(described, piece) {
		if context.Err != nil {
			f.loseContext(context, context.Err)
		} else {
			pieces = append(pieces, context)
		}
	}
	return pieces
}

// describeAgain puts context ahead of a load's records as if none had been sent.
func (f *Forwarder) describeAgain(l *load) {
	l.described.Forget()
	var queue []*outgoing
	for _, o := range l.queue {
		if !o.done && slices.ContainsFunc(o.Pieces, func(p *pack.Piece) bool { return p.Item != nil }) {
			var contexts []*pack.Piece
			for _, piece := range o.Pieces {
				contexts = f.appendContext(contexts, &l.described, piece)
			}
			queue = append(append(queue, enqueue(f.packer.Pack(contexts))...), o)
		}
	}
	l.queue = queue
}

func (f *Forwarder) loseContext(context *pack.Piece, reason error) {
	f.log.Warn("a context cannot be sent; its readings go without it", "tag", context.Series[0].Name, "error", reason)
}

// conclude gives a record its last outcome, which is Accepted or BadMessage.
func (f *Forwarder) conclude(l *load, o *outgoing, outcome Outcome) {
	o.done = true
	for _, piece := range o.Pieces {
		if outcome.Verdict == Accepted {
			f.packer.Release(piece)
		}
		switch {
		case piece.Item != nil:
			piece.Item.Left--
			if piece.Item.Begun = true; outcome.Verdict != Accepted {
				piece.Item.Refuse(outcome.Err)
			}
		case outcome.Verdict != Accepted:
			f.loseContext(piece, outcome.Err)
		default:
			f.update(func(s *Status) { s.Contexts++ })
			if l.rival != nil {
				l.rival.Overrule(piece.Series)
			}
		}
	}
}

// settle books the messages of a lane whose records have all had their outcome.
func (f *Forwarder) settle(ctx context.Context, l *lane) {
	a := l.account
	l.queue = slices.DeleteFunc(l.queue, func(o *outgoing) bool { return o.done })
	var from, to uint64 // delivered, and not booked yet
	l.items = slices.DeleteFunc(l.items, func(item *pack.Item) bool {
		switch {
		case item.Left > 0:
			return false
		case item.Refused != nil:
			return f.bury(ctx, l, item)
		case item.Offset != to:
			a.book(from, to, ledger.Delivered)
			from = item.Offset
		}
		to = item.Offset + 1
		return true
	})
	a.book(from, to, ledger.Delivered)
}

// bury makes an item a dead letter, and reports whether the store took it.
func (f *Forwarder) bury(ctx context.Context, l *lane, item *pack.Item) bool {
	if time.Now().Before(l.resting) {
		return false
	}
	err := l.account.feed.DeadLetter(ctx, item.Message, item.Refused)
	if f.noteTrouble(l, "keeping a dead letter", err); err != nil {
		return false
	}
	f.log.Warn("message kept as a dead letter", "id", item.Message.ID.String(), "reason", item.Refused)
	l.account.book(item.Offset, item.Offset+1, ledger.DeadLettered)
	return true
}

// noteTrouble rests a lane after an error from the store, or ends its trouble.
func (f *Forwarder) noteTrouble(l *lane, doing string, err error) {
	switch a := l.account; {
	case err != nil:
		if l.resting.IsZero() {
			f.log.Error("stream is held up by the store; retrying", "stream", a.feed.Name(), "while", doing, "error", err)
		}
		l.resting = time.Now().Add(storeRest)
		a.setTrouble(fmt.Errorf("stream %s: %s: %w", a.feed.Name(), doing, err))
	case !l.resting.IsZero():
		l.resting = time.Time{}
		a.setTrouble(nil)
	}
}
