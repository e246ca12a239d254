package wire

import (
	"fmt"
	"strings"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/tag"
)

// DataValue is a value with its status and times.
type DataValue struct {
	Value          Variant
	Status         ua.StatusCode
	Source, Server time.Time // zero where absent
}

// Variant is a scalar or an array whose elements are still encoded.
type Variant struct {
	Type       ua.TypeID // TypeIDNull for no value
	IsArray    bool
	Len        int   // 1 for a scalar
	Dimensions []int // of a matrix, else nil
	Data       []byte
}

// Object is an ExtensionObject: a structure that is still encoded.
type Object struct {
	Encoding *ua.NodeID
	Form     byte // ua.ExtensionObjectEmpty, Binary or XML
	Body     []byte
}

// IsBad reports whether a status has the severity Bad.
func IsBad(status ua.StatusCode) bool { return status>>31 != 0 }

// DataValue reads a DataValue.
func (d *Decoder) DataValue() (v DataValue) {
	mask := d.byte()
	if mask&ua.DataValueValue != 0 {
		v.Value = d.Variant()
	}
	if mask&ua.DataValueStatusCode != 0 {
		v.Status = ua.StatusCode(d.Uint32())
	}
	if mask&ua.DataValueSourceTimestamp != 0 {
		v.Source = d.time()
	}
	if mask&ua.DataValueSourcePicoseconds != 0 {
		d.take(2)
	}
	if mask&ua.DataValueServerTimestamp != 0 {
		v.Server = d.time()
	}
	if mask&ua.DataValueServerPicoseconds != 0 {
		d.take(2)
	}
	return v
}

// Variant reads a Variant.
func (d *Decoder) Variant() Variant {
	mask := d.byte()
	v := Variant{Type: ua.TypeID(mask & 0x3f), IsArray: mask&ua.VariantArrayValues != 0, Len: 1}
	if v.Type == ua.TypeIDNull {
		return Variant{}
	}
	if v.IsArray {
		v.Len = d.Count()
	}
	start := d.rest
	d.nested(func() {
		for i := 0; i < v.Len && d.err == nil; i++ {
			d.Scalar(v.Type)
		}
	})
	v.Data = start[:len(start)-len(d.rest)]
	if mask&ua.VariantArrayDimensions != 0 {
		// Dimensions that do not fit the elements leave them a flat array.
		if dimensions, n := d.Dimensions(); n == v.Len && len(dimensions) > 1 {
			v.Dimensions = dimensions
		}
	}
	if d.err != nil {
		return Variant{}
	}
	return v
}

// Dimensions reads the shape of a matrix, and returns its number of elements,
// or 1<<30 if that is more.
func (d *Decoder) Dimensions() (dimensions []int, elements int) {
	n := d.Count()
	if n > MaxDepth {
		d.Failf("a matrix of %d dimensions", n)
		return nil, 0
	}
	product := int64(min(n, 1))
	for range n {
		size := max(int32(d.Uint32()), 0)
		dimensions = append(dimensions, int(size))
		product = min(product*int64(size), 1<<30)
	}
	return dimensions, int(product)
}

// Object reads an ExtensionObject.
func (d *Decoder) Object() Object {
	o := Object{Encoding: d.nodeID().NodeID, Form: d.byte()}
	if o.Form != ua.ExtensionObjectEmpty {
		o.Body = d.Bytes()
	}
	return o
}

// Scalar reads a value of a built-in type. Identifiers and names become text.
// The types that hold other values are skipped, and give no value.
func (d *Decoder) Scalar(t ua.TypeID) tag.Value {
	switch t {
	case ua.TypeIDBoolean:
		return tag.Bool(d.byte() != 0)
	case ua.TypeIDSByte:
		return tag.Int(int64(int8(d.byte())))
	case ua.TypeIDByte:
		return tag.Uint(d.unsigned(1))
	case ua.TypeIDInt16:
		return tag.Int(int64(int16(d.unsigned(2))))
	case ua.TypeIDUint16:
		return tag.Uint(d.unsigned(2))
	case ua.TypeIDInt32:
		return tag.Int(int64(int32(d.unsigned(4))))
	case ua.TypeIDUint32, ua.TypeIDStatusCode:
		return tag.Uint(d.unsigned(4))
	case ua.TypeIDInt64:
		return tag.Int(int64(d.unsigned(8)))
	case ua.TypeIDUint64:
		return tag.Uint(d.unsigned(8))
	case ua.TypeIDFloat:
		return tag.Float32(d.float32())
	case ua.TypeIDDouble:
		return tag.Float64(d.float64())
	case ua.TypeIDString, ua.TypeIDXMLElement:
		return text(d.Text())
	case ua.TypeIDDateTime:
		if at := d.time(); !at.IsZero() {
			return tag.Time(at)
		}
	case ua.TypeIDGUID:
		return tag.String(d.guid())
	case ua.TypeIDByteString, 26, 27, 28, 29, 30, 31: // The standard reserves these, to be read as bytes.
		return tag.Bytes(d.Bytes())
	case ua.TypeIDNodeID, ua.TypeIDExpandedNodeID:
		return text(formatNodeID(d.nodeID()))
	case ua.TypeIDQualifiedName:
		return text(fmt.Sprintf("%d:%s", d.unsigned(2), d.Text()))
	case ua.TypeIDLocalizedText:
		return text(d.localizedText().Text)
	case ua.TypeIDExtensionObject:
		d.Object()
	case ua.TypeIDDataValue:
		d.DataValue()
	case ua.TypeIDVariant:
		d.Variant()
	case ua.TypeIDDiagnosticInfo:
		d.skipDiagnostics()
	default:
		d.Failf("a value of type %d", t)
	}
	return tag.Value{}
}

// text makes a value of a string, which a PLC may have sent in its own code page.
func text(s string) tag.Value { return tag.String(strings.ToValidUTF8(s, "\uFFFD")) }

func formatNodeID(e ua.ExpandedNodeID) string {
	s := e.NodeID.String()
	if e.NamespaceURI != "" {
		s = "nsu=" + e.NamespaceURI + ";" + s
	}
	if e.ServerIndex != 0 {
		s = fmt.Sprintf("svr=%d;%s", e.ServerIndex, s)
	}
	return s
}

// Scalar returns the value of a scalar, and no value for anything else.
func (v Variant) Scalar() tag.Value {
	if v.IsArray || v.Type == ua.TypeIDNull {
		return tag.Value{}
	}
	return NewDecoder(v.Data).Scalar(v.Type)
}

// Texts returns the elements of an array of strings or localised texts.
func (v Variant) Texts() (texts []string) {
	if v.Type != ua.TypeIDString && v.Type != ua.TypeIDLocalizedText {
		return nil
	}
	d := NewDecoder(v.Data)
	for range min(v.Len, maxElements) {
		texts = append(texts, d.Scalar(v.Type).Text())
	}
	return texts
}

// Objects returns the elements of a value that holds structures.
func (v Variant) Objects() (objects []Object) {
	if v.Type != ua.TypeIDExtensionObject {
		return nil
	}
	d := NewDecoder(v.Data)
	for range min(v.Len, maxElements) {
		objects = append(objects, d.Object())
	}
	return objects
}

// NodeID returns the value of a node ID, and nil for anything else.
func (v Variant) NodeID() *ua.NodeID {
	if v.IsArray || v.Type != ua.TypeIDNodeID && v.Type != ua.TypeIDExpandedNodeID {
		return nil
	}
	return NewDecoder(v.Data).nodeID().NodeID
}

// Is reports whether the object has a binary encoding of the standard namespace.
func (o Object) Is(encoding uint32) bool {
	return o.Form == ua.ExtensionObjectBinary && IsStandard(o.Encoding, encoding)
}

// Decode is Decoder.Decode on the object's body.
func (o Object) Decode(into any) error { return NewDecoder(o.Body).Decode(into) }

// IsStandard reports whether node is the given one of the standard namespace.
func IsStandard(node *ua.NodeID, number uint32) bool {
	return node.Namespace() == 0 && node.IntID() == number
}

// Standard returns a node of the standard namespace.
func Standard(number uint32) *ua.NodeID { return ua.NewNumericNodeID(0, number) }
