package stream

import (
	"math"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

func functions() []string { return []string{"avg", "min", "max", "count"} }

// summary is all that the functions need to know of a window's readings.
type summary struct {
	count    int64 // usable readings
	numbers  int64 // of those, the ones in sum
	singles  int64 // of those, the ones in single precision
	sum      float64
	rounding float64 // what the additions to sum have lost
	min, max tag.Value
	doubtful bool // some reading was not Good
}

func (s *summary) add(r *message.Reading) {
	f, isNumber := number(r.Value)
	usable := r.Quality <= tag.Uncertain && r.Value.Kind() != tag.KindNone && !math.IsNaN(f) && !math.IsInf(f, 0)
	s.doubtful = s.doubtful || !usable || r.Quality != tag.Good
	if !usable {
		return
	}
	if s.count++; !isNumber {
		return
	}
	if s.numbers++; s.numbers == 1 {
		s.min, s.max = r.Value, r.Value
	} else if less(r.Value, s.min) {
		s.min = r.Value
	} else if less(s.max, r.Value) {
		s.max = r.Value
	}
	if r.Value.Kind() == tag.KindFloat32 {
		s.singles++
	}
	sum := s.sum + f // Neumaier's summation
	if math.Abs(s.sum) >= math.Abs(f) {
		s.rounding += (s.sum - sum) + f
	} else {
		s.rounding += (f - sum) + s.sum
	}
	s.sum = sum
}

// result returns false for a function that does not apply, as avg to text.
func (s *summary) result(function string) (v tag.Value, q tag.Quality, ok bool) {
	if s.doubtful {
		q = tag.Uncertain
	}
	switch {
	case function == "count":
		return tag.Int(s.count), q, true
	case s.numbers == 0:
		return tag.Value{}, tag.Bad, s.count == 0
	case function == "min":
		return s.min, q, true
	case function == "max":
		return s.max, q, true
	}
	// Rounding must not take the mean of equal values off that value.
	least, _ := number(s.min)
	greatest, _ := number(s.max)
	mean := min(max((s.sum+s.rounding)/float64(s.numbers), least), greatest)
	switch {
	case math.IsNaN(mean): // The sum overflowed.
		return tag.Value{}, tag.Bad, true
	case s.singles == s.numbers:
		return tag.Float32(float32(mean)), q, true
	}
	return tag.Float64(mean), q, true
}

// number counts a Boolean as 0 or 1.
func number(v tag.Value) (float64, bool) {
	if v.Kind() == tag.KindBool {
		return float64(v.Int()), true
	}
	return v.Float()
}

// less is exact for integers that no float64 can tell apart.
func less(a, b tag.Value) bool {
	switch {
	case a.Kind() == tag.KindInt && b.Kind() == tag.KindInt:
		return a.Int() < b.Int()
	case a.Kind() == tag.KindUint && b.Kind() == tag.KindUint:
		return a.Uint() < b.Uint()
	case a.Kind() == tag.KindInt && b.Kind() == tag.KindUint:
		return true
	}
	x, _ := number(a)
	y, _ := number(b)
	return x < y
}
