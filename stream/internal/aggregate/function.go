package aggregate

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/tag"
)

var percentileName = regexp.MustCompile(`^p(100|[1-9]?[0-9](\.[0-9]{0,3}[1-9])?)$`)

func names() []string {
	return []string{
		"count", "sum", "avg", "min", "max", "range", "first", "last", "stddev", "median", "p95",
		"time_avg", "increase", "time_in_state", "rate", "bad_share",
	}
}

// Check says what is wrong with a function's name.
func Check(name string) error {
	if slices.Contains(names(), name) || percentileName.MatchString(name) {
		return nil
	}
	return fmt.Errorf("unknown function %q%s", name, suggest.Hint(name, names()))
}

// Functions is a list of functions.
type Functions struct {
	names    []string
	ranks    []float64 // of the percentiles among them
	rollover float64

	percentiles, states, ordered bool
	result                       timeline.Result
}

// NewFunctions takes names that have passed Check. Counters wrap to 0 at
// rollover, unless that is 0.
func NewFunctions(names []string, rollover float64) *Functions {
	f := &Functions{names: names, rollover: rollover, ranks: make([]float64, len(names))}
	for i, name := range names {
		switch {
		case name == "median":
			f.ranks[i], f.percentiles = 50, true
		case percentileName.MatchString(name):
			f.ranks[i], _ = strconv.ParseFloat(name[1:], 64)
			f.percentiles = true
		case name == "time_avg" || name == "increase" || name == "time_in_state":
			f.ordered, f.states = true, f.states || name == "time_in_state"
		}
	}
	return f
}

// Ordered reports whether some function needs Summary.Follow.
func (f *Functions) Ordered() bool { return f.ordered }

// Yield emits the results of a window.
func (f *Functions) Yield(key int, s *Summary, start, end int64, emit timeline.Emit) {
	if s.IsEmpty() {
		return
	}
	course, doubtfulBefore := s.Course.within(start, end, f)
	for i, name := range f.names {
		r := &f.result
		*r = timeline.Result{Function: name, End: end, Span: timeline.Minus(end, start)}
		doubtful, applies := s.Doubtful, true
		switch name {
		case "count":
			r.Value = tag.Int(s.Count)
		case "rate":
			r.Value, applies = tag.Float64(float64(s.Seen)*1e9/float64(r.Span)), !s.Basic
		case "bad_share":
			r.Value, doubtful, applies = tag.Float64(float64(s.Seen-s.Count)/float64(s.Seen)), false, s.Seen > 0 && !s.Basic
		case "first":
			r.Value, applies = s.First.Value, s.Seen > 0 && !s.Basic
		case "last":
			r.Value, applies = s.Last.Value, s.Seen > 0 && !s.Basic
		case "time_avg":
			if doubtful, applies = doubtful || doubtfulBefore, s.Seen > 0 && s.Count == 0 || s.Numbers > 0; course.Covered > 0 {
				r.Value, applies = s.float((course.Area.Float+course.Area.Rounding)/course.Covered, course.Low, course.High), true
			}
		case "increase":
			if applies = s.Count == 0 || s.Numbers > 0; s.Numbers > 0 || s.Seen == 0 {
				r.Value, applies = course.Increase.value(), s.Numbers > 0 || course.Covered > 0
			}
		case "time_in_state":
			if doubtful || doubtfulBefore || course.Overflow {
				r.Quality = tag.Uncertain
			}
			for _, state := range slices.Sorted(maps.Keys(course.States)) {
				r.Detail, r.Value = state, tag.Float64(course.States[state]/1e9)
				emit(key, r)
			}
			continue
		default:
			if applies = s.Seen > 0 && s.Count == 0; s.Numbers > 0 {
				r.Value, applies = s.ofNumbers(name, f.ranks[i])
			}
		}
		if x, _ := r.Value.Float(); r.Value.Kind() == tag.KindNone || math.IsNaN(x) || math.IsInf(x, 0) {
			r.Value, r.Quality = tag.Value{}, tag.Bad // Nothing was usable, or a sum overflowed.
		} else if doubtful {
			r.Quality = tag.Uncertain
		}
		if applies {
			emit(key, r)
		}
	}
}

// ofNumbers returns false for a function that the summary cannot answer.
func (s *Summary) ofNumbers(name string, rank float64) (tag.Value, bool) {
	least, _ := s.Min.Number()
	greatest, _ := s.Max.Number()
	switch name {
	case "sum":
		return s.Sum.value(), true
	case "min":
		return s.Min.Value, true
	case "max":
		return s.Max.Value, true
	case "range":
		spread := difference(s.Max, s.Min)
		if isWhole(spread) {
			return spread.Value, true
		}
		return s.float(greatest-least, 0, math.Inf(1)), true
	case "avg":
		return s.float((s.Sum.Float+s.Sum.Rounding)/float64(s.Numbers), least, greatest), true
	case "stddev":
		return s.float(math.Sqrt(s.Squares/float64(s.Numbers-1)), 0, greatest-least), s.Numbers > 1 && !s.Basic
	}
	if s.Sketch == nil || s.Sketch.Count != s.Numbers { // It was asked for after the window opened.
		return tag.Value{}, false
	}
	return s.float(s.Sketch.percentile(rank), least, greatest), true
}

// float keeps rounding from taking a result out of its bounds, such as the mean
// of equal values off that value. It is in single precision if every reading is.
func (s *Summary) float(x, least, greatest float64) tag.Value {
	if x = min(max(x, least), greatest); s.Singles == s.Numbers && s.Numbers > 0 {
		return tag.Float32(float32(x))
	}
	return tag.Float64(x)
}
