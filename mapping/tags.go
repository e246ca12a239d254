package mapping

import (
	"cmp"
	"iter"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

// Tag is a running tag as it stood at one moment.
type Tag struct {
	Source, Address, Member string
	// Name, Asset and Property are as the mapping resolves them, the last two
	// perhaps as IRIs. Unit is the symbol of the final unit, or else its IRI.
	Name, Asset, Property, Unit string
	// Meta is what the device says of the tag, or nil. Properties are those of its
	// last payload that a rule looks at. Neither may be changed.
	Meta       *tag.Meta
	Properties []tag.Property

	// Heard is false for a tag that is only in the table. What follows is then zero.
	Heard bool
	// Value is the last one that was stored, after scaling. A Stale tag keeps it.
	Value   tag.Value
	Quality tag.Quality
	Status  uint32
	// Time is the value's, and Received is when the tag was last heard, even if
	// its deadband held that reading back. They are Unix nanoseconds, or 0.
	Time, Received int64
}

// Heard fills tags with the tags that the source has delivered, from the one with
// the number from on, and returns how many. A tag keeps its number. One that has
// not been heard since the mapping changed has no Name; see Mapping.Complete.
func (l *Lifter) Heard(tags []Tag, from int) int {
	rest := l.order[min(from, len(l.order)):]
	for i, t := range rest[:min(len(rest), len(tags))] {
		tags[i] = l.stateOf(t)
	}
	return min(len(rest), len(tags))
}

// Tag returns one tag as Heard would.
func (l *Lifter) Tag(address, member string) Tag {
	if t := l.tags[place{address, member}]; t != nil {
		return l.stateOf(t)
	}
	return Tag{Source: l.source, Address: address, Member: member}
}

func (l *Lifter) stateOf(t *liveTag) Tag {
	state := Tag{
		Source: l.source, Address: t.address, Member: t.member, Meta: t.meta, Properties: t.properties,
		Heard: t.heardAt != 0 || t.state == markedStale,
		Value: t.last.Value, Quality: t.last.Quality, Status: t.last.Status, Time: t.last.Time, Received: t.heardAt,
	}
	if t.state == markedStale {
		state.Quality = tag.Stale
	}
	if t.mapping == l.mapping {
		state.describe(t.series.Name, &t.series.Tag)
	}
	return state
}

func (t *Tag) describe(name string, as *message.Tag) {
	t.Name, t.Asset, t.Property, t.Unit = name, cmp.Or(as.Asset, as.Feature), cmp.Or(as.PropertyLabel, as.Property), cmp.Or(as.Symbol, as.Unit)
}

// Complete gives a tag the name, asset, property and unit that it has under this
// mapping. The name is the one that it asks for, which another tag may hold.
func (m *Mapping) Complete(t *Tag) {
	id := &identity{t.Source, t.Address, t.Member, cmp.Or(t.Meta, &tag.Meta{}).Name, t.Properties}
	cs := m.cellsOf(id)
	s, name := m.specify(cs, t.Meta, func(column, error) {}), wantedName(id, cs)
	if r := m.byAddress[address{t.Source, t.Address, t.Member}]; r != nil {
		name = r.name
	}
	t.describe(name, &s.Tag)
}

// Listed yields the source, address and member of each tag that the table lists.
func (m *Mapping) Listed() iter.Seq[Tag] {
	return func(yield func(Tag) bool) {
		for _, r := range m.rows {
			if !yield(Tag{Source: r.source, Address: r.address.address, Member: r.member}) {
				return
			}
		}
	}
}
