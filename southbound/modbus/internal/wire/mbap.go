package wire

import (
	"encoding/binary"
	"errors"
)

const (
	mbapHeader  = 6   // transaction, protocol and length
	mbapMaxBody = 254 // the unit and the longest PDU
)

// ErrNotModbus means that a Modbus TCP connection carried something else.
var ErrNotModbus = errors.New("the reply is not Modbus TCP")

// mbap is the framing of Modbus TCP, whose transaction numbers say which
// request a reply belongs to.
type mbap struct {
	transaction uint16
	sent        Request
}

func (m *mbap) encode(r Request) []byte {
	m.transaction++
	m.sent = r
	return r.appendTo(append(binary.BigEndian.AppendUint16(nil, m.transaction), 0, 0, 0, 6))
}

func (m *mbap) scan(buf []byte) (frame, error) {
	if len(buf) < mbapHeader {
		return frame{}, nil
	}
	protocol, length := binary.BigEndian.Uint16(buf[2:]), int(binary.BigEndian.Uint16(buf[4:]))
	if protocol != 0 || length < headSize || length > mbapMaxBody {
		return frame{}, ErrNotModbus
	}
	size := mbapHeader + length
	if len(buf) < size {
		return frame{}, nil
	}
	reply, current := buf[mbapHeader:size], binary.BigEndian.Uint16(buf) == m.transaction
	if current && m.sent.replySize(reply) != length {
		return frame{size: size}, nil
	}
	return frame{size: size, reply: reply, current: current}, nil
}

func (*mbap) fence(Request) (Request, bool) { return Request{}, false }
