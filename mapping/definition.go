package mapping

import (
	"cmp"
	"iter"
	"strings"
)

// Origin says where a tag's cell comes from.
type Origin string

// The origins, from the strongest to the weakest.
const (
	FromRow       Origin = "row"
	FromEquipment Origin = "equipment" // the type, or the instance's row
	FromRule      Origin = "rule"
)

// Definition is all that the table, its equipment type and the rules say of a tag.
type Definition struct {
	Source, Address, Member string
	// Name is the one that it gets, unless it is not in the table and another tag holds that.
	Name string
	// Line is that of its own row, and Instance that of its instance's. Either may be 0.
	Line, Instance int
	// Equipment and Signal are empty unless it has an equipment type.
	Equipment, Signal string
	// Rule counts from 1, and is 0 if none matches.
	Rule int

	cells   cells
	mapping *Mapping
}

// Cell is what holds for one column of a tag.
type Cell struct {
	Column string
	// Text is as it could be typed. That of a suggestion ends in "?".
	Text      string
	From      Origin
	Suggested bool
	IRI       bool // Text is an IRI or a prefixed name
}

// Definitions yields the tags of the table, with each instance's in its place.
func (m *Mapping) Definitions() iter.Seq[Definition] {
	return func(yield func(Definition) bool) {
		for _, r := range m.rows {
			if !yield(m.definitionOf(r)) {
				return
			}
		}
	}
}

func (m *Mapping) definitionOf(r *row) Definition {
	d := Definition{Source: r.source, Address: r.address.address, Member: r.member, Name: r.name, Instance: r.instance, Rule: r.rule, cells: r.ruled, mapping: m}
	if r.plain {
		d.Line = r.line
	}
	if r.signal != nil {
		d.Equipment, d.Signal = r.signal.equipment, r.signal.name
	}
	return d
}

// Define returns the definition of any tag, in the table or not.
func (m *Mapping) Define(t Tag) Definition {
	id := t.identity()
	d := Definition{Source: t.Source, Address: t.Address, Member: t.Member, mapping: m}
	if r := m.byAddress[address{t.Source, t.Address, t.Member}]; r != nil {
		if d = m.definitionOf(r); id.deviceName == "" && len(t.Properties) == 0 {
			return d
		}
	}
	if d.cells, d.Rule = m.resolve(id); d.Name == "" {
		d.Name = wantedName(id, d.cells)
	}
	return d
}

// DefaultTemplate returns the template of the tags that name none.
func (m *Mapping) DefaultTemplate() string { return m.template }

// InTable reports whether the tag has a row, or belongs to an instance that has.
func (d Definition) InTable() bool { return d.Line > 0 || d.Instance > 0 }

// Cell returns the cell that counts in a column, or else a suggestion. Its Text
// is empty if there is neither. The column is in its plain spelling.
func (d Definition) Cell(column string) Cell {
	found := Cell{Column: column}
	for _, c := range d.cells {
		if c.heading() == column && c.text != "" && (!c.suggested || found.Text == "") {
			if found = (Cell{column, d.mapping.spell(c), cmp.Or(c.from, FromRow), c.suggested, c.isIRI}); !c.suggested {
				break
			}
		}
	}
	return found
}

// Cells yields each filled column's Cell, but for source, address and member.
func (d Definition) Cells() iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		for i, c := range d.cells {
			if _, seen := d.cells[:i].like(c); !seen && c.text != "" && !yield(d.Cell(c.heading())) {
				return
			}
		}
	}
}

// spell returns text that would be read as the cell.
func (m *Mapping) spell(c cell) string {
	if !c.isIRI {
		return c.text
	}
	for _, p := range m.prefixes {
		if local, ok := strings.CutPrefix(c.text, p.IRI); ok && local != "" && !strings.ContainsAny(local, " :?") {
			return p.Name + ":" + local
		}
	}
	if iriScheme.MatchString(c.text) && !strings.HasSuffix(c.text, suggestionMark) {
		return c.text
	}
	return "<" + c.text + ">"
}
