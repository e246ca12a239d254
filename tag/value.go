package tag

import (
	"encoding/base64"
	"math"
	"strconv"
	"time"
)

// Kind is the type of a Value. The numbers are stored, and never change.
type Kind uint8

// The kinds of value. KindNone is the zero Value: a reading without one.
const (
	KindNone Kind = iota
	KindBool
	KindInt
	KindUint // only above math.MaxInt64
	KindFloat32
	KindFloat64
	KindString
	KindBytes
	KindTime
)

// Value is one scalar, exactly as a device gave it. Values are immutable and
// comparable with ==, under which a NaN equals itself.
type Value struct {
	kind Kind
	nano uint32 // of a time, whose seconds are in bits
	bits uint64
	text string
}

// Bool returns a Boolean value.
func Bool(b bool) Value {
	if b {
		return Value{kind: KindBool, bits: 1}
	}
	return Value{kind: KindBool}
}

// Int returns an integer value.
func Int(i int64) Value { return Value{kind: KindInt, bits: uint64(i)} }

// Uint returns an integer value, of KindInt if it fits one, so that equal
// integers are equal Values.
func Uint(u uint64) Value {
	if u <= math.MaxInt64 {
		return Int(int64(u))
	}
	return Value{kind: KindUint, bits: u}
}

// Float32 returns a single-precision value, which prints with the digits that
// single precision needs.
func Float32(f float32) Value { return Value{kind: KindFloat32, bits: uint64(math.Float32bits(f))} }

// Float64 returns a double-precision value.
func Float64(f float64) Value { return Value{kind: KindFloat64, bits: math.Float64bits(f)} }

// String returns a text value.
func String(s string) Value { return Value{kind: KindString, text: s} }

// Bytes returns a binary value, which holds a copy of b.
func Bytes(b []byte) Value { return Value{kind: KindBytes, text: string(b)} }

// Time returns a value that is an instant.
func Time(t time.Time) Value {
	return Value{kind: KindTime, bits: uint64(t.Unix()), nano: uint32(t.Nanosecond())}
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.kind }

// Bool returns a KindBool value.
func (v Value) Bool() bool { return v.bits != 0 }

// Int returns a KindInt value, or 0 or 1 for a KindBool.
func (v Value) Int() int64 { return int64(v.bits) }

// Uint returns a KindUint value, or a KindInt that is not negative.
func (v Value) Uint() uint64 { return v.bits }

// Text returns the content of a KindString or KindBytes value.
func (v Value) Text() string { return v.text }

// Time returns a KindTime value, in UTC.
func (v Value) Time() time.Time { return time.Unix(int64(v.bits), int64(v.nano)).UTC() }

// Float returns the nearest float64 to a number, and false for other kinds.
func (v Value) Float() (float64, bool) {
	switch v.kind {
	case KindInt:
		return float64(int64(v.bits)), true
	case KindUint:
		return float64(v.bits), true
	case KindFloat32:
		return float64(math.Float32frombits(uint32(v.bits))), true
	case KindFloat64:
		return math.Float64frombits(v.bits), true
	}
	return 0, false
}

// Append appends the value in its XML Schema lexical form: the shortest digits
// that identify a float, base64 for bytes, and RFC 3339 in UTC for a time.
func (v Value) Append(b []byte) []byte {
	switch v.kind {
	case KindBool:
		return strconv.AppendBool(b, v.Bool())
	case KindInt:
		return strconv.AppendInt(b, v.Int(), 10)
	case KindUint:
		return strconv.AppendUint(b, v.bits, 10)
	case KindFloat32:
		f, _ := v.Float()
		return appendFloat(b, f, 32)
	case KindFloat64:
		if short, ok := appendShort(b, math.Float64frombits(v.bits)); ok {
			return short
		}
		return appendFloat(b, math.Float64frombits(v.bits), 64)
	case KindString:
		return append(b, v.text...)
	case KindBytes:
		return base64.StdEncoding.AppendEncode(b, []byte(v.text))
	case KindTime:
		return v.Time().AppendFormat(b, time.RFC3339Nano)
	}
	return b
}

// String returns what Append appends.
func (v Value) String() string { return string(v.Append(nil)) }

// appendShort is appendFloat for the usual value, which has a few decimals. No two
// numbers of 15 digits are the same float, so one that gives f back is the shortest.
func appendShort(b []byte, f float64) (_ []byte, ok bool) {
	const scale = 1e8
	abs := math.Abs(f)
	if !(abs >= 1e-7 && abs < 1e7) {
		return b, false
	}
	n := uint64(float64(abs*scale) + 0.5)
	if float64(n)/scale != abs {
		return b, false
	}
	if f < 0 {
		b = append(b, '-')
	}
	b = strconv.AppendUint(b, n/scale, 10)
	if rest := uint32(n % scale); rest > 0 {
		for b = append(b, '.'); rest > 0; rest = rest % (scale / 10) * 10 {
			b = append(b, '0'+byte(rest/(scale/10)))
		}
	}
	return b, true
}

func appendFloat(b []byte, f float64, bits int) []byte {
	switch abs := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(b, "INF"...)
	case math.IsInf(f, -1):
		return append(b, "-INF"...)
	case abs != 0 && (abs < 1e-7 || abs >= 1e21):
		return strconv.AppendFloat(b, f, 'E', -1, bits)
	}
	return strconv.AppendFloat(b, f, 'f', -1, bits)
}
