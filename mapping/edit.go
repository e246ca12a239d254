package mapping

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/taglift/taglift/mapping/internal/sheet"
)

// Table is a tag table as text, for editing. Nothing in it has been checked.
type Table struct {
	// Columns are in their plain spelling, as in byte_order.
	Columns []string
	// Rows are each as long as Columns.
	Rows [][]string
}

// Columns returns the columns that a tag table may have, besides the user's own.
func Columns() []string { return slices.Clone(columnNames[:]) }

// ParseTable reads a tag table. Empty text is an empty table.
func ParseTable(text string) (*Table, error) {
	if strings.TrimSpace(text) == "" {
		return &Table{Columns: []string{columnNames[colSource], columnNames[colAddress]}}, nil
	}
	parsed, err := sheet.Parse(text, scoreHeader)
	if err != nil {
		return nil, err
	}
	if len(parsed.Faults) > 0 {
		return nil, fmt.Errorf("line %d: %s", parsed.Faults[0].Line, parsed.Faults[0].Cause)
	}
	t := &Table{}
	for _, heading := range parsed.Header.Cells {
		c, name := findColumn(heading)
		if c >= 0 && c < columnCount {
			name = columnNames[c]
		}
		t.Columns = append(t.Columns, name)
	}
	for _, row := range parsed.Rows {
		t.Rows = append(t.Rows, row.Cells)
	}
	return t, nil
}

// Get returns a cell, or "" if the table lacks the column.
func (t *Table) Get(row int, column string) string {
	if at := slices.Index(t.Columns, column); at >= 0 {
		return t.Rows[row][at]
	}
	return ""
}

// Set changes a cell, and adds its column if need be.
func (t *Table) Set(row int, column, text string) {
	if text != "" && !slices.Contains(t.Columns, column) {
		t.Columns = append(t.Columns, column)
		for i := range t.Rows {
			t.Rows[i] = append(t.Rows[i], "")
		}
	}
	if at := slices.Index(t.Columns, column); at >= 0 {
		t.Rows[row][at] = text
	}
}

// Add appends an empty row, and returns its index.
func (t *Table) Add() int {
	t.Rows = append(t.Rows, make([]string, len(t.Columns)))
	return len(t.Rows) - 1
}

// Remove takes out the rows for which gone reports true.
func (t *Table) Remove(gone func(row int) bool) {
	var kept [][]string
	for i, row := range t.Rows {
		if !gone(i) {
			kept = append(kept, row)
		}
	}
	t.Rows = kept
}

// String returns the table as a file.
func (t *Table) String() string {
	var b strings.Builder
	_ = csv.NewWriter(&b).WriteAll(slices.Concat([][]string{t.Columns}, t.Rows)) // A Builder does not fail.
	return b.String()
}
