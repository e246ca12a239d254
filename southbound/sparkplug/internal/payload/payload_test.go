package payload

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/taglift/taglift/southbound/sparkplug/internal/prototest"
)

func unhex(text string) []byte {
	b, err := hex.DecodeString(text)
	if err != nil {
		panic(err)
	}
	return b
}

// values returns the first metric's members as "name=value", or the error.
func values(b []byte) string {
	p, err := Decode(b)
	if err != nil {
		return "error: " + err.Error()
	}
	members, err := p.Metrics[0].Values(nil, p.Metrics[0].Type)
	if err != nil {
		return "error: " + err.Error()
	}
	var texts []string
	for _, m := range members {
		texts = append(texts, strings.TrimPrefix(m.Name+"="+m.Value.String(), "="))
	}
	return strings.Join(texts, " ")
}

func expectValues(t *testing.T, cases map[string]string) {
	t.Helper()
	for metric, want := range cases {
		if got := values(prototest.Encode("metrics{" + metric + "}")); got != want {
			t.Errorf("%.200s\n got %.200s\nwant %s", metric, got, want)
		}
	}
}

func array(datatype, packed string) string {
	return "datatype:" + datatype + "Array bytes_value:" + prototest.Quote(unhex(packed))
}

func TestNegativeInt8IsReadWhetherOrNotItsSignIsExtended(t *testing.T) {
	expectValues(t, map[string]string{
		"datatype:Int8 int_value:4294967295": "-1",
		"datatype:Int8 int_value:255":        "-1",
	})
}

func TestSignExtendedInt16DoesNotOverflow(t *testing.T) {
	expectValues(t, map[string]string{
		"datatype:Int16 int_value:4294967209": "-87",
		"datatype:Int16 int_value:65449":      "-87",
	})
}

func TestScalars(t *testing.T) {
	expectValues(t, map[string]string{
		"datatype:Int8 int_value:127":                     "127",
		"datatype:Int32 int_value:2147483648":             "-2147483648",
		"datatype:Int32 long_value:18446744073709551615":  "-1",
		"datatype:Int64 long_value:9223372036854775808":   "-9223372036854775808",
		"datatype:Int64 int_value:4294967295":             "-1",
		"datatype:UInt8 int_value:255":                    "255",
		"datatype:UInt16 int_value:4294967295":            "65535",
		"datatype:UInt32 int_value:4000000000":            "4000000000",
		"datatype:UInt32 long_value:4000000000":           "4000000000",
		"datatype:UInt64 long_value:18446744073709551615": "18446744073709551615",
		"datatype:Float float_value:0.1":                  "0.1",
		"datatype:Float float_value:nan":                  "NaN",
		"datatype:Double double_value:-1e300":             "-1E+300",
		"datatype:Boolean boolean_value:false":            "false",
		`datatype:String string_value:"Größe"`:            "Größe",
		`datatype:Text string_value:"a b"`:                "a b",
		`datatype:UUID string_value:"0-1"`:                "0-1",
		"datatype:DateTime long_value:1767225600120":      "2026-01-01T00:00:00.12Z",
		`datatype:Bytes bytes_value:"\x00\xff"`:           "AP8=",
		`datatype:File bytes_value:"abc"`:                 "YWJj",
		"double_value:1.5":                                "1.5",

		"int_value:5":                                    "error: int_value cannot be read without a data type",
		"datatype:Int32 float_value:1":                   "error: Int32 cannot be sent as float_value",
		"datatype:Int32 extension_value{}":               "error: Int32 cannot be sent as extension_value",
		"datatype:Int32 dataset_value{}":                 "error: Int32 cannot be sent as a data set",
		"datatype:Int32 template_value{}":                "error: Int32 cannot be sent as a template",
		"datatype:FloatArray float_value:1":              "error: FloatArray cannot be sent as float_value",
		"datatype:NotInTheSpecification int_value:1":     "error: type 99 cannot be sent as int_value",
		`datatype:String string_value:"\xff"`:            "error: the text is not UTF-8",
		"datatype:DateTime long_value:17672256001200000": "error: the DateTime 17672256001200000 is not within the years 1 to 9999",
	})
}

// These are the bytes that Eclipse Tahu's JavaScript encoder writes.
func TestTahuVectors(t *testing.T) {
	for payload, want := range map[string]string{"120a1001200250a9ffffff0f": "-87", "120a100120075880d0acf30e": "4000000000"} {
		if got := values(unhex(payload)); got != want {
			t.Errorf("%s is %s, want %s", payload, got, want)
		}
	}
	const want = "0801121a0a144e6f646520436f6e74726f6c2f52656269727468200b7001"
	if got := hex.EncodeToString(Rebirth(time.UnixMilli(1))); got != want {
		t.Errorf("a rebirth request is %s, want %s", got, want)
	}
}

func TestArrays(t *testing.T) {
	expectValues(t, map[string]string{
		array("Int8", "E97B"):                 "0=-23 1=123",
		array("Int16", "D08A3075"):            "0=-30000 1=30000",
		array("Int32", "FFFFFFFF01000000"):    "0=-1 1=1",
		array("Int64", "FEFFFFFFFFFFFFFF"):    "0=-2",
		array("UInt8", "17FA"):                "0=23 1=250",
		array("UInt16", "1E00FFFF"):           "0=30 1=65535",
		array("UInt32", "00286BEE"):           "0=4000000000",
		array("UInt64", "FFFFFFFFFFFFFFFF"):   "0=18446744073709551615",
		array("Float", "A4709D3F"):            "0=1.23",
		array("Double", "000000000000F83F"):   "0=1.5",
		array("DateTime", "E803000000000000"): "0=1970-01-01T00:00:01Z",
		array("String", "4142430000686900"):   "0=ABC 1= 2=hi",
		array("Boolean", "0C00000034D0"):      "0=false 1=false 2=true 3=true 4=false 5=true 6=false 7=false 8=true 9=true 10=false 11=true",
		array("Boolean", "01000000FF"):        "0=true",
		array("Double", ""):                   "",

		array("Int16", "010203"):                         "error: the Int16Array has 3 bytes, which is no multiple of 2",
		array("Boolean", "01"):                           "error: the BooleanArray lacks its count",
		array("Boolean", "FFFFFFFF00"):                   "error: the BooleanArray has 1 bytes for 4294967295 elements",
		array("String", "41"):                            "error: the StringArray does not end in a NUL",
		array("String", "4100FF00"):                      "error: element 1: the text is not UTF-8",
		array("UInt8", strings.Repeat("00", MaxArray+1)): "error: the array has more than 65536 elements",
	})
}

func TestDataSets(t *testing.T) {
	set := func(text string) string { return "datatype:DataSetType dataset_value{" + text + "}" }
	expectValues(t, map[string]string{
		set(`columns:["n","a.b"] types:[Int8,String] rows{elements{int_value:255} elements{string_value:"x"}}
			rows{elements{} elements{string_value:"y"}}`): `0.n=-1 0.a\.b=x 1.n= 1.a\.b=y`,
		set(`columns:"n" types:Int8`):                               "",
		set(`columns:"n"`):                                          "error: the data set has 0 types for 1 columns",
		set(`columns:"" types:Int8`):                                "error: column 1: the name is missing",
		set(`columns:["n","n"] types:[Int8,Int8]`):                  `error: the data set has two columns named "n"`,
		set(`columns:"n" types:Int8 rows{}`):                        "error: row 0 has 0 cells for 1 columns",
		set(`columns:"n" types:Int8 rows{elements{float_value:1}}`): `error: row 0, column "n": Int8 cannot be sent as float_value`,
	})
	// Columns a and b, with their types Int8 and UInt8 packed, and one row.
	packed := wrap(2, wrap(17, unhex("120161"+"120162"+"1a020105"+"220a"+"0a0308ff01"+"0a0308ff01")))
	if got := values(packed); got != "0.a=-1 0.b=255" {
		t.Errorf("with packed types: %s", got)
	}
}

// wrap returns a delimited field.
func wrap(number protowire.Number, b []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), b)
}

// compress returns a compressed payload, whose algorithm may be left unsaid.
func compress(algorithm string, inner []byte) []byte {
	var body bytes.Buffer
	var w io.WriteCloser = zlib.NewWriter(&body)
	if strings.EqualFold(algorithm, "gzip") {
		w = gzip.NewWriter(&body)
	}
	_, _ = w.Write(inner)
	_ = w.Close()
	outer := `uuid:"SPBV1.0_COMPRESSED" seq:9`
	if algorithm != "" {
		outer += fmt.Sprintf(` metrics{name:"algorithm" datatype:String string_value:%q}`, algorithm)
	}
	return append(prototest.Encode(outer), wrap(5, body.Bytes())...)
}

func TestCompression(t *testing.T) {
	for _, algorithm := range []string{"", "DEFLATE", "GZIP", "gzip"} {
		for inner, seq := range map[string]uint8{"seq:3": 3, "": 9} {
			p, err := Decode(compress(algorithm, prototest.Encode(inner+` metrics{name:"a"}`)))
			if err != nil || !p.HasSeq || p.Seq != seq || len(p.Metrics) != 1 || p.Metrics[0].Name != "a" {
				t.Errorf("%q around %q: %+v, %v", algorithm, inner, p, err)
			}
		}
	}
}

func nest(depth int) []byte {
	var b []byte
	for range depth {
		b = wrap(2, wrap(18, b))
	}
	return b
}

func TestMalformedAndOversizedPayloadsAreRefused(t *testing.T) {
	whole := compress("", nil)
	for want, b := range map[string][]byte{
		"not Protobuf":                   {0},
		"field 15 has wire type 3":       []byte(`{"temp": 21.5}`),
		"metric 2: field 1: unexpected":  unhex("1200" + "12020a05"),
		"larger than 16 MiB":             make([]byte, MaxSize+1),
		"inflates to more than 16 MiB":   compress("GZIP", make([]byte, MaxSize+1)),
		"compressed twice":               compress("", whole),
		"zlib: invalid checksum":         append(bytes.Clone(whole[:len(whole)-1]), 0xAA),
		`"LZ4" is neither`:               compress("LZ4", nil),
		"compressed body: not Protobuf":  compress("", []byte{0}),
		"nested more than 16 deep":       nest(MaxDepth + 1),
		"more than 250000 items":         bytes.Repeat(wrap(2, nil), MaxItems+1),
		"row 0: the payload has more":    wrap(2, wrap(17, wrap(4, bytes.Repeat(wrap(1, nil), MaxItems)))),
		"properties: there are 1 keys":   prototest.Encode(`metrics{properties{keys:"Quality"}}`),
		"properties: there are more tha": wrap(2, wrap(9, bytes.Repeat(wrap(1, nil), maxProperties+1))),
	} {
		if _, err := Decode(b); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := Decode(nest(MaxDepth)); err != nil {
		t.Errorf("at the limit of nesting: %v", err)
	}
}

func TestUnknownFieldsAreSkipped(t *testing.T) {
	unknown := unhex("f80701" + "f2070161" + "ed0700000000" + "e1070000000000000000")
	if got := values(append(unknown, wrap(2, append(unhex("20035007"), unknown...))...)); got != "7" {
		t.Errorf("got %s, want 7", got)
	}
}

func TestUnusableTimestampsAreNoTime(t *testing.T) {
	for _, ms := range []string{"0", "1767225600120000", "18446744073709551615"} {
		if p, err := Decode(prototest.Encode("timestamp:" + ms)); err != nil || !p.Time.IsZero() {
			t.Errorf("%s gives %v, %v", ms, p.Time, err)
		}
	}
}
