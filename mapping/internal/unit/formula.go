package unit

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// These bound the work that one text can cause. No unit exceeds them.
const (
	maxFormulaBytes = 100
	maxTerms        = 5
	maxWords        = 6 // between slashes
)

// A term is a unit raised to a power.
type term struct {
	unit  *entry
	power int
}

// A formula is a product of terms. They never cancel: mg/kg is not mL/m³.
type formula []term

// key is the same for formulas that differ only in order.
func (f formula) key() string {
	parts := make([]string, len(f))
	for i, t := range f {
		parts[i] = fmt.Sprint(t.unit.symbol(), "^", t.power)
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

// with returns f multiplied by a power of e.
func (f formula) with(e *entry, power int) formula {
	f = slices.Clone(f)
	for _, t := range e.formula {
		f = append(f, term{t.unit, t.power * power})
	}
	return f
}

// A vocabulary returns the units that one tidy word or phrase may stand for.
type vocabulary func(text string) []*entry

var (
	division       = regexp.MustCompile(`(?i)/|\bper\b`)
	nestedDivision = regexp.MustCompile(`\([^)]*/`)
	powerInDigits  = regexp.MustCompile(`^(.*[^\d-])(-1|-?[2-9])$`)
	powerInWords   = regexp.MustCompile(`(?i)^(?:(square|sq|cubic|cu)[ ·]+(.+)|(.+) (squared|cubed))$`)
)

// formulas returns every way to read text as a product of words. All that
// follows a slash divides, as in W/m·K.
func (v vocabulary) formulas(text string) []formula {
	if len(text) > maxFormulaBytes || nestedDivision.MatchString(text) {
		return nil
	}
	sides := division.Split(tidy(text), -1)
	found := []formula{nil}
	for i, side := range sides {
		if key := symbolKey(side); i == 0 && len(sides) > 1 && (key == "" || key == "1") {
			continue
		}
		sign := 1
		if i > 0 {
			sign = -1
		}
		words := strings.Fields(strings.ReplaceAll(side, times, " "+times))
		if len(words) == 0 || len(words) > maxWords {
			return nil
		}
		var next []formula
		for _, f := range found {
			next = append(next, v.extend(f, words, sign)...)
		}
		found = distinct(next)
	}
	return found
}

func distinct(formulas []formula) []formula {
	seen := map[string]bool{}
	return slices.DeleteFunc(formulas, func(f formula) bool {
		key := f.key()
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}

// extend multiplies f by words. A space may part two units or lie within one,
// so it tries each grouping.
func (v vocabulary) extend(f formula, words []string, sign int) []formula {
	if len(f) > maxTerms {
		return nil
	}
	if len(words) == 0 {
		return []formula{f}
	}
	var found []formula
	for n := 1; n <= len(words); n++ {
		phrase := strings.TrimSpace(strings.TrimPrefix(strings.Join(words[:n], " "), times))
		units, power := v(phrase), 1
		if len(units) == 0 {
			phrase, power = cutPower(phrase)
			units = v(phrase)
		}
		for _, e := range units {
			found = append(found, v.extend(f.with(e, sign*power), words[n:], sign)...)
		}
	}
	return found
}

// cutPower parts "m3", "s-1" or "square foot" into a unit and its power.
func cutPower(phrase string) (string, int) {
	if m := powerInWords.FindStringSubmatch(phrase); m != nil {
		if strings.HasPrefix(strings.ToLower(m[1]+m[4]), "sq") {
			return m[2] + m[3], 2
		}
		return m[2] + m[3], 3
	}
	if m := powerInDigits.FindStringSubmatch(phrase); m != nil {
		power, _ := strconv.Atoi(m[2]) // the pattern admits only a number
		return m[1], power
	}
	return phrase, 1
}
