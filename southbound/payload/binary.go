package payload

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// maxOffset is beyond any payload, and keeps sums within 32 bits.
const maxOffset = 1 << 28

type binaryOptions struct {
	Fields    []fieldOptions `yaml:"fields"`
	ByteOrder string         `yaml:"byte_order"`
	Size      int            `yaml:"size"`
}

type fieldOptions struct {
	Name      string `yaml:"name"`
	Datatype  string `yaml:"datatype"`
	Offset    *int   `yaml:"offset"` // default: after the field before
	Length    int    `yaml:"length"`
	Bit       *int   `yaml:"bit"`
	ByteOrder string `yaml:"byte_order"`
}

// binaryFormat has fields at fixed places. With none, the payload is one value.
type binaryFormat struct {
	fields      []binaryField
	names       []string
	whole       string // the column that takes all of a payload without fields, if any
	least, size int    // the bytes that the fields need; the exact length, or 0
}

type binaryField struct {
	datatype, order string
	from, to        int
	bit             *int
}

func (o *binaryOptions) format(options southbound.Options) format {
	f := &binaryFormat{size: o.Size}
	checkByteOrder(o.ByteOrder, "binary.byte_order", options)
	next := 0
	for i, each := range o.Fields {
		field := each.field(fmt.Sprintf("binary.fields.%d", i), next, options)
		field.order = cmp.Or(each.ByteOrder, o.ByteOrder, "ABCD")
		f.fields, f.names = append(f.fields, field), append(f.names, each.Name)
		f.least, next = max(f.least, field.to), min(field.to, maxOffset)
	}
	if name, ok := repeated(f.names); ok {
		options.Errorf("binary.fields", "%q is given twice", name)
	}
	if o.Size != 0 && o.Size < f.least {
		options.Errorf("binary.size", "must be at least %d, for the fields", f.least)
	}
	return f
}

func (o fieldOptions) field(key string, offset int, options southbound.Options) binaryField {
	if o.Name == "" {
		options.Errorf(key, "needs a name")
	}
	checkByteOrder(o.ByteOrder, key+".byte_order", options)
	if o.Offset != nil {
		if offset = *o.Offset; offset < 0 || offset > maxOffset {
			options.Errorf(key+".offset", "must be from 0 to %d", maxOffset)
		}
	}
	size := sizeOf(o.Datatype)
	switch {
	case o.Datatype == "string" || o.Datatype == "bytes":
		if size = o.Length; size < 1 || size > maxOffset {
			options.Errorf(key+".length", "must give the field's bytes, from 1 to %d", maxOffset)
		}
	case size == 0:
		options.Errorf(key+".datatype", "must be bool, int8 to int64, uint8 to uint64, float32, float64, string or bytes")
	case o.Length != 0:
		options.Errorf(key+".length", "is only for a string or bytes")
	}
	if bits := 8 * sizeOf(o.Datatype); o.Bit != nil && (*o.Bit < 0 || *o.Bit >= bits || o.Datatype[0] == 'f') {
		options.Errorf(key+".bit", "must be a bit of an integer or a bool, counted from 0")
	}
	return binaryField{datatype: o.Datatype, from: offset, to: offset + size, bit: o.Bit}
}

func checkByteOrder(order, key string, options southbound.Options) {
	if !slices.Contains([]string{"", "ABCD", "DCBA", "CDAB", "BADC"}, order) {
		options.Errorf(key, "must be ABCD (big-endian), DCBA (little-endian), CDAB or BADC")
	}
}

func (f *binaryFormat) check(p pointer) error {
	switch {
	case f.whole != "":
		return nil
	case f.fields == nil:
		return textFormat{}.check(p)
	case len(p) != 1:
		return errors.New("a binary payload is addressed by one field, as in /name")
	case !slices.Contains(f.names, p[0]):
		return fmt.Errorf("there is no field %q%s", p[0], suggest.Hint(p[0], f.names))
	}
	return nil
}

func (f *binaryFormat) parse(d *Decoder, payload []byte) error {
	switch {
	case len(payload) == 0:
		return nil
	case f.size != 0 && len(payload) != f.size:
		return fmt.Errorf("the payload has %d bytes, and not %d", len(payload), f.size)
	case len(payload) < f.least:
		i := slices.IndexFunc(f.fields, func(field binaryField) bool { return field.to > len(payload) })
		return fmt.Errorf("the payload ends after %d bytes, but the field %q needs %d", len(payload), f.names[i], f.fields[i].to)
	case f.whole != "":
		d.add(kindObject, span{}, span{})
		d.addTyped(keep(&d.tree, f.whole), tag.Bytes(payload), nil)
		d.close(root)
		return nil
	case f.fields == nil:
		d.addTyped(span{}, tag.Bytes(payload), nil)
		return nil
	}
	d.add(kindObject, span{}, span{})
	for i, field := range f.fields {
		d.addTyped(keep(&d.tree, f.names[i]), field.read(payload[field.from:field.to]), nil)
	}
	d.close(root)
	return nil
}

func (f *binaryField) read(b []byte) tag.Value {
	switch f.datatype {
	case "string":
		if text, _, _ := bytes.Cut(b, []byte{0}); utf8.Valid(text) {
			return tag.String(string(text))
		}
		return tag.Bytes(b)
	case "bytes":
		return tag.Bytes(b)
	}
	bits, spare := reorder(b, f.order), 64-8*len(b)
	switch {
	case f.bit != nil:
		return tag.Bool(bits>>*f.bit&1 != 0)
	case f.datatype == "bool":
		return tag.Bool(bits != 0)
	case f.datatype == "float32":
		return tag.Float32(math.Float32frombits(uint32(bits)))
	case f.datatype == "float64":
		return tag.Float64(math.Float64frombits(bits))
	case f.datatype[0] == 'u':
		return tag.Uint(bits)
	}
	return tag.Int(int64(bits) << spare >> spare)
}

// reorder reads 1, 2, 4 or 8 bytes as an unsigned number.
func reorder(b []byte, order string) uint64 {
	flip := 0 // the bits of a byte's index that the order inverts
	switch order {
	case "BADC":
		flip = 1
	case "CDAB":
		flip = 6
	case "DCBA":
		flip = 7
	}
	var word [8]byte
	for i := range b {
		word[8-len(b)+i] = b[(i^flip)&(len(b)-1)]
	}
	return binary.BigEndian.Uint64(word[:])
}

// sizeOf returns the bytes that a datatype takes, or 0 if that is not fixed.
func sizeOf(datatype string) int {
	switch datatype {
	case "bool", "int8", "uint8":
		return 1
	case "int16", "uint16":
		return 2
	case "int32", "uint32", "float32":
		return 4
	case "int64", "uint64", "float64":
		return 8
	}
	return 0
}
