package mapping

import (
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/mapping/internal/sheet"
)

const maxTableSize = 128 << 20

// heading is a column of the file; see findColumn.
type heading struct {
	column column
	name   string
}

func (h heading) cell(text string) cell {
	if h.column == columnCount {
		return cell{column: h.column, own: h.name, text: text}
	}
	return cell{column: h.column, text: text}
}

func (l *loader) loadTable(path string) {
	l.table = path
	text, err := l.read(path, maxTableSize)
	if err != nil {
		l.options.Errorf("tags", "cannot read %s: %v", path, err)
		return
	}
	table, err := sheet.Parse(text, scoreHeader)
	if err != nil {
		l.report.Errorf(path, 1, "%v; it needs the columns source and address", err)
		return
	}
	for _, fault := range table.Faults {
		l.report.Errorf(path, fault.Line, "%s", fault.Cause)
	}
	headings, ok := l.readHeadings(table.Header)
	if !ok {
		return
	}
	l.dropComments(table, headings)
	var numeric []int
	for i, h := range headings {
		if h.column == colScale || h.column == colOffset || h.column == colDeadband || h.column == colHeartbeat || h.column == colEvery {
			numeric = append(numeric, i)
		}
	}
	for _, fault := range table.NormaliseNumbers(numeric) {
		l.report.Errorf(path, fault.Line, "%s", fault.Cause)
	}
	for _, line := range table.Rows {
		var written cells
		for i, text := range line.Cells {
			if h := headings[i]; text != "" && h.column >= 0 {
				written = append(written, h.cell(text))
			}
		}
		l.loadRow(line.Line, written)
	}
	for _, r := range l.rows {
		l.finishRow(r)
	}
}

// scoreHeader counts the required columns among a row's cells.
func scoreHeader(cells []string) (score int) {
	for _, required := range []column{colSource, colAddress} {
		if len(cells) > 1 && slices.ContainsFunc(cells, func(text string) bool { c, _ := findColumn(text); return c == required }) {
			score++
		}
	}
	return score
}

// dropComments removes the rows that start with "#", or whose source does. One
// that still names a source stays, as "#1 pump" is a likely label.
func (l *loader) dropComments(table *sheet.Table, headings []heading) {
	at := slices.IndexFunc(headings, func(h heading) bool { return h.column == colSource })
	table.Rows = slices.DeleteFunc(table.Rows, func(row sheet.Row) bool {
		marked := strings.HasPrefix(row.Cells[0], "#")
		if marked && slices.Contains(l.sources, row.Cells[at]) {
			l.report.Warnf(l.table, row.Line, "the row starts with # and is still read; to leave it out, put the # before its source")
			return false
		}
		return marked || strings.HasPrefix(row.Cells[at], "#")
	})
}

func (l *loader) readHeadings(header sheet.Row) (headings []heading, ok bool) {
	for _, text := range header.Cells {
		c, name := findColumn(text)
		if c >= 0 && c < columnCount {
			name = columnNames[c]
		}
		best, misspelt := suggest.Closest(name, columnNames[:])
		switch h := (heading{c, name}); {
		case c >= 0 && slices.Contains(headings, h):
			l.report.Errorf(l.table, header.Line, "there are two columns %q", name)
		case c == columnCount:
			l.ownColumns[name] = true
		case c < 0 && misspelt:
			l.report.Errorf(l.table, header.Line, "unknown column %q; did you mean %q? Start the name of a column of your own with x_", text, best)
		case c < 0 && name != "":
			l.report.Warnf(l.table, header.Line, "the column %q is ignored; start its name with x_ to use it in a template", text)
		}
		headings = append(headings, heading{c, name})
	}
	ok = true
	for _, required := range []column{colSource, colAddress} {
		if !slices.ContainsFunc(headings, func(h heading) bool { return h.column == required }) {
			l.report.Errorf(l.table, header.Line, "the column %q is missing", columnNames[required])
			ok = false
		}
	}
	return headings, ok
}
