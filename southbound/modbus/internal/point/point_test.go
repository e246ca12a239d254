package point

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
	"github.com/taglift/taglift/tag"
)

func compile(row southbound.Tag) (Point, []error) {
	return Defaults{Unit: 1, Order: ABCD, MaxRegisters: wire.MaxRegisters}.Compile(row)
}

func TestKnownValues(t *testing.T) {
	for _, c := range []struct {
		datatype Type
		order    Order
		raw      string
		want     tag.Value
	}{
		{Float32, ABCD, "\x47\xF1\x20\x00", tag.Float32(123456)},
		{Float32, CDAB, "\x20\x00\x47\xF1", tag.Float32(123456)},
		{Float32, BADC, "\xF1\x47\x00\x20", tag.Float32(123456)},
		{Float32, DCBA, "\x00\x20\xF1\x47", tag.Float32(123456)},
		{Bool, ABCD, "\x01\x00", tag.Bool(true)},
		{Bool, ABCD, "\x00\x00", tag.Bool(false)},
		{String, ABCD, "ab c  ", tag.String("ab c")},
		{String, CDAB, "abcd", tag.String("abcd")},
		{String, BADC, "ba\x00czz", tag.String("abc")},
		{String, ABCD, "\xB0C", tag.String("°C")},
		{String, ABCD, "°C\x00", tag.String("°C")},
	} {
		if got := c.datatype.Decode([]byte(c.raw), c.order); got != c.want {
			t.Errorf("%X as %s %s: got %v, want %v", c.raw, c.datatype, c.order, got, c.want)
		}
	}
}

// arrange puts big-endian bytes into an order, as a device does.
func arrange(b []byte, o Order) []byte {
	b = slices.Clone(b)
	if o == DCBA || o == CDAB {
		slices.Reverse(b)
	}
	if o == BADC || o == CDAB {
		for word := range slices.Chunk(b, 2) {
			slices.Reverse(word)
		}
	}
	return b
}

func TestValuesSurviveEveryOrderAndPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		n, bit := random.Uint64(), random.IntN(16)
		for _, c := range []struct {
			datatype, suffix string
			size             int
			want             tag.Value
		}{
			{"bool", fmt.Sprint(".", bit), 2, tag.Bool(n&(1<<bit) != 0)},
			{"int8", "", 2, tag.Int(int64(int8(n)))},
			{"uint8", "", 2, tag.Int(int64(uint8(n)))},
			{"int16", "", 2, tag.Int(int64(int16(n)))},
			{"uint16", "", 2, tag.Int(int64(uint16(n)))},
			{"int32", "", 4, tag.Int(int64(int32(n)))},
			{"uint32", "", 4, tag.Int(int64(uint32(n)))},
			{"float32", "", 4, tag.Float32(math.Float32frombits(uint32(n)))},
			{"int64", "", 8, tag.Int(int64(n))},
			{"uint64", "", 8, tag.Uint(n)},
			{"float64", "", 8, tag.Float64(math.Float64frombits(n))},
		} {
			order, start, offset := orders()[random.IntN(4)], random.IntN(65000), random.IntN(120)
			p, errs := compile(southbound.Tag{Address: fmt.Sprint("ir:", start+offset, c.suffix), Datatype: c.datatype, ByteOrder: string(order)})
			if errs != nil {
				t.Fatal(errs)
			}
			data := slices.Repeat([]byte{0xA5}, 250)
			copy(data[2*offset:], arrange(binary.BigEndian.AppendUint64(nil, n)[8-c.size:], order))
			if got := p.Value(wire.Request{Start: start, Count: 125}, data); got != c.want {
				t.Fatalf("%s as %s %s: got %v, want %v", p.Name, c.datatype, order, got, c.want)
			}
		}
	}
}

func FuzzRow(f *testing.F) {
	f.Add("7/hr:5.3", "", 0, []byte{1})
	f.Add("ir:65411", "string", 125, []byte("Pump"))
	f.Add("4x0001", "float64", 0, []byte{0xFF})
	f.Fuzz(func(t *testing.T, address, datatype string, length int, data []byte) {
		p, errs := compile(southbound.Tag{Address: address, Datatype: datatype, Length: length})
		if errs != nil {
			return
		}
		if p.Start < 0 || p.Count < 1 || p.Count > wire.MaxRegisters || p.End() > wire.TableSize {
			t.Fatalf("%q became %+v", address, p)
		}
		raw := make([]byte, 2*p.Count)
		copy(raw, data)
		if p.Value(p.Request, raw).Kind() == tag.KindNone || Describe(raw) == "" {
			t.Errorf("%X has no reading as %+v", raw, p)
		}
	})
}
