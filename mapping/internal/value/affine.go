package value

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"

	"github.com/taglift/taglift/tag"
)

var decimal = regexp.MustCompile(`^[+-]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})([eE][+-]?\d{1,2})?$`)

// ParseNumber reads a decimal, or a fraction of two such as 100/27648, exactly.
func ParseNumber(text string) (*big.Rat, error) {
	above, below, isFraction := strings.Cut(strings.ReplaceAll(text, " / ", "/"), "/")
	if !isFraction {
		below = "1"
	}
	if decimal.MatchString(above) && decimal.MatchString(below) {
		n, _ := new(big.Rat).SetString(above)
		if d, _ := new(big.Rat).SetString(below); d.Sign() != 0 {
			return n.Quo(n, d), nil
		}
	}
	return nil, fmt.Errorf("%q is not a number such as 0.1, -40, 1e-3 or 100/27648", text)
}

// Affine is raw × scale + offset, worked out exactly and then rounded once. A
// float is taken as the decimal that it prints as. A nil Affine changes nothing.
type Affine struct {
	scale, offset *big.Rat
	// The same as (raw×a + b) / d, if those are small integers; else d is 0.
	a, b, d float64
	whole   bool // integers stay integers
}

// exact is the bound below which float64 arithmetic on integers is exact.
const exact = 1 << 53

// NewAffine takes nil for a scale of 1 and for an offset of 0, and returns nil
// for both: tables often have them in every row, those of texts and states too.
func NewAffine(scale, offset *big.Rat) *Affine {
	one := big.NewRat(1, 1)
	t := &Affine{scale: cmp.Or(scale, one), offset: cmp.Or(offset, new(big.Rat))}
	if t.scale.Cmp(one) == 0 && t.offset.Sign() == 0 {
		return nil
	}
	t.whole = t.scale.IsInt() && t.offset.IsInt()
	product := func(x, y *big.Int) float64 {
		f, _ := new(big.Int).Mul(x, y).Float64()
		return f
	}
	t.a, t.b = product(t.scale.Num(), t.offset.Denom()), product(t.offset.Num(), t.scale.Denom())
	if d := product(t.scale.Denom(), t.offset.Denom()); max(math.Abs(t.a), math.Abs(t.b), d) < exact {
		t.d = d
	}
	return t
}

// Then returns the Affine that applies t and then next.
func (t *Affine) Then(next *Affine) *Affine {
	if t == nil || next == nil {
		return cmp.Or(t, next)
	}
	return NewAffine(new(big.Rat).Mul(t.scale, next.scale), next.of(new(big.Rat).Set(t.offset)))
}

func (t *Affine) of(x *big.Rat) *big.Rat { return x.Add(x.Mul(x, t.scale), t.offset) }

func (t *Affine) apply(v tag.Value) tag.Value {
	staysWhole := t.whole && (v.Kind() == tag.KindInt || v.Kind() == tag.KindUint)
	if digits, power, ok := shortDecimal(v); ok && t.d != 0 {
		// The conversions keep the compiler from fusing, which rounds otherwise.
		a, b, d := float64(digits*t.a), float64(t.b*power), t.d*power
		if math.Abs(a)+math.Abs(b) < exact && d < exact {
			if staysWhole {
				return tag.Int(int64(a + b))
			}
			return tag.Float64((a + b) / d)
		}
	}
	return t.applySlowly(v, staysWhole)
}

func (t *Affine) applySlowly(v tag.Value, staysWhole bool) tag.Value {
	x, ok := new(big.Rat).SetString(v.String())
	if !ok { // It is not finite.
		f, _ := v.Float()
		return tag.Float64(f * float64(t.scale.Sign()))
	}
	switch x = t.of(x); {
	case staysWhole && x.Num().IsInt64():
		return tag.Int(x.Num().Int64())
	case staysWhole && x.Num().IsUint64():
		return tag.Uint(x.Num().Uint64())
	}
	f, _ := x.Float64()
	return tag.Float64(f)
}

// shortDecimal writes a number as digits / power, a power of ten, if it has so
// few digits that they are surely the ones it prints as.
func shortDecimal(v tag.Value) (digits, power float64, ok bool) {
	f, _ := v.Float()
	limit := 1e15
	if v.Kind() == tag.KindFloat32 {
		limit = 1e6
	}
	for power = 1; power < 1e15; power *= 10 {
		if digits = math.RoundToEven(f * power); !(math.Abs(digits) < limit) {
			break
		}
		if back := digits / power; back == f || v.Kind() == tag.KindFloat32 && float32(back) == float32(f) {
			return digits, power, true
		}
	}
	return 0, 0, false
}
