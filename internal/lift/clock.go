package lift

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // An appliance may have no zone files.

	"github.com/taglift/taglift/message"
)

var (
	datePattern  = regexp.MustCompile(`^(\d{1,4}[-./ ](\d{1,2}|\pL{3,9})[-./ ]\d{1,4}|\pL{3,9} \d{1,2},? \d{4})\b|^\d{4}-\d\d-\d\d[Tt]`)
	countPattern = regexp.MustCompile(`^\d{5,19}([.,]\d{1,20})?$`)
	// openDate has a day, a month and a year in an order that only its writer knows.
	openDate = regexp.MustCompile(`^(\d{1,2}[-/]\d{1,2}[-/]\d{2,4}|\d{1,2}[-. ](\d{1,2}|\pL{3,9})[-. ]\d\d)\b`)
)

func looksLikeDate(text string) bool { return datePattern.MatchString(text) }
func looksLikeTime(text string) bool { return looksLikeDate(text) || countPattern.MatchString(text) }

// clock reads the times of an export, and refuses those that could be two.
type clock struct {
	layouts  []string       // the last that fitted is first
	given    string         // the layout, if the user named one
	zone     *time.Location // nil if not given
	repeated string
	last     stamp
}

func unitOf(layout string) time.Duration {
	return map[string]time.Duration{"unix": time.Second, "unix_ms": time.Millisecond, "unix_us": time.Microsecond, "unix_ns": 1, "excel": 24 * time.Hour}[layout]
}

func newClock(o Options) (c *clock, err error) {
	c = &clock{given: o.Layout, repeated: o.RepeatedHour, layouts: []string{o.Layout}}
	sample := time.Date(2031, 11, 28, 0, 0, 0, 0, time.UTC)
	if o.Layout == "" || strings.EqualFold(o.Layout, "rfc3339") {
		c.given, c.layouts = "", plainLayouts()
	} else if t, err := time.Parse(o.Layout, sample.Format(o.Layout)); unitOf(o.Layout) == 0 && (err != nil || !t.Equal(sample)) {
		return nil, flagErrorf(`--layout: write 2 January 2006 at 15:04:05 as the export would, such as "1/2/2006 3:04:05 PM"; %q lacks that date`, o.Layout)
	}
	if fixed, notOffset := time.Parse("-07:00", o.Zone); notOffset == nil {
		_, offset := fixed.Zone()
		c.zone = time.FixedZone(o.Zone, offset)
	} else if o.Zone != "" {
		if c.zone, err = time.LoadLocation(o.Zone); err != nil {
			return nil, flagErrorf("--zone: %q is neither a zone such as Europe/Berlin, nor an offset such as +01:00", o.Zone)
		}
	}
	if len(o.Time) > 2 {
		return nil, FlagError("--time takes one column, or two for the date and the time")
	}
	return c, nil
}

// plainLayouts are those that can be read in one way only.
func plainLayouts() (layouts []string) {
	for _, date := range []string{"2006-1-2T", "2006-1-2 ", "2006/1/2 ", "2006.1.2 ", "2.1.2006 ", "2-Jan-2006 ", "2 Jan 2006 ", "2 January 2006 ", "Jan 2, 2006 ", "January 2, 2006 "} {
		for _, hour := range []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC"} {
				layouts = append(layouts, date+hour+zone)
			}
		}
		layouts = append(layouts, date[:len(date)-1])
	}
	return layouts
}

func (c *clock) read(text string) (s stamp, err error) {
	if text == c.last.text && text != "" {
		return c.last, nil
	}
	t, local, err := c.parse(text)
	if s = (stamp{text: text, first: t}); err == nil && local {
		s, err = c.place(text, t)
	}
	if _, fits := message.UnixNano(s.first); err == nil && !fits {
		err = fmt.Errorf("the time %.40q is not between 1678 and 2261", text)
	}
	if err == nil {
		c.last = s
	}
	return s, err
}

// parse returns a local time as if it were in UTC.
func (c *clock) parse(text string) (t time.Time, local bool, err error) {
	if strings.TrimSpace(text) == "" {
		return t, false, errors.New("the row has no time")
	}
	if unit := unitOf(c.given); unit != 0 || c.given == "" && countPattern.MatchString(text) {
		return c.parseCount(text, unit)
	}
	for i, layout := range c.layouts {
		if t, err = time.Parse(layout, text); err != nil {
			continue
		}
		c.layouts[0], c.layouts[i] = layout, c.layouts[0]
		if name, _ := t.Zone(); strings.Contains(layout, "MST") && name != "UTC" && name != "GMT" && !strings.Contains(layout, "07") {
			return c.parseNamed(layout, text, name)
		}
		return t, !strings.Contains(layout, "07") && !strings.Contains(layout, "UTC") && !strings.Contains(layout, "MST") && !strings.HasSuffix(layout, "Z"), nil
	}
	switch {
	case c.given != "":
		return t, false, fmt.Errorf("%.40q is not a time with the layout %q", text, c.given)
	case openDate.MatchString(text):
		return t, false, flagErrorf("countries order a date such as %.40q differently; give --layout, such as %s", text, likelyLayouts(text))
	}
	return t, false, fmt.Errorf("%.40q is not a time, or needs --layout", text)
}

// likelyLayouts words those that a time with an openDate may have.
func likelyLayouts(text string) string {
	date := openDate.FindString(text)
	parts := strings.FieldsFunc(date, func(r rune) bool { return strings.ContainsRune("-/. ", r) })
	separator := date[len(parts[0]):][:1]
	rest := separator + "2006"[4-min(len(parts[2]), 4):] + " 15:04:05"[:min(3+3*strings.Count(text, ":"), 9)]
	if strings.HasSuffix(text, "M") {
		rest = strings.Replace(rest, "15", "3", 1) + " PM"
	}
	if !isDigits(parts[1]) {
		return fmt.Sprintf("%q if the day is first", "2"+separator+"Jan"+rest)
	}
	return fmt.Sprintf("%q if the month is first, or else %q", "1"+separator+"2"+rest, "2"+separator+"1"+rest)
}

// parseNamed reads a time with an abbreviation, which only its zone can explain.
func (c *clock) parseNamed(layout, text, name string) (t time.Time, local bool, err error) {
	if c.zone != nil {
		if t, err = time.ParseInLocation(layout, text, c.zone); t.Location() == c.zone {
			return t, false, err
		}
	}
	return t, false, flagErrorf("%.40q names the zone %s; give --zone with a place that uses it, such as Europe/Berlin", text, name)
}

// parseCount reads a number of units since 1970, or a spreadsheet's days.
func (c *clock) parseCount(text string, unit time.Duration) (t time.Time, local bool, err error) {
	if strings.Trim(text, "0123456789.,") != "" || len(text) > 40 {
		return t, false, fmt.Errorf("the time %.40q is not a number", text)
	}
	n, ok := new(big.Rat).SetString(strings.Replace(text, ",", ".", 1))
	if !ok {
		return t, false, fmt.Errorf("the time %.40q is not a number", text)
	}
	if unit == 0 { // These lengths are the years 2001 to 2286. Another may be 20200309101433.
		digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
		if unit = map[int]time.Duration{10: time.Second, 13: time.Millisecond, 16: time.Microsecond, 19: 1}[digits]; unit == 0 {
			return t, false, flagErrorf("%q does not say what it counts; give --layout, such as unix, unix_ms, excel or 20060102150405", text)
		}
	}
	if local = c.given == "excel"; local {
		n.Sub(n, big.NewRat(25569, 1)) // the day number of 1 January 1970
	}
	n.Mul(n, big.NewRat(int64(unit), 1))
	ns := new(big.Int).Quo(n.Num(), n.Denom())
	if !ns.IsInt64() {
		return t, false, fmt.Errorf("the time %.40q is not between 1678 and 2261", text)
	}
	if t = time.Unix(0, ns.Int64()).UTC(); local {
		t = t.Round(time.Millisecond) // A fraction of a day is not exact.
	}
	return t, local, nil
}

// place finds the instants at which the zone's clocks showed a time.
func (c *clock) place(text string, wall time.Time) (stamp, error) {
	s := stamp{text: text}
	if c.zone == nil {
		return s, flagErrorf("%.40q has no time zone; give --zone, such as UTC or Europe/Berlin", text)
	}
	for _, side := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(side).In(c.zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second)
		if _, then := t.In(c.zone).Zone(); then != offset {
			continue
		}
		if s.first.IsZero() {
			s.first = t
		} else if !t.Equal(s.first) {
			s.twin = t
		}
	}
	if s.first.IsZero() && !wall.IsZero() {
		return s, fmt.Errorf("%q never was in %s, as the clocks went forward; check --zone", text, c.zone)
	}
	return s, nil
}

// settle chooses between twins. before is the tag's last time.
func (c *clock) settle(s stamp, before time.Time) (time.Time, error) {
	switch {
	case s.twin.IsZero(), c.repeated == "first", c.repeated == "order" && s.first.After(before):
		return s.first, nil
	case c.repeated == "second", c.repeated == "order" && !s.twin.Before(before):
		return s.twin, nil
	case c.repeated == "order":
		return s.first, fmt.Errorf("%q was twice in %s, and the rows are not in the order of time", s.text, c.zone)
	}
	return s.first, flagErrorf("%q was twice in %s, as the clocks went back; give --repeated-hour order if the export has both hours in order, or else first or second", s.text, c.zone)
}
