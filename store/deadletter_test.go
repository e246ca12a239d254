package store

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/taglift/taglift/message"
)

func bury(t *testing.T, s *Store, letters ...DeadLetter) {
	for _, letter := range letters {
		check(t, s.AddDeadLetter(patient(t), letter, nil))
		check(t, s.Sync(patient(t)))
	}
}

func deadLetters(t *testing.T, s *Store) (letters []DeadLetter, numbers []uint64) {
	for letter, err := range s.DeadLettersFrom(0) {
		check(t, err)
		letters, numbers = append(letters, letter), append(numbers, letter.Number)
	}
	if count := s.Status().DeadLetters; count != uint64(len(letters)) {
		t.Errorf("%d dead letters are counted, and %d listed", count, len(letters))
	}
	return letters, numbers
}

func TestADeadLetterComesBackAsItWas(t *testing.T) {
	part := numbered(7, 10)
	part.ID = message.ID{Site: "site", Stream: "plant", Epoch: 1 << 63, Offset: 1 << 40, Part: 2}
	part.Readings[0].Index, part.Readings[1].Index, part.Readings[1].Flags = 128, 129, message.OnReceipt
	at := time.Unix(1767225600, 123)
	want := []DeadLetter{
		{Number: 0, Time: at, Reason: "not JSON", Source: "sensors", Address: "plant/oven", Payload: []byte("{\"Öl\":\n")},
		{Number: 1, Time: at, Reason: "binary", Source: "sensors", Payload: []byte{0, 0xFF, 1}},
		{Number: 2, Time: at, Reason: "empty"},
		{Number: 3, Time: at, Reason: "too large", Source: "test", Sink: "cloud", Message: &part},
	}
	o := options(t.TempDir())
	s := start(t, o)
	bury(t, s, want...)
	check(t, s.Close())
	want[3].Payload = must(message.NewRenderer(message.NQuads).AppendDocument(nil, &part))

	s = start(t, o)
	got, _ := deadLetters(t, s)
	if !reflect.DeepEqual(got[3].Message.Expand(), part.Expand()) || got[3].Message.ID != part.ID || got[3].Message.Readings[1].Index != 129 {
		t.Errorf("got %+v, want %+v", got[3].Message, part)
	}
	if got[3].Message = &part; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	for m, err := range s.Log(DeadLetters).Messages(0) {
		check(t, err)
		if text, err := message.NewRenderer(message.NQuads).AppendDocument(nil, m); err != nil || !bytes.Contains(text, []byte("<urn:taglift:DeadLetter>")) {
			t.Errorf("a sink would be sent %q, %v", text, err)
		}
	}
}

func TestDeadLettersAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := options(t.TempDir())
		s := start(t, o)
		s.Log(DeadLetters).Cursor("a sink that is down", true)
		for n := range uint64(60) {
			bury(t, s, DeadLetter{Payload: []byte(numbered(n, 5000).Readings[1].Value.Text())})
			s.RemoveDeadLetter(n - n%7)
		}
		bury(t, s, DeadLetter{Payload: []byte(strings.Repeat("€", MinSize))})
		synctest.Wait()
		letters, numbers := deadLetters(t, s)
		if size := sizeOf(filesLike(o.Dir, "*")); size > MinSize/20 || len(numbers) < 5 || numbers[len(numbers)-1] != 60 || s.Status().BlockedTime != 0 {
			t.Errorf("%v take %d bytes", numbers, size)
		}
		if last := letters[len(letters)-1]; !last.Truncated || !utf8.Valid(last.Payload) || len(last.Payload) < 6000 || letters[0].Truncated {
			t.Errorf("%d bytes of a long payload are kept; marked: %v", len(last.Payload), last.Truncated)
		}
	})
}

func TestDeadLettersCanBeRemovedAndPurged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := options(t.TempDir())
		s := start(t, o)
		expect := func(want ...uint64) {
			t.Helper()
			for range 2 {
				synctest.Wait()
				if _, got := deadLetters(t, s); !slices.Equal(got, want) {
					t.Fatalf("got %v, want %v", got, want)
				}
				check(t, s.Close())
				s = start(t, o)
			}
		}
		bury(t, s, make([]DeadLetter, 3)...)
		for _, number := range []uint64{1, 1, 3} { // The last does not exist yet.
			s.RemoveDeadLetter(number)
		}
		bury(t, s, DeadLetter{})
		expect(0, 2, 3)
		s.PurgeDeadLetters()
		expect()
		if files := filesLike(o.Dir, "*"); files != nil {
			t.Errorf("%q are left", files)
		}
		bury(t, s, DeadLetter{})
		expect(4)
	})
}
