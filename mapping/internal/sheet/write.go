package sheet

import (
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/textfile"
)

// File is a text and the table that was read from it, for writing a changed table
// with as few changed lines as can be.
type File struct {
	text  string
	table *Table
	style *style
}

// Edit is a changed table. Its numbers have decimal points.
type Edit struct {
	// Headings are those of the file, and then any new ones.
	Headings []string
	Numeric  []int // the columns that hold numbers
	Rows     [][]string
	// Origins says which of the file's rows each of the first rows was, in rising
	// order. The other rows are new.
	Origins []int
}

// NewFile takes the table that Parse gave for a text, less the rows that are to be
// left alone, such as comments. It also returns a copy of the rows' cells in which
// the numeric columns have decimal points, unless they are in doubt.
func NewFile(text string, t *Table, numeric []int) (*File, [][]string) {
	f, width := &File{text, t, t.styleOf(numeric)}, len(t.Header.Cells)
	rows, cells := make([][]string, len(t.Rows)), make([]string, 0, len(t.Rows)*width)
	for i, row := range t.Rows {
		cells = append(cells, row.Cells...)
		rows[i] = slices.Clip(cells[i*width:])
		for _, column := range numeric {
			rows[i][column], _ = f.style.read(rows[i][column])
		}
	}
	return f, rows
}

// Headings returns the header as it is written.
func (f *File) Headings() []string { return slices.Clone(f.table.Header.Cells) }

// Line returns the line on which a row starts.
func (f *File) Line(row int) int { return f.table.Rows[row].Line }

// Write returns the text with an edit made. What is no row of the table stays, and
// so does every cell that has not changed. New rows go at the end.
func (f *File) Write(e Edit) string {
	rows, t := f.localise(e), f.table
	var b strings.Builder
	b.Grow(len(f.text))
	at, headers := 0, slices.Concat([]Row{t.Header}, t.repeats)
	replace := func(row Row, cells []string) {
		line := strings.TrimLeft(f.text[row.start:row.end], "\n")
		b.WriteString(f.text[at : row.end-len(line)])
		if at = row.end; cells != nil {
			b.WriteString(f.rewrite(line, row.Cells, cells))
		}
	}
	headersBefore := func(offset int) {
		for ; len(headers) > 0 && headers[0].start < offset; headers = headers[1:] {
			replace(headers[0], e.Headings)
		}
	}
	kept := 0
	for i, row := range t.Rows {
		if headersBefore(row.start); kept < min(len(e.Origins), len(rows)) && e.Origins[kept] == i {
			replace(row, rows[kept])
			kept++
		} else {
			replace(row, nil)
		}
	}
	headersBefore(len(f.text))
	if kept == len(rows) {
		return b.String() + f.text[at:]
	}

	// Spreadsheets leave empty rows at the end, and those stay there.
	end := at
	if rest := strings.TrimRight(f.text[at:], string(t.separator)+" \n"); rest != "" {
		line, _, _ := strings.Cut(f.text[at+len(rest):], "\n")
		end = min(at+len(rest)+len(line)+1, len(f.text))
	}
	if b.WriteString(f.text[at:end]); !strings.HasSuffix(b.String(), "\n") {
		b.WriteByte('\n')
	}
	for _, cells := range rows[kept:] {
		b.WriteString(f.line(cells))
	}
	return b.String() + f.text[end:]
}

// WriteAfresh returns only the edit's header and rows, each written anew with the
// file's separator and decimal mark.
func (f *File) WriteAfresh(e Edit) string {
	var b strings.Builder
	b.WriteString(f.line(e.Headings))
	for _, cells := range f.localise(e) {
		b.WriteString(f.line(cells))
	}
	return b.String()
}

// localise returns the edit's rows with their numbers as they are to be written:
// as before, or else with the file's mark, and never newly in doubt.
func (f *File) localise(e Edit) [][]string {
	rows, after := slices.Clone(e.Rows), newStyle(f.table.separator)
	put := func(i, column int, text string) {
		if rows[i][column] != text {
			rows[i] = slices.Clone(rows[i])
			rows[i][column] = text
		}
	}
	var doubtful [][2]int
	for i, cells := range e.Rows {
		for _, column := range e.Numeric {
			text, meant := f.style.write(cells[column])
			if i < len(e.Origins) && column < len(f.table.Header.Cells) {
				old := f.table.Rows[e.Origins[i]].Cells[column]
				if plain, ok := f.style.read(old); plain == cells[column] {
					text, meant = old, ok
				}
			}
			put(i, column, text)
			if after.learn(text); meant && after.numeral(text).doubtful {
				doubtful = append(doubtful, [2]int{i, column})
			}
		}
	}
	for _, at := range doubtful {
		put(at[0], at[1], after.settle(rows[at[0]][at[1]]))
	}
	return rows
}

// rewrite changes a line from old cells to others, of which there may be more.
func (f *File) rewrite(line string, old, cells []string) string {
	// A quote that only the end of the file closes would swallow what is added.
	if sameCells(old, cells) && (!strings.HasSuffix(f.text, line) || f.holds(line, old)) {
		return line
	}
	fields := f.split(strings.TrimSuffix(line, "\n"))
	for i, cell := range cells {
		if i < len(old) && cell == old[i] || i >= len(old) && cell == "" {
			continue
		}
		fields = append(fields, make([]string, max(i+1-len(fields), 0))...)
		fields[i] = fields[i][:len(fields[i])-len(strings.TrimLeft(fields[i], " "))] + f.field(cell)
	}
	// Only quotes can be so odd that the fields are not the cells.
	if edited := strings.Join(fields, string(f.table.separator)) + "\n"; !strings.Contains(line, `"`) || f.holds(edited, cells) {
		return edited
	}
	return f.line(cells)
}

// holds reports whether a line reads as some cells, and ends where it seems to.
func (f *File) holds(line string, cells []string) bool {
	row, err := read(newReader(strings.TrimSuffix(line, "\n")+"\nmore\n", f.table.separator))
	return err == nil && sameCells(row.Cells, cells)
}

// sameCells takes missing cells for empty ones.
func sameCells(a, b []string) bool {
	n := min(len(a), len(b))
	return slices.Equal(a[:n], b[:n]) && strings.Join(a[n:], "")+strings.Join(b[n:], "") == ""
}

// split returns a line's fields as they are written.
func (f *File) split(line string) (fields []string) {
	separator := string(f.table.separator)
	for _, part := range strings.Split(line, separator) {
		if last := len(fields) - 1; last >= 0 && isOpen(fields[last]) {
			fields[last] += separator + part
		} else {
			fields = append(fields, part)
		}
	}
	return fields
}

// isOpen reports whether a field is within its quotes.
func isOpen(field string) bool {
	return strings.HasPrefix(strings.TrimLeft(field, " "), `"`) && strings.Count(field, `"`)%2 == 1
}

func (f *File) line(cells []string) string {
	fields := make([]string, len(cells))
	for i, cell := range cells {
		fields[i] = f.field(cell)
	}
	return strings.Join(fields, string(f.table.separator)) + "\n"
}

func (f *File) field(cell string) string {
	cell = textfile.GuardCell(strings.TrimSpace(cell))
	if strings.ContainsRune(cell, f.table.separator) || strings.ContainsAny(cell, "\"\r\n") {
		return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	}
	return cell
}
