package ledger

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taglift/taglift/message"
)

// TestAgainstAList books and mends at random, beside a list with each fate.
func TestAgainstAList(t *testing.T) {
	const size, waiting = 600, Fate(-1)
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		l, list := new(Ledger), slices.Repeat([]Fate{waiting}, size)
		for range 500 {
			from, fate := random.IntN(size), Fate(random.IntN(int(fates)))
			to := min(from+random.IntN(6), size)
			if list[from] == DeadLettered {
				if list[from] = Delivered; !l.Mend(uint64(from)) {
					t.Fatalf("seed %d: %d was not mended", seed, from)
				}
			}
			l.Book(uint64(from), uint64(to), fate)
			var want Counts
			for i := range list {
				if list[i] == waiting && i >= from && i < to {
					list[i] = fate
				}
				if list[i] != waiting {
					want[list[i]]++
				}
			}
			if next, _ := l.Gap(uint64(from)); l.Totals() != want || int(next) != from+slices.Index(append(list[from:size:size], waiting), waiting) {
				t.Fatalf("seed %d: totals %v, want %v; the gap from %d is at %d", seed, l.Totals(), want, from, next)
			}
		}
		l.Book(0, size, Delivered)
		cursor, state := l.Save()
		if len(l.Runs) > maxRuns || cursor != size {
			t.Fatalf("seed %d: %d runs, and the cursor at %d", seed, len(l.Runs), cursor)
		}
		l, _ = Load(cursor, state, 77)
		var sum uint64
		for _, n := range l.Totals() {
			sum += n
		}
		if sum != 77 || l.Cursor() != 77 {
			t.Fatalf("seed %d: cut to 77, the books hold %d", seed, sum)
		}
	}
}

func TestStateOfTheFirstRelease(t *testing.T) {
	state := `{"runs":[{"from":0,"to":15,"counts":[1,2,3,4,5]}],"bookmark":"b","held":{"whole":[{"epoch":7,"from":16,"to":17}]}}`
	l, err := Load(15, []byte(state), 20)
	want := Counts{Delivered: 1, DeadLettered: 2, Dropped: 3, Skipped: 4, Damaged: 5}
	if err != nil || l.Totals() != want || l.Bookmark != "b" || !l.Held.Has(message.ID{Epoch: 7, Offset: 16}) {
		t.Errorf("got %+v, %v", l, err)
	}
	if l, err := Load(15, []byte("{"), 20); err == nil || l.Totals() != (Counts{Skipped: 15}) {
		t.Errorf("an unreadable state gave %+v, %v", l, err)
	}
}

func TestManifest(t *testing.T) {
	id := func(offset uint64, part int) message.ID {
		return message.ID{Site: "line1", Stream: "plant", Epoch: 0xab, Offset: offset, Part: part}
	}
	m := Manifest{Layout: "5f"}
	m.Add(id(7, 0), 0)
	m.Add(id(8, 0), 0)
	m.Add(id(9, 1), 2)
	m.Add(id(10, 1), 2)
	const start = "urn:taglift:msg:line1:plant:00000000000000ab:"
	if got := m.String(); got != start+"7-8,9-10:1/2;5f" {
		t.Fatal(got)
	}
	var l Ledger
	for _, text := range []string{
		m.String(), start + "9:2/2;5f", id(12, 0).String(),
		// These list nothing.
		id(13, 1).String(), start + "3-1", start + "1:3/2", start + "1,x", start + "20-99", "",
		"urn:taglift:msg:line2:plant:00000000000000ab:1", "urn:taglift:msg:line1:plant:00000000000000ac:1",
	} {
		l.Found(text, id(0, 0), 20)
	}
	var held []uint64
	for offset := range uint64(30) {
		if l.Held.Has(id(offset, 0)) {
			held = append(held, offset)
		}
	}
	if parts, layout := l.Held.Parts(id(10, 0)); !slices.Equal(held, []uint64{7, 8, 9, 12}) || !slices.Equal(parts, []int{1}) || layout != "5f" {
		t.Errorf("%v are held, and of 10 the parts %v under %q", held, parts, layout)
	}
}
