package host

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/taglift/taglift/southbound"
)

// birthGrace is how long a birth that should come may take: a node's after the
// host connects, and a device's after its node's.
const birthGrace = 5 * time.Second

// unit is an edge node or a device: what is born, has metrics, and dies.
type unit struct {
	id     string   // group/node or group/node/device
	listed []string // its addresses in the tag table

	born     bool
	expected time.Time // since when its birth is awaited, if it is
	// metrics is the root of what its last birth declared. A device keeps it
	// while it waits to follow its node's rebirth, to see what it then lacks.
	metrics *field
	weight  int
	// doubtful says that messages were lost since its birth. One of them may
	// have been another birth, with other aliases.
	doubtful bool
	gap      southbound.Gap // open, if From is set
}

// node is an edge node.
type node struct {
	unit
	devices   map[string]*unit
	templates map[string]*definition
	bdSeq     session
	expecting bool // the birth of any of its units
	order
	rebirth
}

// session is a node's bdSeq, which pairs its death with its birth.
type session struct {
	number uint64
	known  bool
}

func sessionOf(m *received) session {
	for i := range m.content.Metrics {
		if metric := &m.content.Metrics[i]; metric.Name == "bdSeq" {
			number, ok := metric.Integer()
			return session{number, ok}
		}
	}
	return session{}
}

func (s session) differs(other session) bool { return s.known && other.known && s != other }

func (h *Host) nodeBirth(n *node, m *received) {
	h.giveUpWaiting(n)
	bdSeq := sessionOf(m)
	if n.born && n.bdSeq.differs(bdSeq) {
		h.openGap(&n.unit, n.heard, "the edge node reconnected")
	}
	n.bdSeq, n.wanted, n.order = bdSeq, false, order{}
	n.pass(m)
	for _, d := range n.devices {
		h.expect(n, d)
	}
	h.birth(n, &n.unit, m)
}

func (h *Host) nodeDeath(n *node, m *received) {
	if n.born && n.bdSeq.differs(sessionOf(m)) {
		h.out.Count("old_deaths", 1)
		return
	}
	h.out.Count("deaths", 1)
	h.loseNode(n, "the edge node is offline")
	n.wanted = false
}

// apply takes a message of a live node, in its turn.
func (h *Host) apply(n *node, m *received) {
	n.pass(m)
	_, u := h.find(m.topic)
	switch {
	case u == nil:
		h.turnAway(m)
	case m.verb == birth:
		h.birth(n, u, m)
	case m.verb == death:
		h.out.Count("deaths", 1)
		h.lose(n, u, m.at, cmp.Or(m.content.Time, m.at), "the device is offline")
	case u.born:
		h.read(n, u, m)
	default:
		h.unborn(n, u)
	}
}

func (h *Host) birth(n *node, u *unit, m *received) {
	h.out.Count("births", 1)
	h.closeGap(u)
	h.out.Warn(u.id, nil)
	h.read(n, u, m)
	for _, address := range u.listed {
		var err error
		if _, name, _ := strings.Cut(address, "#"); u.metrics.byName[name] == nil {
			err = errors.New("the birth has no such metric; `gateway browse` lists those it has")
		}
		h.out.Warn(address, err)
	}
}

// unborn takes a message that cannot be understood for want of u's birth.
func (h *Host) unborn(n *node, u *unit) {
	h.out.Count("messages_before_birth", 1)
	h.lose(n, u, h.now, h.now, "data came before a birth")
	n.wanted = true
}

// unreadable takes a message whose payload was rejected. After an unreadable
// birth or death, nothing that is known of the unit still holds.
func (h *Host) unreadable(n *node, u *unit, m *received) {
	const reason = "a birth or death could not be read"
	switch {
	case u == nil:
		return
	case m.verb == data && n.born:
		h.out.Gap(southbound.Gap{From: n.heard, To: h.now, Scope: u.id, Reason: "data could not be read"})
	case m.verb == data:
		h.unborn(n, &n.unit)
	case m.device == "":
		h.loseNode(n, reason)
	default:
		h.giveUpWaiting(n)
		h.lose(n, u, h.now, h.now, reason)
	}
	n.wanted = true
}

// expect starts the wait for a unit's birth, unless it is missed already.
func (h *Host) expect(n *node, u *unit) {
	if u.born || u.gap.From.IsZero() {
		u.born, u.expected, n.expecting = false, cmp.Or(u.expected, h.now), true
	}
}

// missBirths gives up on the births that are overdue.
func (h *Host) missBirths(n *node) {
	n.expecting = false
	check := func(u *unit) {
		switch {
		case u.expected.IsZero():
		case h.now.Sub(u.expected) < birthGrace:
			n.expecting = true
		default:
			h.lose(n, u, u.expected, h.now, "no birth has come")
		}
	}
	check(&n.unit)
	for _, d := range n.devices {
		check(d)
	}
}

// loseNode loses a node from its last message on, since a broker notices a dead
// link only some time after it failed.
func (h *Host) loseNode(n *node, reason string) {
	h.giveUpWaiting(n)
	since := h.now
	if n.born {
		since = n.heard
	}
	h.lose(n, &n.unit, since, h.now, reason)
}

// lose makes a unit's tags Stale and opens a gap, until its next birth. A node
// takes its devices with it.
func (h *Host) lose(n *node, u *unit, since, staleAt time.Time, reason string) {
	if u.metrics != nil {
		id := u.id
		h.out.Stale(staleAt, func(address string) bool {
			rest, ok := strings.CutPrefix(address, id)
			return ok && (strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, "/"))
		})
		if u == &n.unit {
			for _, d := range n.devices {
				h.forget(d)
			}
		}
	}
	h.openGap(u, cmp.Or(u.expected, since), reason)
	h.forget(u)
	h.warn(u, reason+"; there are no values until the next birth")
}

// warn shows a problem that a birth would cure.
func (h *Host) warn(u *unit, problem string) {
	if !h.config.Rebirth {
		problem += " (with `rebirth: false` the gateway does not ask for one)"
	}
	h.out.Warn(u.id, errors.New(problem))
}

// forget drops what a unit's birth declared.
func (h *Host) forget(u *unit) {
	h.weight -= u.weight
	*u = unit{id: u.id, listed: u.listed, gap: u.gap}
	if n := h.nodes[u.id]; n != nil {
		n.templates = nil
	}
}

func (h *Host) openGap(u *unit, since time.Time, reason string) {
	if u.gap.From.IsZero() {
		u.gap = southbound.Gap{From: since, Scope: u.id, Reason: reason}
	}
}

func (h *Host) closeGap(u *unit) {
	if !u.gap.From.IsZero() {
		u.gap.To = h.now
		h.out.Gap(u.gap)
		u.gap = southbound.Gap{}
	}
}
