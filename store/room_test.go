package store

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taglift/taglift/message"
)

// fill appends until the store has no more room, and returns the log's end.
func fill(t *testing.T, l *Log, reserved bool) uint64 {
	for hasRoom(t, l, reserved) {
		extend(t, l, 1, 10_000)
	}
	end, _ := l.End()
	return end
}

func TestBlockKeepsEverythingAndAReserve(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var told outages
		o := options(t.TempDir())
		o.Unblocked = told.record
		s := start(t, o)
		l, derived := s.Log("plant"), s.Log("minute")
		cursor, _ := l.Cursor("sink", true)
		derived.Cursor("sink", true)
		end := fill(t, l, false)
		if status := s.Status(); status.Blocked != "the store is full" || status.Room != 0 || status.Size < MinSize*85/100 || status.BlockedSince.IsZero() {
			t.Fatalf("got %+v", status)
		}
		if n := fill(t, derived, true); n < 3 || sizeOf(filesLike(o.Dir, "*")) > MinSize {
			t.Errorf("the reserve took %d messages, and the store %d bytes", n, s.Status().Size)
		}
		check(t, s.AddDeadLetter(patient(t), DeadLetter{Reason: "it has room of its own"}, nil))
		check(t, s.Sync(patient(t)))
		time.Sleep(time.Hour)
		expectBooks(t, l, books{delivered: end})

		cursor.Advance(end, nil)
		if !hasRoom(t, l, false) || told.String() != "1h0m0s: the store is full" || s.Status().Room < MinSize/2 {
			t.Errorf("told %q, with %+v", &told, s.Status())
		}
	})
}

func TestABlockedStoreStartsBlockedAndCanBeFreed(t *testing.T) {
	for name, free := range map[string]func(*Store){
		"a larger cap":            func(s *Store) { s.SetLimits(Limits{MaxSize: 2 * MinSize}) },
		"another policy":          func(s *Store) { s.SetLimits(Limits{MaxSize: MinSize, DropOldest: true}) },
		"a removed cursor":        func(s *Store) { s.Cursors()[0].Remove() },
		"a cursor that lets go":   func(s *Store) { s.Log("plant").Cursor("sink", false) },
		"a cursor that has moved": func(s *Store) { s.Cursors()[0].Advance(10, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o := options(t.TempDir())
				s := start(t, o)
				s.Log("plant").Cursor("sink", true)
				fill(t, s.Log("plant"), false)
				waited := make(chan error)
				go func() { waited <- s.Log("plant").WaitForRoom(t.Context(), false) }()
				synctest.Wait()
				if check(t, s.Close()); !errors.Is(<-waited, ErrClosed) {
					t.Error("a blocked writer was not told of the closing")
				}
				s = start(t, o)
				if hasRoom(t, s.Log("plant"), false) {
					t.Fatal("the store has room after a restart")
				}
				if free(s); !hasRoom(t, s.Log("plant"), false) {
					t.Error("the store is still blocked")
				}
			})
		})
	}
}

func TestWhatIsDroppedIsCounted(t *testing.T) {
	for name, hold := range map[string]bool{"drop_oldest": true, "a cursor that does not hold": false} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o := options(t.TempDir())
				o.DropOldest = hold
				s := start(t, o)
				l := s.Log("plant")
				l.Cursor("sink", hold)
				extend(t, l, 2, 0)
				r := l.Read(0)
				defer r.Close()
				must(r.Next()) // Its segment is deleted while it is open.
				extend(t, l, 148, 10_000)
				synctest.Wait()
				first := l.First()
				if batch := must(r.Next()); batch.Dropped != first-1 || first < 50 || first > 70 || s.Status().BlockedTime != 0 {
					t.Errorf("the log starts at %d; got %+v and %+v", first, batch, s.Status())
				}
				expectBooks(t, l, books{dropped: first, delivered: 150 - first})
				if offset := must(l.OffsetAt(time.Unix(0, 0))); offset != first {
					t.Errorf("the earliest time is at %d", offset)
				}
			})
		})
	}
}

func TestTheLeastNeededSegmentsGoFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := options(t.TempDir())
		o.DropOldest = true
		s := start(t, o)
		logs := []*Log{s.Log("held"), s.Log("wanted"), s.Log("delivered")}
		logs[0].Cursor("sink", true)
		logs[1].Cursor("sink", false)
		for _, l := range logs {
			extend(t, l, 20, 10_000)
		}
		live, gone := s.Log("live"), ""
		live.Cursor("sink", true)
		for len(logs) > 0 {
			extend(t, live, 1, 10_000)
			synctest.Wait()
			if l := logs[len(logs)-1]; l.First() == 20 {
				logs, gone = logs[:len(logs)-1], gone+l.Name()+" "
			}
			if live.First() > 0 || len(logs) > 1 && logs[len(logs)-2].First() > 0 {
				t.Fatalf("a segment went too early, after all of: %s", gone)
			}
		}
		check(t, s.Close())
		s = start(t, o)
		extend(t, s.Log("held"), 1, 0)
		expectBooks(t, s.Log("held"), books{dropped: 20, delivered: 1})
	})
}

// TestTheCapHolds has everything at work at once, for the race detector too.
func TestTheCapHolds(t *testing.T) {
	t.Parallel()
	for _, dropOldest := range []bool{false, true} {
		o := options(t.TempDir())
		o.DropOldest, o.CommitEvery = dropOldest, time.Millisecond
		s, ctx := start(t, o), patient(t)
		const messages = 300
		var peak int64 // Acknowledgements come after a commit, and before room is made.
		measure := func() { peak = max(peak, sizeOf(filesLike(o.Dir, "*"))) }
		var all sync.WaitGroup
		for i := range 4 {
			l := s.Log(fmt.Sprint("stream", i))
			cursor, _ := l.Cursor("sink", true)
			all.Go(func() {
				for n := range uint64(messages) {
					err := errors.Join(l.WaitForRoom(ctx, i%2 == 0), l.Append(Entry{Messages: []message.Message{numbered(n, 2000)}, Durable: measure}))
					if n%10 == 0 {
						err = errors.Join(err, s.AddDeadLetter(ctx, DeadLetter{Payload: []byte(numbered(n, 2000).Readings[1].Value.Text())}, nil))
					}
					if err != nil {
						t.Error(err)
						return
					}
				}
			})
			all.Go(func() {
				r := l.Read(0)
				defer r.Close()
				for r.Offset() < messages && ctx.Err() == nil {
					end, grown := l.End()
					if r.Offset() == end || end < messages && s.Status().Room > 0 { // It lets the store fill up.
						select {
						case <-grown:
						case <-time.After(5 * time.Millisecond):
						}
						continue
					}
					batch, err := r.Next()
					if n := len(batch.Messages); err != nil || batch.Damaged > 0 || batch.Dropped > 0 && !dropOldest || n > 0 && numberOf(&batch.Messages[n-1]) != r.Offset()-1 {
						t.Errorf("before offset %d: %d dropped, %d damaged, error %v", r.Offset(), batch.Dropped, batch.Damaged, err)
					}
					cursor.Advance(r.Offset(), nil)
				}
			})
		}
		all.Wait()
		check(t, errors.Join(ctx.Err(), s.Close()))
		if t.Logf("at most %d bytes", peak); peak > MinSize || peak < MinSize*85/100 {
			t.Errorf("the cap is %d", MinSize)
		}
	}
}
