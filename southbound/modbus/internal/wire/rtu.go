package wire

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"
)

const crcSize = 2

// rtu is the framing of Modbus RTU. Frames are found by their content and CRC,
// as USB adapters and TCP do not preserve the pauses between them.
//
// A reply says only which unit and table it comes from, and how long it is. So
// rtu lists the requests that are still owed a reply, and puts each reply down
// to the oldest that it fits. A unit answers in order or not at all, so that
// also settles all which the unit was asked before.
type rtu struct {
	memory time.Duration // how long a request stays owed
	owed   []debt        // oldest first
	sent   []byte        // the last frame, which some adapters echo
	units  [256]history
}

// history is what helps to choose a fence for a unit.
type history struct {
	answered [2]Request // the latest, and the latest that is unlike it
	turn     int        // of three, counted from its last answer
	// refusing says that its last reply was a refusal of who knows which request.
	refusing bool
}

func (h *history) noteAnswered(r Request) {
	if !alike(h.answered[0], r) {
		h.answered[1] = h.answered[0]
	}
	h.answered[0], h.turn = r, 0
}

// alike reports whether the answers to two requests cannot be told apart.
func alike(a, b Request) bool { return a.Unit == b.Unit && a.Table == b.Table && a.size() == b.size() }

type debt struct {
	Request
	sent time.Time
}

func (f *rtu) encode(r Request) []byte {
	f.owed = append(f.owed, debt{r, time.Now()})
	b := r.appendTo(nil)
	f.sent = binary.LittleEndian.AppendUint16(b, crc(b))
	return f.sent
}

func (f *rtu) scan(buf []byte) (frame, error) {
	if len(buf) < headSize {
		return frame{}, nil
	}
	if len(f.sent) > 0 && bytes.HasPrefix(buf, f.sent) {
		return frame{size: len(f.sent)}, nil
	}
	i := slices.IndexFunc(f.owed, func(d debt) bool { return d.replySize(buf) > 0 })
	if i < 0 {
		return frame{size: 1}, nil
	}
	n := f.owed[i].replySize(buf)
	if len(buf) < n+crcSize {
		return frame{}, nil
	}
	if crc(buf[:n]) != binary.LittleEndian.Uint16(buf[n:]) {
		return frame{size: 1}, nil
	}
	unit, current := buf[0], i == len(f.owed)-1
	f.units[unit].refusing = !current && buf[1]&exceptionFlag != 0
	if current {
		f.units[unit].noteAnswered(f.owed[i].Request)
	}
	f.owed = append(slices.DeleteFunc(f.owed[:i+1], func(d debt) bool { return d.Unit == unit }), f.owed[i+1:]...)
	return frame{size: n + crcSize, reply: buf[:n], current: current}, nil
}

// fence takes three kinds of request in turn, because some devices ignore what
// they dislike: one that the unit has answered before, r with another length,
// and one for the twin table. The refusals of one table all look the same, so
// only the last kind helps with a unit that is refusing.
func (f *rtu) fence(r Request) (Request, bool) {
	f.owed = slices.DeleteFunc(f.owed, func(d debt) bool { return time.Since(d.sent) > f.memory })
	h := &f.units[r.Unit]
	turn, refusing := h.turn, h.refusing
	if !slices.ContainsFunc(f.owed, func(d debt) bool {
		return alike(d.Request, r) || refusing && d.Unit == r.Unit && d.Table == r.Table
	}) {
		return Request{}, false
	}
	h.turn, h.refusing = (turn+1)%3, false
	known := slices.IndexFunc(h.answered[:], func(a Request) bool { return a.Count > 0 && !alike(a, r) })
	switch bits := r.Table.HoldsBits(); {
	case turn == 2 || refusing:
		r.Table, r.Count = r.Table.twin(), 1
	case turn == 0 && known >= 0:
		r = h.answered[known]
	case bits && r.Count <= 8:
		r.Count = 9
	case bits || r.Count == 2:
		r.Count = 1
	default:
		r.Count = 2
	}
	r.Start = min(r.Start, TableSize-r.Count)
	return r, true
}

// twin returns the other table of bits, or the other table of registers.
func (t Table) twin() Table {
	return [...]Table{0, DiscreteInputs, Coils, InputRegisters, HoldingRegisters}[t]
}

// crc returns the CRC-16/MODBUS of b.
func crc(b []byte) uint16 {
	sum := uint16(0xFFFF)
	for _, c := range b {
		sum ^= uint16(c)
		for range 8 {
			sum = sum>>1 ^ (sum&1)*0xA001
		}
	}
	return sum
}
