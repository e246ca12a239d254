package mqtt

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/packets"
)

const (
	// Reading stops while this much waits for Receive. Pings go on, so the
	// broker keeps the connection and holds the rest.
	inboxMessages = 8192
	inboxBytes    = 8 << 20

	// headerRoom is kept of a packet besides its payload: a topic and properties.
	headerRoom = 128 << 10
	// closeTimeout bounds the farewell on a link that may be dead.
	closeTimeout = 2 * time.Second

	lostRemedy = "check the link and the broker's log, and that no other client has the same client_id"
)

// Client is one connection to a broker. It is safe for concurrent use.
type Client struct {
	link    *link
	reader  *bufio.Reader
	codec   codec
	session Session
	terms   terms

	life    context.Context // its cause is why the connection ended
	kill    context.CancelCauseFunc
	closing atomic.Bool // the broker is expected to hang up
	workers sync.WaitGroup

	inbox  chan *Message
	queued atomic.Int64  // bytes in the inbox
	taken  chan struct{} // wakes a reader that waits for room

	writing chan struct{} // holds a token while a packet is written
	slots   chan struct{} // holds a token for each request that awaits its answer
	acked   chan struct{} // wakes the keeper

	mu      sync.Mutex
	acks    []byte // packets that the next write sends first
	lastID  uint16
	pending map[uint16]chan answer
}

func newClient(l *link, codec codec, s Session) *Client {
	return &Client{
		link: l, reader: bufio.NewReaderSize(l, 32<<10), codec: codec, session: s,
		inbox: make(chan *Message, inboxMessages), taken: make(chan struct{}, 1),
		writing: make(chan struct{}, 1), acked: make(chan struct{}, 1), pending: map[uint16]chan answer{},
	}
}

func (c *Client) login(o Options) error {
	var connect bytes.Buffer
	if err := c.codec.connect(&connect, o, c.session); err != nil {
		return err
	}
	// If the write fails, what the broker last said is the better explanation.
	_, _ = c.link.stream.Write(connect.Bytes())
	if first, err := c.reader.Peek(1); err != nil {
		return err
	} else if first[0] != packets.CONNACK<<4 {
		return errMalformed
	}
	p, err := readPacket(c.reader, headerRoom)
	if err != nil {
		return err
	}
	if c.terms, err = c.codec.connack(p.body); err != nil {
		return err
	}
	if c.terms.code != 0 {
		return refusal("refused the login", c.terms.code, c.terms.text)
	}
	// A broker may ask for more frequent pings, but not blind us with rarer ones.
	c.terms.keepAlive = min(o.KeepAlive, cmp.Or(c.terms.keepAlive, o.KeepAlive))
	c.link.patience = o.KeepAlive * 3 / 2
	c.slots = make(chan struct{}, cmp.Or(c.terms.window, math.MaxUint16))
	return nil
}

func (c *Client) start() {
	c.life, c.kill = context.WithCancelCause(context.Background())
	c.workers.Go(func() {
		defer close(c.inbox)
		c.end(linkError(c.read(), lostRemedy))
	})
	c.workers.Go(c.keep)
}

// end closes the connection. The first reason stands.
func (c *Client) end(reason error) {
	if c.closing.Load() {
		reason = ErrClosed
	}
	c.kill(reason)
	c.link.socket.Close()
}

// SessionPresent reports whether the broker resumed an earlier session.
func (c *Client) SessionPresent() bool { return c.terms.sessionPresent }

// Done is closed when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.life.Done() }

// Err returns why the connection ended, or nil while it lasts.
func (c *Client) Err() error { return context.Cause(c.life) }

// Receive returns the next message, in the broker's order; the caller may keep
// it. Once the connection has ended and all that arrived is taken, it returns
// Err. The caller may stay away for any time, and the broker then holds what is
// QoS 1. Beyond 8 MiB or 8192 messages, though, answers to requests wait too.
func (c *Client) Receive(ctx context.Context) (*Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case m, ok := <-c.inbox:
		if !ok {
			return nil, c.Err()
		}
		if c.queued.Add(-m.size)+m.size > inboxBytes {
			wake(c.taken)
		}
		return m, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Ack tells the broker that a received message is safe. Call it once for each,
// in order. It never blocks, and does nothing for QoS 0 or after the end.
func (c *Client) Ack(m *Message) {
	switch m.QoS {
	case 1:
		c.reply(packets.PUBACK, m.id)
	case 2: // Only from a subscription that another program left in the session.
		c.reply(packets.PUBREC, m.id)
	}
}

func (c *Client) reply(kind byte, id uint16) {
	c.mu.Lock()
	c.acks = append(c.acks, kind<<4, 2, byte(id>>8), byte(id))
	c.mu.Unlock()
	wake(c.acked)
}

// Close sends the acknowledgements so far and disconnects, so that the broker
// discards the will. It takes at most 2 s, and leaves no goroutine behind.
func (c *Client) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	c.closing.Store(true)
	if c.write(ctx, []byte{packets.DISCONNECT << 4, 0}) == nil {
		c.kill(ErrClosed)
		// Closing with unread data resets the connection, and the broker could
		// miss what was just sent. So read on until it hangs up.
		stop := context.AfterFunc(ctx, func() { c.end(ErrClosed) })
		defer stop()
		c.workers.Wait()
	}
	c.Abort()
}

// Abort drops the connection, so that the broker publishes the will. It leaves
// no goroutine behind.
func (c *Client) Abort() {
	c.end(ErrClosed)
	c.workers.Wait()
}

// read takes packets until the link fails.
func (c *Client) read() error {
	for {
		p, err := readPacket(c.reader, c.session.MaxPayload+headerRoom)
		if err == nil && c.life.Err() == nil {
			err = c.handle(p)
		}
		if err != nil {
			return err
		}
	}
}

func (c *Client) handle(p packet) error {
	switch p.kind {
	case packets.PUBLISH:
		m, err := readPublish(c.codec, p, c.session.MaxPayload)
		if err == nil {
			m.Received = time.Now()
			c.deliver(m)
		}
		return err
	case packets.PINGRESP:
		if c.session.Heartbeat != nil && len(c.inbox) == 0 {
			c.session.Heartbeat()
		}
		return nil
	case packets.DISCONNECT:
		a, _ := c.codec.answer(p.kind, p.body) // All of it is optional.
		return refusal("ended the connection", a.code, a.text)
	}
	id, body, ok := cutUint16(p.body)
	switch {
	case ok && p.kind == packets.PUBREL:
		c.reply(packets.PUBCOMP, id)
		return nil
	case ok && (p.kind == packets.PUBACK || p.kind == packets.SUBACK || p.kind == packets.UNSUBACK):
		a, err := c.codec.answer(p.kind, body)
		if err == nil {
			c.settle(id, a)
		}
		return err
	}
	return fmt.Errorf("%w: an unexpected packet of type %d", errMalformed, p.kind)
}

func (c *Client) deliver(m *Message) {
	for c.queued.Load() > inboxBytes {
		select {
		case <-c.taken:
		case <-c.Done():
			return
		}
	}
	c.queued.Add(m.size)
	select {
	case c.inbox <- m:
	case <-c.Done():
	}
}

// keep sends acknowledgements and pings, whatever the receiver is doing.
func (c *Client) keep() {
	pings := time.NewTicker(c.terms.keepAlive / 2)
	defer pings.Stop()
	for {
		var packet []byte
		select {
		case <-c.Done():
			return
		case <-c.acked:
		case <-pings.C:
			packet = []byte{packets.PINGREQ << 4, 0}
		}
		if c.write(context.Background(), packet) != nil {
			return
		}
	}
}

// write sends the waiting acknowledgements and a packet. A dead link ends it
// through the reader. If ctx ends in mid-packet, so does the connection.
func (c *Client) write(ctx context.Context, packet []byte) error {
	if err := c.acquire(ctx, c.writing); err != nil {
		return err
	}
	defer func() { <-c.writing }()
	c.mu.Lock()
	if len(c.acks) > 0 {
		packet, c.acks = append(c.acks, packet...), nil
	}
	c.mu.Unlock()
	if len(packet) == 0 {
		return nil
	}
	defer context.AfterFunc(ctx, func() { c.end(ErrClosed) })()
	if _, err := c.link.stream.Write(packet); err != nil {
		c.end(linkError(err, lostRemedy))
		return cmp.Or(ctx.Err(), c.Err())
	}
	quickAck(c.link.socket)
	return nil
}

// acquire puts a token into a semaphore.
func (c *Client) acquire(ctx context.Context, semaphore chan struct{}) error {
	if err := cmp.Or(ctx.Err(), c.Err()); err != nil {
		return err
	}
	select {
	case semaphore <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-c.Done():
		return c.Err()
	}
}

func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
