package client

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/gopcua/opcua/id"

	"github.com/taglift/taglift/southbound/opcua/internal/wire"
)

// Sequence numbers start again, below firstSequences, once past lastSequence.
const (
	lastSequence   = math.MaxUint32 - 1024
	firstSequences = 1024
)

// waiter is a request that has not been answered.
type waiter struct {
	service uint16
	replies chan<- Reply
}

// chunk is a part of a response, checked and decrypted.
type chunk struct {
	opening           bool // it was sealed with the asymmetric keys
	kind              byte // 'C' for more to come, 'F' for final, 'A' for aborted
	sequence, request uint32
	body              []byte
}

// receive hands each response to its request, until the link fails. It never
// waits for the channel's user, so the server's silence is always noticed.
func (c *Channel) receive() error {
	partial, held := map[uint32][]byte{}, 0
	var last uint32
	for first := true; ; first = false {
		part, err := c.nextChunk()
		if err != nil {
			return err
		}
		inOrder := first || part.sequence == last+1 || last >= lastSequence && part.sequence < firstSequences
		if c.security.secure() && !inOrder {
			return fmt.Errorf("%w: it is out of sequence", errForged)
		}
		last = part.sequence
		earlier := partial[part.request]
		if held+len(part.body) > maxMessage {
			return fmt.Errorf("the server sent a response of more than %d MiB", maxMessage>>20)
		}
		if part.kind == 'C' {
			if len(part.body) > 0 {
				partial[part.request] = append(earlier, part.body...)
				held += len(part.body)
			}
			continue
		}
		delete(partial, part.request)
		held -= len(earlier)

		w := c.claim(part.request)
		if w.replies == nil {
			continue // Its caller gave up.
		}
		reply := Reply{service: w.service, body: append(earlier, part.body...)}
		if part.kind == 'A' {
			reply.err = refusal(part.body)
		}
		if part.opening && w.service == id.OpenSecureChannelRequest_Encoding_DefaultBinary {
			reply.err = c.installKeys(reply)
		}
		w.replies <- reply
	}
}

// claim removes a request from those that wait, and returns it if it was there.
func (c *Channel) claim(request uint32) waiter {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.waiting[request]
	delete(c.waiting, request)
	return w
}

func (c *Channel) nextChunk() (chunk, error) {
	frame, err := c.next()
	if err != nil {
		return chunk{}, err
	}
	d := wire.NewDecoder(frame[frameHeader:])
	d.Uint32() // The channel's ID, which the keys vouch for.
	var keys sealer
	switch kind := string(frame[:3]); kind {
	case "OPN":
		// The policy and certificates that it names are ignored: it must be
		// signed by the certificate that was trusted.
		for range 3 {
			d.Bytes()
		}
		keys = c.opening
	case "MSG":
		if keys = c.keysOf(d.Uint32()); c.security.secure() && keys.keys == nil {
			return chunk{}, fmt.Errorf("%w: its keys are unknown", errForged)
		}
	case "CLO":
		return chunk{}, errClosedByServer
	default:
		d.Failf("a frame of type %q", kind)
	}
	if d.Err() != nil {
		return chunk{}, d.Err()
	}
	payload, err := keys.open(frame, len(frame)-d.Len())
	if err != nil {
		return chunk{}, err
	}
	if len(payload) < 8 {
		return chunk{}, fmt.Errorf("%w: a chunk without a sequence number", wire.ErrMalformed)
	}
	return chunk{
		opening: frame[0] == 'O', kind: frame[3], body: payload[8:],
		sequence: binary.LittleEndian.Uint32(payload), request: binary.LittleEndian.Uint32(payload[4:]),
	}, nil
}

func (c *Channel) keysOf(token uint32) sealer {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch token {
	case c.current.id:
		return c.current.sealer
	case c.previous.id:
		return c.previous.sealer
	}
	return sealer{}
}
