package value

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/taglift/taglift/tag"
)

// States names the values of an enumeration, or the bits of a word.
type States struct {
	values map[int64]string
	bits   map[int]string
}

// NamedStates returns the states of an enumeration, or nil if it has none.
func NamedStates(names map[int64]string) *States {
	if len(names) == 0 {
		return nil
	}
	return &States{values: names}
}

// ParseStates reads "0=Off; 1=On" or "bit0=Jam; bit3=Hot". For "none" it
// returns nil.
func ParseStates(text string) (*States, error) {
	if strings.EqualFold(text, "none") {
		return nil, nil
	}
	s := &States{values: map[int64]string{}, bits: map[int]string{}}
	separators := ";|\n"
	if !strings.ContainsAny(text, separators) && strings.Count(text, "=") > 1 {
		separators = ","
	}
	for _, pair := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		key, name, _ := strings.Cut(pair, "=")
		key, name = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(name)
		if key == "" && name == "" {
			continue
		}
		number, isBit := strings.CutPrefix(key, "bit")
		n, err := parseState(strings.TrimSpace(number))
		if err != nil || name == "" || isBit && (n < 0 || n > 63) {
			return nil, fmt.Errorf(`%q is not a state; write them as "0=Off; 1=On" or as "bit0=Jam; bit3=Hot"`, strings.TrimSpace(pair))
		}
		if isBit && s.bits[int(n)] != "" || !isBit && s.values[n] != "" {
			return nil, fmt.Errorf("%s is named twice", key)
		}
		if isBit {
			s.bits[int(n)] = name
		} else {
			s.values[n] = name
		}
	}
	return s, nil
}

func parseState(text string) (int64, error) {
	if hex, ok := strings.CutPrefix(text, "0x"); ok {
		return strconv.ParseInt(hex, 16, 64)
	}
	return strconv.ParseInt(strings.NewReplacer("false", "0", "true", "1").Replace(text), 10, 64)
}

// apply leaves a value that has no name as it is.
func (s *States) apply(v tag.Value) tag.Value {
	n, ok := asNumber(v)
	if !ok {
		n = v
	}
	if n, ok = asInteger(n); !ok {
		return v
	}
	if name := s.values[n.Int()]; name != "" && n.Kind() == tag.KindInt {
		return tag.String(name)
	}
	if len(s.bits) == 0 {
		return v
	}
	var names []string
	for word := s.word(n); word != 0; word &= word - 1 {
		bit := bits.TrailingZeros64(word)
		if name := s.bits[bit]; name != "" {
			names = append(names, name)
		} else {
			names = append(names, "bit"+strconv.Itoa(bit))
		}
	}
	return tag.String(strings.Join(names, ", "))
}

// word returns an integer's bits. A negative one is taken to be of 16, 32 or 64
// bits, the fewest that hold it and every named bit.
func (s *States) word(n tag.Value) uint64 {
	if n.Kind() != tag.KindInt || n.Int() >= 0 {
		return n.Uint()
	}
	needed := bits.Len64(^n.Uint()) + 1
	for bit := range s.bits {
		needed = max(needed, bit+1)
	}
	width := 16
	for width < needed {
		width *= 2
	}
	return n.Uint() << (64 - width) >> (64 - width)
}
