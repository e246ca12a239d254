package xsd

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
)

// Of returns the value of a term.
func Of(t rdf.Term) (v Value) {
	v.term = t
	switch t.Kind() {
	case rdf.KindIRI:
		v.Kind = IRI
	case rdf.KindBlank:
		v.Kind = Blank
	case rdf.KindTriple:
		v.Kind = Triple
	case rdf.KindLiteral:
		if name, ok := strings.CutPrefix(t.Datatype(), rdf.XSD); ok {
			v.Kind = v.parse(t.Value(), name)
		} else if v.Kind = Other; t.Language() != "" {
			v.Kind = LangString
		}
	}
	return v
}

// parse fills in v from a literal of the named XSD datatype, and returns its kind.
func (v *Value) parse(s, datatype string) Kind {
	switch datatype {
	case "string":
		return String
	case "double":
		return v.parseFloat(s, Double)
	case "float":
		return v.parseFloat(s, Float)
	case "boolean":
		if s == "true" || s == "1" {
			v.exact = whole(1)
			return Boolean
		}
		return kindIf(s == "false" || s == "0", Boolean)
	case "decimal":
		return v.parseExact(s, Decimal)
	case "integer":
		return v.parseExact(s, Integer)
	case "dateTime":
		return kindIf(v.parseInstant(s, DateTime), DateTime)
	case "dateTimeStamp":
		return kindIf(v.parseInstant(s, DateTime) && v.zoned, DateTime)
	case "date":
		return kindIf(v.parseInstant(s, Date), Date)
	case "time":
		return kindIf(v.parseInstant(s, Time), Time)
	case "duration":
		return kindIf(v.parseDuration(s, "YMD", "HMS"), Duration)
	case "dayTimeDuration":
		return kindIf(v.parseDuration(s, "D", "HMS"), Duration)
	case "yearMonthDuration":
		return kindIf(v.parseDuration(s, "YM", ""), Duration)
	}
	if low, high, ok := integerRange(datatype); ok {
		kind := v.parseExact(s, Integer)
		fits := (low == "" || v.exact.compare(parseDecimal(low)) >= 0) && (high == "" || v.exact.compare(parseDecimal(high)) <= 0)
		return kindIf(fits, kind)
	}
	return kindIf(wellFormed(s, datatype), Other)
}

func kindIf(ok bool, kind Kind) Kind {
	if ok {
		return kind
	}
	return IllFormed
}

func (v *Value) parseExact(s string, kind Kind) Kind {
	switch {
	case !isDecimal(s), kind == Integer && strings.Contains(s, "."):
		return IllFormed
	case len(s) > maxDigits:
		return Other
	}
	v.exact = parseDecimal(s)
	return kind
}

func (v *Value) parseFloat(s string, kind Kind) Kind {
	switch s {
	case "INF", "+INF":
		v.float = math.Inf(1)
	case "-INF":
		v.float = math.Inf(-1)
	case "NaN":
		v.float = math.NaN()
	default:
		for i := range len(s) { // Go also reads hexadecimal, "_" and "inf"
			if c := s[i]; c > '9' && c != 'e' && c != 'E' {
				return IllFormed
			}
		}
		var err error
		v.float, err = strconv.ParseFloat(s, size(kind))
		return kindIf(err == nil || math.IsInf(v.float, 0), kind)
	}
	return kind
}

// integerRange returns the bounds of a type that is derived from xsd:integer.
func integerRange(datatype string) (low, high string, ok bool) {
	switch datatype {
	case "long":
		return "-9223372036854775808", "9223372036854775807", true
	case "int":
		return "-2147483648", "2147483647", true
	case "short":
		return "-32768", "32767", true
	case "byte":
		return "-128", "127", true
	case "unsignedLong":
		return "0", "18446744073709551615", true
	case "unsignedInt":
		return "0", "4294967295", true
	case "unsignedShort":
		return "0", "65535", true
	case "unsignedByte":
		return "0", "255", true
	case "nonNegativeInteger":
		return "0", "", true
	case "positiveInteger":
		return "1", "", true
	case "nonPositiveInteger":
		return "", "0", true
	case "negativeInteger":
		return "", "-1", true
	}
	return "", "", false
}

// wellFormed checks the datatypes that have no operators.
func wellFormed(s, datatype string) bool {
	// The parts of a date are checked by making a whole one, in a leap year.
	asDate := func(marker, before, after string) bool {
		var v Value
		rest, ok := strings.CutPrefix(s, marker)
		return ok && v.parseInstant(before+v.cutZone(rest)+after, Date)
	}
	switch datatype {
	case "gYear":
		return asDate("", "", "-01-01")
	case "gYearMonth":
		return asDate("", "", "-01")
	case "gMonth":
		return asDate("--", "2000-", "-01")
	case "gMonthDay":
		return asDate("--", "2000-", "")
	case "gDay":
		return asDate("---", "2000-01-", "")
	case "hexBinary":
		return len(s)%2 == 0 && strings.Trim(s, "0123456789abcdefABCDEF") == ""
	case "base64Binary":
		_, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(s, " ", ""))
		return err == nil
	case "language":
		return lex.IsLanguage(s)
	case "normalizedString":
		return !strings.ContainsAny(s, "\t\r\n")
	case "token":
		return !strings.ContainsAny(s, "\t\r\n") && !strings.Contains(s, "  ") && strings.Trim(s, " ") == s
	}
	return true
}
