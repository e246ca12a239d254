package store

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/store/internal/segment"
	"github.com/taglift/taglift/tag"
)

func TestNothingIsSeenOrAcknowledgedBeforeItsCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := options(t.TempDir())
		o.CommitEvery = 0
		s := start(t, o)
		l, acked := s.Log("plant"), make(chan uint64, 3)
		_, grown := l.End()
		for n := range uint64(3) {
			check(t, l.Append(Entry{Messages: []message.Message{numbered(n, 0)}, Note: []byte{'a' + byte(n)}, Durable: func() { acked <- n }}))
			time.Sleep(DefaultCommitEvery / 4)
		}
		if expectBooks(t, l, books{}); len(acked) > 0 {
			t.Fatal("acknowledged before the commit")
		}
		time.Sleep(DefaultCommitEvery / 4)
		synctest.Wait()
		if len(acked) != 3 || <-acked != 0 || <-acked != 1 || s.Status().Commits != 1 {
			t.Fatalf("want all acknowledged in order by one commit: %+v", s.Status())
		}
		<-grown
		r := l.Read(1)
		defer r.Close()
		batch := must(r.Next())
		if len(batch.Messages) != 2 || numberOf(&batch.Messages[0]) != 1 || string(r.Note()) != "abc" || r.Offset() != 3 {
			t.Errorf("got %+v with the note %q", batch, r.Note())
		}
	})
}

func TestAnIdleStoreWritesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		idle := func(s *Store) {
			cursor, _ := s.Log("plant").Cursor("sink", true)
			for range 100 {
				cursor.Advance(1, []byte("state"))
				s.Remember("key", []byte("value"))
				check(t, s.Sync(t.Context()))
				s.Status()
				time.Sleep(saveEvery)
			}
			synctest.Wait()
		}
		s := start(t, options(dir))
		extend(t, s.Log("plant"), 1, 0)
		idle(s)
		before := listing(t, dir)
		idle(s)
		check(t, s.Close())
		s = start(t, options(dir))
		idle(s)
		check(t, s.Close())
		if after := listing(t, dir); after != before || !strings.Contains(before, "cursors.db") {
			t.Errorf("before:\n%safter:\n%s", before, after)
		}
	})
}

func TestRestartKeepsMessagesIDsAndCursors(t *testing.T) {
	o := options(t.TempDir())
	s := start(t, o)
	extend(t, s.Log("plant"), 5, 0)
	extend(t, s.Log("minute"), 2, 0)
	first := must(s.Log("plant").Read(0).Next())
	cursor, isNew := s.Log("plant").Cursor("sink:a/b", true)
	cursor.Advance(3, []byte("state"))
	gone, _ := s.Log("minute").Cursor("gone", false)
	gone.Remove()
	gone.Advance(1, nil)
	s.Remember("name/x", []byte("y"))
	s.Remember(strings.Repeat("too long ", 5000), []byte("y"))
	check(t, s.Log("plant").Append(Entry{Messages: []message.Message{numbered(5, 0)}}))
	check(t, s.Close())
	if err := s.Log("plant").Append(Entry{}); !isNew || !errors.Is(err, ErrClosed) || !errors.Is(s.Save(), ErrClosed) {
		t.Fatalf("new cursor: %v; Append after Close: %v", isNew, err)
	}

	o.Site = "renamed"
	s = start(t, o)
	l := s.Log("plant")
	extend(t, l, 1, 0)
	expectBooks(t, l, books{delivered: 7})
	expectBooks(t, s.Log("minute"), books{delivered: 2})
	if again := must(l.Read(0).Next()); !reflect.DeepEqual(again, first) {
		t.Errorf("got %+v, want %+v", again, first)
	}
	if id := must(l.Read(6).Next()).Messages[0].ID; id.Epoch == first.Messages[0].ID.Epoch || id.Site != "renamed" || id.Stream != "plant" {
		t.Errorf("after the restart an ID is %s", id)
	}
	cursor, isNew = l.Cursor("sink:a/b", true)
	if offset, state := cursor.Position(); isNew || offset != 3 || string(state) != "state" || len(s.Cursors()) != 1 {
		t.Errorf("the cursor is at %d with %q, among %d", offset, state, len(s.Cursors()))
	}
	if got := s.Recall(""); len(got) != 1 || string(got["name/x"]) != "y" {
		t.Errorf("recalled %q", got)
	}
}

func TestAppendCopiesItsMessages(t *testing.T) {
	l := start(t, options(t.TempDir())).Log("plant")
	series := message.NewSeries(must(message.NewTemplate(nil, nil, []string{"x_batch"})), message.Tag{})
	m := message.Message{Readings: []message.Reading{{Series: series, Value: tag.Int(1), Extra: []rdf.Term{rdf.String("kept")}}}, Quads: make([]rdf.Quad, 1)}
	check(t, l.Append(Entry{Messages: []message.Message{m}}))
	m.Readings[0].Value, m.Readings[0].Extra[0], m.Quads[0].Object = tag.Int(2), rdf.String("reused"), rdf.String("reused")
	put(t, l)
	got := must(l.Read(0).Next()).Messages[0]
	if r := got.Readings[0]; r.Value != tag.Int(1) || r.Extra[0] != rdf.String("kept") || !got.Quads[0].Object.IsZero() {
		t.Errorf("got %+v", got)
	}
}

func TestWhatCouldNotBeReadBackIsRefused(t *testing.T) {
	l := start(t, options(t.TempDir())).Log("plant")
	deep := rdf.String("core")
	for range segment.MaxTermDepth + 1 {
		deep = rdf.TripleTerm(rdf.Triple{Object: deep})
	}
	long := strings.Repeat("x", maxEntrySize/8)
	for name, m := range map[string]message.Message{
		"long values": {Readings: slices.Repeat([]message.Reading{{Series: counter, Value: tag.String(long)}}, 8)},
		"long names":  {Readings: slices.Repeat([]message.Reading{{Series: seriesNamed(long)}}, 9)},
		"a deep term": {Quads: []rdf.Quad{{Object: deep}}},
	} {
		if err := l.Append(Entry{Messages: []message.Message{m}}); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestEachNoteStaysWithItsMessagesInALargeCommit(t *testing.T) {
	o := options(t.TempDir())
	o.MaxSize = 1 << 30
	s := must(Open(o)) // It is not started, so all of this is one commit.
	for n := range uint64(4) {
		check(t, s.Log("plant").Append(Entry{Messages: []message.Message{numbered(n, maxGroupSize*2/5)}, Note: fmt.Append(nil, n)}))
	}
	check(t, s.Close())
	r := start(t, o).Log("plant").Read(0)
	defer r.Close()
	for _, want := range []string{"01", "23"} {
		if batch := must(r.Next()); len(batch.Messages) != 2 || string(r.Note()) != want {
			t.Errorf("got %d messages with the note %q, want 2 with %q", len(batch.Messages), r.Note(), want)
		}
	}
}

func TestOffsetAtAndTail(t *testing.T) {
	l := start(t, options(t.TempDir())).Log("plant")
	if got := must(l.OffsetAt(time.Now())); got != 0 {
		t.Errorf("in an empty log: got %d", got)
	}
	extend(t, l, 40, 4000)
	for n := range int64(42) {
		if got := must(l.OffsetAt(time.Unix(n, 0))); got != uint64(min(n, 40)) {
			t.Errorf("at second %d: got %d", n, got)
		}
		if got := must(l.OffsetAt(time.Unix(n, 1))); got != uint64(min(n+1, 40)) {
			t.Errorf("just after second %d: got %d", n, got)
		}
	}
	if early, late := must(l.OffsetAt(time.Time{})), must(l.OffsetAt(time.Unix(1<<40, 0))); early != 0 || late != 40 {
		t.Errorf("beyond what nanoseconds can hold: got %d and %d", early, late)
	}
	if some, all := l.Tail(42_000), l.Tail(MinSize); some != 30 || all != 0 {
		t.Errorf("the tails start at %d and %d", some, all)
	}
	if !l.SameSegment(0, 1) || l.SameSegment(0, 39) {
		t.Error("SameSegment is wrong")
	}
}

func TestDeliveredMessagesStayUntilTheirRoomIsNeeded(t *testing.T) {
	dir := t.TempDir()
	s := start(t, options(dir))
	l := s.Log("plant")
	cursor, _ := l.Cursor("sink", true)
	for n := range uint64(300) {
		extend(t, l, 1, 10_000)
		cursor.Advance(n+1, nil)
		if size := sizeOf(filesLike(dir, "*")); size > MinSize || size < min(int64(n)*10_000, MinSize*3/4) {
			t.Fatalf("after %d messages the files take %d bytes", n, size)
		}
	}
	check(t, s.Close())
	if status := s.Status(); status.BlockedTime != 0 || status.Size != sizeOf(filesLike(dir, "*")) {
		t.Errorf("got %+v", status)
	}
	l = start(t, options(dir)).Log("plant")
	expectBooks(t, l, books{dropped: l.First(), delivered: 300 - l.First()})
}
