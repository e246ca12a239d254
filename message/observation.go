package message

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

// datatypes are the local names, in XML Schema, of each kind of value.
var datatypes = [...]string{
	tag.KindBool: "boolean", tag.KindInt: "integer", tag.KindUint: "integer", tag.KindFloat32: "float",
	tag.KindFloat64: "double", tag.KindString: "string", tag.KindBytes: "base64Binary", tag.KindTime: "dateTime",
}

// appendObservation appends a reading's IRI. lexical is its value as text.
func appendObservation(b []byte, id *ID, r *Reading, lexical []byte) []byte {
	var digits [20]byte
	return appendStamped(b, id, r, strconv.AppendInt(digits[:0], r.Time, 10), lexical)
}

// appendStamped is appendObservation for a caller that has the digits of the time.
func appendStamped(b []byte, id *ID, r *Reading, digits, lexical []byte) []byte {
	b = append(append(b, r.Series.Base...), "obs/"...)
	b = append(append(b, r.Series.path...), '/')
	b = append(append(b, digits...), '-')
	return appendHex(b, uint64(observationHash(id, r, lexical)), 8)
}

// observationHash ends an observation's IRI. It is part of the gateway's
// output, so it never changes; docs/templates.md defines it.
func observationHash(id *ID, r *Reading, lexical []byte) uint32 {
	if r.Quality == tag.Good && r.Status == 0 && r.Flags&OnReceipt == 0 {
		// The usual tail is the datatype between zeros, each of which only multiplies.
		const prime, sixZeros = 16777619, 16777619 * 16777619 * 16777619 * 16777619 * 16777619 * 16777619 % (1 << 32)
		return fnv32(fnv32(2166136261, lexical)*prime, datatypes[r.Value.Kind()]) * sixZeros
	}
	var buf [40]byte
	tail := append(buf[:0], 0)
	tail = append(tail, datatypes[r.Value.Kind()]...)
	tail = append(tail, 0, byte(r.Quality))
	tail = binary.BigEndian.AppendUint32(tail, r.Status)
	if r.Flags&OnReceipt != 0 {
		tail = binary.BigEndian.AppendUint64(tail, id.Epoch)
		tail = binary.BigEndian.AppendUint64(tail, id.Offset)
		tail = binary.BigEndian.AppendUint16(tail, r.Index)
	}
	return fnv32(fnv32(2166136261, lexical), tail)
}

// fnv32 continues a 32-bit FNV-1a hash.
func fnv32[T string | []byte](h uint32, data T) uint32 {
	for i := range len(data) {
		h = (h ^ uint32(data[i])) * 16777619
	}
	return h
}

// Fingerprint is the same for two copies of a reading with a device time, and
// all but surely differs otherwise. It may change from one release to the next.
func (r *Reading) Fingerprint() uint64 {
	mix := func(h, n uint64) uint64 {
		h = (h ^ n) * 0x9E3779B97F4A7C15
		return h ^ h>>32
	}
	h := mix(mix(r.Series.nameHash, uint64(r.Time)), r.Value.Uint())
	h = mix(h, uint64(r.Status)<<16|uint64(r.Quality)<<8|uint64(r.Value.Kind()))
	if r.Value.Kind() == tag.KindTime {
		h = mix(h, uint64(r.Value.Time().Nanosecond()))
	}
	for _, c := range []byte(r.Value.Text()) {
		h = mix(h, uint64(c))
	}
	return h
}

// UnixNano returns t as the time of a reading, and false if it is outside the
// years 1678 to 2261, which that can hold.
func UnixNano(t time.Time) (int64, bool) {
	const limit = math.MaxInt64/1_000_000_000 - 1
	return t.UnixNano(), t.Unix() > -limit && t.Unix() < limit
}

// timeOf returns the instant that a time variable stands for. An aggregate
// counts as received at the end of its window, so that it is the same whenever
// it is computed.
func timeOf(role role, m *Message, r *Reading) int64 {
	switch {
	case role == roleStart:
		return r.Time - r.Span
	case role == roleReceived && r.Span == 0:
		return m.Received
	}
	return r.Time
}

func timeDatatype(role role) string {
	if role == roleTimestamp || role == roleStart {
		return "dateTimeStamp"
	}
	return "dateTime"
}

func appendTime(b []byte, ns int64) []byte {
	return time.Unix(0, ns).UTC().AppendFormat(b, time.RFC3339Nano)
}

// readingTerm returns what a bound reading variable stands for.
func readingTerm(v variable, m *Message, r *Reading) rdf.Term {
	switch v.role {
	case roleValue:
		return rdf.Literal(r.Value.String(), rdf.XSD+datatypes[r.Value.Kind()])
	case roleTime, roleTimestamp, roleReceived, roleStart:
		return rdf.Literal(string(appendTime(nil, timeOf(v.role, m, r))), rdf.XSD+timeDatatype(v.role))
	case roleQuality:
		return rdf.IRI(Namespace + r.Quality.String())
	case roleStatus:
		return rdf.Literal(strconv.FormatUint(uint64(r.Status), 10), rdf.XSDInteger)
	case roleExtra:
		return r.Extra[v.extra]
	}
	return rdf.IRI(string(appendObservation(nil, &m.ID, r, r.Value.Append(nil))) + nodeSuffixes[v.role])
}
