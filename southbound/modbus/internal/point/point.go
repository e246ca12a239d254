package point

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
	"github.com/taglift/taglift/tag"
)

// Point is a checked tag. Its Address spans all of its registers.
type Point struct {
	Address
	Name  string // the address as the table spells it
	Type  Type
	Order Order
	Every time.Duration
}

// Compile checks a row of the tag table, and returns all that is wrong with it.
func (d Defaults) Compile(row southbound.Tag) (Point, []error) {
	var errs []error
	fail := func(err error) { errs = append(errs, fmt.Errorf("%s: %w", row.Address, err)) }
	address, err := d.Parse(row.Address)
	if err != nil {
		return Point{}, []error{err}
	}
	if address.Count > 1 {
		fail(errors.New("a tag has one address, its first; its datatype says how many registers follow"))
	}
	if row.Member != "" {
		fail(errors.New("a Modbus tag has no member; give each value its own address, and write a bit as hr:5.3"))
	}
	p := Point{Address: address, Name: row.Address, Order: d.Order, Every: row.Every}
	if row.ByteOrder != "" {
		if p.Order, err = ParseOrder(row.ByteOrder); err != nil {
			fail(err)
		}
	}
	if err := p.setType(row); err != nil {
		fail(err)
	} else if p.Count > d.MaxRegisters {
		fail(fmt.Errorf("a value is read in one request, which holds at most %d registers, but this one takes %d", d.MaxRegisters, p.Count))
	} else if p.End() > wire.TableSize {
		fail(fmt.Errorf("its %d registers run past the last address, 65535", p.Count))
	}
	return p, errs
}

// setType sets the type, and the number of registers that it takes.
func (p *Point) setType(row southbound.Tag) error {
	isBit := p.Table.HoldsBits() || p.Bit != NoBit
	p.Type = cmp.Or(Type(row.Datatype), Uint16)
	if isBit && row.Datatype == "" {
		p.Type = Bool
	}
	p.Count = p.Type.registers()
	switch {
	case p.Count == 0 && p.Type != String:
		known := strings.Fields("bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 string")
		return fmt.Errorf("unknown datatype %q%s", row.Datatype, suggest.Hint(row.Datatype, known))
	case isBit && p.Type != Bool:
		return fmt.Errorf("a single bit is a bool, and cannot be read as %s", p.Type)
	case p.Type == String && row.Length < 1:
		return errors.New("a string needs its length, in registers of two characters each")
	case p.Type == String:
		p.Count = row.Length
	case row.Length != 0 && row.Length != p.Count:
		return fmt.Errorf("length is for strings; for several values of %s, give each its own row", p.Type)
	}
	return nil
}

// Value picks the point's value out of the answer to a request that covers it.
func (p Point) Value(r wire.Request, data []byte) tag.Value {
	at := p.Start - r.Start
	if p.Table.HoldsBits() {
		return tag.Bool(wire.Bit(data, at))
	}
	raw := data[2*at : 2*(at+p.Count)]
	if p.Bit != NoBit {
		return tag.Bool(p.Order.join(raw)>>p.Bit&1 != 0)
	}
	return p.Type.Decode(raw, p.Order)
}
