package payload

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/taglift/taglift/tag"
)

// MaxName is the length in bytes of the longest name of a metric, a member or
// a column.
const MaxName = 1024

// Member is one scalar within a metric's value.
type Member struct {
	Name  string // "" for a scalar, an index in an array, "row.column" in a data set
	Value tag.Value
}

// Values appends the metric's value, read as type t, to members. It is not for
// templates, whose members are metrics in their own right.
func (m *Metric) Values(members []Member, t Type) ([]Member, error) {
	switch {
	case m.table != nil && (t == DataSet || t == Unknown):
		return m.table.cells(members)
	case m.table != nil:
		return nil, fmt.Errorf("%v cannot be sent as a data set", t)
	case m.Template != nil:
		return nil, fmt.Errorf("%v cannot be sent as a template", t)
	case t.isArray() && m.scalar.carrier == bytesValue:
		return elements(members, t.element(), m.scalar.text)
	}
	value, err := m.scalar.as(t)
	return append(members, Member{Value: value}), err
}

// Integer returns the bits of the metric's value, if that is an integer.
func (m *Metric) Integer() (uint64, bool) { return m.scalar.bits, m.scalar.isInteger() }

// Step checks a name, and returns it as one step of a member's path: a "\"
// goes before each "." and "\", so that no two members share a path.
func Step(name string) (string, error) {
	if err := CheckName(name); err != nil {
		return "", err
	}
	return strings.ReplaceAll(strings.ReplaceAll(name, `\`, `\\`), ".", `\.`), nil
}

// CheckName says why a name cannot be used, or returns nil.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is missing")
	case len(name) > MaxName:
		return fmt.Errorf("the name is longer than %d bytes", MaxName)
	case !utf8.ValidString(name):
		return errors.New("the name is not UTF-8")
	}
	return nil
}

func (s scalar) isInteger() bool { return s.carrier == intValue || s.carrier == longValue }

// as gives the scalar a type. Encoders disagree on which field holds an integer
// and on how far its sign extends, so only the declared width is believed.
// Without a type, an integer is refused: its sign would be a guess.
func (s scalar) as(t Type) (tag.Value, error) {
	switch c := s.carrier; {
	case s.isInteger() && t >= Int8 && t <= UInt64:
		size, _ := t.packing()
		if c == intValue {
			size = min(size, 4)
		}
		spare := 64 - 8*size
		if t <= Int64 {
			return tag.Int(int64(s.bits<<spare) >> spare), nil
		}
		return tag.Uint(s.bits << spare >> spare), nil
	case c == longValue && t == DateTime:
		at := time.UnixMilli(int64(s.bits)).UTC()
		if at.Year() < 1 || at.Year() > 9999 {
			return tag.Value{}, fmt.Errorf("the DateTime %d is not within the years 1 to 9999", int64(s.bits))
		}
		return tag.Time(at), nil
	case c == floatValue && (t == Float || t == Double || t == Unknown):
		return tag.Float32(math.Float32frombits(uint32(s.bits))), nil
	case c == doubleValue && (t == Float || t == Double || t == Unknown):
		return tag.Float64(math.Float64frombits(s.bits)), nil
	case c == booleanValue && (t == Boolean || t == Unknown):
		return tag.Bool(s.bits != 0), nil
	case c == stringValue && (t == String || t == Text || t == UUID || t == Unknown):
		if !utf8.ValidString(s.text) {
			return tag.Value{}, errors.New("the text is not UTF-8")
		}
		return tag.String(s.text), nil
	case c == bytesValue && (t == Bytes || t == File):
		return tag.Bytes([]byte(s.text)), nil
	case t == Unknown:
		return tag.Value{}, fmt.Errorf("%v cannot be read without a data type", c)
	}
	return tag.Value{}, fmt.Errorf("%v cannot be sent as %v", t, s.carrier)
}

// elements appends the elements of an array of t.
func elements(members []Member, t Type, packed string) ([]Member, error) {
	n, next, err := unpack(t, packed)
	if err != nil {
		return nil, err
	}
	if n > MaxArray {
		return nil, fmt.Errorf("the array has more than %d elements", MaxArray)
	}
	for i := range int(n) {
		value, err := next(i).as(t)
		if err != nil {
			return nil, fmt.Errorf("element %d: %w", i, err)
		}
		members = append(members, Member{strconv.Itoa(i), value})
	}
	return members, nil
}

// unpack returns an array's length, and a function that returns its elements
// when it is called with each index in turn.
func unpack(t Type, packed string) (n int64, next func(i int) scalar, err error) {
	switch t {
	case Boolean:
		if len(packed) < 4 {
			return 0, nil, errors.New("the BooleanArray lacks its count")
		}
		n, packed = int64(littleEndian(packed[:4])), packed[4:]
		if n > 8*int64(len(packed)) {
			return 0, nil, fmt.Errorf("the BooleanArray has %d bytes for %d elements", len(packed), n)
		}
		return n, func(i int) scalar {
			return scalar{carrier: booleanValue, bits: uint64(packed[i/8] >> (7 - i%8) & 1)}
		}, nil
	case String:
		if packed != "" && packed[len(packed)-1] != 0 {
			return 0, nil, errors.New("the StringArray does not end in a NUL")
		}
		return int64(strings.Count(packed, "\x00")), func(int) scalar {
			s := scalar{carrier: stringValue}
			s.text, packed, _ = strings.Cut(packed, "\x00")
			return s
		}, nil
	}
	size, c := t.packing()
	if len(packed)%size != 0 {
		return 0, nil, fmt.Errorf("the %vArray has %d bytes, which is no multiple of %d", t, len(packed), size)
	}
	return int64(len(packed) / size), func(i int) scalar {
		return scalar{carrier: c, bits: littleEndian(packed[i*size:][:size])}
	}, nil
}

func littleEndian(s string) uint64 {
	var b [8]byte
	copy(b[:], s)
	return binary.LittleEndian.Uint64(b[:])
}

// cells appends a data set's cells, row by row. An empty cell has no value.
func (d *dataSet) cells(members []Member) ([]Member, error) {
	if len(d.types) != len(d.columns) {
		return nil, fmt.Errorf("the data set has %d types for %d columns", len(d.types), len(d.columns))
	}
	steps, seen := make([]string, len(d.columns)), map[string]bool{}
	for i, column := range d.columns {
		var err error
		if steps[i], err = Step(column); err != nil {
			return nil, fmt.Errorf("column %d: %w", i+1, err)
		}
		if seen[column] {
			return nil, fmt.Errorf("the data set has two columns named %q", column)
		}
		seen[column] = true
	}
	names := 0 // A column's name is repeated in every row.
	for r, row := range d.rows {
		if len(row) != len(d.columns) {
			return nil, fmt.Errorf("row %d has %d cells for %d columns", r, len(row), len(d.columns))
		}
		for i, cell := range row {
			member := Member{Name: strconv.Itoa(r) + "." + steps[i]}
			if names += len(member.Name); names > MaxSize {
				return nil, fmt.Errorf("the names of the data set's cells take more than %d MiB", MaxSize>>20)
			}
			if cell.carrier != noValue {
				var err error
				if member.Value, err = cell.as(d.types[i]); err != nil {
					return nil, fmt.Errorf("row %d, column %q: %w", r, d.columns[i], err)
				}
			}
			members = append(members, member)
		}
	}
	return members, nil
}
