package xsd

import "math"

// Compute applies one of + - * / to numbers, instants or durations. It returns
// None if it cannot.
func Compute(op byte, a, b *Value) Value {
	if !a.IsNumber() || !b.IsNumber() {
		return computeTimes(op, a, b)
	}
	kind := max(a.Kind, b.Kind)
	if kind <= Decimal {
		if op == '/' {
			kind = Decimal
		}
		if result, ok := computeExact(op, a.exact, b.exact); ok {
			return Value{Kind: kind, exact: result}
		}
		return Value{}
	}
	x, y := a.floatOf(kind), b.floatOf(kind)
	switch op {
	case '+':
		return floating(kind, x+y)
	case '-':
		return floating(kind, x-y)
	case '*':
		return floating(kind, x*y)
	}
	return floating(kind, x/y)
}

func floating(kind Kind, f float64) Value {
	if kind == Float {
		f = float64(float32(f))
	}
	return Value{Kind: kind, float: f}
}

func computeExact(op byte, a, b decimal) (result decimal, ok bool) {
	switch {
	case op == '+':
		result = a.add(b)
	case op == '-':
		result = a.add(b.neg())
	case op == '*':
		result = a.mul(b)
	case b.sign() == 0:
		return result, false
	default:
		result = a.div(b)
	}
	return result, !result.tooLong()
}

func (v *Value) isInstant() bool { return DateTime <= v.Kind && v.Kind <= Time }

func computeTimes(op byte, a, b *Value) Value {
	switch {
	case op == '-' && a.isInstant() && a.Kind == b.Kind:
		return duration(0, a.exact.add(b.exact.neg()))
	case op == '-' && b.Kind == Duration:
		return computeTimes('+', a, new(b.Negate()))
	case op == '+' && a.isInstant() && b.Kind == Duration:
		return a.shift(b)
	case op == '+' && a.Kind == Duration && b.isInstant():
		return b.shift(a)
	case op == '+' && a.Kind == Duration && b.Kind == Duration:
		return duration(a.months+b.months, a.exact.add(b.exact))
	case op == '*' && a.IsNumber():
		return computeTimes(op, b, a)
	case a.Kind != Duration || a.months != 0:
	case op == '/' && b.Kind == Duration && b.months == 0:
		return Compute(op, &Value{Kind: Decimal, exact: a.exact}, &Value{Kind: Decimal, exact: b.exact})
	case (op == '*' || op == '/') && b.IsNumber():
		if seconds := Compute(op, &Value{Kind: Decimal, exact: a.exact}, new(b.number(Decimal))); seconds.Kind != None {
			return duration(0, seconds.exact)
		}
	}
	return Value{}
}

// Negate returns the opposite of a number or a duration, or None.
func (v *Value) Negate() Value {
	if v.Kind == Duration {
		return duration(-v.months, v.exact.neg())
	}
	return v.apply(decimal.neg, func(f float64) float64 { return -f })
}

// Abs returns the magnitude of a number, or None.
func (v *Value) Abs() Value { return v.apply(decimal.abs, math.Abs) }

// Floor rounds a number down, or returns None.
func (v *Value) Floor() Value { return v.apply(decimal.floor, math.Floor) }

// Ceil rounds a number up, or returns None.
func (v *Value) Ceil() Value {
	return v.apply(func(d decimal) decimal { return d.neg().floor().neg() }, math.Ceil)
}

// Round rounds a number to the nearest whole one, and a half up, or returns None.
func (v *Value) Round() Value {
	return v.apply(func(d decimal) decimal { return d.add(decimal{small: 5, scale: 1}).floor() }, func(f float64) float64 {
		if below := math.Floor(f); f-below < 0.5 {
			return below
		}
		return math.Ceil(f)
	})
}

func (v *Value) apply(exact func(decimal) decimal, float func(float64) float64) Value {
	switch v.Kind {
	case Integer, Decimal:
		return Value{Kind: v.Kind, exact: exact(v.exact)}
	case Float, Double:
		return Value{Kind: v.Kind, float: float(v.float)}
	}
	return Value{}
}
