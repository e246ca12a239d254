package mapping

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
)

// The limits of a search for repetition.
const (
	maxOffers = 20
	maxTries  = 200 // groups that are looked at closely
	maxSplits = 16  // places at which one name is divided
)

// path is how a row is known while looking for repetition: by its name, or else
// by its address.
type path struct {
	source string
	named  bool
	text   string
}

// family is the rows whose paths start alike, and so may be one instance.
type family struct {
	path
	endings   []string
	signature uint64 // of the endings, in any order
}

// Offers finds the rows that repeat: several pieces of equipment with the same
// signals, judged by their names. The largest come first, and no row is in two.
// source may be empty for all, and types are those that exist.
func (t *Table) Offers(source string, types map[string]Equipment) (offers []*Offer) {
	free, families := t.families(source, types)
	groups, singles := groupFamilies(families)
	tries := 0
	for _, group := range groups {
		if len(offers) == maxOffers || tries == maxTries {
			break
		}
		// "Voltage L1-N" and "Voltage L2-N" are phases of one device.
		if len(group) <= 3 && group[0].named && !slices.ContainsFunc(group[0].endings, func(ending string) bool { return len(ending) > 3 }) {
			continue
		}
		o := &Offer{table: t, endings: group[0].endings}
		if o.gather(group, free); len(o.instances) < 2 {
			continue
		}
		o.gather(singles, free) // They have these signals, and some more.
		tries++
		if o.fit(); len(o.instances) < 2 {
			continue
		}
		for _, in := range o.instances {
			for _, ending := range o.endings {
				delete(free, path{in.source, in.named, in.text + ending})
			}
		}
		o.Name = freeName(o.instances[0].shortName(), func(name string) bool {
			_, exists := types[name]
			return exists || slices.ContainsFunc(offers, func(other *Offer) bool { return other.Name == name })
		})
		offers = append(offers, o)
	}
	return offers
}

// families returns the rows that have nothing to do with equipment yet, and every
// way to group them.
func (t *Table) families(source string, types map[string]Equipment) (free map[path]int, families []*family) {
	taken, implied := map[address]bool{}, t.Implied(types)
	for row := range implied.Rows {
		taken[implied.address(row)] = true
	}
	free = make(map[path]int, len(t.Rows))
	byPath, seed := map[path]*family{}, maphash.MakeSeed()
	for row := range t.Rows {
		at, name := t.address(row), t.Get(row, columnNames[colName])
		p := path{at.source, name != "", cmp.Or(name, at.address)}
		_, twice := free[p]
		if twice || taken[at] || at.address == "" || t.Get(row, columnNames[colEquipment]) != "" ||
			source != "" && at.source != source || strings.HasPrefix(at.source, "#") {
			continue
		}
		free[p] = row
		for _, cut := range splits(p.text) {
			start := path{p.source, p.named, p.text[:cut]}
			f := byPath[start]
			if f == nil {
				f = &family{path: start}
				byPath[start], families = f, append(families, f)
			}
			f.endings, f.signature = append(f.endings, p.text[cut:]), f.signature+maphash.String(seed, p.text[cut:])
		}
	}
	return free, families
}

func (t *Table) address(row int) address {
	return address{t.Get(row, columnNames[colSource]), t.Get(row, columnNames[colAddress]), t.Get(row, columnNames[colMember])}
}

const separators = "/#.-_ "

// splits returns where a name may divide into equipment and signal: at a folder,
// and after a number or a single letter, as in "M-001_Volts" and "Pump A speed".
func splits(text string) (cuts []int) {
	isSeparator := func(i int) bool { return strings.IndexByte(separators, text[i]) >= 0 }
	for i := 1; i < len(strings.TrimRight(text, separators)) && len(cuts) < maxSplits; i++ {
		afterNumber := strings.IndexByte(digits, text[i-1]) >= 0
		afterLetter := i > 1 && isSeparator(i-2)
		switch {
		case isSeparator(i - 1):
		case text[i] == '/' || text[i] == '#', isSeparator(i) && (afterNumber || afterLetter), afterNumber && text[i] >= 'A' && text[i] <= 'Z':
			cuts = append(cuts, i)
		}
	}
	return cuts
}

// groupFamilies puts together those with the same endings. The groups with the
// most rows come first, and of those the ones with the fewest signals.
func groupFamilies(families []*family) (groups [][]*family, singles []*family) {
	index := map[uint64]int{}
	for _, f := range families {
		if len(f.endings) < 2 {
			continue
		}
		if _, known := index[f.signature]; !known {
			index[f.signature], groups = len(groups), append(groups, nil)
		}
		groups[index[f.signature]] = append(groups[index[f.signature]], f)
	}
	groups = slices.DeleteFunc(groups, func(group []*family) bool {
		if len(group) == 1 {
			singles = append(singles, group[0])
		}
		return len(group) == 1
	})
	slices.SortStableFunc(groups, func(a, b []*family) int {
		return cmp.Or(len(b)*len(b[0].endings)-len(a)*len(a[0].endings), len(a[0].endings)-len(b[0].endings))
	})
	return groups, singles
}

// gather makes an instance of each family that still has a row for every signal.
func (o *Offer) gather(families []*family, free map[path]int) {
	used := map[int]bool{}
	for _, in := range o.instances {
		for _, row := range in.rows {
			used[row] = true
		}
	}
	for _, f := range families {
		var rows []int
		for _, ending := range o.endings {
			row, ok := free[path{f.source, f.named, f.text + ending}]
			if !ok || used[row] || len(o.instances) > 0 && f.named != o.instances[0].named {
				break
			}
			rows = append(rows, row)
		}
		if len(rows) == len(o.endings) {
			in := &instance{path: f.path, rows: rows}
			for _, row := range rows {
				in.tags, used[row] = append(in.tags, o.table.written(row)), true
			}
			o.instances = append(o.instances, in)
		}
	}
}

// written returns the filled cells of a row, in the columns that the gateway reads.
func (t *Table) written(row int) (cs cells) {
	for i, text := range t.Rows[row] {
		if text != "" {
			if c, known := headedCell(t.Columns[i], text); known {
				cs = append(cs, c)
			}
		}
	}
	return cs
}

// Implied returns a row for each signal of each of the table's instances, without
// what other rows override. What is wrong is left out.
func (t *Table) Implied(types map[string]Equipment) *Table {
	implied := &Table{Columns: Columns()}
	signals := map[string][]*signal{}
	for name, e := range types {
		signals[name] = slices.DeleteFunc(e.signals(name, func(string, string, error) {}), func(s *signal) bool { return !s.isRead() })
	}
	for row := range t.Rows {
		ofType := signals[t.Get(row, columnNames[colEquipment])]
		if len(ofType) == 0 {
			continue
		}
		instance := t.written(row)
		for _, s := range ofType {
			if cs, err := s.expand(instance); err == nil {
				implied.write(implied.Add(), slices.DeleteFunc(cs, func(c cell) bool { return c.column == colEquipment }))
			}
		}
	}
	return implied
}

// write replaces the cells of a row, in the columns that the gateway reads.
func (t *Table) write(row int, cs cells) {
	for _, c := range t.written(row) {
		t.Set(row, c.heading(), "")
	}
	for _, c := range cs {
		t.Set(row, c.heading(), c.text)
	}
}
