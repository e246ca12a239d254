package value

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/tag"
)

// datatypes gives each datatype the names that PLC makers use for it. "int" and
// "long" are missing, as their width differs from one maker to the next.
var datatypes = map[string][]string{
	"bool": {"boolean", "bit"}, "string": {"text", "ascii"},
	"int8": {"sint", "sbyte", "i8", "s8"}, "uint8": {"usint", "byte", "u8"},
	"int16": {"short", "i16", "s16"}, "uint16": {"word", "ushort", "u16"},
	"int32": {"dint", "i32", "s32"}, "uint32": {"udint", "dword", "u32"},
	"int64": {"lint", "i64", "s64"}, "uint64": {"ulint", "lword", "qword", "u64"},
	"float32": {"float", "real", "single", "f32"}, "float64": {"double", "lreal", "f64"},
}

// ParseDatatype returns the gateway's name for a datatype.
func ParseDatatype(text string) (string, error) {
	name := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	for datatype, aliases := range datatypes {
		if name == datatype || slices.Contains(aliases, name) {
			return datatype, nil
		}
	}
	if slices.Contains([]string{"int", "uint", "integer", "long", "ulong"}, name) {
		return "", fmt.Errorf("%q has different widths on different devices; give one, as in int16 or uint32", text)
	}
	return "", fmt.Errorf("unknown datatype %q%s", text, suggest.Hint(name, slices.Collect(maps.Keys(datatypes))))
}

// convert returns false if the value is not one of the datatype's.
func convert(v tag.Value, datatype string) (tag.Value, bool) {
	switch {
	case datatype == "string":
		if v.Kind() != tag.KindString {
			v = tag.String(v.String())
		}
		return v, true
	case datatype == "bool":
		return asBool(v)
	case v.Kind() == tag.KindBool:
		v = tag.Int(v.Int())
	}
	v, ok := asNumber(v)
	f, _ := v.Float()
	switch {
	case !ok:
		return v, false
	case datatype == "float32":
		return tag.Float32(float32(f)), math.IsInf(f, 0) || !math.IsInf(float64(float32(f)), 0)
	case datatype == "float64":
		if v.Kind() == tag.KindFloat32 {
			f, _ = strconv.ParseFloat(v.String(), 64) // 0.1 stays 0.1.
		}
		return tag.Float64(f), true
	}
	v, ok = asInteger(v)
	signed := datatype[0] == 'i'
	bits, _ := strconv.Atoi(strings.TrimLeft(datatype, "uint"))
	if signed {
		return v, ok && v.Kind() == tag.KindInt && v.Int()<<(64-bits)>>(64-bits) == v.Int()
	}
	return v, ok && f >= 0 && v.Uint()>>bits == 0
}

// asNumber also reads a number that was sent as text.
func asNumber(v tag.Value) (tag.Value, bool) {
	if v.Kind() != tag.KindString {
		_, ok := v.Float()
		return v, ok
	}
	text := strings.TrimSpace(v.Text())
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return tag.Int(i), true
	}
	if u, err := strconv.ParseUint(text, 10, 64); err == nil {
		return tag.Uint(u), true
	}
	f, err := strconv.ParseFloat(text, 64)
	return tag.Float64(f), err == nil
}

// asInteger also takes a Boolean, and a float that is exactly an integer.
func asInteger(v tag.Value) (tag.Value, bool) {
	switch f, _ := v.Float(); v.Kind() {
	case tag.KindInt, tag.KindUint:
		return v, true
	case tag.KindBool:
		return tag.Int(v.Int()), true
	case tag.KindFloat32, tag.KindFloat64:
		return tag.Int(int64(f)), f == math.Trunc(f) && math.Abs(f) <= 1<<53
	}
	return v, false
}

func asBool(v tag.Value) (tag.Value, bool) {
	if v.Kind() == tag.KindBool {
		return v, true
	}
	switch strings.ToLower(strings.TrimSpace(v.String())) {
	case "1", "true", "on", "yes":
		return tag.Bool(true), true
	case "0", "false", "off", "no":
		return tag.Bool(false), true
	}
	return v, false
}
