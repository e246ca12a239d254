package pack

import (
	"fmt"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
)

// maxTags bounds Described. Forgetting a tag only has its context sent again.
const maxTags = 1 << 18

// Described remembers the context that has gone ahead of a sequence of
// readings. The zero value has described nothing.
type Described struct {
	tags map[string]*entry // by the tag's name
	last *entry            // that was looked at
	// replaced has the series that were described, and then overruled by another.
	replaced map[[16]byte]bool
}

type description struct {
	series [16]byte
	key    string
}

type entry struct {
	description
	// next followed it last time. Tags repeat their order, so that usually spares a look-up.
	next *entry
}

// find returns a tag's entry, which is empty if it has not been described.
func (d *Described) find(name string, likely description) *entry {
	last := d.last
	if last != nil && last.next != nil && last.next.description == likely {
		d.last = last.next
		return d.last
	}
	if d.last = d.tags[name]; d.last == nil {
		if d.tags == nil || len(d.tags) == maxTags {
			d.tags = map[string]*entry{}
		}
		d.last = new(entry)
		d.tags[name] = d.last
	}
	if last != nil {
		last.next = d.last
	}
	return d.last
}

// Forget has every tag described again.
func (d *Described) Forget() { d.tags, d.last = nil, nil }

// Overrule notes that a context went out by another way. Where it differs from
// the one remembered, that will be sent again.
func (d *Described) Overrule(series []*message.Series) {
	for _, s := range series {
		if old, ok := d.tags[s.Name]; ok && old.description != (description{}) && old.series != s.Key() {
			d.replace(old.description)
			old.description = description{}
		}
	}
}

func (d *Described) replace(old description) {
	if d.replaced == nil || len(d.replaced) == maxTags {
		d.replaced = map[[16]byte]bool{}
	}
	d.replaced[old.series] = true
}

// Describe returns the context that must go ahead of a piece, under its key.
// It is one piece, unless that would be too large or there is nothing to say.
func (p *Packer) Describe(d *Described, piece *Piece) []*Piece {
	if p.options.Encode != nil {
		return nil
	}
	var series []*message.Series
	var occasion string
	for i := range piece.message.Readings {
		s := piece.message.Readings[i].Series
		now := description{s.Key(), piece.key}
		e := d.find(s.Name, now)
		old := e.description
		if old == now {
			continue
		}
		if old != (description{}) && old.series != now.series {
			d.replace(old)
		}
		if id := piece.message.ID; d.replaced[now.series] || old.series == now.series {
			occasion = fmt.Sprintf(":%016x:%d", id.Epoch, id.Offset)
		}
		e.description, series = now, append(series, s)
	}
	if len(series) == 0 {
		return nil
	}
	return p.describe(nil, series, piece.key, occasion)
}

func (p *Packer) describe(pieces []*Piece, series []*message.Series, key, occasion string) []*Piece {
	m := message.Context(series...)
	if len(m.Quads) == 0 {
		return pieces
	}
	if p.options.TagGraphs {
		m.Quads = inTagGraphs(series)
	}
	piece := &Piece{Series: series, Occasion: occasion, message: &m, key: key}
	if p.render(piece, p.target(), len(series) > 1) {
		p.name(piece)
		return append(pieces, piece)
	}
	half := len(series) / 2
	return p.describe(p.describe(pieces, series[:half], key, occasion), series[half:], key, occasion)
}

// inTagGraphs returns the whole context of each series in the graph that its
// tag's IRI names. Blank nodes get IRIs, which keeps those of two tags apart.
func inTagGraphs(series []*message.Series) (quads []rdf.Quad) {
	for _, s := range series {
		for _, q := range message.Skolemize(message.Context(s).Quads, s.Sensor()) {
			q.Graph = rdf.IRI(s.Sensor())
			quads = append(quads, q)
		}
	}
	return quads
}
