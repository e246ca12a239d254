package payload

import (
	"fmt"
	"math"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// A key is a field's number and wire type, as in 4<<3|varint. A known number
// with another wire type is an unknown field, as it is to any Protobuf reader.
const (
	varint    = uint64(protowire.VarintType)
	delimited = uint64(protowire.BytesType)
)

// field is one field of a Protobuf message.
type field struct {
	key   uint64
	bits  uint64 // of a number
	bytes []byte // of a delimited field
}

// eachField calls visit for the fields of a message, until one call fails.
func eachField(b []byte, visit func(field) error) error {
	for len(b) > 0 {
		number, wireType, n := protowire.ConsumeTag(b)
		if n < 0 {
			return fmt.Errorf("not Protobuf: %w", protowire.ParseError(n))
		}
		b = b[n:]
		f := field{key: protowire.EncodeTag(number, wireType)}
		switch wireType {
		case protowire.VarintType:
			f.bits, n = protowire.ConsumeVarint(b)
		case protowire.Fixed64Type:
			f.bits, n = protowire.ConsumeFixed64(b)
		case protowire.Fixed32Type:
			var bits uint32
			bits, n = protowire.ConsumeFixed32(b)
			f.bits = uint64(bits)
		case protowire.BytesType:
			f.bytes, n = protowire.ConsumeBytes(b)
		default:
			return fmt.Errorf("field %d has wire type %d, which Sparkplug does not use", number, wireType)
		}
		if n < 0 {
			return fmt.Errorf("field %d: %w", number, protowire.ParseError(n))
		}
		b = b[n:]
		if err := visit(f); err != nil {
			return err
		}
	}
	return nil
}

// countFields returns how many fields a message has before any damage.
func countFields(b []byte) (n int) {
	_ = eachField(b, func(field) error { n++; return nil })
	return n
}

// scalar returns the field's value if it is one of the six scalar fields, which
// its message numbers from first.
func (f field) scalar(first protowire.Number) (scalar, bool) {
	wireTypes := [...]protowire.Type{
		protowire.VarintType, protowire.VarintType, protowire.Fixed32Type,
		protowire.Fixed64Type, protowire.VarintType, protowire.BytesType,
	}
	number, wireType := protowire.DecodeTag(f.key)
	i := int(number - first)
	if i < 0 || i >= len(wireTypes) || wireType != wireTypes[i] {
		return scalar{}, false
	}
	return scalar{carrier: intValue + carrier(i), bits: f.bits, text: string(f.bytes)}, true
}

// time reads epoch milliseconds. Zero is a device without a clock, and a time
// after 2262 one that counts in some other unit; neither is a time.
func (f field) time() time.Time {
	if f.bits == 0 || f.bits > math.MaxInt64/uint64(time.Millisecond) {
		return time.Time{}
	}
	return time.UnixMilli(int64(f.bits)).UTC()
}
