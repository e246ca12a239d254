package sheet

import (
	"fmt"
	"strings"
)

// ParseAll is for files that may have no header. It returns every row that is
// not empty, at its own length, and no Header. The separator is that of the row
// with the highest score, or else the one that splits most rows alike.
func ParseAll(text string, score func(cells []string) int, maxRows int) (*Table, error) {
	t := &Table{}
	if headed, err := Parse(head(text), score); err == nil {
		t.separator = headed.separator
	} else {
		t.separator = steadiestSeparator(text)
	}
	for r := newReader(text, t.separator); ; {
		row, err := read(r)
		if err != nil { // Only the end is an error.
			return t, nil
		}
		if len(row.Cells) > 0 {
			t.Rows = append(t.Rows, row)
		}
		if len(t.Rows) > maxRows {
			return nil, fmt.Errorf("the file has more than the limit of %d rows", maxRows)
		}
	}
}

// head is enough of a text to find its header in.
func head(text string) string { return text[:min(len(text), 256<<10)] }

func steadiestSeparator(text string) rune {
	best, bestScore := ',', 0
	for _, separator := range "\t;,|" {
		widths := map[int]int{}
		r := newReader(head(text), separator)
		for range maxTitleRows {
			cells, err := r.Read()
			if err != nil {
				break
			}
			if widths[len(cells)]++; len(cells) > 1 && widths[len(cells)] > bestScore {
				best, bestScore = separator, widths[len(cells)]
			}
		}
	}
	return best
}

// RunsOn reports whether an unclosed quote has made a row swallow whole rows.
// Unlike Parse, it lets a cell list things on several lines.
func (t *Table) RunsOn(row Row) bool {
	for _, cell := range row.Cells {
		_, rest, _ := strings.Cut(cell, "\n")
		for line := range strings.Lines(rest) {
			if strings.Count(line, string(t.separator)) >= max(len(t.Header.Cells)-1, 1) && t.separator != 0 {
				return true
			}
		}
	}
	return false
}
