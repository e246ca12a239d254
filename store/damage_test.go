package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taglift/taglift/store/internal/segment"
)

// written returns a closed store whose stream "plant" has frames of one message,
// and a cursor at 1.
func written(t *testing.T, messages, padding int) Options {
	o := options(t.TempDir())
	s := start(t, o)
	extend(t, s.Log("plant"), messages, padding)
	cursor, _ := s.Log("plant").Cursor("sink", true)
	cursor.Advance(1, nil)
	check(t, s.Close())
	return o
}

func framesOf(file string) (frames []segment.Frame) {
	data := must(os.ReadFile(file))
	for scanner := must(segment.NewScanner(bytes.NewReader(data), segment.Header{})); scanner.Position() < int64(len(data)); {
		frames = append(frames, must(scanner.Next(int64(len(data)))))
	}
	return frames
}

func rewrite(t *testing.T, file string, change func(data []byte)) {
	data := must(os.ReadFile(file))
	change(data)
	check(t, os.WriteFile(file, data, 0o600))
}

func verify(t *testing.T, l *Log) (messages uint64, damage []Damage) {
	messages, err := l.Verify(func(d Damage) { damage = append(damage, d) })
	check(t, err)
	return messages, damage
}

func TestATornTailIsDroppedAtEveryLength(t *testing.T) {
	t.Parallel()
	whole := filesLike(written(t, 3, 0).Dir, "*.seg")[0]
	data, frames := must(os.ReadFile(whole)), framesOf(whole)
	for length := range len(data) + 1 {
		// The file's length may reach the disk before its content does.
		torn := append(bytes.Clone(data[:length]), bytes.Repeat([]byte{0xF7}, length%2*(len(data)-length))...)
		o, intact := options(t.TempDir()), uint64(0)
		for _, f := range frames {
			if f.End <= int64(len(torn)) && bytes.Equal(torn[:f.End], data[:f.End]) {
				intact++
			}
		}
		check(t, os.Mkdir(filepath.Join(o.Dir, logFolder), 0o700))
		check(t, os.WriteFile(filepath.Join(o.Dir, logFolder, filepath.Base(whole)), torn, 0o600))
		s := start(t, o)
		extend(t, s.Log("plant"), 1, 0)
		if messages, damage := verify(t, s.Log("plant")); messages != intact+1 || damage != nil {
			t.Fatalf("torn at %d: %d messages, want %d; damage %v", length, messages, intact+1, damage)
		}
		expectBooks(t, s.Log("plant"), books{delivered: intact + 1})
		check(t, s.Close())
	}
}

func TestDamageIsSetAsideAndTheRestDelivered(t *testing.T) {
	t.Parallel()
	const messages = 100
	for name, c := range map[string]struct {
		segment int // of four
		place   func(f []segment.Frame) (from, to int64)
		lost    uint64
	}{
		"a body":            {1, func(f []segment.Frame) (int64, int64) { return f[5].End - 1, f[5].End }, 1},
		"a marker":          {1, func(f []segment.Frame) (int64, int64) { return f[5].Start, f[5].Start + 1 }, 1},
		"a length":          {1, func(f []segment.Frame) (int64, int64) { return f[5].Start + 7, f[5].Start + 8 }, 1},
		"several frames":    {1, func(f []segment.Frame) (int64, int64) { return f[5].End - 9, f[8].Start + 9 }, 4},
		"a segment's end":   {1, func(f []segment.Frame) (int64, int64) { return f[len(f)-2].Start, f[len(f)-1].End }, 2},
		"the last segment":  {3, func(f []segment.Frame) (int64, int64) { return f[2].Start, f[2].End }, 1},
		"the log's end":     {3, func(f []segment.Frame) (int64, int64) { return f[len(f)-3].Start, f[len(f)-1].End }, 3},
		"a header":          {1, func([]segment.Frame) (int64, int64) { return 8, 16 }, 0},
		"the last header":   {3, func([]segment.Frame) (int64, int64) { return 0, 1 }, 0},
		"one definition":    {1, func(f []segment.Frame) (int64, int64) { return f[0].Start + 20, f[0].Start + 21 }, 1},
		"early definitions": {1, func(f []segment.Frame) (int64, int64) { return f[0].Start, f[2].End }, 3},
	} {
		t.Run(name, func(t *testing.T) {
			o := written(t, messages, 1100)
			file := filesLike(o.Dir, "*.seg")[c.segment]
			from, to := c.place(framesOf(file))
			rewrite(t, file, func(data []byte) {
				for i := from; i < to; i++ {
					data[i] ^= 0x55
				}
			})
			l := start(t, o).Log("plant")
			extend(t, l, 1, 0)
			readable, damage := verify(t, l)
			if len(damage) != 1 || readable != messages+1-c.lost || len(filesLike(o.Dir, "*.damaged")) != 0 {
				t.Fatalf("verified %d messages, with the damage %v", readable, damage)
			}
			d := damage[0]
			if d.Segment != filepath.Base(file) || d.At > from || d.At+d.Bytes < to || d.Messages != c.lost {
				t.Errorf("bytes %d to %d are reported as %+v", from, to, d)
			}
			for range 2 {
				expectBooks(t, l, books{delivered: readable, damaged: c.lost})
			}
			aside := filesLike(o.Dir, "*.damaged")
			if len(aside) != 1 || sizeOf(aside) == 0 || !bytes.HasPrefix(must(os.ReadFile(file))[d.At:], must(os.ReadFile(aside[0]))) {
				t.Errorf("set aside: %q", aside)
			}
		})
	}
}

func TestFramesWhoseDefinitionsAreAllLostAreCounted(t *testing.T) {
	o := written(t, 5, 0)
	file := filesLike(o.Dir, "*.seg")[0]
	end := framesOf(file)[1].End
	rewrite(t, file, func(data []byte) { clear(data[:end]) })
	l := start(t, o).Log("plant")
	extend(t, l, 2, 0)
	expectBooks(t, l, books{damaged: 5, delivered: 2})
}

func TestWhatIsSetAsideIsBounded(t *testing.T) {
	o := written(t, 60, 3000)
	for _, file := range filesLike(o.Dir, "*.seg") {
		frames := framesOf(file)
		rewrite(t, file, func(data []byte) {
			for i := 1; i < len(frames); i += 2 {
				data[frames[i].Start]++
			}
		})
	}
	for range 2 {
		s := start(t, o)
		b, aside := audit(t, s.Log("plant"), 0), filesLike(o.Dir, "*.damaged")
		if b.damaged <= maxSetAsideFiles || b.damaged+b.delivered != 60 || len(aside) != maxSetAsideFiles || sizeOf(aside) > MinSize/100 {
			t.Errorf("%+v, with %d bytes in %d files", b, sizeOf(aside), len(aside))
		}
		check(t, s.Close())
	}
}

func TestAMissingSegmentIsCounted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		segment int
		running bool
		want    books
	}{
		"the first":     {0, false, books{dropped: 4, delivered: 9}},
		"the middle":    {1, false, books{damaged: 4, delivered: 9}},
		"the last":      {2, false, books{damaged: 4, delivered: 9}},
		"while it runs": {1, true, books{damaged: 4, delivered: 9}},
	} {
		t.Run(name, func(t *testing.T) {
			o := written(t, 12, 10_000)
			remove := func() { check(t, os.Remove(filesLike(o.Dir, "*.seg")[c.segment])) }
			if !c.running {
				remove()
			}
			l := start(t, o).Log("plant")
			if c.running {
				remove()
			}
			extend(t, l, 1, 0)
			expectBooks(t, l, c.want)
		})
	}
}

func TestLosingTheCursorsCostsOnlyResends(t *testing.T) {
	t.Parallel()
	o := written(t, 3, 0)
	path := filepath.Join(o.Dir, "cursors.db")
	good := must(os.ReadFile(path))
	flipped := bytes.Clone(good)
	flipped[bytes.Index(good, []byte("cursor/plant/sink"))+len("cursor/plant/sink")+4] ^= 2 // The offset 1 becomes 3.
	cases := [][]byte{nil, {}, flipped, []byte("not a database"), make([]byte, len(good)), good[:100], good[:8192]}
	surelyLost := len(cases)
	random := rand.New(rand.NewPCG(1, 1))
	for page := 0; page < len(good); page += 4096 {
		cases = append(cases, good[:page+50])
		for range 2 {
			damaged := bytes.Clone(good)
			damaged[page+random.IntN(128)] ^= 1 << random.IntN(8)
			cases = append(cases, damaged)
		}
	}
	for i, content := range cases {
		if check(t, os.Remove(path)); content != nil {
			check(t, os.WriteFile(path, content, 0o600))
		}
		s := must(Open(o))
		cursor, isNew := s.Log("plant").Cursor("sink", true)
		if offset, _ := cursor.Position(); isNew || offset > 1 || offset > 0 && i < surelyLost {
			t.Fatalf("case %d: the cursor is at %d, and new: %v", i, offset, isNew)
		}
		s.Start()
		if _, isNew := s.Log("plant").Cursor("added later", false); !isNew {
			t.Fatalf("case %d: a new cursor is taken for a lost one", i)
		}
		expectBooks(t, s.Log("plant"), books{delivered: 3})
		cursor.Advance(2, nil)
		check(t, s.Close())

		s = must(Open(o))
		cursor, _ = s.Log("plant").Cursor("sink", true)
		if offset, _ := cursor.Position(); offset != 2 {
			t.Fatalf("case %d: the cursor came back at %d", i, offset)
		}
		check(t, s.Close())
	}
	if _, err := os.Stat(path + ".damaged"); err != nil {
		t.Error(err)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	o := written(t, 1, 0)
	file := filesLike(o.Dir, "*.seg")[0]
	rewrite(t, file, func(data []byte) {
		data[8] = segment.Version + 1
		binary.LittleEndian.PutUint32(data[28:], crc32.Checksum(data[:28], crc32.MakeTable(crc32.Castagnoli)))
	})
	before := listing(t, o.Dir)
	_, first := Open(o)
	_, second := Open(o) // The first has let go of the lock.
	_, inspected := Inspect([]string{file}, nil)
	for _, err := range []error{first, second, inspected} {
		if !errors.Is(err, segment.ErrNewer) || !strings.Contains(err.Error(), filepath.Base(file)) {
			t.Errorf("got %v", err)
		}
	}
	if listing(t, o.Dir) != before {
		t.Error("the store was changed")
	}
}
