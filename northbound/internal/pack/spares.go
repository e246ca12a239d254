package pack

import "bytes"

const (
	// A text shorter than minSpare is cheaper to copy than to keep a buffer for.
	minSpare = 4 << 10
	// maxSpares is a little over a usual load.
	maxSpares = 6 << 20
)

// spares are the buffers of texts that have been sent. Rendering into them again
// saves most of what the gateway would allocate.
type spares struct {
	buffers [][]byte
	bytes   int
}

// Release takes back the text of a piece that has been delivered.
func (p *Packer) Release(piece *Piece) {
	p.recycle(piece.text)
	piece.text = nil
}

func (s *spares) recycle(text []byte) {
	if cap(text) >= minSpare && s.bytes+cap(text) <= maxSpares {
		s.buffers, s.bytes = append(s.buffers, text[:0]), s.bytes+cap(text)
	}
}

// keepScratch returns what is in the scratch buffer, for keeps.
func (p *Packer) keepScratch() (text []byte) {
	if text = p.scratch; len(text) < max(minSpare, cap(text)/2) {
		return bytes.Clone(text)
	}
	if last := len(p.buffers) - 1; last >= 0 {
		p.scratch, p.buffers[last], p.buffers = p.buffers[last], nil, p.buffers[:last]
		p.bytes -= cap(p.scratch)
	} else {
		p.scratch = make([]byte, 0, len(text)+len(text)/8)
	}
	return text
}
