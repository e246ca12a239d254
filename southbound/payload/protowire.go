package payload

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A decoded message takes a few hundred bytes, though it may be sent in two.
const maxMessages = 100_000

// survey walks a payload before it is decoded. It bounds what decoding will
// allocate, and finds the place of an error, which the library does not give.
type survey struct{ messages, values int }

// message surveys b, which starts at the given offset of the payload.
func (s *survey) message(m protoreflect.MessageDescriptor, b []byte, offset, depth int) error {
	s.messages++
	for len(b) > 0 {
		number, wire, length := protowire.ConsumeField(b)
		if length < 0 {
			return fmt.Errorf("byte %d: the field is cut short or malformed", offset)
		}
		if field := m.Fields().ByNumber(number); field != nil {
			if err := s.field(field, wire, b[:length], offset, depth); err != nil {
				return err
			}
		}
		b, offset = b[length:], offset+length
	}
	return nil
}

func (s *survey) field(field protoreflect.FieldDescriptor, wire protowire.Type, b []byte, offset, depth int) error {
	_, _, start := protowire.ConsumeTag(b)
	content := b[start:]
	switch wire {
	case protowire.BytesType:
		content, _ = protowire.ConsumeBytes(content)
		start = len(b) - len(content)
	case protowire.StartGroupType:
		content, _ = protowire.ConsumeGroup(field.Number(), content)
	}
	s.values++
	switch want := wireType(field.Kind()); {
	case wire == protowire.BytesType && want != wire && field.IsList() && field.Message() == nil:
		s.values += packedValues(want, content)
	case wire != want:
		// The library would skip it, and the field would read as its default.
		return fmt.Errorf("byte %d: %s is not sent as %s; is this another message?", offset, field.FullName(), field.Kind())
	}
	switch {
	case s.values > maxNodes:
		return errTooMany
	case field.Message() == nil:
		return nil
	case s.messages >= maxMessages:
		return fmt.Errorf("more than %d Protobuf messages within one", maxMessages)
	case depth+1 == maxDepth:
		return errTooDeep
	}
	return s.message(field.Message(), content, offset+start, depth+1)
}

func packedValues(wire protowire.Type, b []byte) (n int) {
	switch wire {
	case protowire.Fixed32Type:
		return len(b) / 4
	case protowire.Fixed64Type:
		return len(b) / 8
	}
	for _, c := range b {
		if c < 0x80 {
			n++
		}
	}
	return n
}

func wireType(k protoreflect.Kind) protowire.Type {
	switch k {
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		return protowire.Fixed32Type
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return protowire.Fixed64Type
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	}
	return protowire.VarintType
}
