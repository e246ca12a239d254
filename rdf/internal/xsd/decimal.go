package xsd

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

const (
	// maxDigits bounds a number, and so the cost of arithmetic. Every double fits.
	maxDigits = 400

	// quotientScale is the least number of decimal places that division yields.
	quotientScale = 18
)

// decimal is an exact number: an integer, divided by ten to the power of scale.
type decimal struct {
	small int64
	large *big.Int // if it is not nil, it is the integer
	scale int
}

func whole(n int64) decimal { return decimal{small: n} }

func fromBig(n *big.Int, scale int) decimal {
	if n.IsInt64() && n.Int64() != math.MinInt64 {
		return decimal{small: n.Int64(), scale: scale}
	}
	return decimal{large: n, scale: scale}
}

func cutSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '+' || s[0] == '-') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

func allDigits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return true
}

// isDecimal reports whether s is digits, with perhaps a sign and a point.
func isDecimal(s string) bool {
	s, _ = cutSign(s)
	before, after, _ := strings.Cut(s, ".")
	return len(before)+len(after) > 0 && allDigits(before) && allDigits(after)
}

// parseDecimal reads what isDecimal accepts.
func parseDecimal(s string) decimal {
	s, negative := cutSign(s)
	before, after, _ := strings.Cut(s, ".")
	after = strings.TrimRight(after, "0")
	d := decimal{scale: len(after)}
	if len(before)+len(after) > 18 {
		n, _ := new(big.Int).SetString(before+after, 10)
		d = fromBig(n, d.scale)
	} else {
		for _, digits := range [...]string{before, after} {
			for i := range len(digits) {
				d.small = 10*d.small + int64(digits[i]-'0')
			}
		}
	}
	if negative {
		return d.neg()
	}
	return d
}

func (d decimal) tooLong() bool {
	return d.scale > maxDigits || d.large != nil && d.large.BitLen() > maxDigits*10/3
}

// big returns the integer that stands for d at a scale no less than its own.
func (d decimal) big(scale int) *big.Int {
	n := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale-d.scale)), nil)
	if d.large != nil {
		return n.Mul(n, d.large)
	}
	return n.Mul(n, big.NewInt(d.small))
}

// at is like big, if the integer is small enough to add to another such.
func (d decimal) at(scale int) (n int64, ok bool) {
	const limit = math.MaxInt64 / 2
	for n = d.small; scale > d.scale; scale-- {
		if n > limit/10 || n < -limit/10 {
			return 0, false
		}
		n *= 10
	}
	return n, d.large == nil && -limit <= n && n <= limit
}

func (d decimal) sign() int {
	if d.large != nil {
		return d.large.Sign()
	}
	return cmp.Compare(d.small, 0)
}

func (d decimal) neg() decimal {
	if d.large != nil {
		return decimal{large: new(big.Int).Neg(d.large), scale: d.scale}
	}
	return decimal{small: -d.small, scale: d.scale}
}

func (d decimal) abs() decimal {
	if d.sign() < 0 {
		return d.neg()
	}
	return d
}

func (d decimal) add(e decimal) decimal {
	scale := max(d.scale, e.scale)
	if a, ok := d.at(scale); ok {
		if b, ok := e.at(scale); ok {
			return decimal{small: a + b, scale: scale}
		}
	}
	n := d.big(scale)
	return fromBig(n.Add(n, e.big(scale)), scale)
}

func (d decimal) compare(e decimal) int { return d.add(e.neg()).sign() }

func (d decimal) mul(e decimal) decimal {
	if d.large == nil && e.large == nil {
		if high, low := bits.Mul64(uint64(d.abs().small), uint64(e.abs().small)); high == 0 && low <= math.MaxInt64 {
			return decimal{small: d.small * e.small, scale: d.scale + e.scale}
		}
	}
	n := d.big(d.scale)
	return fromBig(n.Mul(n, e.big(e.scale)), d.scale+e.scale)
}

// div divides by e, which is not zero, and drops the places that do not fit.
func (d decimal) div(e decimal) decimal {
	scale := max(quotientScale, d.scale)
	n := d.big(scale + e.scale)
	return parseDecimal(fromBig(n.Quo(n, e.big(e.scale)), scale).String())
}

// floor returns the greatest integer that is not above d.
func (d decimal) floor() decimal {
	if d.scale == 0 {
		return d
	}
	if unit, ok := whole(1).at(d.scale); ok && d.large == nil && d.small >= 0 {
		return whole(d.small / unit)
	}
	n := d.big(d.scale)
	return fromBig(n.Div(n, whole(1).big(d.scale)), 0)
}

func (d decimal) truncate() decimal {
	if d.sign() < 0 {
		return d.neg().floor().neg()
	}
	return d.floor()
}

// float returns the nearest floating-point number of 32 or 64 bits.
func (d decimal) float(size int) float64 {
	if size == 64 && d.large == nil && d.abs().small < 1<<53 && d.scale <= 22 {
		return float64(d.small) / math.Pow10(d.scale) // both are exact
	}
	f, _ := strconv.ParseFloat(d.String(), size)
	return f
}

// String returns the canonical form of XSD 1.1: a whole number has no point.
func (d decimal) String() string {
	text := strconv.FormatInt(d.small, 10)
	if d.large != nil {
		text = d.large.String()
	}
	if d.scale == 0 {
		return text
	}
	digits, _ := cutSign(text)
	sign := text[:len(text)-len(digits)]
	digits = strings.Repeat("0", max(0, d.scale+1-len(digits))) + digits
	point := len(digits) - d.scale
	return sign + digits[:point] + strings.TrimSuffix("."+strings.TrimRight(digits[point:], "0"), ".")
}
