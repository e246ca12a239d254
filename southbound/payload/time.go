package payload

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // An appliance may have no zone files.

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// timeOptions is a JSON Pointer, or a mapping.
type timeOptions struct {
	Path string `yaml:"path"`
	layoutOptions
}

// layoutOptions say how a time is written.
type layoutOptions struct {
	Layout string `yaml:"layout"`
	Zone   string `yaml:"zone"`
}

// UnmarshalText takes the short form.
func (o *timeOptions) UnmarshalText(text []byte) error {
	o.Path = string(text)
	return nil
}

// clock finds and reads a device's time.
type clock struct {
	path   pointer
	unit   time.Duration // of a time since 1970, if that is what it must be
	layout string        // if it must have one; time.RFC3339 stands for its variants too
	zone   *time.Location
}

// lastTime is the one that was read last, as a payload's records often share theirs.
type lastTime struct {
	clock *clock
	text  []byte
	time  time.Time
}

var errTimeRange = errors.New("is not between 1970 and 2262")

// clock returns nil if the options are absent or have no valid path.
func (o *timeOptions) clock(key string, options southbound.Options) *clock {
	if o == nil {
		return nil
	}
	c := o.reader(key, options)
	if o.Path == "" {
		options.Errorf(key, "needs a path, such as /ts")
	}
	if c.path = optionalPointer(o.Path, key, options); c.path == nil {
		return nil
	}
	return c
}

// reader returns a clock without a path.
func (o *layoutOptions) reader(key string, options southbound.Options) *clock {
	c := &clock{zone: time.UTC}
	units := map[string]time.Duration{"unix": time.Second, "unix_ms": time.Millisecond, "unix_us": time.Microsecond, "unix_ns": time.Nanosecond}
	switch c.unit = units[o.Layout]; {
	case strings.EqualFold(o.Layout, "rfc3339"):
		c.layout = time.RFC3339
	case c.unit == 0 && o.Layout != "":
		c.layout = o.Layout
		sample := time.Date(2031, 11, 28, 0, 0, 0, 0, time.UTC)
		if t, err := time.Parse(c.layout, sample.Format(c.layout)); err != nil || !t.Equal(sample) {
			options.Errorf(key+".layout", "%q is not rfc3339, unix, unix_ms, unix_us or unix_ns, nor the way in which the device "+
				"would write 2006-01-02 15:04:05, such as \"02.01.2006 15:04:05\"", o.Layout)
		}
	}
	if fixed, err := time.Parse("-07:00", o.Zone); err == nil {
		_, offset := fixed.Zone()
		c.zone = time.FixedZone("", offset)
	} else if c.zone, err = time.LoadLocation(o.Zone); err != nil {
		options.Errorf(key+".zone", "%q is neither a zone such as Europe/Berlin, nor an offset such as \"+01:00\"", o.Zone)
	}
	return c
}

// stamp gives r the time that c finds below n. Where there is none, r keeps its
// own. One that cannot be read leaves r Uncertain, and stamped on receipt.
func (d *Decoder) stamp(r *tag.Reading, c *clock, n ref) error {
	if c == nil {
		return nil
	}
	if err := d.stampFrom(r, c, d.take(n, c.path)); err != nil {
		return fmt.Errorf("the time at %s: %w", c.path, err)
	}
	return nil
}

func (d *Decoder) stampFrom(r *tag.Reading, c *clock, n ref) error {
	var t time.Time
	var err error
	switch text := d.text(n); {
	case d.kind(n) >= kindObject:
		err = errors.New("an object or an array is no time")
	case len(text) == 0 || string(text) == "0": // What devices send for "not set".
		return nil
	case c == d.lastTime.clock && bytes.Equal(text, d.lastTime.text):
		t = d.lastTime.time
	default:
		if t, err = c.parse(text); err != nil {
			err = fmt.Errorf("%.40q %w", text, err)
		} else {
			d.lastTime = lastTime{c, append(d.lastTime.text[:0], text...), t}
		}
	}
	if err != nil {
		t = time.Time{}
		lower(r, tag.Uncertain)
	}
	r.Time = t
	return err
}

func (c *clock) parse(text []byte) (t time.Time, err error) {
	switch {
	case c.layout == "" && numberLength(text) == len(text):
		return parseEpoch(text, c.unit)
	case c.unit != 0:
		return t, errors.New("is not a number")
	case c.layout == "" || c.layout == time.RFC3339:
		if t.UnmarshalText(text) != nil {
			t, err = c.parseISO(string(bytes.ToUpper(text)))
		}
	default:
		t, err = c.parseLayout(c.layout, string(text))
	}
	if err == nil && (t.Unix() < 0 || t.Unix() >= math.MaxInt64/int64(time.Second)) {
		err = errTimeRange
	}
	return t.UTC(), err
}

// parseISO reads the usual departures from RFC 3339.
func (c *clock) parseISO(text string) (time.Time, error) {
	text = strings.Replace(strings.Replace(text, " ", "T", 1), " ", "", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"} {
		if t, err := c.parseLayout(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("is not in the form of RFC 3339; give its layout")
}

func (c *clock) parseLayout(layout, text string) (time.Time, error) {
	t, err := time.ParseInLocation(layout, text, c.zone)
	name, offset := t.Zone()
	hasOffset := strings.Contains(layout, "Z07") || strings.Contains(layout, "-07")
	switch {
	case err != nil:
		return t, fmt.Errorf("does not have the layout %q", layout)
	case hasOffset:
		return t, nil
	case !strings.Contains(layout, "MST"):
		return nearest(t, time.Now()), nil
	case t.Location() != c.zone && (offset != 0 || name != "UTC" && name != "GMT"):
		return t, fmt.Errorf("names the zone %s, which is unknown; set zone", name) // Go would take it for UTC.
	}
	return t, nil
}

// nearest settles a local time in the hour that repeats when summer time ends.
func nearest(t, now time.Time) time.Time {
	_, offset := t.Zone()
	for _, side := range []time.Duration{-3 * time.Hour, 3 * time.Hour} {
		_, other := t.Add(side).Zone()
		twin := t.Add(time.Duration(offset-other) * time.Second)
		if _, at := twin.Zone(); at == other && twin.Sub(now).Abs() < t.Sub(now).Abs() {
			return twin
		}
	}
	return t
}

// parseEpoch reads a JSON number of units since 1970, to the nanosecond. With
// no unit, its size decides: the four ranges do not overlap from 1973 on.
func parseEpoch(text []byte, unit time.Duration) (time.Time, error) {
	n := countDigits(text)
	if n < len(text) && bytes.ContainsAny(text[n:], "eE") {
		f, _ := strconv.ParseFloat(string(text), 64) // Out of range, it is infinite and has no digits.
		text = strconv.AppendFloat(nil, f, 'f', -1, 64)
		n = countDigits(text)
	}
	whole, ok := parseDigits(text[:n])
	if unit == 0 {
		unit = time.Second
		for limit := uint64(1e11); whole >= limit && unit > time.Nanosecond; limit *= 1000 {
			unit /= 1000
		}
	}
	if n == 0 || !ok || whole >= math.MaxInt64/uint64(unit) {
		return time.Time{}, errTimeRange
	}
	since := time.Duration(whole) * unit
	for _, digit := range text[min(n+1, len(text)):] {
		unit /= 10
		since += time.Duration(digit-'0') * unit
	}
	return time.Unix(0, int64(since)).UTC(), nil
}
