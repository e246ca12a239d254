package textfile

import (
	"regexp"
	"strings"
)

var signedNumber = regexp.MustCompile(`^[+-][\d.,]+([eE][+-]?\d+)?$`)

// looksLikeFormula reports whether a spreadsheet would evaluate a cell, but for
// any apostrophes before it.
func looksLikeFormula(cell string) bool {
	cell = strings.TrimLeft(cell, "' \t\r\n")
	return cell != "" && strings.ContainsAny(cell[:1], "=+-@")
}

// GuardCell puts an apostrophe before a cell that a spreadsheet would take for a
// formula, as it would the designation =A1+B2.
func GuardCell(cell string) string {
	if looksLikeFormula(cell) && !signedNumber.MatchString(cell) {
		return "'" + cell
	}
	return cell
}

// UnguardCell undoes GuardCell.
func UnguardCell(cell string) string {
	if strings.HasPrefix(cell, "'") && looksLikeFormula(cell) {
		return cell[1:]
	}
	return cell
}
