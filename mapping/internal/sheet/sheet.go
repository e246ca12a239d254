// Package sheet reads delimited text as spreadsheets save it: with any usual
// separator, title rows, empty rows and decimal commas. It writes changes back
// in the same manner.
package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/textfile"
)

// maxTitleRows bounds the search for the header.
const maxTitleRows = 100

// Table is the content of a file. Every row is as long as the header.
type Table struct {
	Header Row
	Rows   []Row
	// Faults are the rows that could not be read, and are not in Rows.
	Faults    []Fault
	separator rune
	repeats   []Row // of the header
}

// Row is a record, with the space around its cells and the guards of formulas removed.
type Row struct {
	Line  int
	Cells []string
	// start and end are its place in the text, with any empty lines before it.
	start, end int
}

// Fault is something wrong on a line.
type Fault struct {
	Line  int
	Cause string
}

// Parse reads the rows after the header, which is the first row with the highest
// score above 0. It leaves out empty rows and repeats of the header.
func Parse(text string, score func(cells []string) int) (*Table, error) {
	var best *Table
	var bestScore int
	for _, separator := range ",;\t|" {
		r := newReader(text, separator)
		for range maxTitleRows {
			row, err := read(r)
			if err != nil {
				break
			}
			n := score(row.Cells)
			if n > bestScore || n > 0 && n == bestScore && separator != best.separator && len(row.Cells) > len(best.Header.Cells) {
				best, bestScore = &Table{Header: row, separator: separator}, n
			}
		}
	}
	if best == nil {
		return nil, errors.New("found no header row")
	}
	best.readRows(newReader(text, best.separator))
	return best, nil
}

func newReader(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	r.LazyQuotes = true // for 2" pipe, and for ns=3;s="DB"."Speed"
	return r
}

func read(r *csv.Reader) (Row, error) {
	start := r.InputOffset()
	cells, err := r.Read()
	if err != nil {
		return Row{}, err
	}
	for i := range cells {
		cells[i] = textfile.UnguardCell(strings.TrimSpace(cells[i]))
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	line, _ := r.FieldPos(0)
	return Row{line, cells, int(start), int(r.InputOffset())}, nil
}

func (t *Table) readRows(r *csv.Reader) {
	width := len(t.Header.Cells)
	for {
		row, err := read(r)
		switch {
		case err != nil: // With lazy quotes and free lengths, only the end is an error.
			return
		case row.Line <= t.Header.Line || len(row.Cells) == 0:
		case slices.Equal(row.Cells, t.Header.Cells):
			t.repeats = append(t.repeats, row)
		case len(row.Cells) > width && strings.HasPrefix(row.Cells[0], "#"): // A comment may hold separators.
		case len(row.Cells) > width:
			t.Faults = append(t.Faults, Fault{row.Line, fmt.Sprintf(
				"the row has %d cells and the header %d; put a cell that holds %q in double quotes", len(row.Cells), width, t.separator)})
		case slices.ContainsFunc(row.Cells, t.holdsRows):
			t.Faults = append(t.Faults, Fault{row.Line, `a cell runs on into the next rows; close its quotes, and write "" for a quote within`})
		default:
			row.Cells = append(row.Cells, make([]string, width-len(row.Cells))...)
			t.Rows = append(t.Rows, row)
		}
	}
}

// holdsRows reports whether an unclosed quote has made a cell swallow a row.
func (t *Table) holdsRows(cell string) bool {
	first, rest, ok := strings.Cut(cell, "\n")
	separators := func(text string) int { return strings.Count(text, string(t.separator)) }
	return ok && (separators(rest) >= len(t.Header.Cells)-1 || separators(rest) > 0 && strings.Contains(first+rest, `"`))
}
