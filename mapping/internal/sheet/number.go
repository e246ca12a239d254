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
	style := t.styleOf(columns)
	for _, row := range t.Rows {
		for _, column := range columns {
			plain, ok := style.read(row.Cells[column])
			if row.Cells[column] = plain; !ok {
				faults = append(faults, Fault{row.Line, fmt.Sprintf("%s: %q could mean thousands or decimals; write %s, or add a 0 to the decimals",
					t.Header.Cells[column], plain, strings.Replace(plain, style.numeral(plain).mark, "", 1))})
				row.Cells[column] = ""
			}
		}
	}
	return faults
}

// numeral is a cell that may be a number.
type numeral struct {
	text     string // without what surely marks thousands
	mark     string // the point or comma that is left, if it is a number
	doubtful bool   // the mark could be for thousands
}

func parseNumeral(cell string) numeral {
	n := numeral{text: strings.Replace(cell, "\u2212", "-", 1)}
	if spaced.MatchString(n.text) {
		n.text = spaces.ReplaceAllString(n.text, "")
	}
	if m := bothMarks.FindStringSubmatch(n.text); m != nil {
		n.text = strings.ReplaceAll(n.text, map[string]string{".": ",", ",": "."}[m[1]+m[2]], "")
	}
	if m := number.FindStringSubmatch(n.text); m != nil {
		n.mark, n.doubtful = m[1], grouped.MatchString(n.text)
	}
	return n
}

// style is how a file writes its numbers.
type style struct {
	separator rune
	marks     map[string]bool    // that are surely decimal somewhere
	known     map[string]numeral // A table has few different numbers.
}

func newStyle(separator rune) *style {
	return &style{separator, map[string]bool{}, map[string]numeral{}}
}

func (t *Table) styleOf(columns []int) *style {
	s := newStyle(t.separator)
	for _, row := range t.Rows {
		for _, column := range columns {
			s.learn(row.Cells[column])
		}
	}
	return s
}

func (s *style) numeral(cell string) numeral {
	n, ok := s.known[cell]
	if !ok {
		n = parseNumeral(cell)
		s.known[cell] = n
	}
	return n
}

func (s *style) learn(cell string) {
	if n := s.numeral(cell); n.mark != "" && !n.doubtful {
		s.marks[n.mark] = true
	}
}

// isDecimal reports whether a doubtful mark is for decimals. Spreadsheets
// separate with ";" where a point marks thousands.
func (s *style) isDecimal(mark string) bool {
	if mark == "," {
		return s.marks[","] && !s.marks["."]
	}
	return !s.marks[","] && (s.marks["."] || s.separator != ';')
}

// read returns a cell with a decimal point, or as it is and false if it is in doubt.
func (s *style) read(cell string) (string, bool) {
	n := s.numeral(cell)
	if n.doubtful && !s.isDecimal(n.mark) {
		return n.text, false
	}
	if n.mark == "," {
		return strings.Replace(n.text, ",", ".", 1), true
	}
	return n.text, true
}

// write gives a cell the file's decimal mark. It reports false, and leaves the
// cell, for a comma that may be for thousands.
func (s *style) write(cell string) (string, bool) {
	n := s.numeral(cell)
	switch {
	case n.mark == "" || n.mark == "," && n.doubtful:
		return cell, n.mark == ""
	case s.marks["."] || s.isDecimal("."):
		return strings.Replace(n.text, ",", ".", 1), true
	}
	return strings.Replace(n.text, ".", ",", 1), true
}

// settle adds a 0 to the decimals of a number that would be in doubt.
func (s *style) settle(cell string) string {
	if text, ok := s.read(cell); !ok {
		end := strings.IndexAny(text, ".,") + len(".000")
		return text[:end] + "0" + text[end:]
	}
	return cell
}
