package mapping

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/taglift/taglift/mapping/internal/sheet"
)

const emptyTable = "source,address\n"

// Table is a tag table as text, for editing. Nothing in it has been checked. It
// remembers how its file was written, so that an edit changes only what it must.
type Table struct {
	// Columns are in their plain spelling, as in byte_order.
	Columns []string
	// Rows are each as long as Columns. Comments are not among them, and numbers
	// have decimal points, whatever the file has.
	Rows [][]string

	file    *sheet.File
	origins []int // for the rows that are not new, their places in the file
}

// Columns returns the columns that a tag table may have, besides the user's own.
func Columns() []string { return slices.Clone(columnNames[:]) }

// ColumnName returns a heading's plain spelling, and whether a table may have it.
func ColumnName(heading string) (string, bool) {
	c, name := findColumn(heading)
	if c >= 0 && c < columnCount {
		name = columnNames[c]
	}
	return name, c >= 0
}

// ParseTable reads a tag table. Empty text is an empty table.
func ParseTable(text string) (*Table, error) {
	if strings.TrimSpace(text) == "" {
		text = emptyTable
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
		name, _ := ColumnName(heading)
		t.Columns = append(t.Columns, name)
	}
	source := max(slices.Index(t.Columns, columnNames[colSource]), 0)
	parsed.Rows = slices.DeleteFunc(parsed.Rows, func(row sheet.Row) bool { return isComment(row.Cells[0], row.Cells[source]) })
	t.file, t.Rows = sheet.NewFile(text, parsed, t.numeric())
	t.origins = make([]int, len(t.Rows))
	for i := range t.origins {
		t.origins[i] = i
	}
	return t, nil
}

var likelySource = regexp.MustCompile(`^[\w.-]+$`)

// isComment judges as dropComments does, but without knowing the sources.
func isComment(first, source string) bool {
	return strings.HasPrefix(source, "#") || strings.HasPrefix(first, "#") && !likelySource.MatchString(source)
}

func (t *Table) numeric() (columns []int) {
	for i, name := range t.Columns {
		if c, _ := findColumn(name); slices.Contains([]column{colScale, colOffset, colDeadband, colHeartbeat, colEvery}, c) {
			columns = append(columns, i)
		}
	}
	return columns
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
	if text = strings.TrimSpace(text); text != "" && !slices.Contains(t.Columns, column) {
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
	var rows [][]string
	var origins []int
	for i, row := range t.Rows {
		if gone(i) {
			continue
		}
		if rows = append(rows, row); i < len(t.origins) {
			origins = append(origins, t.origins[i])
		}
	}
	t.Rows, t.origins = rows, origins
}

// Line returns the line that a row had in the text that was parsed, or 0 for a new one.
func (t *Table) Line(row int) int {
	if row >= len(t.origins) {
		return 0
	}
	return t.file.Line(t.origins[row])
}

// String returns the table as a file. It keeps the parsed text's separator, decimal
// mark, headings, titles and comments, and every cell that has not changed.
func (t *Table) String() string {
	file, edit := t.edit()
	return file.Write(edit)
}

// Export returns only the header and the rows, with the parsed text's separator and
// decimal mark, and no cell that a spreadsheet would take for a formula.
func (t *Table) Export() string {
	file, edit := t.edit()
	return file.WriteAfresh(edit)
}

func (t *Table) edit() (*sheet.File, sheet.Edit) {
	file, headings := t.file, slices.Clone(t.Columns)
	if file == nil {
		empty, _ := ParseTable("") // That cannot fail.
		file = empty.file
	}
	for i, heading := range file.Headings() {
		if name, _ := ColumnName(heading); i < len(headings) && name == headings[i] {
			headings[i] = heading
		}
	}
	return file, sheet.Edit{Headings: headings, Numeric: t.numeric(), Rows: t.Rows, Origins: t.origins}
}
