package importer

import (
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"slices"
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

// WriteCSV writes the tag table. An Unmatched row has a # before its source.
func (r *Result) WriteCSV(w io.Writer) error {
	columns, kept := r.header()
	out := csv.NewWriter(w)
	var cells []string
	for _, c := range columns {
		cells = append(cells, roleNames[c])
	}
	if err := out.Write(append(cells, kept...)); err != nil {
		return err
	}
	for _, rec := range r.records {
		if cells = append(cells[:0], r.source); rec.status == Unmatched {
			cells[0] = "#" + r.source
		}
		for _, c := range columns[1:] {
			cells = append(cells, rec.cell[c])
		}
		for _, name := range kept {
			cells = append(cells, rec.kept[name])
		}
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// Change is a way in which a Result differs from a tag table.
type Change struct {
	Kind          string // "added", "removed" or "changed"
	Name, Address string
	// Column, Old and New are set if it is "changed".
	Column, Old, New string
}

// Diff compares the tags with those of the same source in the tag table at path.
// Rows are paired by address, or else by name. Columns that the import leaves
// empty throughout are the user's own work, and are not compared.
func (r *Result) Diff(path string) (changes []Change, err error) {
	old := &job{Options: Options{Source: r.source}, asked: map[string]bool{}}
	if err := old.read(path); err != nil {
		return nil, err
	} else if !old.own {
		return nil, errors.New("this is not a tag table; it needs the columns source and address")
	}
	byAddress, byName := map[[2]string]*record{}, map[string]*record{}
	for rec := range old.pending {
		if rec.cell[colSource] != r.source {
			rec.status = Skipped
			continue
		}
		rec.badNumber = ""
		old.readScale(rec) // 0.10 is 0.1.
		rec.status = ""    // A row with a wrong scale is still there.
		byAddress[rec.place()], byName[rec.cell[colName]] = rec, rec
	}
	delete(byName, "")
	partners := map[*record]*record{}
	pair := func(find func(*record) *record) {
		for _, rec := range r.records {
			if was := find(rec); rec.status == Taken && partners[rec] == nil && was != nil && was.status != Taken {
				partners[rec], was.status = was, Taken
			}
		}
	}
	pair(func(rec *record) *record { return byAddress[rec.place()] })
	pair(func(rec *record) *record { return byName[rec.cell[colName]] })

	columns, _ := r.header()
	columns = append(columns[1:], colScale, colOffset) // Their absence changes the value.
	slices.Sort(columns)
	columns = slices.Compact(columns)
	for _, rec := range r.records {
		was := partners[rec]
		if was == nil && rec.status == Taken {
			changes = append(changes, Change{Kind: "added", Name: rec.cell[colName], Address: rec.cell[colAddress]})
		}
		for _, c := range columns {
			if was != nil && was.cell[c] != rec.cell[c] {
				changes = append(changes, Change{"changed", rec.cell[colName], rec.cell[colAddress], roleNames[c], was.cell[c], rec.cell[c]})
			}
		}
	}
	for rec := range old.pending {
		changes = append(changes, Change{Kind: "removed", Name: rec.cell[colName], Address: rec.cell[colAddress]})
	}
	return changes, nil
}
