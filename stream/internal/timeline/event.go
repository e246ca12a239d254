// Package timeline is the one mechanism of time under every operator: the
// gateway's clock, watermarks, lateness, timers and saved state.
//
// A Set gathers each key's events into panes, which are spans of the events' own
// time. It decides when a pane is complete, and then hands it to an Operator.
// An operator therefore sees time in order, and never a clock.
//
// The exported fields of the state, here and in the operators, are stored in gob
// by their names. A name or a meaning never changes.
package timeline

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/taglift/taglift/tag"
)

// Never and None are after and before every time. Times are Unix nanoseconds.
const (
	Never = math.MaxInt64
	None  = math.MinInt64
)

// Kind tells readings from the marks that an interruption leaves.
type Kind uint8

// The kinds of event.
const (
	Reading Kind = iota
	Doubt        // at the tag's last reading: more may have been lost
	Break        // at the interruption itself: the tag's value no longer holds
)

// Event is a reading or a mark.
type Event struct {
	Kind    Kind
	Tag     int    // numbers the stream's tags
	Seq     uint64 // counts events as they arrive
	At      int64
	Span    int64
	Value   Value
	Quality tag.Quality
	// AfterGap says that readings may be missing before this one.
	AfterGap, OnReceipt, Historical bool
	// Weight is how much of a count window the reading fills.
	Weight int64
	// Observation is the reading's IRI, for the operators that point to it.
	Observation string
}

// Usable reports whether the event has a value that may be computed with.
func (e *Event) Usable() bool {
	f, _ := e.Value.Float()
	return e.Quality <= tag.Uncertain && e.Value.Kind() != tag.KindNone && !math.IsNaN(f) && !math.IsInf(f, 0)
}

// Result is what an operator yields for a key.
type Result struct {
	Function, Detail string
	Value            tag.Value
	Quality          tag.Quality
	End, Span        int64
	Causes           []string
}

// Emit takes a result, which it must not keep.
type Emit func(key int, r *Result)

// Value is a tag.Value that can be saved.
type Value struct{ tag.Value }

// Number returns the value as a number, with a Boolean as 0 or 1.
func (v Value) Number() (float64, bool) {
	if v.Kind() == tag.KindBool {
		return float64(v.Int()), true
	}
	return v.Float()
}

// GobEncode writes the kind, 64 bits, and any text or nanoseconds.
func (v Value) GobEncode() ([]byte, error) {
	b := binary.LittleEndian.AppendUint64([]byte{byte(v.Kind())}, v.Uint())
	if v.Kind() == tag.KindTime {
		return binary.AppendUvarint(b, uint64(v.Time().Nanosecond())), nil
	}
	return append(b, v.Text()...), nil
}

// GobDecode reads what GobEncode wrote.
func (v *Value) GobDecode(b []byte) error {
	if len(b) < 9 {
		return errors.New("a value is cut short")
	}
	*v = MakeValue(tag.Kind(b[0]), binary.LittleEndian.Uint64(b[1:]), b[9:])
	return nil
}

// MakeValue puts a value together from its saved parts.
func MakeValue(kind tag.Kind, bits uint64, rest []byte) Value {
	switch kind {
	case tag.KindBool:
		return Value{tag.Bool(bits != 0)}
	case tag.KindInt:
		return Value{tag.Int(int64(bits))}
	case tag.KindUint:
		return Value{tag.Uint(bits)}
	case tag.KindFloat32:
		return Value{tag.Float32(math.Float32frombits(uint32(bits)))}
	case tag.KindFloat64:
		return Value{tag.Float64(math.Float64frombits(bits))}
	case tag.KindString:
		return Value{tag.String(string(rest))}
	case tag.KindBytes:
		return Value{tag.Bytes(rest)}
	case tag.KindTime:
		nanoseconds, _ := binary.Uvarint(rest)
		return Value{tag.Time(time.Unix(int64(bits), int64(nanoseconds)))}
	}
	return Value{}
}

// Plus adds, and stops at Never and None instead of overflowing.
func Plus(a, b int64) int64 {
	switch sum := a + b; {
	case b > 0 && sum < a:
		return Never
	case b < 0 && sum > a:
		return None
	default:
		return sum
	}
}

// Minus subtracts as Plus adds.
func Minus(a, b int64) int64 { return Plus(a, -max(b, None+1)) }

func distance(a, b int64) int64 { return Minus(max(a, b), min(a, b)) }
