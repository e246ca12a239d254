package window

import (
	"time"

	"github.com/taglift/taglift/stream/internal/timeline"
)

// grid numbers the cells that time is cut into.
type grid struct {
	// A cell starts at each of marks within each period, on the clocks of zone.
	period int64
	marks  []int64
	zone   *time.Location // nil where cells are all as long
	// No boundary is outside start and end.
	start, end int64
}

// newGrid returns cells of a size, or the shifts if there are any. pace is the
// time between results.
func (w *Spec) newGrid(size, pace int64, shifts []int64) *grid {
	g := &grid{period: size, marks: []int64{w.Offset}, start: w.Start, end: w.End}
	if len(shifts) > 0 {
		g.period, g.marks = int64(day), shifts
	}
	if w.Zone == "" {
		return g
	}
	if len(shifts) > 0 || int64(time.Hour)%pace != 0 {
		g.zone = w.zone
		return g
	}
	// Daylight saving moves the clock by whole cells, so the hour that it repeats
	// gets windows of its own.
	_, east := time.Date(2026, 1, 1, 0, 0, 0, 0, w.zone).Zone()
	g.marks[0] -= int64(east) * int64(time.Second)
	return g
}

func floorDiv(a, b int64) int64 { return (a - (a%b+b)%b) / b }

// boundary returns the start of a cell.
func (g *grid) boundary(index int64) int64 { return min(max(g.unbounded(index), g.start), g.end) }

func (g *grid) unbounded(index int64) int64 {
	n := int64(len(g.marks))
	periods := floorDiv(index, n)
	at := periods*g.period + g.marks[index-periods*n]
	if g.zone == nil {
		return at
	}
	// at is what the clocks show. This finds when they first show that or more.
	for t := time.Unix(0, at).Add(-day).In(g.zone); ; {
		_, east := t.Zone()
		begins, ends := t.ZoneBounds()
		instant := time.Unix(0, at).Add(-time.Duration(east) * time.Second)
		switch {
		case !begins.IsZero() && instant.Before(begins):
			return begins.UnixNano()
		case !ends.After(t) || instant.Before(ends):
			return instant.UnixNano()
		}
		t = ends
	}
}

// index returns the cell that holds a time.
func (g *grid) index(at int64) int64 {
	shown := at
	if g.zone != nil {
		_, east := time.Unix(0, at).In(g.zone).Zone()
		shown += int64(east) * int64(time.Second)
	}
	i := floorDiv(timeline.Minus(shown, g.marks[0]), g.period) * int64(len(g.marks))
	if g.zone != nil || len(g.marks) > 1 {
		for g.unbounded(i+1) <= at {
			i++
		}
	}
	return i
}

// cell returns the bounds of the cell that holds a time.
func (g *grid) cell(at int64) (start, end int64) {
	i := g.index(at)
	return g.boundary(i), g.boundary(i + 1)
}
