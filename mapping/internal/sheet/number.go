package sheet

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// number is a decimal with either mark, and then perhaps a unit or an exponent.
	number = regexp.MustCompile(`^[+-]?\d*([.,])\d+[^.,]*$`)
	// grouped could as well be a whole number with a mark for thousands.
	grouped = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}[.,]\d{3}( *[^\deE.,][^.,]*)?$`)
	// bothMarks has marks for thousands, and then the other one for decimals.
	bothMarks = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(?:(?:,\d{3})+(\.)|(?:\.\d{3})+(,))\d+$`)
	// spaced has spaces or apostrophes for thousands.
	spaced = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([\p{Zs}'’]\d{3})+([.,]\d+)?$`)
	spaces = regexp.MustCompile(`[\p{Zs}'’]`)
)

// NormaliseNumbers gives the numbers in some columns a decimal point. "1,000" is
// read as the file's other numbers suggest; if they do not, it is a fault, and
// its cell is emptied.
func (t *Table) NormaliseNumbers(columns []int) (faults []Fault) {
	marks := map[string]bool{}
	t.eachCell(columns, func(_ Row, _ int, cell *string) {
		*cell = strings.Replace(*cell, "\u2212", "-", 1)
		if spaced.MatchString(*cell) {
			*cell = spaces.ReplaceAllString(*cell, "")
		}
		if m := bothMarks.FindStringSubmatch(*cell); m != nil {
			thousands := map[string]string{".": ",", ",": "."}[m[1]+m[2]]
			*cell, marks[m[1]+m[2]] = strings.ReplaceAll(*cell, thousands, ""), true
		} else if m := number.FindStringSubmatch(*cell); m != nil && !grouped.MatchString(*cell) {
			marks[m[1]] = true
		}
	})
	// Spreadsheets separate with ";" where a point marks thousands.
	isDecimal := map[string]bool{
		".": !marks[","] && (marks["."] || t.separator != ';'),
		",": marks[","] && !marks["."],
	}
	t.eachCell(columns, func(row Row, column int, cell *string) {
		m := number.FindStringSubmatch(*cell)
		if m == nil {
			return
		}
		if isDecimal[m[1]] || !grouped.MatchString(*cell) {
			*cell = strings.Replace(*cell, ",", ".", 1)
			return
		}
		faults = append(faults, Fault{row.Line, fmt.Sprintf("%s: %q could mean thousands or decimals; write %s, or add a 0 to the decimals",
			t.Header.Cells[column], *cell, strings.Replace(*cell, m[1], "", 1))})
		*cell = ""
	})
	return faults
}

func (t *Table) eachCell(columns []int, f func(row Row, column int, cell *string)) {
	for _, row := range t.Rows {
		for _, column := range columns {
			f(row, column, &row.Cells[column])
		}
	}
}
