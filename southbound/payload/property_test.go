package payload

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/taglift/taglift/tag"
)

func forAll(n int, f func(r *rand.Rand)) {
	for seed := range n {
		f(rand.New(rand.NewPCG(uint64(seed), 1)))
	}
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func appendMessage(b []byte, number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(b, number, protowire.BytesType), content)
}

func randomJSON(r *rand.Rand, depth int) string {
	text := func() string {
		s := `"`
		for range r.IntN(4) {
			s += pick(r, "a", "/", "~", "é", "😀", "\xff", `\n`, `\"`, `\\`, `\/`, `\u00e9`, `\ud83d`, `\uDE00`, `\u0000`)
		}
		return s + `"`
	}
	var parts []string
	switch k := r.IntN(8); {
	case k < 3 && depth < 4:
		for range r.IntN(5) {
			parts = append(parts, pick(r, "", " ", "\n\t")+randomJSON(r, depth+1))
		}
		if k == 0 {
			return "[" + strings.Join(parts, ",") + " ]"
		}
		for i := range parts {
			parts[i] = text() + ":" + parts[i]
		}
		return "{" + strings.Join(parts, " , ") + "}"
	case k == 3:
		return text()
	case k == 4:
		return pick(r, "true", "false", "null")
	}
	return pick(r, "", "-") + fmt.Sprint(r.Uint64()>>pick(r, 0, 1, r.IntN(65))) + pick(r, "", "", "", "0", ".5", ".000123", "e2", "E-7", ".1e+300")
}

func mutate(r *rand.Rand, payload string) []byte {
	b := []byte(payload)
	for range 1 + r.IntN(2) {
		at := r.IntN(len(b) + 1)
		insert := pick(r, nil, []byte{byte(r.Uint32())}, []byte{pick(r, []byte("{}[]\",:\\0-.e \n")...)})
		b = slices.Replace(b, at, min(at+r.IntN(2), len(b)), insert...)
	}
	return b
}

// reference reads one value's leaves with encoding/json.
func reference(in *json.Decoder, address string, out *[]tag.Reading) {
	r := tag.Reading{Address: strings.TrimSuffix(address, "#")}
	if address != "t#" {
		r.Address = address
	}
	token, _ := in.Token() // The text is valid.
	switch v := token.(type) {
	case json.Delim:
		for i := 0; in.More(); i++ {
			step := strconv.Itoa(i)
			if v == '{' {
				key, _ := in.Token()
				step = strings.NewReplacer("~", "~0", "/", "~1").Replace(key.(string))
			}
			reference(in, address+"/"+step, out)
		}
		_, _ = in.Token()
		return
	case bool:
		r.Value = tag.Bool(v)
	case string:
		r.Value = tag.String(v)
	case json.Number:
		f, err := v.Float64()
		switch i, integer := new(big.Int).SetString(string(v), 10); {
		case address == "t#/lot":
			r.Value = tag.String(string(v))
		case integer && i.IsInt64():
			r.Value = tag.Int(i.Int64())
		case integer && i.IsUint64():
			r.Value = tag.Uint(i.Uint64())
		case integer && strconv.FormatFloat(f, 'f', -1, 64) != string(v):
			r.Value = tag.String(string(v))
		case err == nil:
			r.Value = tag.Float64(f)
		}
	}
	if r.Value == (tag.Value{}) {
		r.Quality = tag.Bad
	}
	if len(r.Address) <= maxAddress {
		*out = append(*out, r)
	}
}

func equalsEncodingJSON(t *testing.T, d *Decoder, payload []byte) {
	got, err := d.Decode("t", payload)
	text := bytes.TrimPrefix(payload, []byte(byteOrderMark))
	if len(payload) == 0 || errors.Is(err, errTooDeep) {
		return
	}
	var want []tag.Reading
	if json.Valid(text) {
		in := json.NewDecoder(bytes.NewReader(text))
		in.UseNumber()
		reference(in, "t#", &want)
	}
	if syntaxError := err != nil && d.problems == 0; !slices.Equal(got, want) || syntaxError == json.Valid(text) {
		t.Fatalf("%q\n got %s, %v\nwant %s", payload, show(got), err, show(want))
	}
}

func TestJSONEqualsEncodingJSON(t *testing.T) {
	d := decoder(t, "format: json")
	forAll(10000, func(r *rand.Rand) {
		text := randomJSON(r, 0)
		equalsEncodingJSON(t, d, []byte(text))
		equalsEncodingJSON(t, d, mutate(r, text))
	})
}

func FuzzJSON(f *testing.F) {
	forAll(30, func(r *rand.Rand) { f.Add([]byte(randomJSON(r, 0))) })
	d := decoder(f, "format: json")
	f.Fuzz(func(t *testing.T, payload []byte) { equalsEncodingJSON(t, d, payload) })
}

// wellBehaved checks what holds for any payload in any format.
func wellBehaved(t *testing.T, d *Decoder, payload []byte) {
	original := slices.Clone(payload)
	readings, err := d.Decode("t", payload)
	for _, r := range readings {
		topic, pointer, _ := strings.Cut(r.Address, "#")
		_, badPointer := parsePointer(pointer)
		if topic != "t" || badPointer != nil || !utf8.ValidString(r.Address) || len(r.Address) > maxAddress ||
			(r.Value.Kind() == tag.KindNone && r.Quality != tag.Bad) ||
			(r.Value.Kind() == tag.KindString && !utf8.ValidString(r.Value.Text())) ||
			(!r.Time.IsZero() && (r.Time.UnixNano() < 0 || !time.Unix(0, r.Time.UnixNano()).Equal(r.Time))) {
			t.Fatalf("%q gives %+v", payload, r)
		}
	}
	first := slices.Clone(readings)
	if again, errAgain := d.Decode("t", payload); !slices.Equal(first, again) || (err == nil) != (errAgain == nil) || !bytes.Equal(payload, original) {
		t.Fatalf("%q gives %s, and then %s", original, show(first), show(again))
	}
}

func TestDamagedPayloads(t *testing.T) {
	for _, e := range append(examples(), schemaExamples()...) {
		d := decoder(t, e.options)
		forAll(300, func(r *rand.Rand) { wellBehaved(t, d, mutate(r, e.payload)) })
	}
}

// fuzz starts from the examples whose options hold a word, and uses them all.
func fuzz(f *testing.F, word string) {
	var decoders []*Decoder
	for _, e := range append(examples(), schemaExamples()...) {
		if strings.Contains(e.options, word) && (word != "" || e.options == "") {
			f.Add(uint8(len(decoders)), []byte(e.payload))
			decoders = append(decoders, decoder(f, e.options))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, payload []byte) {
		wellBehaved(t, decoders[int(which)%len(decoders)], payload)
	})
}

func FuzzBare(f *testing.F)      { fuzz(f, "") }
func FuzzTime(f *testing.F)      { fuzz(f, "time") }
func FuzzRecords(f *testing.F)   { fuzz(f, "records") }
func FuzzSchema(f *testing.F)    { fuzz(f, "schema") }
func FuzzPubSub(f *testing.F)    { fuzz(f, "opcua") }
func FuzzDelimited(f *testing.F) { fuzz(f, "delimited") }
func FuzzBinary(f *testing.F)    { fuzz(f, "binary") }
func FuzzProtobuf(f *testing.F)  { fuzz(f, "protobuf") }

// TestValuesSurviveEveryFormat writes an integer, a float and a time with other
// encoders than ours, and reads them back.
func TestValuesSurviveEveryFormat(t *testing.T) {
	marshal := func(v any) []byte { b, _ := json.Marshal(v); return b }
	type object = map[string]any
	exponent := func(f float64) json.Number { return json.Number(strconv.FormatFloat(f, 'e', -1, 64)) }
	for options, encode := range map[string]func(i int64, f float64, at time.Time) []byte{
		"time: {path: /0, layout: unix}": func(i int64, f float64, at time.Time) []byte {
			return marshal([]any{json.Number(fmt.Sprintf("%d.%09d", at.Unix(), at.Nanosecond())), i, exponent(f)})
		},
		kepware: func(i int64, f float64, at time.Time) []byte {
			return marshal(object{"values": []object{{"id": "i", "v": i, "t": at.UnixNano()}, {"id": "f", "v": exponent(f), "t": at.In(time.FixedZone("", -12600))}}})
		},
		"format: opcua": func(i int64, f float64, at time.Time) []byte {
			return marshal(object{"Timestamp": at, "Payload": object{"a": object{"Type": 8, "Body": fmt.Sprint(i)}, "b": object{"UaType": 11, "Value": f}}})
		},
		"time: {path: /0, zone: Asia/Tokyo}\ndelimited: {separator: \"\\t\"}": func(i int64, f float64, at time.Time) []byte {
			var b bytes.Buffer
			w := csv.NewWriter(&b)
			w.Comma = '\t'
			_ = w.WriteAll([][]string{{at.Add(9 * time.Hour).Format("2006-01-02 15:04:05.999999999"), fmt.Sprintf("%+021d", i), string(exponent(f))}})
			return b.Bytes()
		},
		"time: /t\nbinary: {byte_order: DCBA, fields: [{name: i, datatype: int64}, {name: f, datatype: float64}, {name: t, datatype: uint64}]}": func(i int64, f float64, at time.Time) []byte {
			b, _ := binary.Append(nil, binary.LittleEndian, []uint64{uint64(i), math.Float64bits(f), uint64(at.UnixNano())})
			return b
		},
		"time: /at\nprotobuf: {file: pair.proto}": func(i int64, f float64, at time.Time) []byte {
			b := protowire.AppendVarint([]byte{1 << 3}, protowire.EncodeZigZag(i))
			b = protowire.AppendFixed64(append(b, 2<<3|1), math.Float64bits(f))
			return protowire.AppendVarint(append(b, 3<<3), uint64(at.UnixNano()))
		},
	} {
		d := decoder(t, options)
		forAll(1000, func(r *rand.Rand) {
			i, f := int64(r.Uint64())>>r.IntN(64), math.Ldexp(r.NormFloat64(), r.IntN(2000)-1000)
			at := time.Unix(0, 2e17+r.Int64N(9e18)).UTC()
			payload := encode(i, f, at)
			got, err := d.Decode("t", payload)
			if err != nil || len(got) != 2 || got[0].Value != tag.Int(i) || got[1].Value != tag.Float64(f) || !got[0].Time.Equal(at) || !got[1].Time.Equal(at) {
				t.Fatalf("%s\n%q\n got %s, %v\nwant %d and %g at %v", options, payload, show(got), err, i, f, at)
			}
		})
	}
}

func TestBareNumbersKeepTheirValue(t *testing.T) {
	d := decoder(t, "")
	forAll(3000, func(r *rand.Rand) {
		text := fmt.Sprintf(pick(r, "%.3f", "%+010.2f", "%#.0f", "%+E"), r.NormFloat64()*1000)
		want, _ := strconv.ParseFloat(text, 64)
		if got, err := d.Decode("t", []byte(text)); err != nil || got[0].Value != tag.Float64(want) {
			t.Fatalf("%s gives %s, %v", text, show(got), err)
		}
	})
}
