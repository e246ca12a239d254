package wire

import (
	"reflect"
	"time"

	"github.com/gopcua/opcua/ua"
)

// maxElements bounds the elements of all the lists in one message, and so the
// memory that it can take. Arrays within values do not count.
const maxElements = 1 << 19

// Decode fills the struct that into points to, field by field. It takes the
// library's message types, and others made of the same parts or of DataValue and
// Object. Every pointer is set. Diagnostics and ua.ExtensionObjects are skipped.
func (d *Decoder) Decode(into any) error {
	d.decode(reflect.ValueOf(into).Elem())
	return d.err
}

func (d *Decoder) decode(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(d.byte() != 0)
	case reflect.Int32:
		v.SetInt(int64(int32(d.Uint32())))
	case reflect.Int64:
		v.SetInt(int64(d.unsigned(8)))
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		v.SetUint(d.unsigned(int(v.Type().Size())))
	case reflect.Float64:
		v.SetFloat(d.float64())
	case reflect.String:
		v.SetString(d.Text())
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(v.Elem())
	case reflect.Slice:
		d.decodeSlice(v)
	case reflect.Struct:
		d.decodeStruct(v)
	default:
		d.Failf("no encoding for %s", v.Type())
	}
}

func (d *Decoder) decodeSlice(v reflect.Value) {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		v.SetBytes(d.Bytes())
		return
	}
	n := d.Count()
	if d.elements += n; d.elements > maxElements {
		d.Failf("its lists have more than %d elements", maxElements)
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), n, n))
	for i := 0; i < n && d.err == nil; i++ {
		d.decode(v.Index(i))
	}
}

func (d *Decoder) decodeStruct(v reflect.Value) {
	switch p := v.Addr().Interface().(type) {
	case *DataValue:
		*p = d.DataValue()
	case *Object:
		*p = d.Object()
	case *time.Time:
		*p = d.time()
	case *ua.NodeID:
		*p = *d.nodeID().NodeID
	case *ua.ExpandedNodeID:
		*p = d.nodeID()
	case *ua.LocalizedText:
		*p = d.localizedText()
	case *ua.DiagnosticInfo:
		d.skipDiagnostics()
	case *ua.ExtensionObject:
		d.Object()
	default:
		for i := range v.NumField() {
			d.decode(v.Field(i))
		}
	}
}
