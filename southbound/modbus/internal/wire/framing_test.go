package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func holding(count int) Request { return Request{Unit: 1, Table: HoldingRegisters, Count: count} }

func sealed(b ...byte) []byte { return binary.LittleEndian.AppendUint16(b, crc(b)) }

func TestRequestFrames(t *testing.T) {
	for want, f := range map[string]framing{"010300000002C40B": &rtu{}, "000100000006010300000002": &mbap{}} {
		if got := fmt.Sprintf("%X", f.encode(holding(2))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// answers feeds input to a framing in chunks, and returns the replies that it
// credits to the current request.
func answers(t *testing.T, f framing, input []byte, chunkSize int) (replies [][]byte) {
	t.Helper()
	var buf []byte
	for chunk := range slices.Chunk(input, chunkSize) {
		buf = append(buf, chunk...)
		for {
			got, err := f.scan(buf)
			if err != nil {
				return replies
			}
			if got.size == 0 {
				break
			}
			if buf = buf[got.size:]; got.current {
				replies = append(replies, got.reply)
			}
		}
		if len(buf) >= mbapHeader+mbapMaxBody {
			t.Fatalf("%d bytes are held back", len(buf))
		}
	}
	return replies
}

func TestRTUReplyWithAFlippedBitIsNotTaken(t *testing.T) {
	good := sealed(1, 3, 4, 0x47, 0xF1, 0x20, 0)
	for bit := -1; bit < 8*len(good); bit++ {
		f, input, want := &rtu{}, slices.Clone(good), 1
		if bit >= 0 {
			input[bit/8] ^= 1 << (bit % 8)
			want = 0
		}
		f.encode(holding(2))
		if got := answers(t, f, input, 1); len(got) != want {
			t.Errorf("%X gave %X", input, got)
		}
	}
}

func TestRTUDataThatLooksLikeAFrameIsData(t *testing.T) {
	f := &rtu{}
	f.encode(holding(3))
	reply := slices.Concat([]byte{1, 3, 6}, sealed(1, 0x83, 2), []byte{0})
	if got := answers(t, f, sealed(reply...), 1); len(got) != 1 || !bytes.Equal(got[0], reply) {
		t.Errorf("got %X", got)
	}
}

func TestTCPReplyMustFitItsRequest(t *testing.T) {
	for name, body := range map[string][]byte{
		"unit": {2, 3, 2, 0, 7}, "table": {1, 4, 2, 0, 7}, "count": {1, 3, 4, 0, 7, 0, 8}, "length": {1, 3, 2, 0},
	} {
		f := &mbap{}
		f.encode(holding(1))
		if got := answers(t, f, append([]byte{0, 1, 0, 0, 0, byte(len(body))}, body...), 3); got != nil {
			t.Errorf("a reply with the wrong %s was taken", name)
		}
	}
}

// Units that lose requests and answer at any later time, though in order, never
// get a reply credited to a request that it does not answer.
func TestRTUCreditsOnlyTheRightReply(t *testing.T) {
	credited := 0
	for seed := range uint64(200) {
		random, f := rand.New(rand.NewPCG(seed, 0)), &rtu{memory: time.Hour}
		var queues [3][]int
		var sent []Request
		for range 200 {
			r := Request{Unit: uint8(1 + random.IntN(2)), Table: HoldingRegisters, Count: 1 + random.IntN(3)}
			if fence, needed := f.fence(r); needed {
				if alike(fence, r) {
					t.Fatalf("seed %d: %v is no fence for %v", seed, fence, r)
				}
				r = fence
			}
			f.encode(r)
			if random.IntN(5) > 0 {
				queues[r.Unit] = append(queues[r.Unit], len(sent))
			}
			sent = append(sent, r)
			for range random.IntN(5) {
				unit := 1 + random.IntN(2)
				if len(queues[unit]) == 0 {
					continue
				}
				n := queues[unit][0]
				queues[unit] = queues[unit][1:]
				reply := append([]byte{byte(unit), byte(sent[n].Table), byte(sent[n].size())}, make([]byte, sent[n].size())...)
				if random.IntN(4) == 0 {
					reply = []byte{reply[0], reply[1] | exceptionFlag, 2}
				}
				if answers(t, f, sealed(reply...), 4) == nil {
					continue
				}
				if credited++; n != len(sent)-1 {
					t.Fatalf("seed %d: the reply to request %d was credited to request %d", seed, n, len(sent)-1)
				}
				break
			}
		}
	}
	if credited < 1000 {
		t.Errorf("only %d replies were credited", credited)
	}
}

func FuzzFraming(f *testing.F) {
	f.Add(sealed(1, 3, 4, 0x47, 0xF1, 0x20, 0), uint8(2), uint16(1), uint8(1))
	f.Add(slices.Concat(sealed(0, 6, 0, 1, 0, 1), sealed(1, 0x81, 2)), uint8(0), uint16(1999), uint8(3))
	f.Add([]byte{0, 1, 0, 0, 0, 3, 1, 0x83, 2, 0, 2, 0, 0, 0, 5, 1, 3, 2, 0, 7}, uint8(2), uint16(0), uint8(0))
	f.Fuzz(func(t *testing.T, input []byte, table uint8, count uint16, chunkSize uint8) {
		r := Request{Unit: 1, Table: Table(1 + table%4), Count: 1 + int(count)%MaxBits}
		if !r.Table.HoldsBits() {
			r.Count = 1 + int(count)%MaxRegisters
		}
		for _, framer := range []framing{&rtu{}, &mbap{}} {
			framer.encode(Request{Unit: 2, Table: Coils, Count: 9}) // It went unanswered.
			framer.encode(r)
			replies := answers(t, framer, input, 1+int(chunkSize))
			if len(replies) == 0 {
				continue
			}
			reply := replies[0]
			refusal := len(reply) == 3 && reply[1] == byte(r.Table)+0x80
			answer := len(reply) == 3+r.size() && reply[1] == byte(r.Table)
			if reply[0] != 1 || !refusal && !answer {
				t.Errorf("%T took %X for the answer to %v", framer, reply, r)
			}
			if _, isRTU := framer.(*rtu); isRTU && !bytes.Contains(input, sealed(slices.Clone(reply)...)) {
				t.Errorf("%X was taken without its CRC", reply)
			}
		}
	})
}
