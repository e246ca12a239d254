package segment

import (
	"math"
	"time"

	"github.com/taglift/taglift/tag"
)

// A value is stored as a form and a number. The forms below formDecimal64 are
// the tag.Kind of the value. The others add a number of decimal places: most
// floats in a plant are short decimals, whose digits take fewer bytes than their
// bits do, and differ little from one reading to the next.
const (
	formDecimal64 = 16
	formDecimal32 = 40
	maxPlaces     = 15
)

// stored is a value as the columns hold it.
type stored struct{ form, number int64 }

// encodeValue keeps to the previous form of the series where that costs little,
// so that the numbers can be subtracted.
func encodeValue(v tag.Value, previous int64) stored {
	plain := stored{int64(v.Kind()), v.Int()}
	first := int64(formDecimal64)
	switch v.Kind() {
	case tag.KindFloat64:
	case tag.KindFloat32:
		first = formDecimal32
	default:
		return plain
	}
	f, _ := v.Float()
	asDecimal := func(form int64) (stored, bool) {
		digits := math.RoundToEven(f * math.Pow10(int(form-first)))
		s := stored{form, int64(digits)}
		return s, math.Abs(digits) < 1<<53 && s.decimal() == v
	}
	if (stored{form: previous}).isDecimal(first) {
		if s, ok := asDecimal(previous); ok && (s.number%1000 != 0 || previous < first+3) {
			return s
		}
	}
	for form := first; form <= first+maxPlaces; form++ {
		if s, ok := asDecimal(form); ok {
			return s
		}
	}
	return plain
}

func (s stored) isDecimal(first int64) bool { return s.form >= first && s.form <= first+maxPlaces }

func (s stored) decimal() tag.Value {
	if s.form >= formDecimal32 {
		return tag.Float32(float32(float64(s.number) / math.Pow10(int(s.form-formDecimal32))))
	}
	return tag.Float64(float64(s.number) / math.Pow10(int(s.form-formDecimal64)))
}

// decode takes what the number does not hold from text.
func (s stored) decode(text *input) tag.Value {
	if s.isDecimal(formDecimal64) || s.isDecimal(formDecimal32) {
		return s.decimal()
	}
	if s.form < 0 || s.form > int64(tag.KindTime) {
		text.fail()
		return tag.Value{}
	}
	switch tag.Kind(s.form) {
	case tag.KindBool:
		return tag.Bool(s.number != 0)
	case tag.KindInt:
		return tag.Int(s.number)
	case tag.KindUint:
		return tag.Uint(uint64(s.number))
	case tag.KindFloat32:
		return tag.Float32(math.Float32frombits(uint32(s.number)))
	case tag.KindFloat64:
		return tag.Float64(math.Float64frombits(uint64(s.number)))
	case tag.KindString:
		return tag.String(text.text())
	case tag.KindBytes:
		return tag.Bytes(text.bytes())
	case tag.KindTime:
		return tag.Time(time.Unix(s.number, int64(text.uint())))
	}
	return tag.Value{}
}

// history is a series' previous value within one frame.
type history struct {
	stored
	frame uint64
}

// predict returns the previous value, or the previous row's form for a series
// that is new to the frame.
func (h *history) predict(frame uint64, rowForm int64) stored {
	if h.frame != frame {
		return stored{form: rowForm}
	}
	return h.stored
}

// base returns the number from which one of the given form is a difference.
func (s stored) base(form int64) int64 {
	if s.form != form {
		return 0
	}
	return s.number
}
