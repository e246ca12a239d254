package segment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
)

// marker starts every frame, so that the next one can be found after damage.
const marker = "\xF7\x1A"

const (
	frameHeadSize = len(marker) + 4 + binary.MaxVarintLen32
	readSize      = 128 << 10
)

// Frame is one commit whose CRC holds. It is valid until the next is scanned.
type Frame struct {
	First, Count uint64 // the offsets of its messages
	// Start and End are its place in the file. Skipped is the number of bytes
	// before it that belong to no good frame.
	Start, End, Skipped int64

	definitions, body block
}

// Scanner finds the good frames of a segment.
type Scanner struct {
	Header Header
	// HeaderDamaged says that Header is the one from the file's name.
	HeaderDamaged bool

	file io.ReaderAt
	seed uint32
	at   int64 // the end of the last good frame

	window      []byte
	windowStart int64
}

// NewScanner reads a segment's header. If that is damaged, it goes by named.
func NewScanner(file io.ReaderAt, named Header) (*Scanner, error) {
	var head [HeaderSize]byte
	n, err := file.ReadAt(head[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	h, ok, err := parseHeader(head[:n])
	if !ok {
		h = named
	}
	return &Scanner{Header: h, HeaderDamaged: !ok, file: file, seed: h.seed(), at: HeaderSize}, err
}

// Position returns the end of the last good frame.
func (s *Scanner) Position() int64 { return s.at }

// Fork returns a scanner that goes on from the same place on its own.
func (s *Scanner) Fork() *Scanner {
	fork := *s
	fork.window = nil
	return &fork
}

// Next returns the next good frame within the file's first size bytes, or
// io.EOF. It may be called again, also with a greater size.
func (s *Scanner) Next(size int64) (Frame, error) {
	for at := s.at; at < size; {
		f, ok, err := s.frameAt(at, size)
		if err != nil {
			return Frame{}, err
		}
		if ok {
			f.Skipped, s.at = at-s.at, f.End
			return f, nil
		}
		ahead, err := s.read(at+1, 1, size)
		if err != nil {
			return Frame{}, err
		}
		skip := bytes.IndexByte(ahead, marker[0])
		if skip < 0 {
			skip = len(ahead)
		}
		at += int64(1 + skip)
	}
	return Frame{}, io.EOF
}

func (s *Scanner) frameAt(at, size int64) (f Frame, ok bool, err error) {
	data, err := s.read(at, frameHeadSize, size)
	if err != nil || len(data) < len(marker)+4 || string(data[:len(marker)]) != marker {
		return f, false, err
	}
	const crcEnd = len(marker) + 4
	length, n := binary.Uvarint(data[crcEnd:])
	if n <= 0 || length > maxFrameSize || at+int64(crcEnd+n)+int64(length) > size {
		return f, false, nil
	}
	total := crcEnd + n + int(length)
	if data, err = s.read(at, total, size); err != nil || len(data) < total {
		return f, false, err
	}
	if binary.LittleEndian.Uint32(data[len(marker):]) != crc32.Update(s.seed, castagnoli, data[crcEnd:total]) {
		return f, false, nil
	}
	in := input{rest: data[crcEnd+n : total]}
	f = Frame{First: s.Header.Base + in.uint(), Count: in.uint(), definitions: in.block(), body: in.block()}
	f.Start, f.End = at, at+int64(total)
	return f, !in.bad && f.Count <= maxRows && f.First >= s.Header.Base && f.First+f.Count > f.First, nil
}

// read returns the bytes from at on: n or more, unless the file ends first.
func (s *Scanner) read(at int64, n int, size int64) ([]byte, error) {
	want := min(int64(n), size-at)
	if skip := at - s.windowStart; skip >= 0 && skip+want <= int64(len(s.window)) {
		return s.window[skip:], nil
	}
	length := int(min(int64(max(n, readSize)), size-at))
	if cap(s.window) < length {
		s.window = make([]byte, length)
	}
	got, err := s.file.ReadAt(s.window[:length], at)
	s.window, s.windowStart = s.window[:got], at
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	clear(s.window[got:length]) // A file that was cut short reads as damage.
	s.window = s.window[:length]
	return s.window, nil
}
