package xsd

import (
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/rdf"
)

// maxMonths keeps the sum of two durations within an int32.
const maxMonths = 1 << 29

// parseDuration reads a duration that may have the given units before and after "T".
func (v *Value) parseDuration(s, dateUnits, clockUnits string) bool {
	s, negative := strings.CutPrefix(s, "-")
	s, ok := strings.CutPrefix(s, "P")
	date, clock, hasClock := strings.Cut(s, "T")
	if !ok || s == "" || len(s) > maxDigits || hasClock && clock == "" {
		return false
	}
	// take returns the amount of a unit, if that is what the text starts with.
	take := func(text *string, allowed, unit string, size int64) decimal {
		number, rest, found := strings.Cut(*text, unit)
		valid := number != "" && allDigits(number) || unit == "S" && isDecimal(number) && number[0] != '+' && number[0] != '-'
		if !found || !valid || !strings.Contains(allowed, unit) {
			return decimal{}
		}
		*text = rest
		return parseDecimal(number).mul(whole(size))
	}
	months := take(&date, dateUnits, "Y", 12).add(take(&date, dateUnits, "M", 1))
	v.exact = take(&date, dateUnits, "D", day).
		add(take(&clock, clockUnits, "H", 3600)).add(take(&clock, clockUnits, "M", 60)).add(take(&clock, clockUnits, "S", 1))
	if v.months = int32(months.small); negative {
		v.months, v.exact = -v.months, v.exact.neg()
	}
	return date == "" && clock == "" && months.compare(whole(maxMonths)) <= 0 && v.exact.abs().compare(whole(maxSeconds)) <= 0
}

// duration returns None if XSD or the limits here allow no such duration.
func duration(months int32, seconds decimal) Value {
	if max(months, -months) > maxMonths || seconds.tooLong() || seconds.abs().compare(whole(maxSeconds)) > 0 || int(months)*seconds.sign() < 0 {
		return Value{}
	}
	return Value{Kind: Duration, months: months, exact: seconds}
}

// Span returns a duration, if it has no months and is a whole number of
// nanoseconds that fits.
func (v *Value) Span() (time.Duration, bool) {
	if v.Kind != Duration || v.months != 0 || v.exact.scale > 9 {
		return 0, false
	}
	nanoseconds, ok := v.exact.at(9)
	return time.Duration(nanoseconds), ok
}

func (v *Value) durationTerm() rdf.Term {
	amount := func(n int64, unit string) string {
		if n == 0 {
			return ""
		}
		return strconv.FormatInt(n, 10) + unit
	}
	months, total := int64(max(v.months, -v.months)), v.exact.abs()
	seconds := total.floor().small
	text := "P" + amount(months/12, "Y") + amount(months%12, "M") + amount(seconds/day, "D")
	clock := amount(seconds%day/3600, "H") + amount(seconds%3600/60, "M")
	if rest := total.add(whole(seconds%60 - seconds)); rest.sign() != 0 || text+clock == "P" {
		clock += rest.String() + "S"
	}
	if clock != "" {
		text += "T" + clock
	}
	if v.months < 0 || v.exact.sign() < 0 {
		text = "-" + text
	}
	switch {
	case months == 0:
		return rdf.Literal(text, rdf.XSD+"dayTimeDuration")
	case total.sign() == 0:
		return rdf.Literal(text, rdf.XSD+"yearMonthDuration")
	}
	return rdf.Literal(text, rdf.XSD+"duration")
}
