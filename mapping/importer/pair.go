package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// half is a name that ends in which word of a value it is.
var half = regexp.MustCompile(`(?i)^(.*?)[\s_(-]+(h|hi|high|msw|l|lo|low|lsw)(?:[ _]?word)?\)?$`)

// splitHalf returns a name without that ending, and 'h' or 'l' for it, or 0.
func splitHalf(text string) (stem string, word byte) {
	if text == "" || !strings.ContainsAny(text[len(text)-1:], "hHiIwWlLoOdD)") {
		return text, 0
	}
	m := half.FindStringSubmatch(text)
	if m == nil {
		return text, 0
	} else if strings.ContainsAny(m[2][:1], "lL") {
		return m[1], 'l'
	}
	return m[1], 'h'
}

// joinPairs makes one value of neighbours such as "Power H" and "Power L".
func (j *job) joinPairs() {
	var first *record
	for r := range j.pending {
		order := j.pairOrder(first, r)
		if order == "" || j.ask(first, "pairs", fmt.Sprintf("Are neighbours such as %q and %q the two words of one value?", first.name(), r.name())) == "separate" {
			first = r
			continue
		}
		for _, c := range []role{colName, colOtherName, colLabel} {
			first.cell[c], _ = splitHalf(cmp.Or(first.cell[c], r.cell[c]))
		}
		for _, c := range []role{colUnit, colScale, colMultiplier, colDivisor} {
			first.cell[c] = cmp.Or(first.cell[c], r.cell[c])
		}
		if order == "CDAB" { // The high word has the sign.
			first.cell[colDatatype] = cmp.Or(r.cell[colDatatype], first.cell[colDatatype])
		}
		first.pairOrder = order
		r.drop(Taken, "it is the second word of line %d", first.line)
		first = nil
	}
	if j.Answers["pairs"] != "join" {
		return
	}
	for r := range j.pending {
		if _, word := splitHalf(cmp.Or(r.cell[colOtherName], r.cell[colName])); word != 0 && r.pairOrder == "" {
			r.note("check whether it is half a value: no neighbour is named like it")
		}
	}
}

// pairOrder returns the byte order of two rows as one value, or "".
func (j *job) pairOrder(first, second *record) string {
	if first == nil || j.own {
		return ""
	}
	for _, c := range []role{colName, colOtherName, colLabel} {
		stem, word := splitHalf(first.cell[c])
		if word == 0 {
			continue
		}
		otherStem, otherWord := splitHalf(second.cell[c])
		if otherWord == 0 || word == otherWord || fold(stem) != fold(otherStem) {
			continue
		}
		a, ok := j.parseRegister(first.cell[colAddress])
		b, _ := j.parseRegister(second.cell[colAddress])
		if ok && b.number == a.number+1 && a.count+b.count == 0 && a.bit == noBit && !isBit(first.cell[colDatatype]) &&
			first.cell[colDevice] == second.cell[colDevice] && first.cell[colUnitID] == second.cell[colUnitID] {
			return map[byte]string{'h': "ABCD", 'l': "CDAB"}[word]
		}
	}
	return ""
}
