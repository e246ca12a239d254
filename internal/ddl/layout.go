package ddl

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// Layout turns a TIMESTAMP_FORMAT such as "yyyy-MM-dd HH:mm:ss" into the layout
// of a payload's time. One that is such a layout already stays as it is.
func Layout(format string) (string, error) {
	if lower := strings.ToLower(format); lower == "rfc3339" || strings.HasPrefix(lower, "unix") {
		return lower, nil
	} else if strings.Contains(format, "06") {
		return format, nil
	}
	fields := map[string]string{
		"yyyy": "2006", "YYYY": "2006", "yy": "06", "YY": "06", "M": "1", "MM": "01", "MMM": "Jan", "MMMM": "January",
		"d": "2", "dd": "02", "DD": "02", "EEE": "Mon", "EEEE": "Monday", "H": "15", "HH": "15", "h": "3", "hh": "03", "a": "PM",
		"m": "4", "mm": "04", "s": "5", "ss": "05", "z": "MST", "Z": "Z0700", "ZZ": "Z07:00", "X": "Z07", "XX": "Z0700", "XXX": "Z07:00", "T": "T",
	}
	layout := ""
	for rest := format; rest != ""; {
		c := rest[0]
		run := rest[:len(rest)-len(strings.TrimLeftFunc(rest, func(r rune) bool { return r == rune(c) }))]
		switch {
		case c == '\'':
			text, _, closed := strings.Cut(rest[1:], "'")
			if !closed {
				return "", errors.New("a quote is never closed")
			}
			run, layout = rest[:len(text)+2], layout+text
		case c == 'S' && !strings.HasSuffix(layout, "5.") && !strings.HasSuffix(layout, "5,"):
			return "", errors.New("a fraction follows the seconds and a point, as in ss.SSS")
		case c == 'S':
			layout += strings.Repeat("9", len(run))
		case c > unicode.MaxASCII || !unicode.IsLetter(rune(c)):
			run, layout = rest[:1], layout+rest[:1]
		case fields[run] == "":
			return "", fmt.Errorf(`%.20q is no part of a format such as "yyyy-MM-dd HH:mm:ss.SSS"; put plain letters in single quotes`, run)
		default:
			layout += fields[run]
		}
		rest = rest[len(run):]
	}
	if strings.Contains(layout, "3:04") && !strings.Contains(layout, "PM") {
		return "", errors.New("h counts to 12, so it needs an a for AM and PM; write HH for 24 hours")
	}
	return layout, nil
}
