package file

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/taglift/taglift/message"
)

// What ends a message. No literal holds it, as line ends are escaped.
const (
	delimiter     = "\nMESSAGE\n"
	jsonDelimiter = "}\n"
)

// wholeMessages returns the offset after the last whole message of a file that
// starts with its header, if it has one.
func (s *sink) wholeMessages(size int64) (int64, error) {
	switch s.format {
	case message.JSONLD, message.NDJSONLD:
		if err := s.expect(size, []byte(`{"messageId":`), 0); err != nil {
			return 0, err
		}
		return s.afterLast([]byte(jsonDelimiter), 0, size)
	case message.Jelly:
		return s.wholeFrames(size)
	}
	header := int64(len(s.header))
	end, err := s.afterLast([]byte(delimiter), header-1, size)
	return max(end, header), err
}

// expect stands in for the header that a format lacks. The file must have start
// within skip bytes, or be torn in it.
func (s *sink) expect(size int64, start []byte, skip int) error {
	found := make([]byte, min(size, int64(len(start)+skip)))
	if _, err := s.file.ReadAt(found, 0); err != nil {
		return err
	}
	found = bytes.TrimRight(found, "\x00")
	for i := range min(skip, len(found)) + 1 {
		if bytes.HasPrefix(found[i:], start) || bytes.HasPrefix(start, found[i:]) && (i < len(found) || i <= 2 && s.endsAt(int64(i), size)) {
			return nil
		}
	}
	return fmt.Errorf("%s %w", s.Path, errNotALog)
}

// endsAt reports whether only zeros follow an offset, as after a power cut.
func (s *sink) endsAt(offset, size int64) bool {
	buf := make([]byte, 64<<10)
	for ; offset < size; offset += int64(len(buf)) {
		chunk := buf[:min(size-offset, int64(len(buf)))]
		if _, err := s.file.ReadAt(chunk, offset); err != nil || len(bytes.TrimRight(chunk, "\x00")) > 0 {
			return false
		}
	}
	return true
}

// afterLast returns the offset after the last text between two offsets, or 0.
func (s *sink) afterLast(text []byte, first, end int64) (int64, error) {
	buf := make([]byte, 64<<10)
	for {
		from := max(end-int64(len(buf)), first)
		chunk := buf[:end-from]
		if _, err := s.file.ReadAt(chunk, from); err != nil {
			return 0, err
		}
		if i := bytes.LastIndex(chunk, text); i >= 0 {
			return from + int64(i+len(text)), nil
		}
		if from == first {
			return 0, nil
		}
		end = from + int64(len(text))
	}
}

// wholeFrames starts from the last frame of Jelly that has the stream's options,
// as each of this sink's does. No literal holds them, since they are not UTF-8.
// A frame ends in its ID, and so never in a zero or a byte above 0x7F.
func (s *sink) wholeFrames(size int64) (int64, error) {
	empty, _ := message.NewRenderer(message.Jelly).AppendToLog(nil, &message.Message{})
	options := empty[1:]
	if err := s.expect(size, options, binary.MaxVarintLen32); err != nil {
		return 0, err
	}
	end, err := s.afterLast(options, 0, size)
	if err != nil || end == 0 {
		return 0, err
	}
	byteAt := func(offset int64) byte {
		var b [1]byte
		if err == nil {
			_, err = s.file.ReadAt(b[:], offset)
		}
		return b[0]
	}
	end = max(end-int64(len(options))-1, 0)
	for end > 0 && byteAt(end-1) >= 0x80 { // Back to the start of its length.
		end--
	}
	for err == nil {
		var head []byte
		for at := end; at < min(size, end+binary.MaxVarintLen32); at++ {
			head = append(head, byteAt(at))
		}
		length, n := binary.Uvarint(head)
		next := end + int64(n) + int64(length)
		if n <= 0 || next > size || byteAt(next-1) == 0 {
			break
		}
		end = next
	}
	return end, err
}
