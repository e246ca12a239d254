package payload

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strconv"
	"time"

	"github.com/taglift/taglift/tag"
)

// The built-in types of OPC UA that JSON cannot show as they are.
const (
	uaInt64      = "8"
	uaUInt64     = "9"
	uaFloat      = "10"
	uaDouble     = "11"
	uaDateTime   = "13"
	uaByteString = "15"
	uaStatusCode = "19"
)

// readPubSub reads OPC UA PubSub in JSON (Part 14): a NetworkMessage, a
// DataSetMessage, the fields alone, or an array of any of them.
func (d *Decoder) readPubSub(n ref) {
	length := len(d.path)
	messages, body := d.child(n, "Messages"), d.child(n, "body")
	switch {
	case d.kind(n) == kindArray:
		for child := range d.children(n) {
			d.readPubSub(child)
		}
	case d.kind(n) != kindObject:
		d.report("%.200s: an OPC UA message must be an object", d.path)
	case d.kind(body) >= kindObject: // The envelope of Azure IoT Hub.
		d.readPubSub(body)
	case messages != none:
		d.step(d.child(n, "PublisherId"))
		d.readPubSub(messages)
	case d.child(n, "Payload") != none:
		d.readDataSet(n, d.child(n, "Payload"))
	case !bytes.HasPrefix(d.text(d.child(n, "MessageType")), []byte("ua-")): // Keep-alives and metadata hold no values.
		d.readDataSet(none, n)
	}
	d.path = d.path[:length]
}

// step adds a node's text to the address, and reports whether it had any.
func (d *Decoder) step(n ref) bool {
	text := d.text(n)
	if len(text) > 0 {
		d.path = appendStep(d.path, text)
	}
	return len(text) > 0
}

// readDataSet reads the fields of a DataSetMessage, whose header may be none.
func (d *Decoder) readDataSet(header, fields ref) {
	if len(d.path) == d.topicLength+1 {
		d.step(d.child(header, "PublisherId"))
	}
	if !d.step(d.child(header, "DataSetWriterName")) {
		d.step(d.child(header, "DataSetWriterId"))
	}
	if d.kind(fields) != kindObject && d.kind(fields) != kindNull {
		d.report("%.200s: Payload must be an object", d.path)
		return
	}
	var stamp tag.Reading
	d.uaStatus(&stamp, d.child(header, "Status"))
	d.uaTime(&stamp, d.child(header, "Timestamp"))
	length := len(d.path)
	for field := range d.children(fields) {
		d.path = appendStep(d.path[:length], d.key(field))
		d.readField(field, stamp)
	}
}

// readField reads a DataValue, a Variant or a raw value.
func (d *Decoder) readField(n ref, stamp tag.Reading) {
	uaType := d.child(n, "UaType")
	if d.isDataValue(n) {
		d.uaStatus(&stamp, max(d.child(n, "StatusCode"), d.child(n, "Status")))
		if !d.uaTime(&stamp, d.child(n, "SourceTimestamp")) {
			d.uaTime(&stamp, d.child(n, "ServerTimestamp"))
		}
		n = d.child(n, "Value")
	}
	if d.hasOnly(n, "Type", "Body", "Dimensions") && d.kind(d.child(n, "Type")) == kindNumber && d.child(n, "Body") != none {
		uaType, n = d.child(n, "Type"), d.child(n, "Body")
	}
	if n != none && string(d.text(uaType)) == uaStatusCode { // It stands in for a value that is bad.
		if d.uaStatus(&stamp, n); stamp.Quality == tag.Bad {
			n = none
		}
	}
	if n == none {
		d.leaf(none, &stamp)
		return
	}
	if uaType != none {
		for each := n; each < d.nodes[n].end; each++ {
			d.retype(each, d.text(uaType))
		}
	}
	d.leaves(n, &stamp)
}

// isDataValue tells a DataValue from a structure, by its members.
func (d *Decoder) isDataValue(n ref) bool {
	return d.hasOnly(n, "Value", "UaType", "Dimensions", "Status", "StatusCode",
		"SourceTimestamp", "SourcePicoseconds", "ServerTimestamp", "ServerPicoseconds")
}

func (d *Decoder) hasOnly(n ref, names ...string) bool {
	if d.kind(n) != kindObject {
		return false
	}
	for member := range d.children(n) {
		if !slices.Contains(names, string(d.key(member))) {
			return false
		}
	}
	return true
}

// retype gives a scalar the type that the message declares, where it fits.
func (d *Decoder) retype(n ref, uaType []byte) {
	if k := d.kind(n); k != kindString && k != kindNumber {
		return
	}
	text := d.text(n)
	switch string(uaType) {
	case uaInt64, uaUInt64:
		d.nodes[n].kind = kindLoose
	case uaFloat:
		if f, err := strconv.ParseFloat(string(text), 32); err == nil {
			d.setTyped(n, tag.Float32(float32(f)), nil)
		}
	case uaDouble:
		if f, err := strconv.ParseFloat(string(text), 64); err == nil {
			d.setTyped(n, tag.Float64(f), nil)
		}
	case uaDateTime:
		if t, err := time.Parse(time.RFC3339, string(text)); err == nil {
			d.setTyped(n, tag.Time(t), nil)
		}
	case uaByteString:
		if b, err := base64.StdEncoding.AppendDecode(nil, text); err == nil {
			d.setTyped(n, tag.Bytes(b), nil)
		}
	}
}

// uaTime applies a timestamp, and reports whether there was one.
func (d *Decoder) uaTime(stamp *tag.Reading, n ref) bool {
	text := d.text(n)
	if d.kind(n) == kindNull || bytes.HasPrefix(text, []byte("0001-01-01")) || bytes.HasPrefix(text, []byte("1601-01-01")) {
		return false
	}
	if err := d.stampFrom(stamp, &clock{layout: time.RFC3339, zone: time.UTC}, n); err != nil {
		d.report("%.200s: %s: %w", d.path, d.key(n), err)
	}
	return true
}

// uaStatus applies a StatusCode, which is a number, a symbol, or an object with
// either. An absent or empty one is Good.
func (d *Decoder) uaStatus(stamp *tag.Reading, n ref) {
	if d.kind(n) == kindObject {
		code := d.child(n, "Code")
		if code == none {
			code = d.child(n, "Symbol")
		}
		n = code
	}
	if d.kind(n) == kindNull {
		return
	}
	code, err := strconv.ParseUint(string(d.text(n)), 10, 32)
	if err != nil {
		lower(stamp, namedQuality(d.text(n)))
	} else if code != 0 {
		stamp.Status = uint32(code)
		lower(stamp, statusQuality(stamp.Status))
	}
}

// statusQuality judges a StatusCode by its top two bits.
func statusQuality(code uint32) tag.Quality {
	return [4]tag.Quality{tag.Good, tag.Uncertain, tag.Bad, tag.Bad}[code>>30]
}
