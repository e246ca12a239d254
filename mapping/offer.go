package mapping

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Offer is an equipment type that can stand for some rows of a Table, which then
// yields the same tags as before.
type Offer struct {
	// Name is a free one for the type. It may be changed before Adopt.
	Name string
	// Type may have its signals' units and properties changed before Adopt.
	Type Equipment
	// Signals are the keys of Type.Signals, in the table's order.
	Signals []string

	table     *Table
	endings   []string // of the rows' paths, by signal
	instances []*instance
}

// instance is a piece of equipment in an Offer. Its slices are by signal.
type instance struct {
	path
	rows []int
	tags []cells // as they are to be

	own   cells   // its row; nil if its addresses follow no pattern
	rest  []cells // what stays of each row, or nil
	loose []bool  // the row that stays names its signal
}

func (in *instance) shortName() string {
	return cmp.Or(strings.TrimPrefix(in.text, in.source+"/"), in.text)
}

// Instances returns the names of the pieces of equipment.
func (o *Offer) Instances() (names []string) {
	for _, in := range o.instances {
		names = append(names, in.shortName())
	}
	return names
}

// Rows returns how many rows the table needs for the offer's tags once it is adopted.
func (o *Offer) Rows() (n int) {
	for _, in := range o.instances {
		if in.own != nil {
			n++
		}
		for _, rest := range in.rest {
			if rest != nil {
				n++
			}
		}
	}
	return n
}

// Asset returns the asset of the first tag, as an example.
func (o *Offer) Asset() string { return o.instances[0].tags[0].text(colAsset) }

// PlaceAssets puts the tags' assets below parent, which may be empty. A tag that
// has none gets its instance's name as one. It makes Type anew.
func (o *Offer) PlaceAssets(parent string) {
	for _, in := range o.instances {
		for s, cs := range in.tags {
			asset := cs.text(colAsset)
			if looksLikeIRI(asset) {
				continue
			}
			if asset == "" {
				asset = strings.NewReplacer(":", "/", "<", "").Replace(in.shortName())
			}
			others := slices.DeleteFunc(cs, func(c cell) bool { return c.column == colAsset })
			in.tags[s] = slices.Concat(others, cells{{column: colAsset, text: AssetPath(parent + "/" + asset)}})
		}
	}
	o.fit()
}

func looksLikeIRI(text string) bool {
	return strings.HasPrefix(text, "<") || iriScheme.MatchString(text) || prefixedName.MatchString(text)
}

// Suggest fills the signals' empty units and properties with suggestions.
func (o *Offer) Suggest() {
	s := suggester{}
	for name, columns := range o.Type.Signals {
		unit, property := s.suggest(name, columns["unit"])
		if unit+property == "" {
			unit, property = s.suggest(columns["label"], columns["unit"])
		}
		if unit != "" && columns["states"] == "" {
			columns["unit"] = unit
		}
		if property != "" && columns["property"] == "" {
			columns["property"] = property
		}
	}
}

// Adopt replaces the rows of some of the table's offers with instances. The caller
// puts their types in the configuration. Other offers are then void.
func (t *Table) Adopt(offers ...*Offer) error {
	for _, o := range offers {
		if err := checkEquipmentName(o.Name); err != nil {
			return err
		}
	}
	gone := map[int]bool{}
	for _, o := range offers {
		for _, in := range o.instances {
			own := in.own
			for s, row := range in.rows {
				switch {
				case in.loose[s]:
					t.write(row, in.rest[s])
					t.Set(row, columnNames[colEquipment], o.Name+"/"+o.Signals[s])
				case in.rest[s] != nil:
					t.write(row, in.rest[s])
				case own != nil:
					t.write(row, own)
					t.Set(row, columnNames[colEquipment], o.Name)
					own = nil
				default:
					gone[row] = true
				}
			}
			if own != nil {
				row := t.Add()
				t.write(row, own)
				t.Set(row, columnNames[colEquipment], o.Name)
			}
		}
	}
	t.Remove(func(row int) bool { return gone[row] })
	return nil
}

// fit works out the type and the rows. An instance that they cannot give exactly
// is left out, and so keeps its rows.
func (o *Offer) fit() {
	o.Type, o.Signals = Equipment{Signals: map[string]map[string]string{}}, nil
	for _, in := range o.instances {
		in.own = cells{{column: colSource, text: in.source}}
		if in.named {
			in.own = append(in.own, cell{column: colName, text: in.text})
		}
	}
	for _, ending := range o.endings {
		o.addSignal(ending)
	}
	for _, c := range o.columns() {
		o.fitColumn(c)
	}
	if !slices.ContainsFunc(o.Signals, func(name string) bool { return o.Type.Signals[name]["address"] != "" }) {
		for _, s := range o.signals() { // Without instances, placeholders have no use.
			clear(o.Type.Signals[s.name])
			for _, c := range s.fixed() {
				o.Type.Signals[s.name][c.heading()] = literal(c.text)
			}
		}
	}
	signals := o.signals()
	o.instances = slices.DeleteFunc(o.instances, func(in *instance) bool { return !in.settle(signals, o.table) })
}

// signals returns the type's signals, in the order of o.Signals.
func (o *Offer) signals() []*signal {
	sorted := o.Type.signals(o.Name, func(string, string, error) {})
	signals := make([]*signal, len(sorted))
	for i, name := range o.Signals {
		at, _ := slices.BinarySearchFunc(sorted, name, func(s *signal, name string) int { return strings.Compare(s.name, name) })
		signals[i] = sorted[at]
	}
	return signals
}

func (o *Offer) addSignal(ending string) {
	bare := strings.TrimLeft(ending, separators)
	name := bare
	for n := 2; o.Type.Signals[name] != nil; n++ {
		name = fmt.Sprint(bare, "_", n)
	}
	o.Signals, o.Type.Signals[name] = append(o.Signals, name), map[string]string{}
	if o.instances[0].named && ending != "/"+name && !strings.Contains(ending, "${") {
		o.Type.Signals[name]["name"] = "{name}" + literal(ending)
	}
}

// columns returns a cell for each column that the tags fill, but source and name.
func (o *Offer) columns() (columns cells) {
	for _, heading := range o.table.Columns {
		if c, known := headedCell(heading, ""); known && c.column != colSource && c.column != colName && c.column != colAsset && c.column != colEquipment {
			columns = append(columns, c)
		}
	}
	return append(columns, cell{column: colAsset}) // PlaceAssets may add it.
}

// settle works out what must stay of each row, and reports whether that gives
// every tag as it is to be.
func (in *instance) settle(signals []*signal, t *Table) bool {
	given, fits := make([]cells, len(signals)), false
	for s, signal := range signals {
		if signal.isRead() {
			var err error
			given[s], err = signal.expand(in.own)
			if fits = err == nil && given[s].address() == in.tags[s].address(); !fits {
				break
			}
		}
	}
	if !fits {
		in.own = nil
	}
	in.rest, in.loose = make([]cells, len(signals)), make([]bool, len(signals))
	for s, signal := range signals {
		if in.loose[s] = !fits || !signal.isRead(); in.loose[s] {
			given[s] = signal.fixed()
		}
		rest, ok := overrides(in.tags[s], given[s])
		if !ok {
			return false
		}
		if in.loose[s] || t.hasNotes(in.rows[s]) || slices.ContainsFunc(rest, func(c cell) bool { return c.column >= colName }) {
			in.rest[s] = rest
		}
	}
	return true
}

func (cs cells) address() address {
	return address{cs.text(colSource), cs.text(colAddress), cs.text(colMember)}
}

// overrides returns the row that makes the wanted cells of the given ones. A row
// cannot empty a cell, and its suggestion does not beat what is confirmed.
func overrides(wanted, given cells) (row cells, ok bool) {
	for _, c := range given {
		own, filled := wanted.like(c)
		if !filled || strings.HasSuffix(own.text, suggestionMark) && !strings.HasSuffix(c.text, suggestionMark) {
			return nil, false
		}
	}
	return slices.DeleteFunc(slices.Clone(wanted), func(c cell) bool {
		other, _ := given.like(c)
		return c.column >= colName && other.text == c.text
	}), true
}

// hasNotes reports whether a row has text in a column that the gateway ignores.
func (t *Table) hasNotes(row int) bool {
	for i, text := range t.Rows[row] {
		if text != "" {
			if c, _ := findColumn(t.Columns[i]); c < 0 {
				return true
			}
		}
	}
	return false
}

var longWord = regexp.MustCompile(`[A-Za-z]{3,40}`)

// freeName names a type after an instance: "hall/Meter-001" gives "meter".
func freeName(instance string, taken func(string) bool) string {
	stem := strings.ToLower(cmp.Or(longWord.FindString(instance[strings.LastIndex(instance, "/")+1:]), "equipment"))
	name := stem
	for n := 2; taken(name); n++ {
		name = fmt.Sprint(stem, n)
	}
	return name
}
