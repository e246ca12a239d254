package pack

import "github.com/taglift/taglift/message"

// guessSize is about what a message adds to an encoded body. A body that turns out
// too large is refused and divided, like any other.
func guessSize(m *message.Message) int {
	size := 16 + 128*len(m.Quads)
	for i := range m.Readings {
		size += 16 + len(m.Readings[i].Value.Text())
	}
	return size
}

func (p *Packer) encode(pieces []*Piece) []byte {
	messages := make([]*message.Message, len(pieces))
	for i, piece := range pieces {
		messages[i] = piece.message
	}
	return p.options.Encode(messages)
}
