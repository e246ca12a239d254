package modbus

import (
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
)

// standIn is a bus in memory that misbehaves to order, under the fake clock of
// a synctest bubble. A register holds 1000 × its unit + its address, and odd
// bits are set. Like a serial converter, it sends replies to whoever is
// connected when they are ready.
type standIn struct {
	t      *testing.T
	scheme string

	mu       sync.Mutex
	behave   func(wire.Request) response
	conn     *standInConn
	opened   int
	requests []wire.Request
	busy     [256]time.Time // until when each unit is occupied
}

// response is what a unit does with a request. The zero value is to answer.
type response struct {
	ignore    bool
	exception wire.Exception
	delay     time.Duration
	alter     func(frame []byte) []byte
}

// simulate runs a test for each framing.
func simulate(t *testing.T, test func(*testing.T, *standIn)) {
	for _, scheme := range []string{schemeTCP, schemeRTUOverTCP} {
		t.Run(scheme, func(t *testing.T) { simulateOn(t, scheme, test) })
	}
}

func simulateOn(t *testing.T, scheme string, test func(*testing.T, *standIn)) {
	synctest.Test(t, func(t *testing.T) { test(t, &standIn{t: t, scheme: scheme}) })
}

// pass lets the fake clock run.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (s *standIn) connector() southbound.Connector {
	return southbound.Connector{Type: "modbus", New: func(setup southbound.Setup) southbound.Source {
		set := readOptions(setup.Options)
		set.link.Open = s.open
		return newSource(set, setup.Tags)
	}}
}

func (s *standIn) config(options string, tags ...southbound.Tag) sourcetest.Config {
	return sourcetest.Config{Options: "{url: '" + s.scheme + "://127.0.0.1', " + options + "}", Tags: tags, CommitEvery: time.Hour}
}

func (s *standIn) start(options string, tags ...southbound.Tag) *sourcetest.Run {
	return sourcetest.Start(s.t, s.connector(), s.config(options, tags...))
}

// set changes the units' behaviour; nil is to answer everything.
func (s *standIn) set(behave func(wire.Request) response) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.behave = behave
}

// when makes units respond in a way to requests that match, and answer the rest.
func (s *standIn) when(match func(wire.Request) bool, with response) {
	s.set(func(r wire.Request) response {
		if match(r) {
			return with
		}
		return response{}
	})
}

func always(wire.Request) bool { return true }

func toUnit(units ...uint8) func(wire.Request) bool {
	return func(r wire.Request) bool { return slices.Contains(units, r.Unit) }
}

func covers(address int) func(wire.Request) bool {
	return func(r wire.Request) bool { return r.Start <= address && address < r.End() }
}

func once(match func(wire.Request) bool) func(wire.Request) bool {
	done := false
	return func(r wire.Request) bool {
		hit := !done && match(r)
		done = done || hit
		return hit
	}
}

// asked returns the requests since it was last called.
func (s *standIn) asked() (requests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.requests {
		requests = append(requests, r.String())
	}
	s.requests = nil
	return requests
}

func (s *standIn) connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.opened
}

// send puts bytes on the line, a few at a time.
func (s *standIn) send(b []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for chunk := range slices.Chunk(b, 5) {
		select {
		case s.conn.input <- chunk:
		default: // Nobody is listening.
		}
	}
}

func (s *standIn) hangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conn.hangUp()
}

func (s *standIn) open(context.Context) (io.ReadWriteCloser, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	closed := make(chan struct{})
	s.conn = &standInConn{bus: s, input: make(chan []byte, 1000), closed: closed, hangUp: sync.OnceFunc(func() { close(closed) })}
	s.opened++
	return s.conn, nil
}

type standInConn struct {
	bus    *standIn
	input  chan []byte
	closed chan struct{}
	hangUp func()
}

func (c *standInConn) Close() error {
	c.hangUp()
	return nil
}

func (c *standInConn) Read(b []byte) (int, error) {
	select {
	case chunk := <-c.input:
		return copy(b, chunk), nil
	case <-c.closed:
		return 0, io.EOF
	}
}

func (c *standInConn) Write(frame []byte) (int, error) {
	s, body := c.bus, frame
	if s.scheme == schemeTCP {
		body = frame[6:]
	}
	r := wire.Request{
		Unit: body[0], Table: wire.Table(body[1]),
		Start: int(binary.BigEndian.Uint16(body[2:])), Count: int(binary.BigEndian.Uint16(body[4:])),
	}
	if r.Table < 1 || r.Table > 4 || r.Count < 1 || r.Count > 2000 || r.Table > 2 && r.Count > 125 || r.End() > 65536 {
		s.t.Errorf("%X is not a legal read", frame)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	var how response
	if s.behave != nil {
		how = s.behave(r)
	}
	if how.ignore {
		return len(frame), nil
	}
	reply := replyTo(r, how.exception)
	if s.scheme == schemeTCP {
		reply = append([]byte{frame[0], frame[1], 0, 0, 0, byte(len(reply))}, reply...)
	} else {
		reply = withCRC(reply...)
	}
	if how.alter != nil {
		reply = how.alter(reply)
	}
	wait := max(0, time.Until(s.busy[r.Unit])) + how.delay + 5*time.Millisecond
	s.busy[r.Unit] = time.Now().Add(wait)
	time.AfterFunc(wait, func() { s.send(reply) })
	return len(frame), nil
}

func replyTo(r wire.Request, exception wire.Exception) []byte {
	if exception != 0 {
		return []byte{r.Unit, byte(r.Table) | 0x80, byte(exception)}
	}
	var data []byte
	for i := range r.Count {
		if !r.Table.HoldsBits() {
			data = binary.BigEndian.AppendUint16(data, uint16(1000*int(r.Unit)+r.Start+i))
			continue
		}
		if i%8 == 0 {
			data = append(data, 0)
		}
		data[i/8] |= byte((r.Start+i)%2) << (i % 8)
	}
	return append([]byte{r.Unit, byte(r.Table), byte(len(data))}, data...)
}

func withCRC(b ...byte) []byte {
	sum := uint16(0xFFFF)
	for i := range 8 * len(b) {
		odd := (sum^uint16(b[i/8]>>(i%8)))&1 == 1
		if sum >>= 1; odd {
			sum ^= 0xA001
		}
	}
	return binary.LittleEndian.AppendUint16(b, sum)
}

// broadcast returns another master's write to unit 0. Its data looks like the
// start of a reply from unit 1.
func broadcast() []byte { return withCRC(0, 16, 0, 0, 0, 2, 4, 1, 3, 2, 0) }
