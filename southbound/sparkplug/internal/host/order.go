package host

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/sparkplug/internal/payload"
)

// Bounds on waiting for a late message. The window is well short of the 256
// sequence numbers, so that a wrap is never taken for the message awaited.
const (
	reorderWindow = 64
	maxHeldBytes  = 16 << 20 // for all nodes together
)

// recall is how many messages back a second copy is recognised.
const recall = 16

// order is a node's place in its sequence of messages.
type order struct {
	next     uint8
	numbered bool           // whether the last message had a number
	heard    time.Time      // when it came
	recent   [recall]uint32 // the checksums of the latest messages, by number
	held     []*received    // early messages, as they came
}

func checksum(m *received) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(m.Topic)), crc32.IEEETable, m.Payload)
}

// pass moves on to the message after m.
func (o *order) pass(m *received) {
	o.next, o.numbered, o.heard = m.content.Seq+1, m.content.HasSeq, m.at
	o.recent[m.content.Seq%recall] = checksum(m)
}

// ahead returns how many messages are missing before m.
func (o *order) ahead(m *received) uint8 {
	if !o.numbered || !m.content.HasSeq {
		return 0
	}
	return m.content.Seq - o.next
}

// sequence applies a live node's messages in the order of their numbers.
func (h *Host) sequence(n *node, m *received) {
	same := func(held *received) bool { return held.content.Seq == m.content.Seq }
	twin := slices.IndexFunc(n.held, same)
	switch ahead := n.ahead(m); {
	case ahead >= 256-recall && checksum(m) == n.recent[m.content.Seq%recall],
		twin >= 0 && checksum(m) == checksum(n.held[twin]):
		h.out.Count("duplicate_messages", 1)
	case ahead == 0 && m.content.HasSeq:
		h.apply(n, m)
		for h.release(n, false) {
		}
	case ahead > 0 && ahead <= reorderWindow && twin < 0 &&
		h.config.ReorderTimeout > 0 && h.heldBytes+len(m.Payload) <= maxHeldBytes:
		// Only the wire form waits, as that is what the limit counts.
		m.Payload, m.content.Metrics = bytes.Clone(m.Payload), nil
		n.held = append(n.held, m)
		h.heldBytes += len(m.Payload)
	default:
		h.giveUpWaiting(n)
		h.skipTo(n, m)
	}
}

// giveUpWaiting applies all that is held, in order.
func (h *Host) giveUpWaiting(n *node) {
	for h.release(n, true) {
	}
}

// release applies the first of the held messages if it is its turn, or by
// force, and reports whether it did.
func (h *Host) release(n *node, force bool) bool {
	if len(n.held) == 0 {
		return false
	}
	m := slices.MinFunc(n.held, func(a, b *received) int { return cmp.Compare(n.ahead(a), n.ahead(b)) })
	if n.ahead(m) > 0 && !force {
		return false
	}
	n.held = slices.DeleteFunc(n.held, func(held *received) bool { return held == m })
	h.heldBytes -= len(m.Payload)
	m.content, _ = payload.Decode(m.Payload) // It was decoded when it came.
	h.skipTo(n, m)
	return true
}

// skipTo applies m, and records the loss of any messages before it.
func (h *Host) skipTo(n *node, m *received) {
	if n.ahead(m) > 0 {
		h.out.Count("sequence_breaks", 1)
		h.out.Gap(southbound.Gap{
			From: n.heard, To: h.now, Scope: n.id,
			Reason: fmt.Sprintf("messages were lost: number %d came instead of %d", m.content.Seq, n.next),
		})
		n.doubtful, n.wanted = true, true
		for _, d := range n.devices {
			d.doubtful = true
		}
		h.warn(&n.unit, "messages were lost; values sent by alias are Uncertain until the next birth")
	}
	h.apply(n, m)
}
