// Package tag defines what a source reads from a plant: typed values with a
// time and a quality.
package tag

import "time"

// Quality says how far a reading can be trusted. The numbers are stored, and
// never change.
type Quality uint8

// The qualities.
const (
	Good      Quality = iota
	Uncertain         // usable, with a doubt that the device or the gateway raised
	Bad               // the device says that the value is wrong or missing
	Stale             // no longer being updated
)

// String returns the quality's name.
func (q Quality) String() string {
	switch q {
	case Good:
		return "Good"
	case Uncertain:
		return "Uncertain"
	case Stale:
		return "Stale"
	}
	return "Bad"
}

// Reading is one value of one tag, as its source gave it.
type Reading struct {
	// Address is where the source found the value. For a tag that the source
	// was asked for, it is the address exactly as it was asked.
	Address string
	// Member is the array index or structure field within Address, with "."
	// between levels, and "" for a scalar. Each member is a tag of its own.
	Member string
	// Value is zero where the device gave none.
	Value Value
	// Time is the device's time for the value, and zero where it gave none.
	Time    time.Time
	Quality Quality
	// Status is the protocol's own status code, and 0 where it has none.
	Status uint32
	// Historical marks backfill, which is never the tag's current value.
	Historical bool
	// Meta is what the device says about the tag, or nil. Readings share it,
	// so a source makes a new one instead of changing it.
	Meta *Meta
}

// Meta is a device's description of a tag. Any field may be empty, and the tag
// table and the rules override each.
type Meta struct {
	Name   string           // a "/"-separated name within the source, where addresses are unreadable
	Label  string           // a description for people
	Asset  string           // a "/"-separated path
	Unit   string           // a symbol or a name, or "unece:CEL" for a UNECE code
	States map[int64]string // the names of an enumeration's values
}

// Property is a named text that came with a payload, such as its content type.
type Property struct{ Name, Value string }
