package payload

import "strconv"

// Type is a Sparkplug data type.
type Type uint32

// The data types, numbered as on the wire.
const (
	Unknown Type = iota
	Int8
	Int16
	Int32
	Int64
	UInt8
	UInt16
	UInt32
	UInt64
	Float
	Double
	Boolean
	String
	DateTime
	Text
	UUID
	DataSet
	Bytes
	File
	TemplateType
	PropertySet
	PropertySetList
	Int8Array
	Int16Array
	Int32Array
	Int64Array
	UInt8Array
	UInt16Array
	UInt32Array
	UInt64Array
	FloatArray
	DoubleArray
	BooleanArray
	StringArray
	DateTimeArray
)

// String returns the specification's name for the type.
func (t Type) String() string {
	names := [...]string{
		"Unknown", "Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32", "UInt64", "Float", "Double",
		"Boolean", "String", "DateTime", "Text", "UUID", "DataSet", "Bytes", "File", "Template",
		"PropertySet", "PropertySetList",
	}
	switch {
	case t < Int8Array:
		return names[t]
	case t.isArray():
		return names[t.element()] + "Array"
	}
	return "type " + strconv.FormatUint(uint64(t), 10)
}

// HasMembers reports whether a value of the type is made of others.
func (t Type) HasMembers() bool { return t.isArray() || t == DataSet || t == TemplateType }

func (t Type) isArray() bool { return t >= Int8Array && t <= DateTimeArray }

// element returns the type of an array's elements.
func (t Type) element() Type { return t - Int8Array + Int8 }

// packing returns the size of a number in an array, and its usual carrier.
func (t Type) packing() (size int, c carrier) {
	switch t {
	case Int8, UInt8:
		return 1, intValue
	case Int16, UInt16:
		return 2, intValue
	case Int32, UInt32:
		return 4, intValue
	case Float:
		return 4, floatValue
	case Double:
		return 8, doubleValue
	}
	return 8, longValue
}
