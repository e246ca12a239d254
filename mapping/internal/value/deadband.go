package value

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/taglift/taglift/tag"
)

// Deadband holds back readings that differ little from the last that passed.
// Its zero value holds back only repeats.
type Deadband struct {
	width    float64
	relative bool
	// Heartbeat lets a reading pass anyway once the last is this old.
	Heartbeat time.Duration
}

// ParseDeadband reads a width in the tag's final unit, or a share such as "2%".
func ParseDeadband(text string) (*Deadband, error) {
	number, relative := strings.CutSuffix(text, "%")
	width, err := ParseNumber(strings.TrimSpace(number))
	if err != nil || width.Sign() < 0 {
		return nil, fmt.Errorf("%q is not a width such as 0.5 or 2%%", text)
	}
	d := &Deadband{relative: relative}
	d.width, _ = width.Float64()
	return d, nil
}

// Holds reports whether a value is held back, some time after the last passed.
func (d *Deadband) Holds(last, v tag.Value, after time.Duration) bool {
	if d.Heartbeat > 0 && after.Abs() >= d.Heartbeat {
		return false
	}
	a, aIsNumber := last.Float()
	b, bIsNumber := v.Float()
	if !aIsNumber || !bIsNumber || v == last {
		return v == last
	}
	width, change := d.width, math.Abs(b-a)
	if d.relative {
		width *= math.Abs(a) / 100
	}
	if v.Kind() == last.Kind() && (v.Kind() == tag.KindInt || v.Kind() == tag.KindUint) {
		return float64(uint64(max(v.Int(), last.Int())-min(v.Int(), last.Int()))) <= width
	}
	// A step of just the width is within it, however 20.1 - 20.0 is rounded.
	return change <= width*(1+1e-9) && !math.IsInf(change, 0)
}
