package point

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/taglift/taglift/tag"
)

// Order is the order in which a value's bytes come, A being the most significant.
type Order string

// The byte orders.
const (
	ABCD Order = "ABCD"
	CDAB Order = "CDAB" // the least significant register first
	BADC Order = "BADC" // the bytes of each register swapped
	DCBA Order = "DCBA" // both
)

func orders() []Order { return []Order{ABCD, CDAB, BADC, DCBA} }

// ParseOrder reads the name of a byte order, in either case.
func ParseOrder(text string) (Order, error) {
	if o := Order(strings.ToUpper(text)); slices.Contains(orders(), o) {
		return o, nil
	}
	return ABCD, fmt.Errorf("the byte order is ABCD, CDAB, BADC or DCBA, not %q", text)
}

func (o Order) swapsBytes() bool { return o == BADC || o == DCBA }

// join returns up to four registers as one number.
func (o Order) join(raw []byte) (n uint64) {
	for i := range raw {
		if o == CDAB || o == DCBA {
			i = len(raw) - 2 - i&^1 + i&1
		}
		if o.swapsBytes() {
			i ^= 1
		}
		n = n<<8 | uint64(raw[i])
	}
	return n
}

// Type is a datatype of the tag table.
type Type string

// The types.
const (
	Bool    Type = "bool"
	Int8    Type = "int8"
	Int16   Type = "int16"
	Int32   Type = "int32"
	Int64   Type = "int64"
	Uint8   Type = "uint8"
	Uint16  Type = "uint16"
	Uint32  Type = "uint32"
	Uint64  Type = "uint64"
	Float32 Type = "float32"
	Float64 Type = "float64"
	String  Type = "string"
)

// registers returns how many a value takes, or 0 if the type does not say.
func (t Type) registers() int {
	switch t {
	case Bool, Int8, Uint8, Int16, Uint16:
		return 1
	case Int32, Uint32, Float32:
		return 2
	case Int64, Uint64, Float64:
		return 4
	default:
		return 0
	}
}

// Decode reads the bytes of exactly one value.
func (t Type) Decode(raw []byte, o Order) tag.Value {
	if t == String {
		return tag.String(decodeText(raw, o))
	}
	switch n := o.join(raw); t {
	case Bool:
		return tag.Bool(n != 0)
	case Int8:
		return tag.Int(int64(int8(n)))
	case Uint8:
		return tag.Uint(n & 0xFF)
	case Int16:
		return tag.Int(int64(int16(n)))
	case Int32:
		return tag.Int(int64(int32(n)))
	case Int64:
		return tag.Int(int64(n))
	case Float32:
		return tag.Float32(math.Float32frombits(uint32(n)))
	case Float64:
		return tag.Float64(math.Float64frombits(n))
	default:
		return tag.Uint(n)
	}
}

// decodeText reads UTF-8, or else Latin-1, without its padding. Text runs from
// the first register to the last, whatever the order of a number's registers.
func decodeText(raw []byte, o Order) string {
	text := slices.Clone(raw)
	for i := 0; o.swapsBytes() && i < len(text); i += 2 {
		text[i], text[i+1] = text[i+1], text[i]
	}
	text, _, _ = bytes.Cut(text, []byte{0})
	text = bytes.TrimRight(text, " ")
	if utf8.Valid(text) {
		return string(text)
	}
	runes := make([]rune, len(text))
	for i, c := range text {
		runes[i] = rune(c)
	}
	return string(runes)
}

// words writes registers in hexadecimal, as they came.
func words(raw []byte) string {
	var hex []string
	for word := range slices.Chunk(raw, 2) {
		hex = append(hex, fmt.Sprintf("%X", word))
	}
	return strings.Join(hex, " ")
}

// Numbers reports each way to read a number from the start of raw.
func Numbers(raw []byte, found func(Type, Order, tag.Value)) {
	for _, t := range []Type{Uint16, Int16, Float32, Uint32, Int32, Float64, Uint64, Int64} {
		size, choices := 2*t.registers(), orders()
		if size > len(raw) {
			continue
		}
		if size == 2 {
			choices = []Order{ABCD, BADC}
		}
		for _, o := range choices {
			found(t, o, t.Decode(raw[:size], o))
		}
	}
}

// Describe returns the words of raw, and each way to read a value from its start.
func Describe(raw []byte) string {
	text := "raw " + words(raw)
	Numbers(raw, func(t Type, o Order, value tag.Value) {
		if o == ABCD {
			text += "; " + string(t)
		}
		text += fmt.Sprintf(" %s=%s", o, value)
	})
	return text + fmt.Sprintf("; %s %s=%q %s=%q", String, ABCD, decodeText(raw, ABCD), BADC, decodeText(raw, BADC))
}
