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

// valueAs returns a scalar as the datatype that the user gave its tag, if any.
func (t *tree) valueAs(n ref, datatype string) (tag.Value, error) {
	k := t.kind(n)
	switch {
	case datatype == "" || k == kindNull:
		return t.value(n)
	case datatype == "string":
		return tag.String(string(t.text(n))), nil
	}
	v, err := t.value(n)
	if v.Kind() == tag.KindString {
		v, err = parseLoose(bytes.TrimSpace(t.text(n)))
	}
	if err != nil || v.Kind() == tag.KindNone {
		return v, err
	}
	v, ok := convert(v, datatype)
	if !ok {
		return tag.Value{}, fmt.Errorf("%.40q does not fit the datatype %s", t.text(n), datatype)
	}
	return v, nil
}

// convert makes a Boolean or a number. It never wraps or truncates.
func convert(v tag.Value, datatype string) (tag.Value, bool) {
	if v.Kind() == tag.KindBool {
		v = tag.Int(v.Int())
	}
	f, isNumber := v.Float()
	switch {
	case datatype == "bool" && !isNumber:
		on := strings.EqualFold(v.Text(), "on")
		return tag.Bool(on), on || strings.EqualFold(v.Text(), "off")
	case datatype == "bool":
		return tag.Bool(f == 1), f == 0 || f == 1
	case !isNumber:
		return v, false
	case datatype == "float64":
		return tag.Float64(f), true
	case datatype == "float32":
		return tag.Float32(float32(f)), math.IsInf(float64(float32(f)), 0) == math.IsInf(f, 0)
	}
	if v.Kind() != tag.KindInt && v.Kind() != tag.KindUint {
		if f != math.Trunc(f) || math.Abs(f) > 1<<53 {
			return v, false
		}
		v = tag.Int(int64(f))
	}
	spare := 64 - 8*sizeOf(datatype)
	if datatype[0] == 'u' {
		return v, f >= 0 && v.Uint()<<spare>>spare == v.Uint()
	}
	return v, v.Kind() == tag.KindInt && v.Int()<<spare>>spare == v.Int()
}

// sizeOf returns the bytes that a datatype takes, or 0 if that is not fixed.
func sizeOf(datatype string) int {
	switch datatype {
	case "bool", "int8", "uint8":
		return 1
	case "int16", "uint16":
		return 2
	case "int32", "uint32", "float32":
		return 4
	case "int64", "uint64", "float64":
		return 8
	}
	return 0
}
