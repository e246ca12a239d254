package importer

import (
	"slices"
	"strings"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/mapping/internal/value"
)

// Change is a way in which a Result differs from a tag table.
type Change struct {
	Kind    string `json:"kind"` // "added", "removed" or "changed"
	Name    string `json:"name"`
	Address string `json:"address"`
	// Column, Old and New are set if it is "changed".
	Column string `json:"column,omitempty"`
	Old    string `json:"old,omitempty"`
	New    string `json:"new,omitempty"`
}

// Merging says how a Result goes into a table that has tags of its source.
type Merging struct {
	// Keep has the columns whose differences are reported and not taken over.
	Keep []string
	// Remove takes out the rows that the file lacks. They are reported anyway.
	Remove bool
	// Mapping, if set, is what the table was loaded as. Tags that an equipment type
	// stands for are then compared too, and one that differs gets a row of its own.
	Mapping *mapping.Mapping
}

// known is a tag that is there already.
type known struct {
	row    int // -1 if it has none
	get    func(role) string
	paired bool
}

// Merge puts the Taken rows into a table, and returns how they differ from it.
// Rows are paired by address, or else by name.
func (r *Result) Merge(t *mapping.Table, m Merging) (changes []Change) {
	old := r.knownTags(t, m.Mapping)
	partners := r.pair(old)
	columns, kept := r.header()
	compared := slices.Concat(columns[1:], []role{colScale, colOffset}) // A scale of 1 is written as none.
	slices.Sort(compared)
	compared = slices.Compact(compared)
	for _, rec := range r.records {
		was := partners[rec]
		switch {
		case rec.status != Taken:
		case was == nil:
			changes = append(changes, Change{Kind: "added", Name: rec.cell[colName], Address: rec.cell[colAddress]})
			row := r.addRow(t, rec)
			for _, c := range columns[1:] {
				t.Set(row, roleNames[c], rec.cell[c])
			}
			for _, name := range kept {
				t.Set(row, name, rec.kept[name])
			}
		default:
			changes = append(changes, r.update(t, was, rec, compared, m.Keep)...)
		}
	}
	gone := map[int]bool{}
	for _, k := range old {
		if !k.paired {
			changes = append(changes, Change{Kind: "removed", Name: k.get(colName), Address: k.get(colAddress)})
			gone[k.row] = true
		}
	}
	if m.Remove {
		t.Remove(func(row int) bool { return gone[row] })
	}
	return changes
}

func (r *Result) addRow(t *mapping.Table, rec *record) int {
	row := t.Add()
	t.Set(row, roleNames[colSource], r.source)
	t.Set(row, roleNames[colAddress], rec.cell[colAddress])
	t.Set(row, roleNames[colMember], rec.cell[colMember])
	return row
}

// knownTags lists the source's tags. A file that names equipment is a tag table
// itself, and is compared row by row.
func (r *Result) knownTags(t *mapping.Table, m *mapping.Mapping) (tags []*known) {
	if slices.ContainsFunc(r.records, func(rec *record) bool { return rec.cell[colEquipment] != "" }) {
		m = nil
	}
	rows := map[[2]string]int{}
	for row := range t.Rows {
		get := func(c role) string { return t.Get(row, roleNames[c]) }
		if get(colSource) == r.source {
			rows[[2]string{get(colAddress), get(colMember)}] = row
			tags = append(tags, &known{row: row, get: get})
		}
	}
	if m == nil {
		return tags
	}
	tags = nil
	for d := range m.Definitions() {
		if d.Source != r.source {
			continue
		}
		row, ok := rows[[2]string{d.Address, d.Member}]
		if !ok || d.Line == 0 {
			row = -1
		}
		tags = append(tags, &known{row: row, get: func(c role) string {
			switch c {
			case colAddress:
				return d.Address
			case colMember:
				return d.Member
			}
			return d.Cell(roleNames[c]).Text
		}})
	}
	return tags
}

func (r *Result) pair(old []*known) map[*record]*known {
	byPlace, byName := map[[2]string]*known{}, map[string]*known{}
	for _, k := range old {
		byPlace[[2]string{k.get(colAddress), k.get(colMember)}], byName[k.get(colName)] = k, k
	}
	delete(byName, "")
	partners := map[*record]*known{}
	for _, find := range []func(*record) *known{
		func(rec *record) *known { return byPlace[rec.place()] },
		func(rec *record) *known { return byName[rec.cell[colName]] },
	} {
		for _, rec := range r.records {
			if k := find(rec); rec.status == Taken && partners[rec] == nil && k != nil && !k.paired {
				partners[rec], k.paired = k, true
			}
		}
	}
	return partners
}

func (r *Result) update(t *mapping.Table, was *known, rec *record, columns []role, keep []string) (changes []Change) {
	for _, c := range columns {
		old, text := was.get(c), rec.cell[c]
		if !differs(c, old, text) || c == colScale && !rec.givesScale || c == colOffset && !rec.givesOffset {
			continue
		}
		changes = append(changes, Change{"changed", rec.cell[colName], rec.cell[colAddress], roleNames[c], old, text})
		if !slices.Contains(keep, roleNames[c]) {
			if was.row < 0 {
				was.row = r.addRow(t, rec)
			}
			t.Set(was.row, roleNames[c], text)
		}
	}
	return changes
}

// differs leaves the user's own work alone: a file that says nothing of a tag's
// meaning, or only suggests one, does not contradict it.
func differs(c role, old, text string) bool {
	switch c {
	case colAddress, colMember, colDatatype, colLength, colByteOrder:
	case colScale, colOffset:
		a, errA := value.ParseNumber(strings.Replace(old, ",", ".", 1))
		if b, errB := value.ParseNumber(text); errA == nil && errB == nil {
			return a.Cmp(b) != 0
		}
	case colUnit, colProperty:
		return old != text && text != "" && !strings.HasSuffix(text, "?")
	default:
		return old != text && text != ""
	}
	return old != text
}
