package segment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/taglift/taglift/message"
)

// Marshal returns a segment of one frame, which holds messages of one epoch and
// consecutive offsets under their own IDs. The frame's note has, for each, what a
// split part adds: its number, and each reading's Index.
func Marshal(messages []message.Message, pool *Pool) []byte {
	var note []byte
	for i := range messages {
		m := &messages[i]
		note = binary.AppendUvarint(note, uint64(m.ID.Part))
		for j := range m.Readings {
			note = binary.AppendUvarint(note, uint64(m.Readings[j].Index))
		}
	}
	id := messages[0].ID
	return NewEncoder(Header{Epoch: id.Epoch, Base: id.Offset}, id.Site, id.Stream, pool).Append(nil, messages, note)
}

// Unmarshal undoes Marshal.
func Unmarshal(data []byte, pool *Pool) ([]message.Message, error) {
	scanner, err := NewScanner(bytes.NewReader(data), Header{})
	if err != nil {
		return nil, err
	}
	f, err := scanner.Next(int64(len(data)))
	if errors.Is(err, io.EOF) || err == nil && f.Count == 0 {
		return nil, errMalformed
	} else if err != nil {
		return nil, err
	}
	decoder := NewDecoder(scanner.Header, pool)
	decoder.Learn(f)
	messages, note, err := decoder.Decode(f)
	in := input{rest: note}
	for i := range messages {
		m := &messages[i]
		m.ID.Part = int(in.uint())
		for j := range m.Readings {
			m.Readings[j].Index = uint16(in.uint())
		}
	}
	return messages, err
}
