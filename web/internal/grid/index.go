package grid

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/tag"
)

// index has the lines of the grid in order: the table's rows, each instance followed
// by its signals, and then the tags that are only heard.
type index struct {
	*listing
	check   *check
	entries []*entry
	ofRows  []entry
	others  map[key]*entry
}

type entry struct {
	key
	row      int    // or -1
	instance *entry // whose signal it is

	// As of the last call of hear.
	heard      bool
	quality    tag.Quality
	value      tag.Value
	received   int64
	meta       *tag.Meta
	properties []tag.Property

	// These are worked out when they are first needed.
	judged, unmapped, suggested bool
	words                       string
}

func newIndex(l *listing, c *check) *index {
	x := &index{listing: l, check: c, entries: make([]*entry, 0, len(l.keys)), ofRows: make([]entry, len(l.keys)), others: map[key]*entry{}}
	for row, k := range l.keys {
		x.ofRows[row] = entry{key: k, row: row}
	}
	signals := map[*entry][]*entry{}
	for d := range c.mapping.Definitions() {
		if d.Instance == 0 {
			continue
		}
		k := key{d.Source, d.Address, d.Member, 0}
		at, _ := c.lines.at(d.Instance)
		instance := x.find(at)
		if instance == nil || instance.row < 0 || !l.isInstance(instance.row) {
			continue // It has gone since the check.
		}
		e := x.find(k)
		if e == nil {
			e = &entry{key: k, row: -1}
			x.others[k] = e
		}
		e.instance, signals[instance] = instance, append(signals[instance], e)
	}
	for row := range x.ofRows {
		if e := &x.ofRows[row]; e.instance == nil {
			x.entries = append(append(x.entries, e), signals[e]...)
		}
	}
	return x
}

func (x *index) isChecked() bool { return x.check.version == x.version }

func (x *index) find(k key) *entry {
	if row, ok := x.rows[k]; ok {
		return &x.ofRows[row]
	}
	return x.others[k]
}

// hear brings the entries up to date with the running tags.
func (x *index) hear(tags iter.Seq[mapping.Tag]) {
	for t := range tags {
		x.note(&t)
	}
}

func (x *index) note(t *mapping.Tag) *entry {
	e := x.find(keyOf(t))
	if e == nil {
		e = &entry{key: keyOf(t), row: -1}
		x.others[e.key], x.entries = e, append(x.entries, e)
	}
	if !e.heard || e.meta != t.Meta {
		e.judged, e.words = false, ""
	}
	e.heard, e.quality, e.value, e.received, e.meta, e.properties = true, t.Quality, t.Value, t.Received, t.Meta, t.Properties
	return e
}

// resolved is an entry with what the mapping says of it.
type resolved struct {
	*entry
	x          *index
	definition mapping.Definition
	isInstance bool
}

func (x *index) resolve(e *entry) resolved {
	r := resolved{entry: e, x: x, isInstance: e.row >= 0 && x.isInstance(e.row)}
	if !r.isInstance {
		t := e.tag()
		t.Meta, t.Properties = e.meta, e.properties
		r.definition = x.check.mapping.Define(t)
	}
	return r
}

// own returns a cell of the entry's row, or what its row would start with.
func (r *resolved) own(column string) string {
	switch {
	case r.row >= 0:
		return r.x.table.Get(r.row, column)
	case column == "source":
		return r.source
	case column == "address":
		return r.address
	case column == "member":
		return r.member
	}
	return ""
}

// text returns what holds in a column.
func (r *resolved) text(column string) string {
	if text := r.own(column); text != "" {
		return text
	}
	text, _ := r.inherited(column)
	return text
}

const (
	fromDevice  mapping.Origin = "device"
	fromAddress mapping.Origin = "address"
)

// inherited returns what holds in a column that the entry's row leaves empty.
func (r *resolved) inherited(column string) (string, mapping.Origin) {
	if r.isInstance {
		return "", ""
	}
	c := r.definition.Cell(column)
	// A cell from a row that has been emptied since the check no longer holds.
	if c.From == mapping.FromRow && r.definition.Line > 0 {
		c = mapping.Cell{}
	}
	var device string
	switch meta := cmp.Or(r.meta, &tag.Meta{}); column {
	case "name":
		if c.Text == "" && meta.Name != "" && !r.definition.InTable() {
			return r.definition.Name, fromDevice
		}
		return r.definition.Name, cmp.Or(c.From, fromAddress)
	case "label":
		device = meta.Label
	case "asset":
		device = meta.Asset
	case "unit":
		device = mapping.UnitSymbol(meta.Unit)
	}
	if device != "" && (c.Text == "" || c.Suggested) {
		return device, fromDevice
	}
	return c.Text, c.From
}

// describe names an origin, to follow the word "from".
func (r *resolved) describe(from mapping.Origin) string {
	switch d := r.definition; {
	case from == fromDevice:
		return "the device"
	case from == fromAddress:
		return "its source and address"
	case from == mapping.FromRule:
		return fmt.Sprint("rule ", d.Rule)
	case from == mapping.FromEquipment && d.Equipment != "":
		return fmt.Sprintf("the signal %s of the equipment type %s", d.Signal, d.Equipment)
	}
	return "the row of the whole value"
}

func isSuggestion(text string) bool { return strings.HasSuffix(text, "?") }

// suggestible returns the columns that may hold a suggestion.
func suggestible() []string { return []string{"property", "unit"} }

func (x *index) judge(e *entry) *entry {
	if !e.judged {
		r := x.resolve(e)
		property := r.text("property")
		e.judged, e.suggested = true, isSuggestion(property) || isSuggestion(r.text("unit"))
		e.unmapped = !r.isInstance && (property == "" || isSuggestion(property) || r.text("asset") == "")
	}
	return e
}

// wordsOf returns the text in which an entry is searched for, in lower case.
func (x *index) wordsOf(e *entry) string {
	if e.words == "" {
		r := x.resolve(e)
		var texts []string
		if e.row >= 0 {
			texts = append(texts, x.table.Rows[e.row]...)
		}
		for _, column := range []string{"source", "address", "member", "name", "label", "asset", "property", "unit", "equipment"} {
			if e.row < 0 || r.own(column) == "" {
				texts = append(texts, r.text(column))
			}
		}
		e.words = strings.ToLower(strings.Join(texts, " "))
	}
	return e.words
}
