// Package payload reads Sparkplug B payloads.
//
// Reading takes two steps, because a data message may leave a metric's type to
// the birth: Decode undoes the wire format, and Metric.Values applies a type.
package payload

import (
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// Limits on one payload.
const (
	MaxSize  = 16 << 20 // bytes, as sent and once inflated
	MaxDepth = 16       // templates within templates
	MaxItems = 250_000  // metrics, parameters, and the columns, rows and cells of data sets
	MaxArray = 65_536   // elements of one array
)

// Payload is a decoded message. It shares no memory with its wire form.
type Payload struct {
	Time    time.Time // of sending; zero if absent or unusable
	Seq     uint8
	HasSeq  bool
	Metrics []Metric
}

// Metric is a metric, or a template's member or parameter.
type Metric struct {
	Name        string
	Alias       uint64
	Time        time.Time // of capture; zero if absent or unusable
	Type        Type      // Unknown if absent
	Unit        string
	Description string
	Quality     uint32

	HasAlias, HasQuality, HasProperties bool
	Historical, Transient, Null         bool

	// At most one of these is set.
	Template *Template
	table    *dataSet
	scalar   scalar
}

// HasValue reports whether the metric carries a value of any kind.
func (m *Metric) HasValue() bool {
	return m.Template != nil || m.table != nil || m.scalar.carrier != noValue
}

// Template is the definition of a structure, or an instance of one.
type Template struct {
	Ref          string // an instance's definition
	IsDefinition bool
	Metrics      []Metric
	Parameters   []Metric
}

type dataSet struct {
	columns []string
	types   []Type
	rows    [][]scalar
}

// scalar is a value as it travels, before a Type gives it a meaning.
type scalar struct {
	carrier carrier
	bits    uint64
	text    string
}

// carrier is the field that holds a scalar. Every message numbers the first
// six consecutively, in this order.
type carrier uint8

const (
	noValue carrier = iota
	intValue
	longValue
	floatValue
	doubleValue
	booleanValue
	stringValue
	bytesValue
	extensionValue
)

func (c carrier) String() string {
	return [...]string{
		"no value", "int_value", "long_value", "float_value", "double_value",
		"boolean_value", "string_value", "bytes_value", "extension_value",
	}[c]
}

// Rebirth returns the command that asks an edge node to repeat its births. It
// is the only payload that the gateway ever sends.
func Rebirth(now time.Time) []byte {
	varint := func(b []byte, n protowire.Number, v uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(b, n, protowire.VarintType), v)
	}
	metric := protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), "Node Control/Rebirth")
	metric = varint(varint(metric, 4, uint64(Boolean)), 14, 1)
	b := varint(nil, 1, uint64(max(now.UnixMilli(), 0)))
	return protowire.AppendBytes(protowire.AppendTag(b, 2, protowire.BytesType), metric)
}
