package datatype

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/gopcua/opcua/id"
	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/wire"
	"github.com/taglift/taglift/tag"
)

const (
	maxSteps   = 1 << 21 // the elements and fields that are visited in one value
	maxDecimal = 256     // the bytes of a Decimal
)

// ErrUndescribed is wrapped by the error for a structure whose fields the
// server does not tell.
var ErrUndescribed = errors.New("the server does not describe the structure")

// Leaf is a scalar within a value.
type Leaf struct {
	Member string
	Value  tag.Value
	// Of is the type of the nearest field, or else of the node.
	Of *Type
}

// Flatten visits the scalars of a value of type t. If the value cannot be read,
// the error wraps ErrUndescribed or wire.ErrMalformed, and the leaves so far are
// not to be trusted. Any other error is that of a request.
func (c *Catalog) Flatten(ctx context.Context, v wire.Variant, t *Type, visit func(Leaf)) error {
	f := flattener{ctx: ctx, catalog: c, visit: visit}
	return f.variant(v, t, "", 0)
}

type flattener struct {
	ctx     context.Context
	catalog *Catalog
	visit   func(Leaf)
	steps   int
}

func (f *flattener) variant(v wire.Variant, of *Type, path string, depth int) error {
	if v.Type == ua.TypeIDNull {
		f.visit(Leaf{Member: path, Of: of})
		return nil
	}
	d := wire.NewDecoder(v.Data)
	if !v.IsArray {
		return f.builtin(d, v.Type, of, path, depth)
	}
	return elements(v.Len, v.Dimensions, path, func(path string) error { return f.builtin(d, v.Type, of, path, depth) })
}

// elements calls each with the path of each of n elements. In a matrix, the last
// index changes fastest.
func elements(n int, dimensions []int, path string, each func(path string) error) error {
	for i := range n {
		index, rest := "", i
		for d := len(dimensions) - 1; d > 0; d-- {
			index, rest = "."+strconv.Itoa(rest%dimensions[d])+index, rest/dimensions[d]
		}
		if err := each(join(path, strconv.Itoa(rest)+index)); err != nil {
			return err
		}
	}
	return nil
}

func (f *flattener) builtin(d *wire.Decoder, kind ua.TypeID, of *Type, path string, depth int) error {
	if !f.step(d, depth) {
		return d.Err()
	}
	var err error
	switch kind {
	case ua.TypeIDVariant:
		err = f.variant(d.Variant(), of, path, depth+1)
	case ua.TypeIDDataValue:
		inner := d.DataValue()
		if wire.IsBad(inner.Status) {
			inner.Value = wire.Variant{}
		}
		err = f.variant(inner.Value, of, path, depth+1)
	case ua.TypeIDExtensionObject:
		err = f.object(d.Object(), of, path, depth+1)
	default:
		f.visit(Leaf{path, d.Scalar(kind), of})
	}
	if d.Err() != nil {
		return d.Err()
	}
	return err
}

// step counts one more part of the value, and reports whether to go on.
func (f *flattener) step(d *wire.Decoder, depth int) bool {
	if f.steps++; f.steps > maxSteps || depth > wire.MaxDepth {
		d.Failf("a value with more than %d parts or %d levels", maxSteps, wire.MaxDepth)
	}
	return d.Err() == nil
}

func (f *flattener) object(o wire.Object, of *Type, path string, depth int) error {
	if o.Form == ua.ExtensionObjectEmpty {
		f.visit(Leaf{Member: path, Of: of})
		return nil
	}
	if o.Is(id.Decimal) && len(o.Body) >= 2 && len(o.Body) <= maxDecimal {
		f.visit(Leaf{path, decimal(o.Body), of})
		return nil
	}
	t, err := f.catalog.encodedAs(f.ctx, o.Encoding)
	if err != nil {
		return err
	}
	if t.layout == nil || o.Form != ua.ExtensionObjectBinary {
		return fmt.Errorf("%w with the encoding %s", ErrUndescribed, o.Encoding)
	}
	d := wire.NewDecoder(o.Body)
	if err := f.structure(d, t.layout, path, depth); err != nil {
		return err
	}
	if d.Len() > 0 {
		d.Failf("a structure is %d bytes longer than its description", d.Len())
	}
	return d.Err()
}

func (f *flattener) structure(d *wire.Decoder, l *layout, path string, depth int) error {
	if !f.step(d, depth) {
		return d.Err()
	}
	var selector uint32
	if l.masked || l.union {
		selector = d.Uint32()
	}
	for i, member := range l.fields {
		present := !l.union || selector == uint32(i+1)
		if member.optional {
			present, selector = selector&1 != 0, selector>>1
		}
		if present {
			if err := f.field(d, member, join(path, member.name), depth+1); err != nil {
				return err
			}
		}
	}
	return d.Err()
}

func (f *flattener) field(d *wire.Decoder, member field, path string, depth int) error {
	one := func(path string) error {
		switch t := member.of; {
		case t.layout != nil && !t.abstract:
			return f.structure(d, t.layout, path, depth)
		case t.Builtin == ua.TypeIDNull, t.Builtin == ua.TypeIDExtensionObject && !t.abstract:
			return fmt.Errorf("%w in the field %s", ErrUndescribed, path)
		default:
			return f.builtin(d, t.Builtin, t, path, depth)
		}
	}
	if !f.step(d, depth) {
		return d.Err()
	}
	switch member.dimensions {
	case 0:
		return one(path)
	case 1:
		return elements(d.Count(), nil, path, one)
	}
	dimensions, n := d.Dimensions()
	return elements(n, dimensions, path, one)
}

// decimal spells a Decimal exactly: a scale, and an integer in two's complement,
// both little-endian.
func decimal(body []byte) tag.Value {
	scale, digits := int16(binary.LittleEndian.Uint16(body)), slices.Clone(body[2:])
	slices.Reverse(digits)
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	text := fmt.Sprintf("%de%d", n, -int(scale))
	if scale >= 0 && scale <= maxDecimal {
		exact, _ := new(big.Rat).SetString(text) // It was just made well.
		text = exact.FloatString(int(scale))
	}
	return tag.String(text)
}

func join(path, step string) string {
	if path == "" {
		return step
	}
	return path + "." + step
}
