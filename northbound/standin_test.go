package northbound_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/taglift/taglift/northbound"
)

var errLink = errors.New("the link is down")

// standIn is a broker in memory that discards no repeats. It is its own sink.
type standIn struct {
	maxRecord int
	key       string
	resumes   bool
	latency   time.Duration

	mu      sync.Mutex
	down    error
	records []northbound.Record
	windows [][]northbound.Record
	// judge decides whether a record is stored, and what the sink says of it.
	judge func(r *northbound.Record) (stored bool, outcome northbound.Outcome)
	// independent lets a record pass after one that failed.
	independent bool
}

func (b *standIn) connector() northbound.Connector {
	return northbound.Connector{Type: "stand-in", New: func(setup northbound.Setup) northbound.Sink {
		setup.Options.Decode(&struct{}{})
		if b.resumes {
			return resuming{b}
		}
		return b
	}}
}

func (b *standIn) change(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	do()
}

func (b *standIn) setDown(err error) { b.change(func() { b.down = err }) }

func (b *standIn) received() (records []northbound.Record) {
	b.change(func() { records = slices.Clone(b.records) })
	return records
}

func (b *standIn) Open(context.Context) (traits northbound.Traits, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if traits.MaxRecord = b.maxRecord; b.key != "" {
		traits.Key, _ = northbound.ParseKey(b.key, "test", ".")
	}
	return traits, b.down
}

func (b *standIn) Send(_ context.Context, records []northbound.Record) []northbound.Outcome {
	time.Sleep(b.latency)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.windows = append(b.windows, records)
	outcomes := slices.Repeat([]northbound.Outcome{{Verdict: northbound.Retry}}, len(records))
	for i, r := range records {
		stored, outcome := true, northbound.Outcome{Verdict: northbound.Accepted}
		switch {
		case b.down != nil:
			stored, outcome = false, northbound.Outcome{Err: b.down}
		case b.maxRecord > 0 && r.Size() > b.maxRecord:
			stored, outcome = false, northbound.Outcome{Verdict: northbound.BadMessage, Err: northbound.ErrTooLarge}
		case b.judge != nil:
			stored, outcome = b.judge(&r)
		}
		if outcomes[i] = outcome; stored {
			b.records = append(b.records, r)
		} else if !b.independent {
			break
		}
	}
	return outcomes
}

func (b *standIn) Close() error { return nil }

type resuming struct{ *standIn }

func (b resuming) Bookmark() string { return strconv.Itoa(len(b.received())) }

func (b resuming) ReadBack(_ context.Context, _, bookmark string, _ time.Time, found func(northbound.Held)) error {
	from, _ := strconv.Atoi(bookmark)
	for i, r := range b.received()[from:] {
		found(northbound.Held{ID: r.ID + r.Occasion, Manifest: r.Manifest, Bookmark: strconv.Itoa(from + i + 1)})
	}
	return nil
}

// refusing returns a judge that gives the chosen records an outcome, and stores the others.
func refusing(verdict northbound.Verdict, err error, chosen func(*northbound.Record) bool) func(*northbound.Record) (bool, northbound.Outcome) {
	return func(r *northbound.Record) (bool, northbound.Outcome) {
		if chosen(r) {
			return false, northbound.Outcome{Verdict: verdict, Err: err}
		}
		return true, northbound.Outcome{Verdict: northbound.Accepted}
	}
}
