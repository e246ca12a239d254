// Package aggregate sums up readings. A Summary takes bounded room, and those of
// adjacent spans of time merge into that of the whole.
package aggregate

import (
	"math"

	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/tag"
)

// Summary is all that the functions need to know of some readings.
type Summary struct {
	Seen    int64 // readings
	Count   int64 // of those, the usable ones
	Numbers int64 // of those, the ones in Sum
	Singles int64 // of those, the ones in single precision
	Sum     Total
	// Mean and Squares, the sum of squared deviations, are as in Welford's method.
	Mean, Squares   float64
	Min, Max        timeline.Value
	First, Last     timeline.Value
	FirstAt, LastAt int64
	// Doubtful says that some reading was not Good, or may be missing.
	Doubtful bool
	// Basic says that some readings went only into the counts, Sum, Min and Max.
	Basic bool

	// These are nil unless a function needs them.
	Sketch *Sketch
	Course *Course
}

// Add takes an event, in any order.
func (s *Summary) Add(e *timeline.Event, f *Functions) {
	usable := e.Usable()
	s.Doubtful = s.Doubtful || !usable || e.Quality != tag.Good || e.AfterGap
	if e.Kind == timeline.Reading {
		s.Seen++
	}
	if !usable {
		return
	}
	if s.Count++; s.Count == 1 || e.At < s.FirstAt {
		s.First, s.FirstAt = e.Value, e.At
	}
	if s.Count == 1 || e.At >= s.LastAt {
		s.Last, s.LastAt = e.Value, e.At
	}
	x, isNumber := e.Value.Number()
	if !isNumber {
		return
	}
	if s.Numbers++; s.Numbers == 1 {
		s.Min, s.Max = e.Value, e.Value
	} else if less(e.Value, s.Min) {
		s.Min = e.Value
	} else if less(s.Max, e.Value) {
		s.Max = e.Value
	}
	if e.Value.Kind() == tag.KindFloat32 {
		s.Singles++
	}
	s.Sum.add(e.Value)
	deviation := x - s.Mean
	s.Mean += deviation / float64(s.Numbers)
	s.Squares += deviation * (x - s.Mean)
	if f.percentiles {
		if s.Sketch == nil {
			s.Sketch = new(Sketch)
		}
		s.Sketch.add(x)
	}
}

// Merge adds the summary of a later span of time, and shares nothing with it.
func (s *Summary) Merge(later *Summary, f *Functions) {
	if later.Count > 0 {
		if s.Last, s.LastAt = later.Last, later.LastAt; s.Count == 0 {
			s.First, s.FirstAt = later.First, later.FirstAt
		}
	}
	if later.Numbers > 0 {
		if s.Numbers == 0 || less(later.Min, s.Min) {
			s.Min = later.Min
		}
		if s.Numbers == 0 || less(s.Max, later.Max) {
			s.Max = later.Max
		}
		deviation, share := later.Mean-s.Mean, float64(later.Numbers)/float64(s.Numbers+later.Numbers)
		s.Squares += later.Squares + float64(s.Numbers)*share*deviation*deviation
		s.Mean += deviation * share
	}
	s.Seen, s.Count, s.Numbers, s.Singles = s.Seen+later.Seen, s.Count+later.Count, s.Numbers+later.Numbers, s.Singles+later.Singles
	s.Sum.merge(later.Sum)
	s.Doubtful, s.Basic = s.Doubtful || later.Doubtful, s.Basic || later.Basic
	if later.Sketch != nil {
		if s.Sketch == nil {
			s.Sketch = new(Sketch)
		}
		s.Sketch.merge(later.Sketch)
	}
	if later.Course != nil {
		s.course().merge(later.Course, f)
	}
}

// IsEmpty reports whether there is nothing to give results for.
func (s *Summary) IsEmpty() bool { return s.Seen == 0 && (s.Course == nil || !s.Course.Filled) }

// Total is a sum. It is exact for as long as it is of integers and fits one.
type Total struct {
	Float    float64
	Rounding float64 // what the additions to Float have lost
	Whole    int64
	Inexact  bool // Whole does not count
}

func (t *Total) add(v timeline.Value) {
	x, _ := v.Number()
	t.merge(Total{Float: x, Whole: v.Int(), Inexact: v.Kind() != tag.KindInt && v.Kind() != tag.KindBool})
}

func (t *Total) merge(other Total) {
	sum := t.Float + other.Float // Neumaier's summation
	if math.Abs(t.Float) >= math.Abs(other.Float) {
		t.Rounding += (t.Float - sum) + other.Float
	} else {
		t.Rounding += (other.Float - sum) + t.Float
	}
	t.Float, t.Rounding = sum, t.Rounding+other.Rounding
	whole := t.Whole + other.Whole
	t.Whole, t.Inexact = whole, t.Inexact || other.Inexact || (whole < t.Whole) != (other.Whole < 0)
}

func (t *Total) value() tag.Value {
	if t.Inexact {
		return tag.Float64(t.Float + t.Rounding)
	}
	return tag.Int(t.Whole)
}

// less is exact for integers that no float64 can tell apart.
func less(a, b timeline.Value) bool {
	switch {
	case a.Kind() == tag.KindInt && b.Kind() == tag.KindInt:
		return a.Int() < b.Int()
	case a.Kind() == tag.KindUint && b.Kind() == tag.KindUint:
		return a.Uint() < b.Uint()
	case a.Kind() == tag.KindInt && b.Kind() == tag.KindUint:
		return true
	}
	x, _ := a.Number()
	y, _ := b.Number()
	return x < y
}

// difference returns a-b for a that is not less, exactly for integers.
func difference(a, b timeline.Value) timeline.Value {
	if isWhole(a) && isWhole(b) && (a.Kind() != tag.KindUint || b.Kind() == tag.KindUint || b.Int() >= 0) {
		return timeline.Value{Value: tag.Uint(a.Uint() - b.Uint())}
	}
	x, _ := a.Number()
	y, _ := b.Number()
	return timeline.Value{Value: tag.Float64(x - y)}
}

func isWhole(v timeline.Value) bool { return v.Kind() >= tag.KindBool && v.Kind() <= tag.KindUint }
