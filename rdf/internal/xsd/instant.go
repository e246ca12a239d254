package xsd

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/rdf"
)

const (
	day = 24 * 60 * 60

	// A year has at most nine digits, so that it fits an int on any machine.
	maxYearDigits = 9
	maxSeconds    = 999_000_000 * 365 * day
)

// Instant returns t as an xsd:dateTime in UTC.
func Instant(t time.Time) Value {
	return Of(rdf.Literal(t.UTC().Format(time.RFC3339Nano), rdf.XSDDateTime))
}

// twoDigits returns the number at s[i:], if it is at most limit and follows the
// separator, and otherwise -1.
func twoDigits(s string, i int, separator byte, limit int) int {
	if i > 0 && s[i-1] != separator || !allDigits(s[i:i+2]) {
		return -1
	}
	if n := int(s[i]-'0')*10 + int(s[i+1]-'0'); n <= limit {
		return n
	}
	return -1
}

// cutZone takes the time zone off the end of s, if there is a valid one.
func (v *Value) cutZone(s string) string {
	if rest, ok := strings.CutSuffix(s, "Z"); ok {
		v.zoned = true
		return rest
	}
	n := len(s) - len("+00:00")
	if n < 0 || s[n] != '+' && s[n] != '-' {
		return s
	}
	hours, minutes := twoDigits(s, n+1, s[n], 14), twoDigits(s, n+4, ':', 59)
	if hours < 0 || minutes < 0 || hours == 14 && minutes > 0 {
		return s
	}
	if v.zoned, v.zone = true, int16(60*hours+minutes); s[n] == '-' {
		v.zone = -v.zone
	}
	return s[:n]
}

// parseInstant reads a DateTime, a Date or a Time.
func (v *Value) parseInstant(s string, kind Kind) bool {
	s = v.cutZone(s)
	date, clock := s, "00:00:00"
	switch kind {
	case DateTime:
		date, clock, _ = strings.Cut(s, "T")
	case Time:
		date, clock = "1972-12-31", s
	}
	midnight, dateOK := parseDate(date)
	seconds, clockOK := parseClock(clock)
	if kind == Time && seconds.compare(whole(day)) == 0 {
		seconds = decimal{}
	}
	v.exact = whole(midnight - 60*int64(v.zone)).add(seconds)
	return dateOK && clockOK
}

func parseDate(s string) (unix int64, ok bool) {
	n := len(s) - len("-01-01")
	if n < 4 {
		return 0, false
	}
	digits := strings.TrimPrefix(s[:n], "-")
	if len(digits) < 4 || len(digits) > maxYearDigits || len(digits) > 4 && digits[0] == '0' || !allDigits(digits) {
		return 0, false
	}
	year, _ := strconv.Atoi(s[:n])
	month, dayOfMonth := twoDigits(s, n+1, '-', 12), twoDigits(s, n+4, '-', 31)
	t := time.Date(year, time.Month(month), dayOfMonth, 0, 0, 0, 0, time.UTC)
	return t.Unix(), month > 0 && t.Day() == dayOfMonth
}

func parseClock(s string) (seconds decimal, ok bool) {
	if len(s) < 8 || len(s) > maxDigits || len(s) > 8 && (len(s) == 9 || s[8] != '.' || !allDigits(s[9:])) {
		return decimal{}, false
	}
	hour, minute := twoDigits(s, 0, 0, 24), twoDigits(s, 3, ':', 59)
	if hour < 0 || minute < 0 || twoDigits(s, 6, ':', 59) < 0 {
		return decimal{}, false
	}
	seconds = parseDecimal(s[6:])
	return seconds.add(whole(int64(3600*hour + 60*minute))), hour < 24 || minute == 0 && seconds.sign() == 0
}

// Civil returns an instant as its own clock shows it, to the whole second.
func (v *Value) Civil() time.Time {
	return time.Unix(v.exact.floor().small+60*int64(v.zone), 0).UTC()
}

// Seconds returns the seconds of an instant's minute, with their fraction.
func (v *Value) Seconds() Value {
	return Value{Kind: Decimal, exact: v.exact.add(v.exact.floor().neg()).add(whole(int64(v.Civil().Second())))}
}

// Zone returns an instant's time zone as a duration, or None.
func (v *Value) Zone() Value {
	if !v.zoned {
		return Value{}
	}
	return Value{Kind: Duration, exact: whole(60 * int64(v.zone))}
}

// ZoneText returns an instant's time zone as it is written, or "".
func (v *Value) ZoneText() string {
	s := v.Lexical()
	return s[len(new(Value).cutZone(s)):]
}

func (v *Value) date() string {
	year, month, dayOfMonth := v.Civil().Date()
	return fmt.Sprintf("%.4d-%02d-%02d", year, month, dayOfMonth)
}

func (v *Value) clock() string {
	t := v.Civil()
	// Adding 100 and dropping the 1 pads the seconds to two digits.
	return fmt.Sprintf("%02d:%02d:%s", t.Hour(), t.Minute(), v.Seconds().exact.add(whole(100)).String()[1:])
}

func (v *Value) zoneText() string {
	switch {
	case !v.zoned:
		return ""
	case v.zone == 0:
		return "Z"
	case v.zone < 0:
		return fmt.Sprintf("-%02d:%02d", -v.zone/60, -v.zone%60)
	}
	return fmt.Sprintf("+%02d:%02d", v.zone/60, v.zone%60)
}

// shift adds a duration to an instant. A day that the new month lacks becomes
// its last.
func (v *Value) shift(by *Value) Value {
	from := v.Civil()
	first := time.Date(from.Year(), from.Month()+time.Month(by.months), 1, from.Hour(), from.Minute(), from.Second(), 0, time.UTC)
	to := first.AddDate(0, 0, min(from.Day(), first.AddDate(0, 1, -1).Day())-1)
	moved := Value{Kind: DateTime, zoned: v.zoned, zone: v.zone, exact: v.exact.add(whole(to.Unix() - from.Unix())).add(by.exact)}
	if moved.exact.abs().compare(whole(maxSeconds)) > 0 {
		return Value{}
	}
	return moved.instantAs(v.Kind)
}

// instantAs keeps the part of an instant that a kind has.
func (v *Value) instantAs(kind Kind) Value {
	part := Value{Kind: kind, zoned: v.zoned, zone: v.zone, exact: v.exact}
	if kind == DateTime {
		return part
	}
	return Of(part.canonical())
}
