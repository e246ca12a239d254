// Package window cuts time into windows, and sums up the readings of each.
package window

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // An appliance may have no zone files.

	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/stream/internal/timeline"
)

const (
	day = 24 * time.Hour
	// MaxDuration bounds every length of time in a definition.
	MaxDuration = 366 * day
	// maxPanes bounds the summaries that one window, or one filled silence, takes.
	maxPanes = 100_000
	maxCount = 1_000_000_000
)

// Settings are the keys under window, as they are written.
type Settings struct {
	Type     string         `yaml:"type"`
	Size     string         `yaml:"size"`
	Step     time.Duration  `yaml:"step"`
	Gap      time.Duration  `yaml:"gap"`
	Of       string         `yaml:"of"`
	Zone     string         `yaml:"zone"`
	Shifts   []string       `yaml:"shifts"`
	Offset   time.Duration  `yaml:"offset"`
	Start    string         `yaml:"start"`
	End      string         `yaml:"end"`
	Fill     time.Duration  `yaml:"fill"`
	Lateness *time.Duration `yaml:"lateness"`
}

// Spec is a window's settings, understood. Times are in nanoseconds.
type Spec struct {
	Type            string
	Size, Step, Gap int64 // Size is a number for a count window
	Of              string
	Zone            string
	Shifts          []int64 // since midnight
	Offset          int64
	Start, End      int64
	Fill            int64

	zone *time.Location
}

// Options is a part of the configuration file; see config.Section.
type Options interface {
	Has(key string) bool
	Errorf(key, format string, args ...any)
}

// keysOf returns the keys that only some types take.
func keysOf() map[string][]string {
	return map[string][]string{
		"tumbling": {"size", "shifts", "offset", "fill"},
		"sliding":  {"size", "step", "offset", "fill"},
		"landmark": {"size", "step", "shifts", "offset", "fill"},
		"session":  {"size", "gap"},
		"count":    {"size", "of"},
	}
}

// Parse checks the settings, which stand under the key window.
func (s *Settings) Parse(options Options) *Spec {
	fail := func(key, format string, args ...any) { options.Errorf("window."+key, format, args...) }
	w := &Spec{
		Type: cmp.Or(s.Type, "tumbling"), Step: int64(s.Step), Gap: int64(s.Gap), Zone: s.Zone, Offset: int64(s.Offset), Fill: int64(s.Fill),
		Start: timeline.None, End: timeline.Never, zone: time.UTC,
	}
	takes, known := keysOf()[w.Type]
	if !known {
		fail("type", "unknown type %q%s", w.Type, suggest.Hint(w.Type, []string{"tumbling", "sliding", "session", "count", "landmark"}))
		return w
	}
	for _, key := range []string{"step", "gap", "of", "shifts", "offset", "fill"} {
		if options.Has("window."+key) && !slices.Contains(takes, key) {
			fail(key, "does not apply to a %s window, which takes %s", w.Type, strings.Join(takes, ", "))
		}
	}
	valid := true
	length := func(key string, d int64, required bool) {
		if (required || options.Has("window."+key)) && (d < int64(time.Millisecond) || d > int64(MaxDuration)) {
			fail(key, "must be a duration from 1ms to 366d")
			valid = false
		}
	}
	if w.Type == "count" {
		s.parseCount(w, fail)
	} else if size, err := quantity.ParseDuration(s.Size); err != nil && s.Size != "" {
		fail("size", "%q %v", s.Size, err)
		valid = false
	} else {
		w.Size = int64(size)
		length("size", w.Size, w.Type == "sliding" || w.Type == "tumbling" && len(s.Shifts) == 0)
	}
	length("step", w.Step, slices.Contains(takes, "step"))
	length("gap", w.Gap, w.Type == "session")
	length("fill", w.Fill, false)
	if s.parseCalendar(w, fail); valid && slices.Contains(takes, "fill") {
		w.checkLengths(fail)
	}
	return w
}

type failure func(key, format string, args ...any)

func (s *Settings) parseCount(w *Spec, fail failure) {
	var err error
	if w.Size, err = strconv.ParseInt(strings.TrimSpace(s.Size), 10, 64); err != nil || w.Size < 1 || w.Size > maxCount {
		fail("size", "must be a whole number from 1 to %d", maxCount)
	}
	if w.Of = cmp.Or(s.Of, "readings"); !slices.Contains([]string{"readings", "messages", "triples"}, w.Of) {
		fail("of", "unknown value %q%s", w.Of, suggest.Hint(w.Of, []string{"readings", "messages", "triples"}))
	}
}

func (s *Settings) parseCalendar(w *Spec, fail failure) {
	if fixed, err := time.Parse("-07:00", s.Zone); err == nil {
		_, offset := fixed.Zone()
		w.zone = time.FixedZone("", offset)
	} else if zone, err := time.LoadLocation(s.Zone); err == nil && s.Zone != "Local" {
		w.zone = zone
	} else {
		fail("zone", "%q is neither a zone such as Europe/Berlin, nor an offset such as \"+01:00\"", s.Zone)
	}
	for i, text := range s.Shifts {
		at, err := time.Parse("15:04", strings.TrimSpace(text))
		since := int64(time.Duration(at.Hour())*time.Hour + time.Duration(at.Minute())*time.Minute)
		if err != nil {
			fail(fmt.Sprint("shifts.", i), "%q is not a time of day such as \"06:00\"", text)
		} else if slices.Contains(w.Shifts, since) {
			fail(fmt.Sprint("shifts.", i), "%s is given twice", text)
		}
		w.Shifts = append(w.Shifts, since)
	}
	if slices.Sort(w.Shifts); len(w.Shifts) > 0 && (s.Size != "" || s.Offset != 0) {
		fail("shifts", "say when each window starts, so leave out size and offset")
	}
	var err error
	if w.Start, err = parseTime(s.Start, w.zone, w.Start); err != nil {
		fail("start", "%q %v", s.Start, err)
	}
	if w.End, err = parseTime(s.End, w.zone, w.End); err != nil {
		fail("end", "%q %v", s.End, err)
	} else if w.End <= w.Start {
		fail("end", "must be after start")
	}
}

func parseTime(text string, zone *time.Location, otherwise int64) (int64, error) {
	if text == "" {
		return otherwise, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(strings.TrimSpace(text), " ", "T", 1), zone); err == nil && t.Year() >= 1800 && t.Year() < 2250 {
			return t.UnixNano(), nil
		}
	}
	return otherwise, errors.New("is not a time such as 2026-01-01T06:00:00Z or 2026-01-01 06:00, in the years 1800 to 2249")
}

func (w *Spec) checkLengths(fail failure) {
	pane := w.pane()
	switch {
	case w.Offset > int64(MaxDuration):
		fail("offset", "must be at most 366d")
	case w.Size > 0 && w.Step > w.Size:
		fail("step", "must be at most size")
	case w.Type == "sliding" && w.Size/pane > maxPanes:
		fail("step", "cuts the window into %d parts of %v, and the limit is %d; choose a longer step that divides size", w.Size/pane, time.Duration(pane), maxPanes)
	case w.Type == "landmark" && w.Size%w.Step != 0:
		fail("step", "must divide size")
	case w.Type == "landmark" && len(w.Shifts) > 0 && slices.ContainsFunc(append([]int64{int64(day)}, w.Shifts...), func(at int64) bool { return at%w.Step != 0 }):
		fail("step", "must divide a day, and the time at which each shift starts")
	case w.Fill/pane > maxPanes:
		fail("fill", "must be at most %v for windows as short as these", time.Duration(pane*maxPanes))
	}
}

// pane returns the length of the spans of time that windows are put together from.
func (w *Spec) pane() int64 {
	if w.Type == "landmark" {
		return w.Step
	}
	if len(w.Shifts) > 0 {
		return int64(day) / int64(len(w.Shifts))
	}
	return gcd(w.Size, w.Step)
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// sessionEnd returns when a session ends, if nothing follows its last reading.
func (w *Spec) sessionEnd(start, last int64) int64 {
	if w.Size > 0 {
		return min(last+w.Gap, w.End, start+w.Size)
	}
	return min(last+w.Gap, w.End)
}

// Covers reports whether a time is between the optional start and end.
func (w *Spec) Covers(at int64) bool { return at >= w.Start && (at < w.End || w.End == timeline.Never) }
