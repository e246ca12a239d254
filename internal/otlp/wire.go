package otlp

import (
	"log/slog"
	"math"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protobuf message. Each method appends a field to it. The
// numbers are those of opentelemetry-proto 1, whose names the comments give.
type message []byte

type field = protowire.Number

func (m message) bytes(f field, b []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, f, protowire.BytesType), b)
}

// text mends invalid UTF-8, for which a receiver would refuse the whole request.
func (m message) text(f field, s string) message {
	return m.bytes(f, []byte(strings.ToValidUTF8(s, "\uFFFD")))
}

func (m message) varint(f field, n uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, f, protowire.VarintType), n)
}

func (m message) fixed(f field, n uint64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, f, protowire.Fixed64Type), n)
}

func (m message) double(f field, x float64) message { return m.fixed(f, math.Float64bits(x)) }
func (m message) time(f field, t time.Time) message { return m.fixed(f, uint64(t.UnixNano())) }

// attribute appends a KeyValue.
func (m message) attribute(f field, a slog.Attr) message {
	var value message
	if v := a.Value.Resolve(); v.Kind() == slog.KindInt64 {
		value = value.varint(3, uint64(v.Int64())) // int_value
	} else if v.Kind() == slog.KindUint64 {
		value = value.varint(3, v.Uint64())
	} else {
		value = value.text(1, v.String()) // string_value
	}
	return m.bytes(f, message{}.text(1, a.Key).bytes(2, value))
}

// request returns an export request of either signal, as the two have one shape,
// or nil if there are no items. items are the metrics or spans, each as field 2.
func request(resource, items message) message {
	if len(items) == 0 {
		return nil
	}
	scoped := append(message{}.bytes(1, message{}.text(1, "github.com/taglift/taglift")), items...)
	return message{}.bytes(1, message{}.bytes(1, resource).bytes(2, scoped))
}
