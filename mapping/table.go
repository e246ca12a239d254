package mapping

import (
	"errors"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/mapping/internal/sheet"
	"github.com/taglift/taglift/mapping/internal/unit"
)

const maxTableSize = 128 << 20

// heading is a column of the file; see findColumn.
type heading struct {
	column column
	name   string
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
		l.loadRow(headings, line)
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

func (l *loader) loadRow(headings []heading, line sheet.Row) {
	fail := func(c column, err error) { l.report.Errorf(l.table, line.Line, "%s: %v", columnNames[c], err) }
	var all cells
	for i, text := range line.Cells {
		if h := headings[i]; text != "" && h.column >= 0 {
			c, err := l.newCell(h.column, h.name, text)
			if err == nil && h.column == colTemplate {
				err = l.loadTemplate(text)
			}
			if err != nil {
				fail(h.column, err)
			} else {
				all = append(all, c)
			}
		}
	}
	r := &row{line: line.Line, address: address{all.text(colSource), all.text(colAddress), all.text(colMember)}}
	r.cells = slices.Clone(slices.DeleteFunc(all, func(c cell) bool { return c.column < colName }))
	switch first := l.byAddress[r.address]; {
	case r.source == "":
		fail(colSource, errors.New("is empty"))
	case !slices.Contains(l.sources, r.source):
		l.report.Errorf(l.table, r.line, "there is no source %q%s", r.source, suggest.Hint(r.source, l.sources))
	case r.address.address == "":
		fail(colAddress, errors.New("is empty"))
	case first != nil:
		l.report.Errorf(l.table, r.line, "%s of %s is already on line %d", strings.TrimSpace(r.address.address+" "+r.member), r.source, first.line)
	default:
		l.addRow(r, fail)
		return
	}
	l.specify(r.cells, nil, fail)
}

func (l *loader) addRow(r *row, fail func(column, error)) {
	l.rows, l.byAddress[r.address] = append(l.rows, r), r
	id := &identity{source: r.source, address: r.address.address, member: r.member}
	cs := l.cellsOf(id)
	l.specify(cs, nil, fail)
	if cs.text(colConvertTo) != "" && cs.text(colUnit) == "" {
		l.report.Warnf(l.table, r.line, "convert_to has no unit to convert from, unless the device gives one")
	}
	if given := cs.get(colUnit); given.isIRI && strings.HasPrefix(given.text, unit.Unit{}.IRI()) {
		if _, err := unit.Lookup(given.text); err != nil {
			l.report.Warnf(l.table, r.line, "unit: it is written out unchecked: %v", err)
		}
	}
	r.name = wantedName(id, cs)
	if first := l.byName[r.name]; first != nil {
		l.report.Errorf(l.table, r.line, "the name %q is already taken on line %d", r.name, first.line)
	} else if stream, ok := l.reservedBy(r.name); ok {
		l.report.Errorf(l.table, r.line, "names that start with %q belong to the stream %s", stream+"/", stream)
	} else {
		l.byName[r.name] = r
	}
}
