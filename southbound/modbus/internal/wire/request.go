// Package wire is a Modbus client that can only read. It speaks Modbus TCP, and
// RTU on a serial port or through TCP, and never takes a late reply for the
// answer to another request.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"
)

// Table is one of a device's four address spaces. Its number is the function
// code that reads it.
type Table uint8

// The tables.
const (
	Coils Table = iota + 1
	DiscreteInputs
	HoldingRegisters
	InputRegisters
)

// The protocol's limits.
const (
	TableSize    = 1 << 16
	MaxRegisters = 125  // in one request
	MaxBits      = 2000 // in one request
)

// exceptionFlag is set in the function code of a refusal.
const exceptionFlag = 0x80

// HoldsBits reports whether the table holds bits rather than registers.
func (t Table) HoldsBits() bool { return t <= DiscreteInputs }

// String returns the table's prefix in an address.
func (t Table) String() string { return [...]string{"", "co", "di", "hr", "ir"}[t] }

// Request asks one unit for a run of registers or bits.
type Request struct {
	Unit         uint8
	Table        Table
	Start, Count int
}

// End returns the first address after the run.
func (r Request) End() int { return r.Start + r.Count }

// String returns the run as a range such as hr:0-3, without its unit.
func (r Request) String() string {
	if r.Count == 1 {
		return fmt.Sprintf("%v:%d", r.Table, r.Start)
	}
	return fmt.Sprintf("%v:%d-%d", r.Table, r.Start, r.End()-1)
}

// size returns the number of data bytes in the answer.
func (r Request) size() int {
	if r.Table.HoldsBits() {
		return (r.Count + 7) / 8
	}
	return 2 * r.Count
}

// appendTo appends the unit and the PDU, which every framing has in common.
func (r Request) appendTo(b []byte) []byte {
	b = append(b, r.Unit, byte(r.Table))
	b = binary.BigEndian.AppendUint16(b, uint16(r.Start))
	return binary.BigEndian.AppendUint16(b, uint16(r.Count))
}

// headSize is the length of a reply's unit, function, and size or exception.
const headSize = 3

// replySize returns the length of a reply that starts with head, from its unit
// to the end of its PDU, or 0 if it cannot be a reply to r.
func (r Request) replySize(head []byte) int {
	switch {
	case len(head) < headSize || head[0] != r.Unit:
		return 0
	case head[1] == byte(r.Table)|exceptionFlag:
		return headSize
	case head[1] == byte(r.Table) && int(head[2]) == r.size():
		return headSize + r.size()
	}
	return 0
}

// Bit returns one bit of the data that answers a request for bits.
func Bit(data []byte, i int) bool { return data[i/8]>>(i%8)&1 != 0 }

// Exception is a device's refusal of a request.
type Exception uint8

// The exceptions that the protocol defines.
const (
	IllegalFunction Exception = 1
	IllegalAddress  Exception = 2
	IllegalValue    Exception = 3
	DeviceFailure   Exception = 4
	Acknowledge     Exception = 5
	DeviceBusy      Exception = 6
	MemoryParity    Exception = 8
	NoGatewayPath   Exception = 10
	TargetSilent    Exception = 11
)

func (e Exception) Error() string {
	meaning, ok := map[Exception]string{
		IllegalFunction: "the device does not have this table",
		IllegalAddress:  "the device does not have this address",
		IllegalValue:    "the device does not accept a request of this length",
		DeviceFailure:   "the device failed to get the value",
		Acknowledge:     "the device is still working",
		DeviceBusy:      "the device is busy",
		MemoryParity:    "the device's memory is faulty",
		NoGatewayPath:   "the Modbus gateway has no path to the unit",
		TargetSilent:    "the unit does not answer the Modbus gateway",
	}[e]
	if !ok {
		meaning = "the vendor's own"
	}
	return fmt.Sprintf("exception %d (%s)", uint8(e), meaning)
}

// Passing reports whether the device is only occupied, whatever it is asked.
func (e Exception) Passing() bool { return e == Acknowledge || e == DeviceBusy }

// Timeout is the error of a request that got no answer.
type Timeout struct {
	After   time.Duration
	Late    bool // the unit answered an earlier request meanwhile
	Garbled bool // bytes came that were no reply
}

func (t *Timeout) Error() string {
	text := fmt.Sprintf("no answer within %v", t.After)
	switch {
	case t.Late:
		return text + ", only a late one to an earlier request"
	case t.Garbled:
		return text + ", only bytes that make no sense"
	}
	return text
}

// Silent reports whether err means that the link works but the unit did not
// answer: a Timeout, or a Modbus gateway's word for one.
func Silent(err error) bool {
	_, timedOut := errors.AsType[*Timeout](err)
	return timedOut || errors.Is(err, NoGatewayPath) || errors.Is(err, TargetSilent)
}

// Refusal returns the exception with which the unit itself answered, if it did.
func Refusal(err error) (Exception, bool) {
	e, ok := errors.AsType[Exception](err)
	return e, ok && !Silent(err)
}

// Broken reports whether err is a failure of the link, or the end of a context.
func Broken(err error) bool {
	_, refused := Refusal(err)
	return err != nil && !refused && !Silent(err)
}
