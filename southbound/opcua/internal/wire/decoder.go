// Package wire decodes the OPC UA binary encoding, within limits.
//
// The library's decoder is not used on what a server sends, because it discards
// the bytes of structures that it does not know, wraps dates after 2262, and
// trusts lengths. Its message types are.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/gopcua/opcua/ua"
)

// MaxDepth bounds the nesting of values.
const MaxDepth = 32

// ErrMalformed is wrapped by every error of a Decoder.
var ErrMalformed = errors.New("malformed OPC UA data")

// Decoder reads values from bytes, which its results may share. After an error
// it yields zero values.
type Decoder struct {
	rest     []byte
	err      error
	depth    int
	elements int // made by Decode so far
}

// NewDecoder returns a Decoder of b.
func NewDecoder(b []byte) *Decoder { return &Decoder{rest: b} }

// Err returns the first error.
func (d *Decoder) Err() error { return d.err }

// Len returns the number of bytes left.
func (d *Decoder) Len() int { return len(d.rest) }

// Failf ends the decoding with an error, unless it has one.
func (d *Decoder) Failf(format string, args ...any) {
	if d.err == nil {
		d.rest, d.err = nil, fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
	}
}

// take returns the next n bytes, or nil if there are fewer.
func (d *Decoder) take(n int) []byte {
	if n > len(d.rest) {
		d.Failf("it ends early")
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

// unsigned reads a little-endian number of up to eight bytes.
func (d *Decoder) unsigned(size int) uint64 {
	var b [8]byte
	copy(b[:], d.take(size))
	return binary.LittleEndian.Uint64(b[:])
}

// nested runs f one level down.
func (d *Decoder) nested(f func()) {
	if d.depth++; d.depth > MaxDepth {
		d.Failf("it is nested more than %d deep", MaxDepth)
	} else {
		f()
	}
	d.depth--
}

func (d *Decoder) byte() byte { return byte(d.unsigned(1)) }

// Uint32 reads a UInt32.
func (d *Decoder) Uint32() uint32 { return uint32(d.unsigned(4)) }

// Count reads the length of an array or a string. A null one has 0.
func (d *Decoder) Count() int {
	n := int(int32(d.Uint32()))
	if n < -1 || n > len(d.rest) {
		d.Failf("a length of %d with %d bytes left", n, len(d.rest))
		return 0
	}
	return max(n, 0)
}

// Bytes reads a ByteString.
func (d *Decoder) Bytes() []byte { return d.take(d.Count()) }

// Text reads a String.
func (d *Decoder) Text() string { return string(d.Bytes()) }

// time reads a DateTime. The encoding's earliest and latest mean "none" and
// "for ever", and give the zero time and the last second of 9999.
func (d *Decoder) time() time.Time {
	const perSecond, from1601To1970, endOf9999 = 10_000_000, 11_644_473_600, 253_402_300_799
	ticks := int64(d.unsigned(8))
	if ticks <= 0 {
		return time.Time{}
	}
	if seconds := ticks/perSecond - from1601To1970; seconds < endOf9999 {
		return time.Unix(seconds, ticks%perSecond*100).UTC()
	}
	return time.Unix(endOf9999, 0).UTC()
}

func (d *Decoder) guid() string {
	return fmt.Sprintf("%08X-%04X-%04X-%04X-%012X", d.unsigned(4), d.unsigned(2), d.unsigned(2), d.bigEndian(2), d.bigEndian(6))
}

func (d *Decoder) bigEndian(size int) (n uint64) {
	for _, b := range d.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

// nodeID reads a NodeId or an ExpandedNodeId, whose encoding extends it.
func (d *Decoder) nodeID() ua.ExpandedNodeID {
	const hasURI, hasServer = 0x80, 0x40
	mask := d.byte()
	e := ua.ExpandedNodeID{NodeID: ua.NewTwoByteNodeID(0)}
	switch form := ua.NodeIDType(mask &^ (hasURI | hasServer)); form {
	case ua.NodeIDTypeTwoByte:
		e.NodeID = ua.NewTwoByteNodeID(d.byte())
	case ua.NodeIDTypeFourByte:
		e.NodeID = ua.NewFourByteNodeID(d.byte(), uint16(d.unsigned(2)))
	case ua.NodeIDTypeNumeric:
		e.NodeID = ua.NewNumericNodeID(uint16(d.unsigned(2)), d.Uint32())
	case ua.NodeIDTypeString:
		e.NodeID = ua.NewStringNodeID(uint16(d.unsigned(2)), d.Text())
	case ua.NodeIDTypeGUID:
		e.NodeID = ua.NewGUIDNodeID(uint16(d.unsigned(2)), d.guid())
	case ua.NodeIDTypeByteString:
		e.NodeID = ua.NewByteStringNodeID(uint16(d.unsigned(2)), []byte(d.Text()))
	default:
		d.Failf("a node ID of form %d", form)
	}
	if mask&hasURI != 0 {
		e.NamespaceURI = d.Text()
	}
	if mask&hasServer != 0 {
		e.ServerIndex = d.Uint32()
	}
	return e
}

func (d *Decoder) localizedText() (t ua.LocalizedText) {
	t.EncodingMask = d.byte()
	if t.Has(ua.LocalizedTextLocale) {
		t.Locale = d.Text()
	}
	if t.Has(ua.LocalizedTextText) {
		t.Text = d.Text()
	}
	return t
}

func (d *Decoder) skipDiagnostics() {
	mask := d.byte()
	for bit := range 4 { // indexes into the string table
		if mask>>bit&1 != 0 {
			d.take(4)
		}
	}
	if mask&ua.DiagnosticInfoAdditionalInfo != 0 {
		d.Bytes()
	}
	if mask&ua.DiagnosticInfoInnerStatusCode != 0 {
		d.take(4)
	}
	if mask&ua.DiagnosticInfoInnerDiagnosticInfo != 0 {
		d.nested(d.skipDiagnostics)
	}
}

func (d *Decoder) float32() float32 { return math.Float32frombits(d.Uint32()) }
func (d *Decoder) float64() float64 { return math.Float64frombits(d.unsigned(8)) }
