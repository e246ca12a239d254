package sheet

import (
	"regexp"
	"strings"
)

var signedNumber = regexp.MustCompile(`^[+-][\d.,]+([eE][+-]?\d+)?$`)

// looksLikeFormula reports whether a spreadsheet would evaluate a cell, but for
// any apostrophes before it.
func looksLikeFormula(cell string) bool {
	cell = strings.TrimLeft(cell, "'")
	return cell != "" && strings.ContainsAny(cell[:1], "=+-@")
}

// guard puts an apostrophe before a cell that would be taken for a formula, as
// the designation =A1+B2 would.
func guard(cell string) string {
	if looksLikeFormula(cell) && !signedNumber.MatchString(cell) {
		return "'" + cell
	}
	return cell
}

func unguard(cell string) string {
	if strings.HasPrefix(cell, "'") && looksLikeFormula(cell) {
		return cell[1:]
	}
	return cell
}
