package cell

import (
	"math"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

const rebirthMetric = "Node Control/Rebirth"

// Sparkplug's field numbers.
const (
	payloadTime, payloadMetric, payloadSeq = 1, 2, 3

	metricName, metricAlias, metricTime, metricType = 1, 2, 3, 4
	metricMetaData, metricProperties                = 8, 9
	longValue, floatValue, booleanValue             = 11, 12, 14

	metaDataDescription          = 8
	propertyKeys, propertyValues = 1, 2
	propertyType, propertyString = 1, 8
)

// Sparkplug's data types.
const typeInt64, typeFloat, typeBoolean, typeString = 4, 9, 11, 12

// message is a Protobuf message that is being written.
type message []byte

func (m message) varint(field protowire.Number, v uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), v)
}

func (m message) bytes(field protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

func (m message) time(field protowire.Number, t time.Time) message {
	return m.varint(field, uint64(t.UnixMilli()))
}

// declare starts a metric as a birth has it.
func declare(name string, datatype uint64) message {
	return message{}.bytes(metricName, []byte(name)).varint(metricType, datatype)
}

func (m message) describe(text string) message {
	return m.bytes(metricMetaData, message{}.bytes(metaDataDescription, []byte(text)))
}

func (m message) unit(symbol string) message {
	value := message{}.varint(propertyType, typeString).bytes(propertyString, []byte(symbol))
	return m.bytes(metricProperties, message{}.bytes(propertyKeys, []byte("engUnit")).bytes(propertyValues, value))
}

func (m message) float(v float32) message {
	return protowire.AppendFixed32(protowire.AppendTag(m, floatValue, protowire.Fixed32Type), math.Float32bits(v))
}

func (m message) boolean(v bool) message { return m.varint(booleanValue, protowire.EncodeBool(v)) }

// fields returns what follows the tag of each field with a number and type.
func (m message) fields(field protowire.Number, wireType protowire.Type) (found []message) {
	for len(m) > 0 {
		number, t, size := protowire.ConsumeField(m)
		if size < 0 {
			return nil
		}
		if _, _, tag := protowire.ConsumeTag(m); number == field && t == wireType {
			value := m[tag:size]
			if t == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			found = append(found, value)
		}
		m = m[size:]
	}
	return found
}

func asksRebirth(command message) bool {
	for _, metric := range command.fields(payloadMetric, protowire.BytesType) {
		name, value := metric.fields(metricName, protowire.BytesType), metric.fields(booleanValue, protowire.VarintType)
		if len(name) > 0 && string(name[0]) == rebirthMetric && len(value) > 0 && value[0][0] != 0 {
			return true
		}
	}
	return false
}
