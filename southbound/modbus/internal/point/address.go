// Package point says where a Modbus value is, and how its registers are read
// as a number or a text.
package point

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/taglift/taglift/southbound/modbus/internal/wire"
)

// maxRTUUnit is the highest unit on a serial line, where 0 is the broadcast.
const maxRTUUnit = 247

// NoBit is the Bit of an address that names whole registers.
const NoBit = -1

// Address is a parsed address or range. Count is 1 unless it was a range.
type Address struct {
	wire.Request
	Bit int // 0 is a register's least significant
}

// Defaults is what a source says about all of its addresses.
type Defaults struct {
	Unit         uint8
	RTU          bool
	Order        Order
	MaxRegisters int // in one request
}

var (
	addressForm = regexp.MustCompile(`^(?:(\d+)/)?([a-zA-Z]+):(\d+)(?:\.(\d+)|-(\d+))?$`)
	numberForm  = regexp.MustCompile(`^(\d+/)?(?:([0134])[xX]:?)?(\d+)(\.\d+)?$`)
)

// CheckUnit returns an error if no device can have the given unit number.
func (d Defaults) CheckUnit(unit int) error {
	switch {
	case d.RTU && (unit < 1 || unit > maxRTUUnit):
		return fmt.Errorf("an RTU unit is from 1 to %d", maxRTUUnit)
	case unit < 0 || unit > 255:
		return errors.New("a unit is from 0 to 255")
	}
	return nil
}

// Parse reads an address such as hr:0, 7/hr:5.3, or a range such as hr:0-19.
func (d Defaults) Parse(text string) (Address, error) {
	m := addressForm.FindStringSubmatch(text)
	if m == nil {
		return Address{}, fmt.Errorf("%q is not a Modbus address; %s", text, advise(text))
	}
	a := Address{Request: wire.Request{Unit: d.Unit, Start: number(m[3]), Count: 1}, Bit: NoBit}
	for t := wire.Coils; t <= wire.InputRegisters; t++ {
		if strings.EqualFold(m[2], t.String()) {
			a.Table = t
		}
	}
	if m[1] != "" {
		if err := d.CheckUnit(number(m[1])); err != nil {
			return a, fmt.Errorf("%s: %w", text, err)
		}
		a.Unit = uint8(number(m[1]))
	}
	if m[4] != "" {
		a.Bit = number(m[4])
	}
	if m[5] != "" {
		a.Count = number(m[5]) - a.Start + 1
	}
	switch {
	case a.Table == 0:
		return a, fmt.Errorf("%s: the table is hr (holding registers), ir (input registers), co (coils) or di (discrete inputs)", text)
	case a.Start >= wire.TableSize || a.End() > wire.TableSize:
		return a, fmt.Errorf("%s: addresses are from 0 to 65535%s", text, a.ManualHint())
	case a.Count < 1:
		return a, fmt.Errorf("%s: the range ends before it starts", text)
	case a.Bit != NoBit && a.Table.HoldsBits():
		return a, fmt.Errorf("%s: %v is a single bit already", text, a.Request)
	case a.Bit > 15:
		return a, fmt.Errorf("%s: a register's bits are from 0 (least significant) to 15", text)
	}
	return a, nil
}

// ManualHint ends an error about an address, such as hr:40001, whose number
// seems to be copied from a manual. It is "" for other addresses.
func (a Address) ManualHint() string {
	if usual, ok := fromManual(strconv.Itoa(a.Start)); ok && usual.Table == a.Table {
		return fmt.Sprintf("; a manual's %d is usually %v", a.Start, usual)
	}
	return ""
}

// number reads digits, and gives a number beyond every limit if they are many.
func number(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 24) // It saturates.
	return int(n)
}

// advise says what to write instead of text.
func advise(text string) string {
	if m := numberForm.FindStringSubmatch(text); m != nil {
		digits := m[3]
		if m[2] != "" { // Such as 4x0001.
			digits = fmt.Sprintf("%s%05d", m[2], number(digits))
		}
		if usual, ok := fromManual(digits); ok {
			return fmt.Sprintf("in a manual it usually means %s%v%s, but vendors differ, so check the value with `gateway browse`",
				m[1], usual, m[4])
		}
	}
	return "write the table and the wire address, from 0, such as hr:0, ir:70, co:4, di:4, hr:5.3 (a bit) or 7/hr:0 (unit 7)"
}

// fromManual reads the five or six digits with which manuals name a table and
// count its entries from 1.
func fromManual(digits string) (wire.Request, bool) {
	if len(digits) != 5 && len(digits) != 6 {
		return wire.Request{}, false
	}
	table, ok := map[byte]wire.Table{
		'0': wire.Coils, '1': wire.DiscreteInputs, '3': wire.InputRegisters, '4': wire.HoldingRegisters,
	}[digits[0]]
	n := number(digits[1:])
	return wire.Request{Table: table, Start: n - 1, Count: 1}, ok && n >= 1 && n <= wire.TableSize
}
