package pack

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound/internal/ledger"
)

// Parcel is one broker message. northbound.Record describes its fields.
type Parcel struct {
	ID, Occasion, Key            string
	ContentType, ContentEncoding string
	First, Last, Manifest        string
	Body                         []byte

	Pieces []*Piece
}

// maxManifest keeps a batch's headers well below what brokers allow.
const maxManifest = 16 << 10

// Pack puts pieces into parcels, in an order that keeps that of each key.
func (p *Packer) Pack(pieces []*Piece) []*Parcel {
	if p.options.BatchMessages == 0 {
		parcels := make([]*Parcel, len(pieces))
		for i, piece := range pieces {
			parcels[i] = p.single(piece)
		}
		return parcels
	}
	var batches []*batch
	open := map[string]*batch{}
	for _, piece := range pieces {
		b := open[piece.key]
		if b == nil || !p.fits(b, piece) {
			b = new(batch)
			open[piece.key], batches = b, append(batches, b)
		}
		b.add(piece, p.envelope(piece))
	}
	parcels := make([]*Parcel, len(batches))
	for i, b := range batches {
		parcels[i] = p.seal(b)
	}
	return parcels
}

func (p *Packer) single(piece *Piece) *Parcel {
	parcel := &Parcel{
		ID: piece.id, Occasion: piece.Occasion, Key: piece.key, ContentType: p.options.Format.MediaType(),
		Body: piece.text, Pieces: []*Piece{piece},
	}
	if p.options.Entries {
		parcel.ContentType = p.options.Format.LogMediaType()
	}
	if p.options.Encode != nil {
		parcel.Body = p.encode(parcel.Pieces)
	}
	if piece.of > 0 {
		manifest := ledger.Manifest{Layout: piece.layout}
		manifest.Add(piece.message.ID, piece.of)
		parcel.Manifest = manifest.String()
	}
	return parcel
}

// batch is a parcel that is being filled.
type batch struct {
	pieces      []*Piece
	first, last *Piece // leaving out context
	messages    int    // likewise
	manifest    ledger.Manifest

	text, envelope, listing int // in bytes
}

func (p *Packer) fits(b *batch, piece *Piece) bool {
	text := b.text + piece.Size()
	if piece.Item != nil && b.last != nil && piece.message.ID.Epoch != b.last.message.ID.Epoch {
		return false
	}
	return b.messages < p.options.BatchMessages && text <= p.options.BatchSize && b.listing < maxManifest &&
		text+max(b.envelope, p.envelope(piece))+b.listing+ledger.MaxSpanText <= p.target()
}

func (b *batch) add(piece *Piece, envelope int) {
	b.pieces = append(b.pieces, piece)
	b.text, b.envelope = b.text+piece.Size(), max(b.envelope, envelope)
	if piece.Item == nil {
		return
	}
	if b.first == nil {
		b.first = piece
	}
	b.last = piece
	b.messages++
	if piece.of > 0 {
		b.manifest.Layout = piece.layout
	}
	if piece.of >= 0 {
		if !b.manifest.Continues(piece.message.ID, piece.of) {
			b.listing += ledger.MaxSpanText
		}
		b.manifest.Add(piece.message.ID, piece.of)
	}
}

// seal makes a batch's log. Its ID is a hash of the IDs in it, leaving out
// context, which depends on what went before, unless there is nothing else.
func (p *Packer) seal(b *batch) *Parcel {
	parcel := &Parcel{
		Key: b.pieces[0].key, ContentType: p.options.Format.LogMediaType(), ContentEncoding: p.options.Encoding,
		Manifest: b.manifest.String(), Pieces: b.pieces,
	}
	if b.first != nil {
		parcel.First, parcel.Last = b.first.id, b.last.id
	}
	log, hash := p.renderer.StartLog(p.scratch[:0]), sha256.New()
	for _, piece := range b.pieces {
		log = append(log, piece.text...)
		if piece.Item != nil || b.first == nil {
			hash.Write([]byte(piece.id + piece.Occasion + "\n"))
		}
	}
	parcel.ID = message.Namespace + "batch:" + hex.EncodeToString(hash.Sum(nil)[:16])
	if p.options.Encode != nil {
		parcel.Body = p.encode(b.pieces)
		return parcel
	}
	if p.options.Format == message.Jelly && len(b.pieces) > 1 && !p.wraps() {
		log = p.shareTables(log, b.pieces)
	}
	parcel.Body, p.scratch = p.squeezer.squeeze(p.options.Encoding, log), log
	return parcel
}

// shareTables returns a log of Jelly again with each IRI defined once, and not
// once in each frame. The result is never larger.
func (p *Packer) shareTables(log []byte, pieces []*Piece) []byte {
	shared := p.renderer.StartLog(make([]byte, 0, len(log)))
	for _, piece := range pieces {
		shared, _ = p.renderer.ContinueLog(shared, piece.message) // It has been rendered before.
	}
	if len(shared) > len(log) {
		return log
	}
	return shared
}

// squeezer keeps the compressors, which are costly to make.
type squeezer struct {
	zstd *zstd.Encoder
	gzip *gzip.Writer
}

// squeeze returns a copy of text in an encoding. The errors that it ignores are
// those of a wrong option or a failed write, and it has neither.
func (s *squeezer) squeeze(encoding string, text []byte) []byte {
	switch encoding {
	case "zstd":
		if s.zstd == nil {
			s.zstd, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		}
		return bytes.Clone(s.zstd.EncodeAll(text, nil))
	case "gzip":
		var out bytes.Buffer
		if s.gzip == nil {
			s.gzip = gzip.NewWriter(nil)
		}
		s.gzip.Reset(&out)
		_, _ = s.gzip.Write(text)
		_ = s.gzip.Close()
		return out.Bytes()
	}
	return bytes.Clone(text)
}
