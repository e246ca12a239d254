package importer

import (
	"io"
	"maps"
	"slices"

	"github.com/taglift/taglift/mapping"
)

// header returns the columns that any row fills.
func (r *Result) header() (columns []role, kept []string) {
	names := map[string]string{}
	for _, rec := range r.records {
		maps.Copy(names, rec.kept)
	}
	for c := range tableColumns {
		if c <= colAddress || slices.ContainsFunc(r.records, func(rec *record) bool { return rec.cell[c] != "" }) {
			columns = append(columns, c)
		}
	}
	return columns, slices.Sorted(maps.Keys(names))
}

// Table returns the tag table. An Unmatched row has a # before its source.
func (r *Result) Table() *mapping.Table {
	columns, kept := r.header()
	t := &mapping.Table{Rows: make([][]string, len(r.records))}
	for _, c := range columns {
		t.Columns = append(t.Columns, roleNames[c])
	}
	t.Columns = append(t.Columns, kept...)
	for i, rec := range r.records {
		cells := append(make([]string, 0, len(t.Columns)), r.source)
		if rec.status == Unmatched {
			cells[0] = "#" + r.source
		}
		for _, c := range columns[1:] {
			cells = append(cells, rec.cell[c])
		}
		for _, name := range kept {
			cells = append(cells, rec.kept[name])
		}
		t.Rows[i] = cells
	}
	return t
}

// WriteCSV writes the Table as a file.
func (r *Result) WriteCSV(w io.Writer) error {
	_, err := io.WriteString(w, r.Table().String())
	return err
}
