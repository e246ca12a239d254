package mapping

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The limits of the search for one column's patterns.
const (
	maxSampled = 24 // instances on which patterns are tried
	maxParts   = 32 // of one text
)

// fitColumn gives the type the patterns that yield most of a column's cells, and
// each instance what they need.
func (o *Offer) fitColumn(c cell) {
	texts := make([][]string, len(o.instances))
	for i, in := range o.instances {
		for _, cs := range in.tags {
			found, _ := cs.like(c)
			texts[i] = append(texts[i], found.text)
		}
	}
	var sample [][]string
	for i := range min(len(texts), maxSampled) {
		sample = append(sample, texts[i*len(texts)/min(len(texts), maxSampled)])
	}
	best := columnFit{patterns: usual(texts)}
	score := best.score(sample)
	if c.column == colAsset {
		score-- // An asset belongs in the instance's row, even if all have the same.
	}
	// Units and properties stay with the signals, where they are reviewed.
	if c.column != colUnit && c.column != colProperty && score < len(sample)*len(o.Signals) {
		for _, model := range [][]string{sample[0], sample[len(sample)/2], sample[len(sample)-1]} {
			for _, f := range fitsOf(c, model) {
				if s := f.score(sample); s > score {
					best, score = f, s
				}
			}
		}
	}
	for s, pattern := range best.patterns {
		inherited := pattern == "{"+c.heading()+"}" && c.column != colAddress && c.column != colLabel
		// The configuration would take "${" for the start of a variable.
		if pattern != "" && !inherited && !strings.Contains(pattern, "${") {
			o.Type.Signals[o.Signals[s]][c.heading()] = pattern
		}
	}
	for i, in := range o.instances {
		if c.text = best.value(texts[i]); c.text != "" {
			in.own = append(in.own, c)
		}
	}
}

// usual returns for each signal the text that most instances have, if there is one.
func usual(texts [][]string) []string {
	patterns := make([]string, len(texts[0]))
	for s := range patterns {
		counts := map[string]int{}
		for _, instance := range texts {
			if counts[instance[s]]++; 2*counts[instance[s]] > len(texts) {
				patterns[s] = literal(instance[s])
				break
			}
		}
	}
	return patterns
}

// columnFit is a way to write a column: a pattern for each signal.
type columnFit struct {
	patterns []string
	// If they vary, an instance's cell is that of its first signal, less before and after.
	varies        bool
	before, after string
}

func (f columnFit) value(instance []string) string {
	if !f.varies {
		return ""
	}
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(instance[0], f.before), f.after))
}

// score counts the cells that it yields. A pattern that suits only the instance
// that it was made from is worth nothing.
func (f columnFit) score(instances [][]string) (score int) {
	whole := 0
	for _, instance := range instances {
		value, right := f.value(instance), 0
		for s, pattern := range f.patterns {
			if text, err := fillPattern(pattern, func(string) (string, error) { return value, nil }); err == nil && text == instance[s] {
				right++
			}
		}
		if score += right; right == len(f.patterns) {
			whole++
		}
	}
	if f.varies && whole < 2 {
		return -1
	}
	return score
}

// fitsOf returns the ways in which one instance's cells share a part, the
// plainest first.
func fitsOf(c cell, model []string) (fits []columnFit) {
	first := model[0]
	cuts := []int{len(first)}
	if c.column == colAddress || c.column == colLabel || c.column == colAsset || c.column == columnCount {
		cuts = wordEnds(first)
	}
	if c.column == colAsset {
		slices.Reverse(cuts)
	}
	add := func(f columnFit, pattern func(text string) (string, bool)) {
		for _, text := range model {
			p, ok := pattern(text)
			if !ok || first == "" {
				return
			}
			f.patterns = append(f.patterns, p)
		}
		fits = append(fits, f)
	}
	for _, cut := range cuts {
		add(columnFit{varies: true, after: first[cut:]}, func(text string) (string, bool) { return patternFromStart(c, first[:cut], text) })
	}
	for _, cut := range slices.Backward(cuts) {
		if end := strings.TrimLeft(first[cut:], separators); end != "" && c.column != colAsset {
			add(columnFit{varies: true, before: strings.TrimSuffix(first, end)}, func(text string) (string, bool) {
				start, ok := strings.CutSuffix(text, end)
				return literal(start) + "{" + c.heading() + "}", ok
			})
		}
	}
	return fits
}

// wordEnds returns where runs of letters and digits end, and the text's length.
func wordEnds(text string) (ends []int) {
	inWord := false
	for i, r := range text {
		isWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		if inWord && !isWord && len(ends) < maxParts {
			ends = append(ends, i)
		}
		inWord = isWord
	}
	return append(ends, len(text))
}

// patternFromStart writes text as an instance's cell and a rest. In an address or
// a column of the user's own, the number in which that cell ends may differ.
func patternFromStart(c cell, start, text string) (string, bool) {
	stem := strings.TrimRight(start, digits)
	rest, ok := strings.CutPrefix(text, stem)
	if !ok {
		return "", false
	}
	if stem == start {
		return "{" + c.heading() + "}" + literal(rest), true
	}
	after := strings.TrimLeft(rest, digits)
	number := rest[:len(rest)-len(after)]
	if number == start[len(stem):] {
		return "{" + c.heading() + "}" + literal(after), true
	}
	from, errFrom := strconv.Atoi(start[len(stem):])
	to, errTo := strconv.Atoi(number)
	ok = errFrom == nil && errTo == nil && (c.column == colAddress || c.column == columnCount)
	return fmt.Sprintf("{%s%+d}%s", c.heading(), to-from, literal(after)), ok
}
