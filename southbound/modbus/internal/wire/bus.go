package wire

import (
	"context"
	"errors"
	"time"
)

const (
	// minPause is the least silence between RTU frames, at any speed.
	minPause = 1750 * time.Microsecond
	// An RTU reply is looked out for during minMemory, or for memoryTimeouts
	// timeouts if that is longer.
	minMemory      = 30 * time.Second
	memoryTimeouts = 10
)

// framing is what differs between Modbus TCP and RTU.
type framing interface {
	// encode returns the frame for r, which becomes the current request.
	encode(r Request) []byte
	// scan returns what buf starts with, or a zero frame if it is too soon to say.
	scan(buf []byte) (frame, error)
	// fence reports whether a late reply could pass for the answer to r. If so it
	// returns another request, whose answer helps to rule that out.
	fence(r Request) (Request, bool)
}

// frame is a stretch of the input.
type frame struct {
	size    int
	reply   []byte // the unit and the PDU; nil for noise
	current bool   // it answers the current request, and no earlier one
}

// Config describes a bus.
type Config struct {
	Open    Opener
	RTU     bool
	Timeout time.Duration // for an answer, on top of the time on a serial line
	Delay   time.Duration // the least silence before a request
	// Character is how long a byte takes on a serial line, or 0 for TCP.
	Character time.Duration
}

// Bus asks the units behind one connection, one request at a time. It is not
// safe for concurrent use.
type Bus struct {
	// Count is told of requests and mishaps, under the names of their counters.
	Count func(name string, n int)

	config  Config
	framing framing
	link    *link
	buf     []byte    // input that is not yet a whole frame
	heard   time.Time // when input last came
	failure Timeout   // the error of the current Read, should it get no answer
}

// New returns a bus, which connects when it is first read.
func New(c Config) *Bus {
	b := &Bus{Count: func(string, int) {}, config: c, framing: &mbap{}}
	if c.RTU {
		b.framing = &rtu{memory: max(minMemory, memoryTimeouts*c.Timeout)}
		b.config.Delay = max(c.Delay, minPause, c.Character*7/2)
	}
	return b
}

// Close disconnects. The bus may be read again, and still knows which replies
// are overdue, since reconnecting does not stop a serial device from sending them.
func (b *Bus) Close() {
	if b.link != nil {
		b.link.close()
		b.link, b.buf = nil, nil
	}
}

// Read returns the data that answers r: two bytes to a register, high first, or
// eight bits to a byte, low first. Silent, Refusal and Broken sort its errors.
//
// Many devices close a connection that is idle, so one that has worked is
// reopened once before its loss is an error.
func (b *Bus) Read(ctx context.Context, r Request) ([]byte, error) {
	proven := b.link != nil && b.link.proven
	data, err := b.read(ctx, r)
	if proven && errors.Is(err, ErrLost) {
		b.Close()
		b.Count("reopenings", 1)
		data, err = b.read(ctx, r)
	}
	if Broken(err) {
		b.Close()
	}
	return data, err
}

func (b *Bus) read(ctx context.Context, r Request) ([]byte, error) {
	if b.link == nil {
		conn, err := b.config.Open(ctx)
		if err != nil {
			return nil, err
		}
		b.link, b.heard = newLink(conn), time.Now()
	}
	b.failure = Timeout{After: b.config.Timeout}
	for {
		if err := b.awaitSilence(ctx, r.Unit); err != nil {
			return nil, err
		}
		fence, needed := b.framing.fence(r)
		if !needed {
			break
		}
		if _, err := b.exchange(ctx, fence, func(f frame) bool { return fence.replySize(f.reply) > 0 }); err != nil {
			return nil, err
		}
	}
	reply, err := b.exchange(ctx, r, func(f frame) bool { return f.current })
	if err != nil {
		return nil, err
	}
	if reply[1]&exceptionFlag != 0 {
		b.Count("exceptions", 1)
		return nil, Exception(reply[2])
	}
	return reply[headSize:], nil
}

// awaitSilence discards input until there has been none for the delay.
func (b *Bus) awaitSilence(ctx context.Context, unit uint8) error {
	giveUp := time.Now().Add(b.config.Delay + b.config.Timeout + mbapMaxBody*b.config.Character)
	for {
		more, err := b.fill(ctx, b.heard.Add(b.config.Delay))
		if err != nil {
			return err
		}
		if _, err := b.take(unit, func(frame) bool { return false }); err != nil {
			return err
		}
		if !more {
			break
		}
		if time.Now().After(giveUp) {
			return b.timeout()
		}
	}
	if b.config.RTU && len(b.buf) > 0 { // A pause ends an RTU frame.
		b.Count("discarded_bytes", len(b.buf))
		b.buf = nil
	}
	return nil
}

// exchange sends r, and returns the first reply that is wanted.
func (b *Bus) exchange(ctx context.Context, r Request, wanted func(frame) bool) ([]byte, error) {
	request := b.framing.encode(r)
	b.Count("requests", 1)
	if _, err := b.link.conn.Write(request); err != nil {
		return nil, lost(err)
	}
	onLine := time.Duration(len(request)+headSize+r.size()+crcSize) * b.config.Character
	deadline := time.Now().Add(b.config.Timeout + onLine)
	for {
		if _, err := b.fill(ctx, deadline); err != nil {
			return nil, err
		}
		if reply, err := b.take(r.Unit, wanted); reply != nil || err != nil {
			return reply, err
		}
		if !time.Now().Before(deadline) {
			return nil, b.timeout()
		}
	}
}

// fill adds to the buffer, and reports whether anything came by the deadline.
func (b *Bus) fill(ctx context.Context, deadline time.Time) (bool, error) {
	chunk, err := b.link.receive(ctx, deadline)
	if chunk != nil {
		b.buf, b.heard = append(b.buf, chunk...), time.Now()
	}
	return chunk != nil, err
}

// take consumes the buffer up to a reply that is wanted, or as far as it can.
func (b *Bus) take(unit uint8, wanted func(frame) bool) ([]byte, error) {
	for {
		f, err := b.framing.scan(b.buf)
		if f.size == 0 {
			return nil, err
		}
		b.buf = b.buf[f.size:]
		switch {
		case f.reply == nil:
			b.Count("discarded_bytes", f.size)
			b.failure.Garbled = true
		case wanted(f):
			b.link.proven = true
			return f.reply, nil
		default:
			b.Count("late_replies", 1)
			b.failure.Late = b.failure.Late || f.reply[0] == unit
		}
	}
}

func (b *Bus) timeout() error {
	b.Count("timeouts", 1)
	failure := b.failure
	failure.Garbled = failure.Garbled || len(b.buf) > 0
	return &failure
}
