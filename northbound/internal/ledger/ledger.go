// Package ledger records what became of each message of one stream, for one
// sink. It is what a forwarder saves with its cursor.
package ledger

import (
	"encoding/json"
	"math"
	"slices"
)

// Fate is what became of a message. The numbers are stored, and never change.
type Fate int

// The fates. A message that has none is waiting.
const (
	Delivered Fate = iota
	DeadLettered
	Dropped
	Skipped
	Damaged
	fates
)

// Counts has a number of messages for each fate.
type Counts [fates]uint64

// maxRuns is how many runs are kept apart. Beyond it the oldest are joined:
// their totals stay exact, but not which message had which fate.
const maxRuns = 64

// run is the offsets [From, To), which all have a fate.
type run struct {
	From   uint64 `json:"from"`
	To     uint64 `json:"to"`
	Counts Counts `json:"counts"`
}

// Ledger is not safe for concurrent use. Its fields are exported to be saved.
type Ledger struct {
	Runs []run `json:"runs,omitempty"` // in order; the gaps are waiting
	// Bookmark is a place in the broker's log. All that the sink sent before it
	// either has a fate or is in Held.
	Bookmark string `json:"bookmark,omitempty"`
	// Replay says that what the broker holds is to be sent again regardless.
	Replay bool `json:"replay,omitempty"`
	Held   Held `json:"held,omitzero"`
}

// Load returns the ledger that was saved with a cursor, for a stream that ends
// at end. Where they disagree, the cursor and the end are right. The ledger is
// usable even with an error, which says that the state could not be read.
func Load(cursor uint64, state []byte, end uint64) (l *Ledger, err error) {
	l = new(Ledger)
	if len(state) > 0 {
		if err = json.Unmarshal(state, l); err != nil {
			l = new(Ledger)
		}
	}
	if cursor < l.Cursor() {
		l.Reopen(cursor)
	}
	l.Book(0, cursor, Skipped)
	l.Reopen(end)
	return l, err
}

// Save returns the cursor, and the state for Load.
func (l *Ledger) Save() (cursor uint64, state []byte) {
	l.Held.prune(l)
	state, _ = json.Marshal(l) // It holds nothing that can fail.
	return l.Cursor(), state
}

// Cursor returns the first offset that is waiting.
func (l *Ledger) Cursor() uint64 {
	from, _ := l.Gap(0)
	return from
}

// Top returns the offset after the last that has a fate.
func (l *Ledger) Top() uint64 {
	if len(l.Runs) == 0 {
		return 0
	}
	return l.Runs[len(l.Runs)-1].To
}

// Gap returns the first waiting offsets at or after one.
func (l *Ledger) Gap(offset uint64) (from, to uint64) {
	for _, r := range l.Runs {
		if offset < r.From {
			return offset, r.From
		}
		offset = max(offset, r.To)
	}
	return offset, math.MaxUint64
}

// Crowded reports whether there are so many gaps that no more should be made.
func (l *Ledger) Crowded() bool { return len(l.Runs) > maxRuns }

// Totals returns how many messages have each fate.
func (l *Ledger) Totals() (totals Counts) {
	for _, r := range l.Runs {
		totals.add(r.Counts)
	}
	return totals
}

// Book gives a fate to those of the offsets [from, to) that are waiting.
func (l *Ledger) Book(from, to uint64, fate Fate) {
	for {
		start, end := l.Gap(from)
		if end = min(end, to); start >= end {
			break
		}
		l.insert(start, end, fate)
		from = end
	}
	l.tidy()
}

// Reopen makes everything from an offset on waiting again.
func (l *Ledger) Reopen(offset uint64) {
	l.Runs = slices.DeleteFunc(l.Runs, func(r run) bool { return r.From >= offset })
	if l.Top() <= offset {
		return
	}
	last := &l.Runs[len(l.Runs)-1]
	excess := last.To - offset
	last.To = offset
	for fate, n := range last.Counts {
		n = min(n, excess)
		last.Counts[fate] -= n
		excess -= n
	}
}

// Mend books a dead letter as delivered, and reports whether it was one.
func (l *Ledger) Mend(offset uint64) bool {
	i := slices.IndexFunc(l.Runs, func(r run) bool { return r.From <= offset && offset < r.To })
	if i < 0 || l.Runs[i].Counts[DeadLettered] == 0 {
		return false
	}
	if r := l.Runs[i]; r.only(DeadLettered) {
		l.Runs = slices.Delete(l.Runs, i, i+1)
		l.insert(r.From, offset, DeadLettered)
		l.insert(offset, offset+1, Delivered)
		l.insert(offset+1, r.To, DeadLettered)
		l.tidy()
	} else {
		l.Runs[i].Counts[DeadLettered]--
		l.Runs[i].Counts[Delivered]++
	}
	return true
}

func (l *Ledger) insert(from, to uint64, fate Fate) {
	if from == to {
		return
	}
	r := run{From: from, To: to}
	r.Counts[fate] = to - from
	i := len(l.Runs)
	for i > 0 && l.Runs[i-1].From > from {
		i--
	}
	l.Runs = slices.Insert(l.Runs, i, r)
}

// tidy joins the neighbours that share a fate, and others while there are too many.
func (l *Ledger) tidy() {
	l.join(func(a, b *run) bool {
		for fate := range fates {
			if a.only(fate) {
				return b.only(fate)
			}
		}
		return false
	})
	l.join(func(_, _ *run) bool { return l.Crowded() })
}

func (l *Ledger) join(should func(a, b *run) bool) {
	for i := 1; i < len(l.Runs); {
		if a, b := &l.Runs[i-1], &l.Runs[i]; a.To == b.From && should(a, b) {
			a.To = b.To
			a.Counts.add(b.Counts)
			l.Runs = slices.Delete(l.Runs, i, i+1)
		} else {
			i++
		}
	}
}

func (r *run) only(fate Fate) bool { return r.Counts[fate] == r.To-r.From }

func (c *Counts) add(other Counts) {
	for fate, n := range other {
		c[fate] += n
	}
}
