// Package xsd gives terms their values by XML Schema's datatypes, and compares,
// computes and casts them as XPath does. SPARQL and SHACL both rest on it.
package xsd

import (
	"math"
	"strconv"
	"strings"

	"github.com/taglift/taglift/rdf"
)

// Kind says what a Value is.
type Kind uint8

// The kinds of value, in the order of ORDER BY. Numbers are in the order of
// their promotion.
const (
	None Kind = iota // unbound, or the result of an error
	Blank
	IRI
	String
	LangString
	Boolean
	Integer
	Decimal
	Float
	Double
	DateTime
	Date
	Time
	Duration
	Other     // a literal whose value is not known here
	IllFormed // a literal that its datatype does not allow
	Triple
)

// Value is a term with its meaning. The zero Value is of kind None.
type Value struct {
	Kind   Kind
	zoned  bool
	zone   int16    // minutes east of UTC
	months int32    // of a duration
	term   rdf.Term // zero if the value was computed
	exact  decimal  // a number, a boolean, or seconds: for an instant, since 1970 in UTC
	float  float64
}

// Bytes is about the size of a Value, without its text.
const Bytes = 96

// Bool returns an xsd:boolean.
func Bool(b bool) Value {
	if b {
		return Value{Kind: Boolean, exact: whole(1)}
	}
	return Value{Kind: Boolean}
}

// Int returns an xsd:integer.
func Int(n int) Value { return Value{Kind: Integer, exact: whole(int64(n))} }

// Real returns an xsd:double.
func Real(f float64) Value { return Value{Kind: Double, float: f} }

// Text returns an xsd:string.
func Text(s string) Value { return Value{Kind: String, term: rdf.String(s)} }

// IsLiteral reports whether v is a literal.
func (v *Value) IsLiteral() bool { return String <= v.Kind && v.Kind <= IllFormed }

// IsNumber reports whether v is a well-formed number.
func (v *Value) IsNumber() bool { return Integer <= v.Kind && v.Kind <= Double }

// IsText reports whether v is a string, with or without a language.
func (v *Value) IsText() bool { return v.Kind == String || v.Kind == LangString }

// Cost returns the steps of work that it takes to read v.
func (v *Value) Cost() int {
	cost := 1 + len(v.term.Value())/16
	if v.exact.large != nil {
		cost += v.exact.large.BitLen() / 8
	}
	return cost + v.exact.scale/4
}

// Float64 returns a number as a double.
func (v *Value) Float64() float64 { return v.floatOf(Double) }

// floatOf returns a number as a Float or a Double.
func (v *Value) floatOf(kind Kind) float64 {
	if v.Kind == Float || v.Kind == Double {
		return v.float
	}
	return v.exact.float(size(kind))
}

func size(kind Kind) int {
	if kind == Float {
		return 32
	}
	return 64
}

// Truth returns the effective boolean value, if v has one.
func (v *Value) Truth() (truth, ok bool) {
	switch v.Kind {
	case Boolean, Integer, Decimal:
		return v.exact.sign() != 0, true
	case Float, Double:
		return v.float != 0 && !math.IsNaN(v.float), true
	case String, LangString:
		return v.term.Value() != "", true
	case IllFormed:
		zero := Of(rdf.Literal("0", v.term.Datatype()))
		return false, zero.Kind == Boolean || zero.IsNumber() || strings.HasSuffix(v.term.Datatype(), "Integer")
	}
	return false, false
}

// Term returns the term that v was read from, or else its canonical one.
func (v *Value) Term() rdf.Term {
	if v.Kind == None || !v.term.IsZero() {
		return v.term
	}
	return v.canonical()
}

// Lexical returns the text of v's term.
func (v *Value) Lexical() string { return v.Term().Value() }

func (v *Value) canonical() rdf.Term {
	switch v.Kind {
	case Boolean:
		return rdf.Literal(strconv.FormatBool(v.exact.small != 0), rdf.XSDBoolean)
	case Integer:
		return rdf.Literal(v.exact.String(), rdf.XSDInteger)
	case Decimal:
		return rdf.Literal(v.exact.String(), rdf.XSDDecimal)
	case Float:
		return rdf.Literal(formatFloat(v.float, 32), rdf.XSD+"float")
	case Double:
		return rdf.Literal(formatFloat(v.float, 64), rdf.XSDDouble)
	case DateTime:
		return rdf.Literal(v.date()+"T"+v.clock()+v.zoneText(), rdf.XSDDateTime)
	case Date:
		return rdf.Literal(v.date()+v.zoneText(), rdf.XSD+"date")
	case Time:
		return rdf.Literal(v.clock()+v.zoneText(), rdf.XSD+"time")
	case Duration:
		return v.durationTerm()
	}
	return v.term
}

// formatFloat writes f as XPath casts it to a string, in the fewest digits.
func formatFloat(f float64, size int) string {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "INF"
	case math.IsInf(f, -1):
		return "-INF"
	case f == 0 || 1e-6 <= abs && abs < 1e6:
		return strconv.FormatFloat(f, 'f', -1, size)
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'E', -1, size), "E")
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	power, _ := strconv.Atoi(exponent)
	return mantissa + "E" + strconv.Itoa(power)
}
