package jelly

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/syntax"
)

// decoder cuts the input into frames and rows, and those into messages.
type decoder struct {
	in     *bufio.Reader
	limits rdf.Options
	state

	grouped bool // each frame is a message
	buf     bytes.Buffer
	rest    []byte // of the current frame
	// owed counts the frames whose end has not been reported. Until the options
	// come, it is not known whether they are messages.
	owed       int
	frame, row int
	ended      bool
}

func newDecoder(r io.Reader, o rdf.Options) *decoder {
	return &decoder{in: bufio.NewReader(r), limits: syntax.WithDefaults(o), grouped: o.Version.IsLog()}
}

func (d *decoder) Errorf(format string, args ...any) error {
	return &rdf.SyntaxError{Line: max(d.frame, 1), Column: max(d.row, 1), Message: fmt.Sprintf(format, args...)}
}

func (d *decoder) Next() (rdf.Quad, error) {
	for {
		switch {
		case d.grouped && d.owed > 0, d.ended && d.owed > 0:
			if d.owed--; !d.grouped {
				d.owed = 0
			}
			d.message++
			return rdf.Quad{}, rdf.ErrEndOfMessage
		case d.ended:
			return rdf.Quad{}, io.EOF
		case d.rest == nil:
			if err := d.readFrame(); err != nil {
				return rdf.Quad{}, err
			}
		case len(d.rest) == 0:
			d.rest = nil
			d.owed++
		default:
			if q, found, err := d.nextRow(); err != nil {
				return q, d.Errorf("%v", err)
			} else if found {
				return q, nil
			}
		}
	}
}

func (d *decoder) nextRow() (q rdf.Quad, found bool, err error) {
	f, rest, err := nextField(d.rest)
	if d.rest = rest; err != nil || f.number != frameRow {
		return q, false, err
	}
	d.row++
	row, extra, err := nextField(f.bytes)
	if err != nil || len(extra) > 0 {
		return q, false, errors.New("a row must hold exactly one thing")
	}
	if found, err = d.apply(row, &d.limits); found {
		return d.quad(), true, err
	}
	d.grouped = d.grouped || d.logical%10 == streamOfGraphs || d.logical%10 == streamOfDatasets
	return q, false, err
}

// readFrame fills d.rest, or sets d.ended. Its memory follows the bytes that
// arrive, and not the length that they claim.
func (d *decoder) readFrame() error {
	if _, err := d.in.Peek(1); errors.Is(err, io.EOF) {
		d.ended = true
		return nil
	} else if err != nil {
		return err
	}
	d.frame, d.row = d.frame+1, 0
	limit, bare := int64(d.limits.MaxMessageBytes), d.frame == 1 && d.isBare()
	size := limit + 1
	if !bare {
		length, err := d.readLength()
		if err != nil {
			return err
		}
		size = int64(min(length, uint64(size)))
	}
	d.buf.Reset()
	var err error
	if bare || size <= limit {
		_, err = io.CopyN(&d.buf, d.in, size)
	}
	switch {
	case err == nil && size > limit:
		return d.Errorf("a frame is larger than the limit of %d bytes", limit)
	case errors.Is(err, io.EOF) && !bare:
		return d.Errorf("the input ends after %d of the frame's %d bytes", d.buf.Len(), size)
	case err != nil && !errors.Is(err, io.EOF):
		return err
	}
	if d.rest = d.buf.Bytes(); d.rest == nil {
		d.rest = []byte{}
	}
	return nil
}

// isBare reports whether the input starts with a row, and not with a length of
// 10, which is the same byte.
func (d *decoder) isBare() bool {
	const rowTag = 0x0A
	if start, _ := d.in.Peek(1); start[0] != rowTag {
		return false
	}
	start, _ := d.in.Peek(3)
	return len(start) == 3 && (start[1] != rowTag || start[2] == rowTag)
}

func (d *decoder) readLength() (uint64, error) {
	for size := 1; ; size++ {
		b, err := d.in.Peek(size)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		if length, n := protowire.ConsumeVarint(b); n > 0 {
			_, err = d.in.Discard(n)
			return length, err
		} else if err != nil || size == 10 {
			return 0, d.Errorf("a frame's length is cut short or malformed")
		}
	}
}
