package payload

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"unicode/utf8"

	"github.com/taglift/taglift/southbound/sparkplug/internal/prototest"
	"github.com/taglift/taglift/tag"
)

func samples() [][]byte {
	rich := prototest.Encode(`timestamp:1767225600000 seq:0
		metrics{name:"a" alias:1 datatype:Float float_value:1.5 metadata{description:"d"}
			properties{keys:["engUnit","Quality"] values{string_value:"m"} values{int_value:192}}}
		metrics{name:"b" ` + array("Boolean", "0C00000034D0") + `} metrics{name:"s" ` + array("String", "41004200") + `}
		metrics{name:"d" datatype:DataSetType dataset_value{columns:"c" types:DateTime rows{elements{long_value:1}}}}
		metrics{name:"t" datatype:TemplateType template_value{template_ref:"T" parameters{name:"p" type:Int8 int_value:1}
			metrics{name:"m" datatype:Double double_value:2}}}`)
	return [][]byte{rich, compress("", rich), compress("GZIP", rich), nest(MaxDepth)}
}

// checkDecode holds any input to the package's promises.
func checkDecode(t *testing.T, b []byte) {
	var check func(metrics []Metric, depth int)
	check = func(metrics []Metric, depth int) {
		for _, m := range metrics {
			if depth > MaxDepth || !utf8.ValidString(m.Unit+m.Description) {
				t.Fatalf("%x gives %+v at depth %d", b, m, depth)
			}
			if m.Template != nil {
				check(m.Template.Metrics, depth+1)
				check(m.Template.Parameters, depth+1)
			}
			for datatype := range DateTimeArray + 2 { // A birth may have declared any.
				members, err := m.Values(nil, datatype)
				seen := map[string]bool{}
				for i := 0; err == nil && i < len(members); i++ {
					member := members[i]
					if seen[member.Name] || !utf8.ValidString(member.Name+member.Value.String()) {
						t.Fatalf("%x as %v gives the member %+v", b, datatype, member)
					}
					seen[member.Name] = true
				}
			}
		}
	}
	if p, err := Decode(b); err == nil {
		check(p.Metrics, 0)
	}
}

func FuzzDecode(f *testing.F) {
	for _, b := range samples() {
		f.Add(b)
	}
	f.Fuzz(checkDecode)
}

func TestDamagedPayloadsKeepThePromises(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, sample := range samples() {
		for cut := range sample {
			checkDecode(t, sample[:cut])
		}
		for range 500 {
			b := bytes.Clone(sample)
			for range 1 + random.IntN(3) {
				b[random.IntN(len(b))] = byte(random.Uint32())
			}
			checkDecode(t, b)
		}
	}
}

// Any number comes back exactly, alone as any encoder writes it and in an array.
func TestNumbersRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 300 {
		u := random.Uint64()
		f32, f64 := float32(random.NormFloat64()*1e6), random.NormFloat64()*1e100
		for _, c := range []struct {
			datatype Type
			number   any
			want     tag.Value
			fields   []string
		}{
			{Int8, int8(u), tag.Int(int64(int8(u))), []string{fmt.Sprint("int_value:", uint8(u)), fmt.Sprint("int_value:", uint32(int8(u)))}},
			{Int16, int16(u), tag.Int(int64(int16(u))), []string{fmt.Sprint("int_value:", uint16(u)), fmt.Sprint("int_value:", uint32(int16(u)))}},
			{Int32, int32(u), tag.Int(int64(int32(u))), []string{fmt.Sprint("int_value:", uint32(u)), fmt.Sprint("long_value:", uint64(int32(u)))}},
			{Int64, int64(u), tag.Int(int64(u)), []string{fmt.Sprint("long_value:", u)}},
			{UInt8, uint8(u), tag.Uint(u & math.MaxUint8), []string{fmt.Sprint("int_value:", uint8(u))}},
			{UInt16, uint16(u), tag.Uint(u & math.MaxUint16), []string{fmt.Sprint("int_value:", uint16(u))}},
			{UInt32, uint32(u), tag.Uint(u & math.MaxUint32), []string{fmt.Sprint("int_value:", uint32(u)), fmt.Sprint("long_value:", uint32(u))}},
			{UInt64, u, tag.Uint(u), []string{fmt.Sprint("long_value:", u)}},
			{Float, f32, tag.Float32(f32), []string{fmt.Sprint("float_value:", f32)}},
			{Double, f64, tag.Float64(f64), []string{fmt.Sprint("double_value:", f64)}},
		} {
			packed, err := binary.Append(nil, binary.LittleEndian, c.number)
			if err != nil {
				t.Fatal(err)
			}
			cases := map[string]string{array(c.datatype.String(), fmt.Sprintf("%x%[1]x", packed)): fmt.Sprintf("0=%v 1=%[1]v", c.want)}
			for _, field := range c.fields {
				cases[fmt.Sprint("datatype:", c.datatype, " ", field)] = c.want.String()
			}
			expectValues(t, cases)
		}
	}
}
