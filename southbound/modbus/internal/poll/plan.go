package poll

import (
	"cmp"
	"slices"
	"time"

	"github.com/taglift/taglift/southbound/modbus/internal/point"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
)

// Limits bound a request.
type Limits struct {
	Registers, Bits int
	// Gap is the longest run of unwanted registers that a request may span. For
	// bits it is sixteen times that, which takes as long to send.
	Gap int
}

// Longest returns how many entries of a table one request may ask for.
func (l Limits) Longest(t wire.Table) int {
	if t.HoldsBits() {
		return l.Bits
	}
	return l.Registers
}

func (l Limits) gap(t wire.Table) int {
	if t.HoldsBits() {
		return 16 * l.Gap
	}
	return l.Gap
}

// cell is a run that is never split between requests: the registers of one
// value, with every tag that reads just those.
type cell struct {
	wire.Request
	points []point.Point
	index  int // among its unit's cells

	bad      error         // why its tags are Bad, or nil
	reported bool          // that is the last thing that their readings said
	refused  bool          // even when it was asked for alone
	pause    time.Duration // between tries, while it is refused
	retryAt  time.Time
}

// cellsOf returns the cells of one unit's points, by table and address.
func cellsOf(points []point.Point) (cells []*cell) {
	for _, p := range slices.SortedStableFunc(slices.Values(points), func(a, b point.Point) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), a.Start-b.Start, a.Count-b.Count)
	}) {
		if len(cells) == 0 || cells[len(cells)-1].Request != p.Request {
			cells = append(cells, &cell{Request: p.Request})
		}
		last := cells[len(cells)-1]
		last.points = append(last.points, p)
	}
	return cells
}

// block is a request for neighbouring cells.
type block struct {
	wire.Request
	cells []*cell
	// trialAt is set while the block is likely to be ignored, and so to cost a
	// timeout. It is when the block may next be tried.
	trialAt time.Time
}

func newBlock(cells []*cell) *block {
	b := &block{Request: cells[0].Request, cells: cells}
	for _, c := range cells {
		b.Count = max(b.Count, c.End()-b.Start)
	}
	return b
}

// halves splits a block of several cells.
func (b *block) halves() []*block {
	middle := len(b.cells) / 2
	return []*block{newBlock(b.cells[:middle]), newBlock(b.cells[middle:])}
}

// plan merges sorted cells into blocks. A refused cell stays alone.
func plan(cells []*cell, limits Limits) (blocks []*block) {
	for len(cells) > 0 {
		first, end, n := cells[0], cells[0].End(), 1
		for ; n < len(cells) && !first.refused; n++ {
			c := cells[n]
			if c.refused || c.Table != first.Table || c.Start-end > limits.gap(c.Table) ||
				max(end, c.End())-first.Start > limits.Longest(c.Table) {
				break
			}
			end = max(end, c.End())
		}
		blocks, cells = append(blocks, newBlock(cells[:n])), cells[n:]
	}
	return blocks
}
