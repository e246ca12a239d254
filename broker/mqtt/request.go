package mqtt

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"time"
)

// answerTimeout ends a connection whose broker answers pings but not requests.
const answerTimeout = 30 * time.Second

// Subscribe waits for the broker's consent, and returns the QoS that it grants.
// A refusal is an *Error with a Code, and leaves the connection open.
func (c *Client) Subscribe(ctx context.Context, s Subscription) (granted byte, err error) {
	if err := CheckFilter(s.Filter); err != nil {
		return 0, err
	}
	s.QoS = min(s.QoS, 1)
	return c.request(ctx, "the subscription to", s.Filter, func(w io.Writer, id uint16) error { return c.codec.subscribe(w, id, s) })
}

// Unsubscribe removes a subscription, if the session has it.
func (c *Client) Unsubscribe(ctx context.Context, filter string) error {
	if err := CheckFilter(filter); err != nil {
		return err
	}
	_, err := c.request(ctx, "the end of the subscription to", filter, func(w io.Writer, id uint16) error { return c.codec.unsubscribe(w, id, filter) })
	return err
}

// Publish sends a message, and for QoS 1 waits until the broker has taken it.
// A refusal is an *Error with a Code, and leaves the connection open.
func (c *Client) Publish(ctx context.Context, m Message) error {
	wait, err := c.Post(ctx, m)
	if err != nil {
		return err
	}
	return wait()
}

// Post is Publish in two steps, so that many messages can be on their way in
// order. It returns once the message is written, and wait gives the answer.
func (c *Client) Post(ctx context.Context, m Message) (wait func() error, err error) {
	const what = "a message to"
	if err := CheckTopic(m.Topic); err != nil {
		return nil, err
	}
	m.QoS = min(m.QoS, 1)
	switch {
	case m.QoS > 0 && c.terms.noQoS:
		return nil, answer{code: codeNoQoS}.refused(what, m.Topic)
	case m.Retain && c.terms.noRetain:
		return nil, answer{code: codeNoRetain}.refused(what, m.Topic)
	}
	encode := func(w io.Writer, id uint16) error { return c.codec.publish(w, id, &m) }
	if m.QoS == 0 {
		return func() error { return nil }, c.send(ctx, what, m.Topic, 0, encode)
	}
	answered, err := c.ask(ctx, what, m.Topic, encode)
	return func() error {
		_, err := c.await(ctx, what, m.Topic, answered)
		return err
	}, err
}

// MaxPacket returns the size of the largest packet that the broker takes, or 0
// if it has not said.
func (c *Client) MaxPacket() int { return int(min(c.terms.maxPacket, math.MaxInt32)) }

// encoder writes a packet that has the given ID.
type encoder func(w io.Writer, id uint16) error

// request sends a packet and waits for its answer. what and topic name it.
func (c *Client) request(ctx context.Context, what, topic string, encode encoder) (code byte, err error) {
	answered, err := c.ask(ctx, what, topic, encode)
	if err != nil {
		return 0, err
	}
	return c.await(ctx, what, topic, answered)
}

func (c *Client) ask(ctx context.Context, what, topic string, encode encoder) (<-chan answer, error) {
	if err := c.acquire(ctx, c.slots); err != nil {
		return nil, err
	}
	id, answered := c.register()
	if err := c.send(ctx, what, topic, id, encode); err != nil {
		c.settle(id, answer{})
		return nil, err
	}
	return answered, nil
}

func (c *Client) await(ctx context.Context, what, topic string, answered <-chan answer) (code byte, err error) {
	if len(answered) > 0 { // It stands, whatever has become of the link since.
		a := <-answered
		return a.code, a.refused(what, topic)
	}
	select {
	case a := <-answered:
		return a.code, a.refused(what, topic)
	case <-ctx.Done():
		return 0, ctx.Err() // The ID stays in use until the answer comes.
	case <-time.After(answerTimeout):
		c.end(linkError(fmt.Errorf("the broker did not answer %s %q within %v", what, topic, answerTimeout), "see the broker's log"))
	case <-c.Done():
	}
	return 0, c.Err()
}

func (c *Client) send(ctx context.Context, what, topic string, id uint16, encode encoder) error {
	var packet bytes.Buffer
	if err := encode(&packet, id); err != nil {
		return err
	}
	if limit := c.terms.maxPacket; limit > 0 && int64(packet.Len()) > int64(limit) {
		return answer{code: codePacketTooLarge}.refused(what, topic)
	}
	return c.write(ctx, packet.Bytes())
}

// register takes a free packet ID. The slots see to it that there is one.
func (c *Client) register() (uint16, <-chan answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.lastID++; c.lastID == 0 || c.pending[c.lastID] != nil; {
		c.lastID++
	}
	c.pending[c.lastID] = make(chan answer, 1)
	return c.lastID, c.pending[c.lastID]
}

// settle answers a request, and frees its ID and its slot.
func (c *Client) settle(id uint16, a answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answered, ok := c.pending[id]; ok {
		answered <- a
		delete(c.pending, id)
		<-c.slots
	}
}

func (a answer) refused(what, topic string) error {
	if a.code < codeFailure {
		return nil
	}
	return refusal(fmt.Sprintf("refused %s %q", what, topic), a.code, a.text)
}
