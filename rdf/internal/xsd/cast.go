package xsd

import (
	"math"
	"strconv"
	"strings"

	"github.com/taglift/taglift/rdf"
)

// Caster returns the function that casts to a datatype, or nil if there is
// none. The function returns None for what it cannot cast.
func Caster(datatype string) func(*Value) Value {
	if datatype == rdf.XSDString {
		return (*Value).toString
	}
	// A datatype is known if it gives a meaning to one of these.
	for _, sample := range [...]string{"1", "-1", "2000-01-01T00:00:00Z", "2000-01-01", "00:00:00", "P1D", "P1M"} {
		if kind := Of(rdf.Literal(sample, datatype)).Kind; kind < Other {
			return func(v *Value) Value { return v.cast(kind, datatype) }
		}
	}
	return nil
}

func (v *Value) toString() Value {
	if v.Kind == None || v.Kind == Blank || v.Kind == Triple {
		return Value{}
	}
	return Text(v.canonical().Value())
}

func (v *Value) cast(kind Kind, datatype string) (result Value) {
	from := *v
	if v.Kind == String {
		if from = Of(rdf.Literal(strings.Trim(v.term.Value(), " \t\r\n"), datatype)); from.Kind != kind {
			return Value{}
		}
	}
	switch numeric := from.IsNumber() || from.Kind == Boolean; {
	case numeric && kind == Boolean:
		truth, _ := from.Truth()
		return Bool(truth)
	case numeric && kind <= Double:
		result = from.number(kind)
	case from.isInstant() && (from.Kind == kind || from.Kind == DateTime && (kind == Date || kind == Time) || from.Kind == Date && kind == DateTime):
		result = from.instantAs(kind)
	case from.Kind == Duration && kind == Duration:
		result = duration(from.months, from.exact)
	}
	if result.Kind == None || datatype == rdf.XSDDouble || datatype == rdf.XSDInteger {
		return result
	}
	// The datatype may be narrower than its kind.
	if result = Of(rdf.Literal(result.Lexical(), datatype)); result.Kind != kind {
		return Value{}
	}
	return result
}

// number converts a number or a boolean to a kind of number.
func (v *Value) number(kind Kind) Value {
	if kind >= Float {
		return floating(kind, v.floatOf(kind))
	}
	exact := v.exact
	if v.Kind >= Float {
		if math.IsNaN(v.float) || math.IsInf(v.float, 0) {
			return Value{}
		}
		exact = parseDecimal(strconv.FormatFloat(v.float, 'f', -1, size(v.Kind)))
	}
	if kind == Integer {
		exact = exact.truncate()
	}
	return Value{Kind: kind, exact: exact}
}
