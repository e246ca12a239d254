package segment

import (
	"encoding/binary"
	"math"
)

// The columns of a frame's body. Their numbers are stored. A reader skips those
// that it does not know, so a later release may add some.
const (
	// For the frame.
	colUnits = iota + 1 // the units of colReceived and colTime
	colNote

	// For each message.
	colSource
	colReceived
	colReadings
	colQuads

	// For each reading.
	colSeries
	colTime
	colForm
	colNumber
	colState
	colStatus
	colSpan

	// Bytes, in the order in which the rows call for them.
	colText
	colTerms

	columnCount
)

// columnWriter builds a column. One of integers holds signed varints, in which
// a 0 is followed by the number of further zeros, and trailing zeros are left
// out. Most columns hold differences from a prediction, and so are nearly empty.
type columnWriter struct {
	data  []byte
	zeros uint64
}

func (c *columnWriter) add(n int64) {
	if n == 0 {
		c.zeros++
		return
	}
	if c.zeros > 0 {
		c.data = binary.AppendUvarint(append(c.data, 0), c.zeros-1)
		c.zeros = 0
	}
	c.data = binary.AppendVarint(c.data, n)
}

// addChange adds the difference between n and *last, and updates that.
func (c *columnWriter) addChange(last *int64, n int64) {
	c.add(n - *last)
	*last = n
}

type columnReader struct {
	input
	zeros uint64
}

func (c *columnReader) next() int64 {
	if c.zeros > 0 {
		c.zeros--
		return 0
	}
	if len(c.rest) == 0 {
		c.zeros = math.MaxUint64
		return 0
	}
	u := c.uint()
	if u == 0 {
		c.zeros = c.uint()
	}
	return int64(u>>1) ^ -int64(u&1)
}

// nextChange undoes addChange.
func (c *columnReader) nextChange(last *int64) int64 {
	*last += c.next()
	return *last
}

// timeUnits are the units of a column of times, in nanoseconds.
var timeUnits = [...]int64{1e9, 1e6, 1e3, 1}

// refine returns the first unit from the given one on that divides t.
func refine(unit int, t int64) int {
	for t%timeUnits[unit] != 0 {
		unit++
	}
	return unit
}
