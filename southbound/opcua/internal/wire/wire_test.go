package wire

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/tag"
)

func encode(t testing.TB, v any) []byte {
	t.Helper()
	b, err := ua.Encode(v)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestAgreesWithTheLibrarysEncoderAndRefusesEveryTruncation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		n := random.Uint64()
		at := time.Unix(int64(n>>32), int64(n%1e7)*100).UTC()
		for value, want := range map[any]tag.Value{
			int8(n): tag.Int(int64(int8(n))), uint16(n): tag.Uint(n & 0xffff), int32(n): tag.Int(int64(int32(n))),
			int64(n): tag.Int(int64(n)), n: tag.Uint(n), float32(n): tag.Float32(float32(n)), at: tag.Time(at),
			"a\xffb": tag.String("a\uFFFDb"),
		} {
			b := encode(t, &ua.DataValue{
				EncodingMask: 0x3f, Value: ua.MustVariant(value), Status: ua.StatusCode(n), SourceTimestamp: at, ServerTimestamp: at.Add(time.Second),
			})
			d := NewDecoder(b)
			got := d.DataValue()
			if d.Err() != nil || d.Len() != 0 || got.Value.Scalar() != want || got.Status != ua.StatusCode(n) ||
				!got.Source.Equal(at) || got.Server.Sub(at) != time.Second {
				t.Fatalf("%v became %+v, %v", value, got, d.Err())
			}
			d = NewDecoder(b[:random.IntN(len(b))])
			if d.DataValue(); !errors.Is(d.Err(), ErrMalformed) {
				t.Fatalf("a part of %x gave %v", b, d.Err())
			}
		}
	}
}

func TestDecodesTheLibrarysMessages(t *testing.T) {
	want := ua.BrowseResult{ContinuationPoint: []byte{1}, References: []*ua.ReferenceDescription{{
		ReferenceTypeID: ua.NewTwoByteNodeID(47), IsForward: true, NodeID: ua.NewGUIDExpandedNodeID(3, "02962B91-0A75-0AE6-0D28-0404DC7DAF63"),
		BrowseName: &ua.QualifiedName{NamespaceIndex: 3, Name: "A"}, DisplayName: ua.NewLocalizedTextWithLocale("a", "en"),
		NodeClass: ua.NodeClassVariable, TypeDefinition: ua.NewFourByteExpandedNodeID(0, 63),
	}}}
	var got ua.BrowseResult
	if err := NewDecoder(encode(t, &want)).Decode(&got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLimits(t *testing.T) {
	for name, b := range map[string][]byte{
		"nested variants":    append([]byte{1, 0, 0, 0, 1}, bytes.Repeat([]byte{24}, 1000)...),
		"nested diagnostics": append([]byte{1, 0, 0, 0, 1, 25}, bytes.Repeat([]byte{0x40}, 1000)...),
		"a huge list":        {0xff, 0xff, 0xff, 0x7f, 0},
		"too many elements":  append([]byte{1, 0, 8, 0}, make([]byte, maxElements+1)...),
		"a negative length":  {1, 0, 0, 0, 1, 0x86, 0xfe, 0xff, 0xff, 0xff},
	} {
		var values []DataValue
		if err := NewDecoder(b).Decode(&values); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, value := range []any{1.5, []string{"a", "b"}, [][]int16{{1, 2}, {3, 4}}, ua.NewExtensionObject(&ua.Range{}), ua.NewGUID("02962B91-0A75-0AE6-0D28-0404DC7DAF63")} {
		f.Add(encode(f, []*ua.DataValue{{EncodingMask: ua.DataValueValue, Value: ua.MustVariant(value)}}))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		var values []DataValue
		for _, into := range []any{&ua.BrowseResponse{}, &ua.CreateSessionResponse{}, &ua.StructureDefinition{}, &values} {
			if err := NewDecoder(b).Decode(into); err != nil && !errors.Is(err, ErrMalformed) {
				t.Fatal(err)
			}
		}
		for _, v := range values {
			if n := max(len(v.Value.Texts()), len(v.Value.Objects())); n > len(b) {
				t.Fatalf("%d bytes gave %d elements", len(b), n)
			}
			v.Value.Scalar()
			v.Value.NodeID()
		}
	})
}
