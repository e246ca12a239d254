package unit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
)

// Lookup returns the one unit that text names. The text is a symbol, an
// English name, a UCUM or UNECE code or a QUDT name; or, to leave no doubt,
// a code or name after "ucum:", "unece:", "unit:" or QUDT's namespace.
//
// It never guesses. The error for an unknown or ambiguous unit says what to type.
func Lookup(text string) (Unit, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return Unit{}, errors.New("the unit is empty")
	}
	t := builtin()
	switch found := t.find(text); len(found) {
	case 0:
		return Unit{}, fmt.Errorf("unknown unit %q; %s", text, t.hint(text))
	case 1:
		return found[0].unit(), nil
	default:
		return Unit{}, fmt.Errorf("ambiguous unit %q; type %s", text, t.choices(found))
	}
}

var (
	qualified = regexp.MustCompile(`^<?(unit:|unece:|ucum:|https?://qudt\.org/vocab/unit/)\s*(.*?)>?$`)
	// UCUM has no spaces, and reads a/b.c as (a/b).c, which no unit here is.
	notUCUM = regexp.MustCompile(`\s|/[^(]*\.|\)\.`)
	// UNECE's two-letter codes need their prefix: a bare NA or FS seldom means mg/kg or ft/s.
	twoLetters = regexp.MustCompile(`^[A-Z]{2}$`)
)

// find returns every unit that text may mean.
func (t *table) find(text string) []*entry {
	m := qualified.FindStringSubmatch(text)
	switch {
	case m == nil:
		return t.findBare(text)
	case m[1] == "unece:":
		return t.unece[m[2]]
	case m[1] != "ucum:":
		return t.qudt[m[2]]
	case notUCUM.MatchString(m[2]):
		return nil
	}
	return t.read(m[2], t.ucumWord)
}

func (t *table) findBare(text string) []*entry {
	found := t.read(text, t.plantWord)
	if t.symbols[symbolKey(tidy(text))] != nil {
		return found // GJ is a gigajoule, although it is also UNECE's code for g/mL
	}
	codes := union(t.qudt[text], t.ucum[text])
	if !twoLetters.MatchString(text) {
		codes = union(codes, t.unece[text])
	}
	if codes == nil {
		return found
	}
	// A code may be another unit's symbol in the wrong case: MAH is UNECE's Mvarh.
	alike := t.folded[foldKey(text)]
	if slices.ContainsFunc(codes, func(e *entry) bool { return slices.Contains(alike, e) }) {
		alike = nil
	}
	return union(found, codes, alike)
}

// hint says what to type in place of an unknown unit.
func (t *table) hint(text string) string {
	if m := qualified.FindStringSubmatch(text); m != nil {
		text = m[2]
	}
	if advice, ok := t.advice[foldKey(tidy(text))]; ok {
		return advice
	}
	near := union(t.findBare(text), t.read(text, t.foldedWord), t.unece[strings.ToUpper(text)])
	if near == nil && len(text) > 3 { // anything shorter is one slip from dozens of units
		if spelling, ok := suggest.Closest(text, t.spellings); ok {
			near = t.find(spelling)
		}
	}
	if near != nil {
		return "did you mean " + t.choices(near) + "?"
	}
	return `type a symbol such as "m3/h", a name such as "degrees Celsius", or a UCUM, UNECE or QUDT code`
}

// choices lists units, each under a spelling that means nothing else.
func (t *table) choices(units []*entry) string {
	parts := make([]string, len(units))
	for i, e := range units {
		spelling := t.plainSpelling(e)
		what := e.kind.String()
		if len(e.english) > 0 && e.english[0] != spelling {
			what = e.english[0]
		}
		parts[i] = fmt.Sprintf("%q (%s)", spelling, what)
	}
	last := len(parts) - 1
	if last == 0 {
		return parts[0]
	}
	return strings.Join(parts[:last], ", ") + " or " + parts[last]
}

func (t *table) plainSpelling(e *entry) string {
	for _, spelling := range slices.Concat([]string{e.symbol()}, e.english) {
		if found := t.find(spelling); len(found) == 1 && found[0] == e {
			return spelling
		}
	}
	return "unit:" + e.qudt[0]
}
