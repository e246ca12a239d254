// Package host is the state of a Sparkplug host application: which nodes and
// devices are alive, what their aliases mean, and what has been missed.
//
// It has no connection, clock or goroutine. Messages and the time go in, and
// calls to Effects come out.
package host

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/sparkplug/internal/payload"
)

// Effects is how a Host acts on the world. All methods but Publish are those of
// southbound.Output.
type Effects interface {
	Emit(southbound.Event)
	Reject(southbound.Reject)
	Gap(southbound.Gap)
	Stale(at time.Time, match func(address string) bool)
	Warn(subject string, err error)
	Count(name string, n int)
	Clock(device string, now time.Time)
	// Publish sends a rebirth request, at QoS 0 and not retained.
	Publish(topic string, payload []byte)
}

// Config says how a Host behaves.
type Config struct {
	Rebirth        bool          // whether nodes may be asked to repeat their births
	RebirthEvery   time.Duration // the shortest time between two requests to one node
	ReorderTimeout time.Duration // how long a message waits for those before it
	KeepTransient  bool
	// Addresses are those of the tag table, and have passed CheckAddress.
	Addresses []string
	// MaxUnits bounds the nodes and devices, and MaxMetrics the sum of their
	// metrics' weights. Zero means the default.
	MaxUnits, MaxMetrics int
}

// Default limits.
const (
	defaultMaxUnits   = 50_000
	defaultMaxMetrics = 500_000
)

// Message is an MQTT message. Its payload is only borrowed.
type Message struct {
	Topic    string
	Payload  []byte
	Retained bool
	Cut      bool // short, because it was too large
}

// Host follows the edge nodes on one broker. It is not safe for concurrent use.
type Host struct {
	config Config
	out    Effects
	now    time.Time // of the call in progress
	nodes  map[string]*node
	listed map[string]bool // Config.Addresses

	units, weight, heldBytes int // what counts towards the limits
}

// New returns a Host that is not connected.
func New(config Config) *Host {
	config.MaxUnits = cmp.Or(config.MaxUnits, defaultMaxUnits)
	config.MaxMetrics = cmp.Or(config.MaxMetrics, defaultMaxMetrics)
	h := &Host{config: config, nodes: map[string]*node{}, listed: map[string]bool{}}
	for _, address := range config.Addresses {
		if h.listed[address] {
			continue
		}
		h.listed[address] = true
		path, _, _ := strings.Cut(address, "#")
		ids := append(strings.Split(path, "/"), "")
		if _, u := h.find(topic{node: ids[0] + "/" + ids[1], device: ids[2]}); u != nil {
			u.listed = append(u.listed, address)
		}
	}
	return h
}

// Connect starts a session whose subscriptions are in place. It asks the nodes
// that it knows of for their births, since one whose values are steady would
// never speak.
func (h *Host) Connect(now time.Time, out Effects) {
	h.now, h.out = now, out
	for _, n := range h.nodes {
		h.expect(n, &n.unit)
		n.pause = min(n.pause, h.config.RebirthEvery)
		n.wanted = true
		h.askRebirth(n)
	}
}

// Disconnect ends a session, and records the gaps that are still open. Nothing
// that a birth said outlives it, as a later birth may pass unseen. Marking the
// tags Stale is left to the caller.
func (h *Host) Disconnect(now time.Time) {
	h.now = now
	for _, n := range h.nodes {
		h.giveUpWaiting(n)
		n.wanted = false
		h.forget(&n.unit)
		h.closeGap(&n.unit)
		for _, d := range n.devices {
			h.forget(d)
			h.closeGap(d)
		}
	}
}

// Tick does what is due. It is called several times a second.
func (h *Host) Tick(now time.Time) {
	h.now = now
	for _, n := range h.nodes {
		if len(n.held) > 0 && now.Sub(n.held[0].at) >= h.config.ReorderTimeout {
			h.giveUpWaiting(n)
		}
		if n.expecting {
			h.missBirths(n)
		}
		h.askRebirth(n)
	}
}

// received is a message on its way through the Host.
type received struct {
	Message
	topic
	content payload.Payload
	at      time.Time
}

// Receive takes the next message.
func (h *Host) Receive(now time.Time, message Message) {
	h.now = now
	m := &received{Message: message, at: now}
	var err error
	if m.topic, err = parseTopic(m.Topic); err != nil {
		h.reject(m, err)
		return
	}
	if m.verb == notForHosts {
		return
	}
	n, u := h.find(m.topic)
	if n == nil {
		h.turnAway(m)
		return
	}
	defer h.askRebirth(n)
	if m.Retained {
		// It is of unknown age: the node may have died or changed its aliases.
		h.out.Count("retained_messages", 1)
		if !n.born && m.verb != death {
			h.expect(n, &n.unit)
			n.wanted = true
		}
		return
	}
	if err = payload.ErrTooLarge; !m.Cut {
		m.content, err = payload.Decode(m.Payload)
	}
	if err != nil {
		h.reject(m, err)
		h.unreadable(n, u, m)
		return
	}
	h.dispatch(n, m)
}

func (h *Host) dispatch(n *node, m *received) {
	if m.device == "" && m.verb == death {
		h.nodeDeath(n, m) // Its time is that of the will, and says nothing of the clock.
		return
	}
	if !m.content.Time.IsZero() {
		h.out.Clock(n.id, m.content.Time)
	}
	switch {
	case m.device == "" && m.verb == birth:
		h.nodeBirth(n, m)
	case n.born:
		h.sequence(n, m)
	default:
		h.unborn(n, &n.unit)
	}
}

// find returns a topic's node, and the node or device that it is about. It adds
// those that are new, and returns nil for one that has no room.
func (h *Host) find(t topic) (*node, *unit) {
	n := h.nodes[t.node]
	if n == nil {
		if h.units == h.config.MaxUnits {
			return nil, nil
		}
		h.units++
		n = &node{unit: unit{id: t.node}, devices: map[string]*unit{}}
		h.nodes[n.id] = n
	}
	if t.device == "" {
		return n, &n.unit
	}
	if n.devices[t.device] == nil && h.units < h.config.MaxUnits {
		h.units++
		n.devices[t.device] = &unit{id: t.node + "/" + t.device}
	}
	return n, n.devices[t.device]
}

// turnAway rejects a message from a node or device for which there is no room.
func (h *Host) turnAway(m *received) {
	err := fmt.Errorf("there are more than %d nodes and devices; use `groups` to divide them between sources", h.config.MaxUnits)
	h.out.Warn("limit", err)
	h.reject(m, err)
}

func (h *Host) reject(m *received, reason error) {
	h.out.Reject(southbound.Reject{Address: m.Topic, Payload: m.Payload, Reason: reason})
}
