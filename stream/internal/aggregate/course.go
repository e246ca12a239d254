package aggregate

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/tag"
)

// A window tells apart this many states, by this many bytes of their text.
const maxStates, maxStateName = 64, 128

// Course is the part of a summary that depends on the order of the readings.
type Course struct {
	// Area is the numbers times the nanoseconds for which they held, which add
	// up to Covered. Low and High bound those numbers.
	Area      Total
	Covered   float64
	Low, High float64
	States    map[string]float64 // nanoseconds
	Overflow  bool               // there were too many states
	Increase  Total
	// Filled says that a value from before holds here, and counts without a reading.
	Filled bool
	// Edges leave open how long each tag's values held at the two ends, which
	// depends on the window. They are sorted by tag.
	Edges []Edge
}

// Edge is a tag's value before the first event of a span, and after the last.
type Edge struct {
	Tag           int
	From, To      int64
	Before, After timeline.Value
	// Doubtful is about Before.
	Doubtful bool
}

// Held is what the readings of a tag so far leave to the next.
type Held struct {
	Value    timeline.Value // none after an unusable reading or an interruption
	At       int64
	Doubtful bool
	Counter  timeline.Value // the last usable number
}

func (s *Summary) course() *Course {
	if s.Course == nil {
		s.Course = new(Course)
	}
	return s.Course
}

// Follow takes the events in order of time, besides Add. held is of the event's tag.
func (s *Summary) Follow(e *timeline.Event, held *Held, f *Functions) {
	if e.Kind == timeline.Doubt {
		return
	}
	c, next := s.course(), Held{At: e.At, Doubtful: true, Counter: held.Counter}
	if e.Usable() {
		next.Value, next.Doubtful = e.Value, e.Quality != tag.Good
	}
	if _, isNumber := next.Value.Number(); isNumber {
		if next.Counter = e.Value; held.Counter.Kind() != tag.KindNone {
			c.Increase.add(increase(held.Counter, e.Value, f.rollover))
		}
	}
	c.join(Edge{e.Tag, e.At, e.At, held.Value, next.Value, held.Doubtful}, f)
	*held = next
}

// Fill makes a tag's value count from a time on, although it has no reading.
func (s *Summary) Fill(tag int, at int64, held *Held, f *Functions) {
	s.course().join(Edge{tag, at, at, held.Value, held.Value, held.Doubtful}, f)
	s.Course.Filled, s.Doubtful = true, s.Doubtful || held.Doubtful
}

// increase takes a fall by more than half of the rollover for one, and any other
// fall for a reset to 0.
func increase(from, to timeline.Value, rollover float64) timeline.Value {
	if !less(to, from) {
		return difference(to, from)
	}
	fall := difference(from, to)
	by, _ := fall.Number()
	switch x, _ := to.Number(); {
	case by > rollover/2 && by <= rollover && isWhole(fall) && rollover == math.Trunc(rollover):
		return timeline.Value{Value: tag.Uint(2*uint64(rollover/2) + uint64(math.Mod(rollover, 2)) - fall.Uint())}
	case by > rollover/2 && by <= rollover:
		return timeline.Value{Value: tag.Float64(rollover - by)}
	case x < 0:
		return timeline.Value{Value: tag.Int(0)}
	}
	return to
}

// join adds a later edge, and the time between it and the tag's last.
func (c *Course) join(later Edge, f *Functions) {
	i, found := slices.BinarySearchFunc(c.Edges, later.Tag, func(e Edge, tag int) int { return cmp.Compare(e.Tag, tag) })
	if !found {
		c.Edges = slices.Insert(c.Edges, i, later)
		return
	}
	e := &c.Edges[i]
	c.hold(later.Before, timeline.Minus(later.From, e.To), f)
	e.To, e.After = later.To, later.After
}

func (c *Course) hold(v timeline.Value, nanoseconds int64, f *Functions) {
	if v.Kind() == tag.KindNone || nanoseconds <= 0 {
		return
	}
	if x, isNumber := v.Number(); isNumber {
		c.cover(Total{Float: x * float64(nanoseconds)}, float64(nanoseconds), x, x)
	}
	if f.states {
		name := v.String()
		c.stay(strings.ToValidUTF8(name[:min(len(name), maxStateName)], "\uFFFD"), float64(nanoseconds))
	}
}

func (c *Course) cover(area Total, nanoseconds, low, high float64) {
	if c.Covered == 0 {
		c.Low, c.High = low, high
	}
	c.Area.merge(area)
	c.Covered, c.Low, c.High = c.Covered+nanoseconds, min(c.Low, low), max(c.High, high)
}

func (c *Course) stay(state string, nanoseconds float64) {
	if c.States == nil {
		c.States = map[string]float64{}
	}
	if _, known := c.States[state]; known || len(c.States) < maxStates {
		c.States[state] += nanoseconds
	} else {
		c.Overflow = true
	}
}

func (c *Course) merge(later *Course, f *Functions) {
	for _, e := range later.Edges {
		c.join(e, f)
	}
	if later.Covered > 0 {
		c.cover(later.Area, later.Covered, later.Low, later.High)
	}
	for _, state := range slices.Sorted(maps.Keys(later.States)) {
		c.stay(state, later.States[state])
	}
	c.Increase.merge(later.Increase)
	c.Overflow, c.Filled = c.Overflow || later.Overflow, c.Filled || later.Filled
}

// within returns the course out to the bounds of a window, and whether a value
// from before it casts doubt on that.
func (c *Course) within(start, end int64, f *Functions) (whole Course, doubtful bool) {
	if c == nil {
		return whole, false
	}
	whole = *c
	whole.States = maps.Clone(c.States)
	for _, e := range c.Edges {
		whole.hold(e.Before, timeline.Minus(e.From, start), f)
		whole.hold(e.After, timeline.Minus(end, e.To), f)
		doubtful = doubtful || e.Doubtful && e.From > start
	}
	return whole, doubtful
}
