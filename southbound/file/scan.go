package file

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/southbound/internal/consume"
)

// maxWindow bounds the memory for decompressing zstd.
const maxWindow = 128 << 20

type item = consume.Message[position]

// scan hands over each message or line of an input, until its end.
func (s *source) scan(r io.Reader, take func(*item) error) error {
	in, release, err := decompress(r)
	if errors.Is(err, io.EOF) { // An empty input is not an empty message.
		return nil
	} else if err != nil {
		return s.located(err)
	}
	defer release()
	if s.syntax == nil {
		return s.scanLines(in, take)
	}
	for reader := s.syntax.NewReader(in, rdf.Options{}); ; {
		quads, err := reader.ReadMessage()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return s.located(fmt.Errorf("as %s: %w", s.syntax, err))
		}
		var m item
		m.Event.Quads, m.Event.Empty = quads, len(quads) == 0
		if err := take(&m); err != nil {
			return err
		}
	}
}

func (s *source) located(err error) error { return unreadable(fmt.Errorf("%s: %w", s.path, err)) }

// decompress knows gzip and zstd by their first bytes. It waits for no more than
// one byte of a plain input.
func decompress(r io.Reader) (_ *bufio.Reader, release func(), _ error) {
	in := bufio.NewReaderSize(r, 64<<10)
	starts := func(magic string) bool {
		if first, _ := in.Peek(1); string(first) != magic[:1] {
			return false
		}
		head, _ := in.Peek(len(magic))
		return string(head) == magic
	}
	switch _, err := in.Peek(1); {
	case err != nil:
		return nil, nil, err
	case starts("\x1f\x8b"):
		z, err := gzip.NewReader(in)
		return bufio.NewReader(z), func() {}, err
	case starts("\x28\xb5\x2f\xfd"):
		z, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		return bufio.NewReader(z), z.Close, err
	}
	return in, func() {}, nil
}

func (s *source) scanLines(in *bufio.Reader, take func(*item) error) error {
	var header, data []byte
	for {
		var m item
		var err error
		data, m.Body.Omitted, err = appendLine(append(data[:0], header...), in, s.Reader.MaxPayload())
		if err != nil && !errors.Is(err, io.EOF) {
			return s.located(err)
		}
		switch blank := len(bytes.TrimSpace(data[len(header):])) == 0; {
		case blank:
		case s.header && header == nil:
			header = append(bytes.Clone(data), '\n')
		default:
			m.Body.Address, m.Body.Data = s.address, data
			if err := take(&m); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
	}
}

// appendLine appends a line without its end, and counts what does not fit in limit.
func appendLine(b []byte, in *bufio.Reader, limit int) (_ []byte, omitted int, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		if part, err = in.ReadSlice('\n'); err == nil {
			part = bytes.TrimSuffix(part[:len(part)-1], []byte("\r"))
		}
		n := min(len(part), max(limit-len(b), 0))
		b, omitted = append(b, part[:n]...), omitted+len(part)-n
	}
	return b, omitted, err
}
