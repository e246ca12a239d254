// Package pack turns messages into what a broker takes. It cuts them into
// pieces by key and by size, puts their context first, and packs the pieces
// into parcels, one each or in batches.
package pack

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/taglift/taglift/message"
)

// Options say what parcels to make.
type Options struct {
	Format   message.Format
	Wrapping message.Wrapping
	// MaxSize bounds a parcel with all its fields, unless it cannot be made
	// smaller; 0 for no bound.
	MaxSize int
	// Reserve is the part of that which is kept for what the caller adds.
	Reserve int
	// Key gives the key for a stream, a source and an asset.
	Key func(stream, source, asset string) string
	// Entries makes each piece an entry of an RDF Message Log.
	Entries bool
	// TagGraphs puts each tag's context in a graph of its own.
	TagGraphs bool
	// Encode, if it is set, makes each parcel's body in place of any text.
	Encode func([]*message.Message) []byte
	// BatchMessages and BatchSize bound a batch; 0 messages for no batches.
	BatchMessages, BatchSize int
	Encoding                 string // "", "gzip" or "zstd"
}

// Item is a stored message on its way out.
type Item struct {
	Message *message.Message
	Offset  uint64
	// Left counts its pieces that have no outcome yet.
	Left int
	// Begun says that one of them has one.
	Begun bool
	// Refused is why a piece of it can never be sent.
	Refused error

	parts int // the highest part number in use
}

// Piece is one rendered RDF Message: an item, a part of one, or a context.
type Piece struct {
	Item *Item // nil for a context
	// Series are those that a context describes.
	Series   []*message.Series
	Occasion string
	// Err says why the format cannot hold the piece.
	Err error

	message *message.Message
	id, key string
	of      int    // the number of its item's parts; -1 if cut again after a refusal
	layout  string // under which it was cut
	text    []byte
	guess   int // of its share of a body that Encode makes
}

// Part returns the piece's number within its item, or 0 if it is the whole.
func (p *Piece) Part() int { return p.message.ID.Part }

// Size returns the length of the piece's text, or about that of its encoding.
func (p *Piece) Size() int { return len(p.text) + p.guess }

// Packer is not safe for concurrent use.
type Packer struct {
	options  Options
	learned  int // a size that stays below what the broker has refused
	layout   string
	renderer *message.Renderer
	scratch  []byte
	spares
	squeezer squeezer
}

// New returns a packer.
func New(o Options) *Packer {
	p := &Packer{options: o, learned: math.MaxInt, renderer: message.NewRenderer(o.Format)}
	p.options.Entries = (o.Entries || o.BatchMessages > 0) && o.Encode == nil
	p.SetMaxSize(o.MaxSize)
	return p
}

// SetMaxSize changes Options.MaxSize.
func (p *Packer) SetMaxSize(size int) {
	if size <= 0 {
		size = math.MaxInt
	}
	p.options.MaxSize = size
	o := &p.options
	settings := fmt.Append(nil, o.Format, o.Entries, o.BatchMessages > 0, p.target(), o.Key("\x01", "\x02", "\x03"))
	if o.Wrapping != (message.Wrapping{}) || o.Reserve > 0 && p.target() < math.MaxInt {
		settings = fmt.Append(settings, o.Wrapping, o.Reserve)
	}
	p.layout = fmt.Sprintf("%08x", crc32.ChecksumIEEE(settings))
}

// Layout is the same for any two packers that cut every message alike.
func (p *Packer) Layout() string { return p.layout }

// target is the size above which whatever can be split is split.
func (p *Packer) target() int { return min(p.options.MaxSize, p.learned) }

// Cut returns an item's pieces: one for each key, halved until they fit.
// Quads are never cut, as only their producer knows which belong together.
func (p *Packer) Cut(item *Item) []*Piece {
	m := item.Message
	var pieces []*Piece
	for _, group := range p.byKey(m) {
		pieces = p.halve(pieces, item, group.key, group.readings, p.target())
	}
	for i, piece := range pieces {
		if len(pieces) > 1 {
			piece.message.ID.Part, piece.of, piece.layout = i+1, len(pieces), p.layout
			item.parts = len(pieces)
		}
		p.name(piece)
	}
	return pieces
}

type group struct {
	key      string
	readings []message.Reading
}

func (p *Packer) byKey(m *message.Message) []group {
	keyOf := func(asset string) string { return p.options.Key(m.ID.Stream, m.Source, asset) }
	if len(m.Readings) == 0 {
		return []group{{key: keyOf("")}}
	}
	asset := assetOf(&m.Readings[0])
	groups, at := []group{{keyOf(asset), m.Readings}}, 0
	for i := range m.Readings {
		if next := assetOf(&m.Readings[i]); next != asset {
			key := keyOf(next)
			asset, at = next, slices.IndexFunc(groups, func(g group) bool { return g.key == key })
			if at < 0 {
				if len(groups) == 1 { // Until now, all shared the message's own slice.
					groups[0].readings = m.Readings[:i:i]
				}
				at, groups = len(groups), append(groups, group{key: key})
			}
		}
		if len(groups) > 1 {
			groups[at].readings = append(groups[at].readings, m.Readings[i])
		}
	}
	return groups
}

func assetOf(r *message.Reading) string {
	if r.Series.Asset == "" {
		return r.Series.Feature
	}
	return r.Series.Asset
}

// halve appends pieces of at most size for some of an item's readings.
func (p *Packer) halve(pieces []*Piece, item *Item, key string, readings []message.Reading, size int) []*Piece {
	m := *item.Message
	if m.Readings = readings; len(pieces) > 0 {
		m.Quads = nil
	}
	if len(readings) < len(item.Message.Readings) && p.wraps() {
		m.ID.Part = widestPart // Its text will hold its number, which is not yet known.
	}
	piece := &Piece{Item: item, message: &m, key: key}
	if p.render(piece, size, len(readings) > 1) {
		return append(pieces, piece)
	}
	half := len(readings) / 2
	return p.halve(p.halve(pieces, item, key, readings[:half], size), item, key, readings[half:], size)
}

// render gives a piece its text or its Err. It reports false instead
// if the piece is divisible and larger than size.
func (p *Packer) render(piece *Piece, size int, divisible bool) bool {
	if piece.id = piece.message.ID.String(); p.options.Encode != nil {
		piece.guess = guessSize(piece.message)
		return true
	}
	b, m := p.scratch[:0], p.options.Wrapping.Apply(piece.message)
	if p.options.Entries {
		b, piece.Err = p.renderer.AppendToLog(b, m)
	} else {
		b, piece.Err = p.renderer.AppendDocument(b, m)
	}
	p.scratch = b
	if divisible && len(b)+p.envelope(piece) > size {
		return false
	}
	piece.text = p.keepScratch()
	return true
}

// name fixes a piece's ID. In a log, which has no headers, its text carries it.
func (p *Packer) name(piece *Piece) {
	if piece.Part() > 0 {
		if piece.id = piece.message.ID.String(); p.wraps() {
			p.render(piece, math.MaxInt, false)
		}
	}
	if p.options.Entries && piece.Err == nil {
		p.scratch = p.options.Format.AppendLabelled(p.scratch[:0], piece.text, piece.id)
		p.recycle(piece.text)
		piece.text = p.keepScratch()
	}
}

// widestPart has as many digits as any part's number.
const widestPart = 9999

// wraps reports whether a piece's statements may depend on its ID.
func (p *Packer) wraps() bool { return p.options.Wrapping != message.Wrapping{} }

// envelope bounds what a parcel of one piece holds besides the rendered text.
func (p *Packer) envelope(piece *Piece) int {
	ids, fixed := 2, 80 // the ID and the manifest; the content type and the occasion
	if p.options.BatchMessages > 0 {
		ids, fixed = 4, 256 // first, last, manifest and comment; also the batch's ID and framing
	} else if p.options.Entries {
		ids, fixed = 3, 112
	}
	return len(piece.key) + ids*(len(piece.id)+len(":9999")) + fixed + p.options.Reserve
}

// Divide returns smaller parcels to send in place of one that the broker has
// refused, or none if there can be no smaller ones. A batch is halved, to find
// the piece at fault. A piece is cut only if it was too large.
func (p *Packer) Divide(parcel *Parcel, size int, tooLarge bool) []*Parcel {
	pieces := parcel.Pieces
	if len(pieces) == 1 && tooLarge {
		pieces = p.cutAgain(pieces[0])
	}
	if len(pieces) == 1 {
		return nil
	}
	if tooLarge {
		p.learned = min(p.learned, max(size/4*3, 1<<10))
		p.SetMaxSize(p.options.MaxSize)
	}
	half := len(pieces) / 2
	return append(p.Pack(pieces[:half]), p.Pack(pieces[half:])...)
}

// cutAgain halves a piece. The halves get numbers that no part has had.
func (p *Packer) cutAgain(piece *Piece) (halves []*Piece) {
	item, readings := piece.Item, piece.message.Readings
	switch {
	case len(piece.Series) > 1:
		half := len(piece.Series) / 2
		halves = p.describe(p.describe(nil, piece.Series[:half], piece.key, piece.Occasion), piece.Series[half:], piece.key, piece.Occasion)
	case len(readings) > 1:
		half := len(readings) / 2
		halves = p.halve(p.halve(nil, item, piece.key, readings[:half], math.MaxInt), item, piece.key, readings[half:], math.MaxInt)
	}
	if len(halves) < 2 || slices.ContainsFunc(halves, func(h *Piece) bool { return h.Err != nil }) {
		return []*Piece{piece}
	}
	if item != nil {
		item.Left += len(halves) - 1
		for _, half := range halves {
			item.parts++
			half.message.ID.Part, half.of, half.Occasion = item.parts, -1, piece.Occasion
			p.name(half)
		}
	}
	return halves
}

// Refuse notes that a piece of the item can never be sent.
func (i *Item) Refuse(reason error) {
	if reason == nil {
		reason = errors.New("the broker refused it")
	}
	if i.Refused == nil {
		i.Refused = reason
	}
}
