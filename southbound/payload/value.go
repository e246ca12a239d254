package payload

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/taglift/taglift/tag"
)

// value returns a scalar node's value, which is zero for null.
func (t *tree) value(n ref) (tag.Value, error) {
	switch t.kind(n) {
	case kindNumber:
		return parseNumber(t.text(n))
	case kindBool:
		return tag.Bool(t.text(n)[0] == 't'), nil
	case kindString:
		return tag.String(string(t.text(n))), nil
	case kindLoose:
		return parseLoose(t.text(n))
	case kindTyped:
		return t.typed[t.nodes[n].index].value, nil
	}
	return tag.Value{}, nil
}

// parseNumber reads a decimal number whose syntax has been checked.
func parseNumber(text []byte) (tag.Value, error) {
	if value, ok := parseShort(text); ok {
		return value, nil
	}
	return parseLong(text)
}

// parseShort reads a number of up to 15 digits without an exponent. Those and
// their power of ten are exact as floats, so one division rounds correctly.
func parseShort(text []byte) (_ tag.Value, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) > 15 {
		return tag.Value{}, false
	}
	n, point := int64(0), -1
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			n = n*10 + int64(c-'0')
		case c == '.':
			point = i
		default:
			return tag.Value{}, false
		}
	}
	switch {
	case point < 0 && negative:
		return tag.Int(-n), true
	case point < 0:
		return tag.Int(n), true
	case negative:
		return tag.Float64(-float64(n) / math.Pow10(len(text)-1-point)), true
	}
	return tag.Float64(float64(n) / math.Pow10(len(text)-1-point)), true
}

func parseLong(text []byte) (tag.Value, error) {
	digits := bytes.TrimPrefix(text, []byte{'-'})
	integer := countDigits(digits) == len(digits)
	if integer {
		if u, ok := parseDigits(digits); ok && len(digits) == len(text) {
			return tag.Uint(u), nil
		} else if ok && u <= 1<<63 {
			return tag.Int(int64(-u)), nil
		}
	}
	f, err := strconv.ParseFloat(string(text), 64)
	switch {
	case integer && strconv.FormatFloat(f, 'f', -1, 64) != string(text):
		return tag.String(string(text)), nil // No number would keep its digits.
	case err != nil:
		return tag.Value{}, fmt.Errorf("%.40s is too large for a float64", text)
	}
	return tag.Float64(f), nil
}

// parseDigits reports false if the digits need more than 64 bits.
func parseDigits(digits []byte) (u uint64, ok bool) {
	if len(digits) > 19 {
		u, err := strconv.ParseUint(string(digits), 10, 64)
		return u, err == nil
	}
	for _, c := range digits {
		u = u*10 + uint64(c-'0')
	}
	return u, true
}

// parseLoose reads text that has no type of its own.
func parseLoose(text []byte) (tag.Value, error) {
	is := func(word string) bool { return len(text) == len(word) && strings.EqualFold(string(text), word) }
	switch number, ok := looseNumber(text); {
	case ok:
		return parseNumber(number)
	case len(text) == 0 || is("null") || is("nan"):
		return tag.Value{}, nil
	case is("true") || is("false"):
		return tag.Bool(is("true")), nil
	}
	return tag.String(string(text)), nil
}

// looseNumber returns a number as JSON would have it. Instruments also write a
// plus sign, leading zeros, and a point with digits on one side only.
func looseNumber(text []byte) ([]byte, bool) {
	if len(text) > 0 && numberLength(text) == len(text) {
		return text, true
	}
	var number []byte
	if len(text) > 0 && (text[0] == '+' || text[0] == '-') {
		number, text = append(number, bytes.TrimPrefix(text[:1], []byte{'+'})...), text[1:]
	}
	n := countDigits(text)
	if n == 0 && (len(text) == 0 || text[0] != '.' || countDigits(text[1:]) == 0) {
		return nil, false
	}
	whole, rest := bytes.TrimLeft(text[:n], "0"), text[n:]
	if number = append(number, whole...); len(whole) == 0 {
		number = append(number, '0')
	}
	if len(rest) > 0 && rest[0] == '.' && countDigits(rest[1:]) == 0 {
		number, rest = append(number, ".0"...), rest[1:]
	}
	number = append(number, rest...)
	return number, numberLength(number) == len(number)
}
