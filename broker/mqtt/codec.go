package mqtt

import (
	"bufio"
	"encoding/binary"
	"io"
	"time"
)

// codec is what differs between the versions of MQTT.
type codec interface {
	connect(w io.Writer, o Options, s Session) error
	subscribe(w io.Writer, id uint16, s Subscription) error
	unsubscribe(w io.Writer, id uint16, filter string) error
	publish(w io.Writer, id uint16, m *Message) error

	connack(body []byte) (terms, error)
	// answer reads what follows the packet ID in a PUBACK, SUBACK or UNSUBACK,
	// or the whole of a DISCONNECT.
	answer(kind byte, body []byte) (answer, error)
	// properties takes them off the front of a PUBLISH's payload.
	properties(body []byte) (p *Properties, payload []byte, err error)
}

// answer is the broker's verdict, in the reason codes of MQTT 5.
type answer struct {
	code byte
	text string
}

// terms is the broker's answer to a login. Zero values mean no limit.
type terms struct {
	answer
	sessionPresent  bool
	keepAlive       time.Duration
	window          uint16
	maxPacket       uint32
	noQoS, noRetain bool
}

// packet is one control packet, of which the last omitted bytes were skipped.
type packet struct {
	kind, flags byte
	body        []byte
	omitted     int
}

// readPacket keeps at most limit bytes, whatever length the packet declares.
func readPacket(r *bufio.Reader, limit int) (packet, error) {
	first, err := r.ReadByte()
	if err != nil {
		return packet{}, err
	}
	length := 0
	for shift, more := 0, true; more; shift += 7 {
		if shift == 28 {
			return packet{}, errMalformed
		}
		b, err := r.ReadByte()
		if err != nil {
			return packet{}, err
		}
		length, more = length|int(b&0x7F)<<shift, b >= 0x80
	}
	p := packet{kind: first >> 4, flags: first & 0x0F, body: make([]byte, min(length, limit)), omitted: max(0, length-limit)}
	if _, err := io.ReadFull(r, p.body); err != nil {
		return packet{}, err
	}
	_, err = r.Discard(p.omitted)
	return p, err
}

// readPublish makes a message that points into the packet.
func readPublish(c codec, p packet, maxPayload int) (*Message, error) {
	m := &Message{Retain: p.flags&1 != 0, QoS: p.flags >> 1 & 3, Duplicate: p.flags&8 != 0, size: int64(len(p.body))}
	length, body, ok := cutUint16(p.body)
	if !ok || length == 0 || int(length) > len(body) || m.QoS > 2 {
		return nil, errMalformed
	}
	m.Topic, body = string(body[:length]), body[length:]
	if m.QoS > 0 {
		if m.id, body, ok = cutUint16(body); !ok {
			return nil, errMalformed
		}
	}
	var err error
	// Properties too long to keep leave a message that is all omitted.
	if m.Properties, m.Payload, err = c.properties(body); err != nil && p.omitted == 0 {
		return nil, errMalformed
	}
	keep := min(len(m.Payload), maxPayload)
	m.Payload, m.Omitted = m.Payload[:keep], p.omitted+len(m.Payload)-keep
	return m, nil
}

func cutUint16(b []byte) (n uint16, rest []byte, ok bool) {
	if len(b) < 2 {
		return 0, nil, false
	}
	return binary.BigEndian.Uint16(b), b[2:], true
}
