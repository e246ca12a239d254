package poll

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taglift/taglift/southbound/modbus/internal/point"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
)

func randomPoints(random *rand.Rand, limits Limits) (points []point.Point) {
	spread := 1 << (3 + random.IntN(11))
	for range 1 + random.IntN(150) {
		r := wire.Request{Unit: 1, Table: wire.Table(1 + random.IntN(4)), Count: 1}
		if !r.Table.HoldsBits() {
			r.Count = min([]int{1, 2, 4, 1 + random.IntN(125)}[random.IntN(4)], limits.Registers)
		}
		if r.Start = random.IntN(spread); random.IntN(4) == 0 {
			r.Start = wire.TableSize - r.Count - r.Start
		}
		points = append(points, point.Point{Address: point.Address{Request: r}})
	}
	return points
}

// widestHole returns the longest run inside a request that no cell wants.
func widestHole(r wire.Request, cells []*cell) (widest int) {
	wanted := make([]bool, r.Count)
	for _, c := range cells {
		for a := c.Start; a < c.End(); a++ {
			wanted[a-r.Start] = true
		}
	}
	run := 0
	for _, w := range wanted {
		if run++; w {
			run = 0
		}
		widest = max(widest, run)
	}
	return widest
}

func TestPlansAreLegalCompleteAndFullyMerged(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		limits := Limits{Registers: 1 + random.IntN(125), Bits: 1 + random.IntN(2000), Gap: random.IntN(20)}
		points := randomPoints(random, limits)
		cells := cellsOf(points)
		for _, c := range cells {
			c.refused = random.IntN(20) == 0
		}
		legal := func(cells []*cell) bool {
			b := newBlock(cells)
			return !slices.ContainsFunc(cells, func(c *cell) bool { return c.Table != b.Table || c.refused && len(cells) > 1 }) &&
				b.Count <= limits.Longest(b.Table) && b.End() <= wire.TableSize && widestHole(b.Request, cells) <= limits.gap(b.Table)
		}
		blocks, planned := plan(cells, limits), 0
		for i, b := range blocks {
			if !legal(b.cells) {
				t.Fatalf("seed %d: %v breaks %+v", seed, b, limits)
			}
			if i > 0 && legal(slices.Concat(blocks[i-1].cells, b.cells[:1])) {
				t.Fatalf("seed %d: %v could have joined %v", seed, b.cells[0], blocks[i-1])
			}
			planned += narrowed(t, b)
		}
		if planned != len(points) {
			t.Fatalf("seed %d: %d of %d points are read", seed, planned, len(points))
		}
	}
}

// narrowed halves a block down to its cells, checks that no request on the way
// cuts a value, and returns how many points are left.
func narrowed(t *testing.T, b *block) (points int) {
	t.Helper()
	for _, c := range b.cells {
		for _, p := range c.points {
			if p.Table != b.Table || p.Start < b.Start || p.End() > b.End() {
				t.Fatalf("%v does not hold %v", b, p)
			}
		}
	}
	if len(b.cells) == 1 {
		return len(b.cells[0].points)
	}
	for _, half := range b.halves() {
		points += narrowed(t, half)
	}
	return points
}
