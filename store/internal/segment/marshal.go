package segment

import (
	"bytes"
	"encoding/binary"

	"github.com/taglift/taglift/message"
)

// Marshal returns a segment that holds one message under its own ID. The frame's
// note has what a split part adds: its number, and each reading's Index.
func Marshal(m *message.Message, pool *Pool) []byte {
	note := binary.AppendUvarint(nil, uint64(m.ID.Part))
	for i := range m.Readings {
		note = binary.AppendUvarint(note, uint64(m.Readings[i].Index))
	}
	encoder := NewEncoder(Header{Epoch: m.ID.Epoch, Base: m.ID.Offset}, m.ID.Site, m.ID.Stream, pool)
	return encoder.Append(nil, []message.Message{*m}, note)
}

// Unmarshal undoes Marshal, and returns nil for anything else.
func Unmarshal(data []byte, pool *Pool) *message.Message {
	scanner, err := NewScanner(bytes.NewReader(data), Header{})
	if err != nil {
		return nil
	}
	f, err := scanner.Next(int64(len(data)))
	if err != nil {
		return nil
	}
	decoder := NewDecoder(scanner.Header, pool)
	decoder.Learn(f)
	messages, note, err := decoder.Decode(f)
	if err != nil {
		return nil
	}
	m, in := &messages[0], input{rest: note}
	m.ID.Part = int(in.uint())
	for i := range m.Readings {
		m.Readings[i].Index = uint16(in.uint())
	}
	return m
}
