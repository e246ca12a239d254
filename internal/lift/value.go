package lift

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/tag"
)

var (
	// numeral is whatever may be a number, in some country.
	numeral = regexp.MustCompile(`^[+-]?([.,]\d+|\d+([.,\p{Zs}'’]\d{3})*([.,]\d*)?)([eE][+-]?\d+)?$`)
	// doubtful could have decimals or thousands.
	doubtful = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}[.,]\d{3}$`)
	grouped  = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([.,\p{Zs}'’]\d{3})+$`)
)

// decimal is a file's decimal mark, or "" while that is not known.
type decimal string

// markOf returns the decimal mark that a cell proves, if any.
func markOf(text string) decimal {
	last := strings.LastIndexAny(text, ".,")
	if last < 0 || !numeral.MatchString(text) || doubtful.MatchString(text) || strings.Count(text, text[last:last+1]) > 1 {
		return ""
	}
	return decimal(text[last : last+1])
}

// learnDecimal goes by the first rows. Where they have both marks, each number
// must speak for itself.
func learnDecimal(given string, l *layout, data []row) decimal {
	if given != "" {
		return map[string]decimal{"point": ".", "comma": ","}[given]
	}
	seen, commas := map[decimal]bool{}, false
	for _, r := range data {
		for _, c := range l.values {
			text := r.cell(c.value)
			seen[markOf(text)], commas = true, commas || strings.Contains(text, ",") && doubtful.MatchString(text)
		}
	}
	switch {
	case seen[","] && !seen["."]:
		return ","
	case !seen[","] && (seen["."] || l.separator == "," && !commas):
		return "."
	}
	return ""
}

// read returns what a cell holds, as a source would have it from a payload. That
// is the zero Value for the ways to write "no value".
func (d decimal) read(cell string) (none tag.Value, err error) {
	text := strings.Replace(cell, "\u2212", "-", 1)
	if !numeral.MatchString(text) {
		switch word := strings.ToLower(text); word {
		case "", "-", "null", "(null)", "nan", "n/a", "#n/a", "#nv", "#value!", "#div/0!":
			return none, nil
		case "true", "false":
			return tag.Bool(word == "true"), nil
		}
		return tag.String(cell), nil
	}
	if d == "" && doubtful.MatchString(text) {
		return none, flagErrorf("%q could have decimals or thousands; give --decimal point or --decimal comma", cell)
	} else if d == "" {
		if d = markOf(text); d == "" {
			d = "?" // Any mark is for thousands.
		}
	}
	mantissa, exponent, scientific := strings.Cut(strings.ToLower(text), "e")
	whole, fraction, fractional := strings.Cut(mantissa, string(d))
	if !isDigits(fraction) || !isDigits(strings.TrimLeft(whole, "+-")) && !grouped.MatchString(whole) {
		return none, fmt.Errorf("%.40q is not a number with the decimal mark %q", cell, string(d))
	}
	whole = strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' {
			return r
		}
		return -1
	}, whole)
	if !fractional && !scientific {
		return wholeNumber(whole), nil
	}
	if text = whole + "." + fraction; scientific {
		text += "e" + exponent
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return none, fmt.Errorf("%.40q is too large for a float64", cell)
	}
	return tag.Float64(f), nil
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// wholeNumber keeps every digit, as text if no number would.
func wholeNumber(digits string) tag.Value {
	if i, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return tag.Int(i)
	}
	if u, err := strconv.ParseUint(digits, 10, 64); err == nil {
		return tag.Uint(u)
	}
	if f, _ := strconv.ParseFloat(digits, 64); strconv.FormatFloat(f, 'f', -1, 64) == digits {
		return tag.Float64(f)
	}
	return tag.String(digits)
}

// readQuality returns a status only where a live reading would have had it, since
// the status is part of an observation's IRI.
func (o *Options) readQuality(text string) (q tag.Quality, status uint32, err error) {
	word, base := strings.ToLower(text), 10
	digits, hex := strings.CutPrefix(word, "0x")
	if hex {
		base = 16
	}
	code, notCode := strconv.ParseUint(strings.TrimSuffix(digits, ".0"), base, 32)
	ua := o.Codes == "ua" || o.Codes == "" && code > math.MaxUint16
	if notCode == nil && (ua || o.KeepStatus) {
		status = uint32(code)
	}
	starts := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(word, w) })
	}
	switch {
	case text == "", slices.ContainsFunc(o.Good, func(good string) bool { return strings.EqualFold(good, text) }):
		q = tag.Good
	case len(o.Good) > 0:
		q = tag.Bad
	case notCode == nil && ua:
		q = [4]tag.Quality{tag.Good, tag.Uncertain, tag.Bad, tag.Bad}[code>>30]
	case notCode == nil && o.Codes == "" && (code < 64 || code > 255):
		err = flagErrorf("the quality %s is Good in some systems and Bad in others; give --codes classic, --codes ua, or --good with the values that mean Good", text)
	case notCode == nil:
		q = [4]tag.Quality{tag.Bad, tag.Uncertain, tag.Bad, tag.Good}[code>>6&3]
	case starts("good", "true") || word == "ok":
		q = tag.Good
	case starts("bad", "false", "error"):
		q = tag.Bad
	case starts("stale"):
		q = tag.Stale
	default:
		q = tag.Uncertain
	}
	return q, status, err
}
