package poll

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/taglift/taglift/southbound/modbus/internal/point"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
)

// A rate is warned of once missLimit of its polls were missed. They are
// forgiven after calmPolls polls, and at least calmTime, without another.
const (
	missLimit = 3
	calmPolls = 10
	calmTime  = 10 * time.Second
)

// unit is a device on the bus.
type unit struct {
	id     uint8
	groups []*group // fastest first
	cells  []*cell  // of all groups

	heard   time.Time // when it was last polled with success
	silence error     // why it counts as silent, or nil
	trialAt time.Time // when it is next tried, while it is silent
}

// group is those of a unit's cells that have one rate.
type group struct {
	name   string // the subject of its warning
	every  time.Duration
	cells  []*cell
	blocks []*block
	due    time.Time

	// replanAt is when to merge the blocks afresh, or zero if they need not be.
	replanAt time.Time
	// pinned keeps the blocks as they are, because finding again which requests
	// the device ignores would take many timeouts.
	pinned bool

	missed   int
	missedAt time.Time
}

// unitsOf sorts points into units and groups, all due now. Without points it
// returns a unit that is asked for one register, which proves the link.
func unitsOf(c Config) (units []*unit) {
	now := time.Now()
	add := func(u *unit, every time.Duration, cells []*cell) {
		for _, c := range cells {
			c.index = len(u.cells)
			u.cells = append(u.cells, c)
		}
		u.groups = append(u.groups, &group{
			name: fmt.Sprintf("%v every %v", u, every), every: every, cells: cells, blocks: plan(cells, c.Limits), due: now,
		})
	}
	if len(c.Points) == 0 {
		u := &unit{id: c.Unit, heard: now}
		add(u, c.Every, []*cell{{Request: wire.Request{Unit: c.Unit, Table: wire.HoldingRegisters, Count: 1}}})
		return []*unit{u}
	}
	sorted := map[uint8]map[time.Duration][]point.Point{}
	for _, p := range c.Points {
		if sorted[p.Unit] == nil {
			sorted[p.Unit] = map[time.Duration][]point.Point{}
		}
		every := cmp.Or(p.Every, c.Every)
		sorted[p.Unit][every] = append(sorted[p.Unit][every], p)
	}
	for _, id := range slices.Sorted(maps.Keys(sorted)) {
		u := &unit{id: id, heard: now}
		for _, every := range slices.Sorted(maps.Keys(sorted[id])) {
			add(u, every, cellsOf(sorted[id][every]))
		}
		units = append(units, u)
	}
	return units
}

func (u *unit) String() string { return fmt.Sprintf("unit %d", u.id) }

// next returns the group whose poll is due first.
func (u *unit) next() *group {
	return slices.MinFunc(u.groups, func(a, b *group) int { return a.due.Compare(b.due) })
}

// due returns when the unit next needs the bus.
func (u *unit) due() time.Time {
	if u.silence != nil {
		return u.trialAt
	}
	return u.next().due
}

// restart makes everything due now. Its tags have been Stale, so those that
// are still Bad must say so again.
func (u *unit) restart() {
	now := time.Now()
	for _, g := range u.groups {
		g.due, g.missed = now, 0
	}
	for _, c := range u.cells {
		c.reported, c.retryAt = false, time.Time{}
	}
}

// advance schedules the poll after one that starts now, and returns how many
// were missed. Those are skipped, and not made up for in a burst.
func (g *group) advance(now time.Time) int {
	late := now.Sub(g.due)
	g.due = g.due.Add(late.Truncate(g.every) + g.every)
	missed := int(min(late/g.every, math.MaxInt32-missLimit))
	if missed > 0 {
		g.missed, g.missedAt = min(g.missed+missed, missLimit), now
	} else if now.Sub(g.missedAt) > max(calmTime, calmPolls*g.every) {
		g.missed = 0
	}
	return missed
}

// overrun returns an error while the group keeps missing its polls.
func (g *group) overrun() error {
	if g.missed < missLimit {
		return nil
	}
	return fmt.Errorf("the bus cannot keep up with a poll every %v, so some are skipped; "+
		"poll fewer tags that often, or raise the baud rate or max_gap", g.every)
}
