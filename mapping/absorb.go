package mapping

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Absorb keeps equipment types whole after an import. A cell that every instance
// overrides alike moves into its type, and rows that were added since the table was
// parsed become instances where they have all of a type's signals. It changes types
// in place, and returns the names of those that it changed.
func (t *Table) Absorb(types map[string]Equipment) (changed []string) {
	rows, gone := map[address]int{}, map[int]bool{}
	instances := map[string][]cells{}
	for row := range t.Rows {
		if name := t.Get(row, columnNames[colEquipment]); name == "" {
			rows[t.address(row)] = row
		} else if _, isType := types[name]; isType {
			instances[name] = append(instances[name], t.written(row))
		}
	}
	implied := t.Implied(types)
	free := maps.Clone(rows)
	maps.DeleteFunc(free, func(_ address, row int) bool { return t.Line(row) > 0 })
	for row := range implied.Rows {
		delete(free, implied.address(row))
	}
	for _, name := range slices.Sorted(maps.Keys(instances)) {
		read := func() []*signal {
			return slices.DeleteFunc(types[name].signals(name, func(string, string, error) {}), func(s *signal) bool { return !s.isRead() })
		}
		for _, s := range read() {
			if t.lift(types[name].Signals[s.name], s, instances[name], rows, gone) && !slices.Contains(changed, name) {
				changed = append(changed, name)
			}
		}
		if signals := read(); len(signals) > 1 {
			for _, row := range slices.Sorted(maps.Values(free)) {
				t.join(row, signals, instances[name][0], free, gone)
			}
		}
	}
	t.Remove(func(row int) bool { return gone[row] })
	return changed
}

// lift moves into a signal's columns what the rows of all its tags say alike.
func (t *Table) lift(columns map[string]string, s *signal, instances []cells, rows map[address]int, gone map[int]bool) (moved bool) {
	var overriding []int
	for _, instance := range instances {
		given, err := s.expand(instance)
		row, ok := rows[given.address()]
		if err != nil || !ok || len(instances) < 2 {
			return false
		}
		overriding = append(overriding, row)
	}
	for _, c := range t.written(overriding[0]) {
		old, _ := s.cells.like(c)
		differs := func(row int) bool { return t.Get(row, c.heading()) != c.text }
		overridden := func(instance cells) bool { _, has := instance.like(c); return has }
		if c.column <= colAsset || strings.Contains(old.text, "{") || slices.ContainsFunc(overriding, differs) || slices.ContainsFunc(instances, overridden) {
			continue
		}
		maps.DeleteFunc(columns, func(heading, _ string) bool { other, _ := headedCell(heading, ""); return other.sameColumn(c) })
		columns[c.heading()], moved = literal(c.text), true
		for _, row := range overriding {
			t.Set(row, c.heading(), "")
		}
	}
	for _, row := range overriding {
		if moved && !t.hasNotes(row) && !slices.ContainsFunc(t.written(row), func(c cell) bool { return c.column >= colName }) {
			gone[row] = true
		}
	}
	return moved
}

// join makes an instance if a row is its first signal, and free rows are its others.
func (t *Table) join(first int, signals []*signal, sibling cells, free map[address]int, gone map[int]bool) {
	own, rows, rests := instanceOf(t.written(first), signals[0], sibling), make([]int, len(signals)), make([]cells, len(signals))
	for i, s := range signals {
		given, err := s.expand(own)
		row, ok := free[given.address()]
		if err != nil || !ok || given.text(colName) != t.Get(row, columnNames[colName]) {
			return
		}
		// Where the two differ, the type says what a value means, and the file how it is read.
		rows[i], rests[i] = row, slices.DeleteFunc(t.written(row), func(c cell) bool {
			other, has := given.like(c)
			isMeaning := c.column <= colProperty || c.own != "" || strings.HasSuffix(c.text, suggestionMark)
			return c.column >= colName && (other.text == c.text || has && isMeaning)
		})
		// A row cannot take back the type's scale.
		for _, c := range []column{colScale, colOffset} {
			if given.text(c) != "" && t.Get(row, columnNames[c]) == "" {
				return
			}
		}
	}
	for i, row := range rows {
		delete(free, t.address(row))
		t.write(row, rests[i])
		gone[row] = !slices.ContainsFunc(rests[i], func(c cell) bool { return c.column >= colName })
	}
	t.write(t.Add(), append(own, cell{column: colEquipment, text: signals[0].equipment}))
}

// onePlaceholder is a pattern that can be worked backwards.
var onePlaceholder = regexp.MustCompile(`^([^{}]*)\{(\w+)(?:([+-])(\d+))?\}([^{}]*)$`)

// instanceOf returns the row that would give a tag's address, name, label and asset
// through a signal. Its asset is placed as its sibling's is.
func instanceOf(tag cells, s *signal, sibling cells) cells {
	own := cells{{column: colSource, text: tag.text(colSource)}}
	defaults := map[column]string{colName: "{name}/" + s.name, colLabel: "{label} " + s.name, colAsset: "{asset}"}
	for _, c := range []column{colAddress, colName, colLabel, colAsset} {
		pattern := defaults[c]
		if given := s.cells.text(c); given != "" {
			pattern = strings.ReplaceAll(given, "{signal}", s.name)
		}
		m := onePlaceholder.FindStringSubmatch(pattern)
		if m == nil || m[2] != columnNames[c] {
			continue
		}
		text, starts := strings.CutPrefix(tag.text(c), m[1])
		text, ends := strings.CutSuffix(text, m[5])
		if m[3] != "" {
			text, _ = addOffset(text, map[string]string{"+": "-", "-": "+"}[m[3]]+m[4])
		}
		if starts && ends && text != "" {
			own = append(own, cell{column: c, text: text})
		}
	}
	last := func(cs cells) string { name := cs.text(colName); return name[strings.LastIndex(name, "/")+1:] }
	if parent, ok := strings.CutSuffix(sibling.text(colAsset), last(sibling)); ok && last(sibling) != "" && last(own) != "" {
		own = slices.DeleteFunc(own, func(c cell) bool { return c.column == colAsset })
		own = append(own, cell{column: colAsset, text: parent + last(own)})
	}
	return own
}
