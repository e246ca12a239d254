package segment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"reflect"
	"testing"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
)

type commit struct {
	messages []message.Message
	note     []byte
}

// generate returns a segment, and the commits in it with their IDs.
func generate(t testing.TB, seed uint64, h Header) (data []byte, commits []commit) {
	g := newGenerator(t, seed)
	e, offset := NewEncoder(h, "site", "plant", new(Pool)), h.Base
	for range 1 + g.IntN(8) {
		c := commit{g.messages(), oneOf(g, nil, []byte("\x00note"+g.text()))}
		data = e.Append(data, c.messages, c.note)
		for i := range c.messages {
			c.messages[i].ID = message.ID{Site: "site", Stream: "plant", Epoch: h.Epoch, Offset: offset}
			offset++
		}
		commits = append(commits, c)
	}
	return data, commits
}

func scan(t testing.TB, data []byte, each func(*Decoder, Frame)) {
	s, err := NewScanner(bytes.NewReader(data), Header{})
	for d := NewDecoder(s.Header, new(Pool)); err == nil; {
		var f Frame
		if f, err = s.Next(int64(len(data))); err == nil {
			d.Learn(f)
			each(d, f)
		}
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, ErrNewer) {
		t.Fatal(err)
	}
}

// decodeAll leaves out the frames that cannot be decoded.
func decodeAll(t testing.TB, data []byte) (commits []commit) {
	scan(t, data, func(d *Decoder, f Frame) {
		if messages, note, err := d.Decode(f); err == nil {
			commits = append(commits, commit{messages, note})
		}
	})
	return commits
}

// seal makes a frame with a good CRC out of anything.
func seal(b []byte, h Header, first, count uint64, definitions, body []byte) []byte {
	rest := binary.AppendUvarint(binary.AppendUvarint(nil, first), count)
	rest = appendText(nil, appendBlock(appendBlock(rest, definitions, new([]byte)), body, new([]byte)))
	return append(binary.LittleEndian.AppendUint32(append(b, marker...), crc32.Update(h.seed(), castagnoli, rest)), rest...)
}

func blocksOf(t testing.TB, f Frame) (definitions, body []byte) {
	definitions, err1 := f.definitions.open(new([]byte))
	body, err2 := f.body.open(new([]byte))
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	return bytes.Clone(definitions), bytes.Clone(body)
}

func TestRoundTripIsExact(t *testing.T) {
	seeds := uint64(500)
	if testing.Short() {
		seeds = 100
	}
	for seed := range seeds {
		data, want := generate(t, seed, Header{Epoch: math.MaxUint64 - seed, Base: seed << 50})
		if got := decodeAll(t, data); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d:\n got %+v\nwant %+v", seed, got, want)
		}
	}
}

func TestUnknownColumnsAndDefinitionsAreSkipped(t *testing.T) {
	h := Header{Epoch: 7}
	data, want := generate(t, 1, h)
	later := h.append(nil)
	scan(t, data, func(_ *Decoder, f Frame) {
		definitions, body := blocksOf(t, f)
		definitions = append(appendText([]byte{defKinds, 0}, "a new kind"), definitions...)
		body = append(appendText([]byte{columnCount}, "a new column"), body...)
		later = seal(later, h, f.First, f.Count, definitions, appendText(binary.AppendUvarint(body, 1<<40), "another"))
	})
	if got := decodeAll(t, later); !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v\nwant %+v", got, want)
	}
}

func TestAFrameOfAnotherSegmentIsIgnored(t *testing.T) {
	data, want := generate(t, 1, Header{Epoch: 7})
	for _, other := range []Header{{Epoch: 8}, {Epoch: 7, Base: 100}} {
		stale, _ := generate(t, 2, other)
		data = append(data, stale[HeaderSize:]...)
	}
	frames := 0
	if scan(t, data, func(*Decoder, Frame) { frames++ }); frames != len(want) {
		t.Errorf("found %d frames, want %d", frames, len(want))
	}
}

func TestTheDeepestTermIsReadBack(t *testing.T) {
	term := rdf.String("core")
	for range MaxTermDepth {
		term = rdf.TripleTerm(rdf.Triple{Object: term})
	}
	m := &message.Message{Quads: []rdf.Quad{{Object: term}}}
	if got, err := Unmarshal(Marshal([]message.Message{*m}, new(Pool)), new(Pool)); err != nil || !reflect.DeepEqual(got, []message.Message{*m}) {
		t.Error("the message came back changed")
	}
}

func TestNames(t *testing.T) {
	name := Name{"dead-letters", 12, Header{Epoch: math.MaxUint64, Base: math.MaxUint64}}
	if got, ok := ParseName(name.String()); !ok || got != name {
		t.Errorf("%s was parsed as %v, %v", name, got, ok)
	}
	for _, file := range []string{"", "cursors.db", name.String() + ".32.damaged", "plant.1.0.0.seg"} {
		if _, ok := ParseName(file); ok {
			t.Errorf("%q was taken for a segment", file)
		}
	}
}

// checkStable fails unless what was decoded can be stored again unchanged.
func checkStable(t *testing.T, data []byte) {
	for _, c := range decodeAll(t, data) {
		id := c.messages[0].ID
		again := NewEncoder(Header{id.Epoch, id.Offset}, id.Site, id.Stream, new(Pool)).Append(nil, c.messages, c.note)
		if got := decodeAll(t, again); len(got) != 1 || !reflect.DeepEqual(got[0].messages, c.messages) {
			t.Fatalf("got %+v\nwant %+v", got, c)
		}
	}
}

func FuzzScanner(f *testing.F) {
	for seed := range uint64(4) {
		data, _ := generate(f, seed, Header{Epoch: seed})
		f.Add(data)
		f.Add(data[:len(data)/2])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		end := int64(HeaderSize)
		scan(t, data, func(_ *Decoder, f Frame) {
			if f.Start != end+f.Skipped || f.End <= f.Start || f.End > int64(len(data)) {
				t.Fatalf("after byte %d of %d: %+v", end, len(data), f)
			}
			end = f.End
		})
		checkStable(t, data)
	})
}

// FuzzDecoder gets past the CRC and the compression, which FuzzScanner cannot.
func FuzzDecoder(f *testing.F) {
	h := Header{Base: 1}
	for seed := range uint64(8) {
		data, _ := generate(f, seed, h)
		scan(f, data, func(_ *Decoder, frame Frame) {
			if definitions, body := blocksOf(f, frame); frame.Start == HeaderSize {
				f.Add(uint64(0), uint8(frame.Count), definitions, body)
				f.Add(uint64(math.MaxUint64-1), uint8(frame.Count), definitions, body)
				f.Add(uint64(0), uint8(255), definitions, appendText([]byte{colQuads}, binary.AppendVarint(nil, 1<<62)))
				f.Add(uint64(0), uint8(255), definitions, appendText([]byte{colReadings}, binary.AppendVarint(nil, maxRows)))
			}
		})
	}
	f.Fuzz(func(t *testing.T, first uint64, count uint8, definitions, body []byte) {
		checkStable(t, seal(h.append(nil), h, first, uint64(count), definitions, body))
	})
}
