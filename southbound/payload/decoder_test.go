package payload

import (
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

const (
	kepware = "records: {path: /values, name: /id, value: /v, time: /t, quality: /q}"
	pump    = "protobuf: {file: pump.proto, message: Pump}"
	frame   = `binary: {fields: [{name: a, datatype: int16}, {name: on, datatype: uint16, offset: 0, bit: 15}, {name: id, datatype: string, length: 3}]}`
)

func build(text string) (*Decoder, error) {
	var report config.Report
	var o Options
	section := config.Parse("testdata/gateway.yaml", text, &report)
	if section == nil {
		return nil, report.Err()
	}
	section.Decode(&o)
	d := o.Decoder(southbound.Setup{Options: section, Tags: []southbound.Tag{{Address: "t#/lot", Datatype: "string"}}})
	return d, report.Err()
}

func decoder(t testing.TB, options string) *Decoder {
	t.Helper()
	d, err := build(options)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// show writes readings as ADDRESS=VALUE, without the topic "t", and then what
// else they have.
func show(readings []tag.Reading) string {
	var all []string
	for _, r := range readings {
		kinds := [...]string{"none", "", "", "u", "f32:", "f:", "s:", "b:", "t:"}
		text := strings.TrimPrefix(r.Address, "t") + "=" + kinds[r.Value.Kind()] + r.Value.String()
		if !r.Time.IsZero() {
			text += "@" + r.Time.Format(time.RFC3339Nano)
		}
		if r.Quality != tag.Good {
			text += "!" + r.Quality.String()
		}
		if r.Status != 0 {
			text += fmt.Sprintf("(%#x)", r.Status)
		}
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

// problem is a part of the error's text, or "" for none.
type example struct{ options, payload, want, problem string }

func (e example) run(t *testing.T) {
	t.Helper()
	readings, err := decoder(t, e.options).Decode("t", []byte(e.payload))
	if got := show(readings); got != e.want || (err == nil) != (e.problem == "") || !strings.Contains(fmt.Sprint(err), e.problem) {
		t.Errorf("%s\n%.200q\n got %.400s, %v\nwant %s, %s", e.options, e.payload, got, err, e.want, e.problem)
	}
}

func unhex(text string) string {
	b, _ := hex.DecodeString(text)
	return string(b)
}

func examples() []example {
	const at = "@2026-01-01T00:00:00Z"
	return []example{
		{"", `{"a":{"x/y":1,"~":[true,"z"]},"":null,"e":[]}`, `#/a/x~1y=1 #/a/~0/0=true #/a/~0/1=s:z #/=none!Bad`, ""},
		{"", `[9007199254740993,-9223372036854775808,18446744073709551615,1.0,1e2]`,
			`#/0=9007199254740993 #/1=-9223372036854775808 #/2=u18446744073709551615 #/3=f:1 #/4=f:100`, ""},
		{"", `[100000000000000000000,18446744073709551617]`, `#/0=f:100000000000000000000 #/1=s:18446744073709551617`, ""},
		{"", `{"a":1e999,"b":2}`, `#/a=none!Bad #/b=2`, "t#/a: 1e999 is too large"},
		{"", "\uFEFF{\"lot\":1.50}", `#/lot=s:1.50`, ""},
		{"", "{\"a\":1,\n \"b\" 2}", ``, "line 2, column 6: expected a colon"},
		{"", `{"a":1`, ``, "column 7: expected a comma or }, but the payload ends"},
		{"", `{"a":1} x`, ``, "expected the end of the payload"},

		{"", " 21.5\r\n", `=f:21.5`, ""},
		{"", "+007", `=7`, ""},
		{"", "-.5", `=f:-0.5`, ""},
		{"", "TRUE", `=true`, ""},
		{"", "nan", `=none!Bad`, ""},
		{"", "1.2.3", `=s:1.2.3`, ""},
		{"", `"12"`, `=s:12`, ""},
		{"", "", ``, ""},
		{"", "ab\xff", ``, "byte 2: 0xFF is not UTF-8 text"},
		{"format: text", "[ok] 1", `=s:[ok] 1`, ""},
		{"format: json", "RUNNING", ``, "column 1: expected a value"},

		{"time: /ts", `{"a":1,"ts":1767225600000}`, `#/a=1` + at, ""},
		{"time: /ts", `{"a":1}`, `#/a=1`, ""},
		{"time: /ts", `{"a":1,"ts":null}`, `#/a=1`, ""},
		{"time: /ts", `{"a":1,"ts":0}`, `#/a=1`, ""},
		{"time: /ts", `5`, `=5`, ""},
		{"time: /ts", `{"a":1,"ts":"noon"}`, `#/a=1!Uncertain`, `the time at /ts: "noon" is not`},
		{"time: /ts", `{"a":1,"ts":{"s":1}}`, `#/a=1!Uncertain`, `the time at /ts`},
		{"time: /1", `[5,1767225600]`, `#/0=5` + at, ""},

		{kepware, `{"timestamp":1,"values":[{"id":"C.D/x","v":1,"q":true,"t":1767225600000},{"v":[1,2],"id":7,"q":false}]}`,
			`#/C.D~1x=1` + at + ` #/7/0=1!Bad #/7/1=2!Bad`, ""},
		{kepware, `{"values":[{"id":"a","v":1},{"v":2},3,{"id":"d","v":4}]}`, `#/a=1 #/d=4`, "record /values/1: there is no name at /id (and 1 more)"},
		{kepware, `{"values":[{"id":"a"}]}`, `#/a=none!Bad`, "record /values/0: there is no value at /v"},
		{kepware, `{"values":[{"id":"a","q":"BadNoCommunication"}]}`, `#/a=none!Bad`, ""},
		{kepware, `{"values":[{"id":"a","v":1,"q":192},{"id":"a","v":1,"q":64},{"id":"a","v":1,"q":0},{"id":"a","v":1,"q":2150694912},{"id":"a","v":1,"q":"?"}]}`,
			`#/a=1(0xc0) #/a=1!Uncertain(0x40) #/a=1!Bad #/a=1!Bad(0x80310000) #/a=1!Uncertain`, ""},
		{kepware + "\ntime: /ts", `{"ts":1767225600,"values":[{"id":"a","v":1},{"id":"b","v":2,"t":-1}]}`, `#/a=1` + at + ` #/b=2!Uncertain`, "record /values/1: the time at /t"},
		{kepware, `{"status":"up"}`, ``, `there are no records at "/values"`},
		{"records: {name: /n, quality: /q, good: 0}", `[{"n":"a","x":1,"q":0},{"n":"b","x":2,"q":192}]`, `#/a/x=1 #/b/x=2!Bad(0xc0)`, ""},
		{`records: {path: "", name: /tag, value: /value, time: /ts}`, `{"seq":1,"ts":1767225600,"tag":"a","value":3}`, `#/a=3` + at, ""},
		{"records: {time: /ts}", `[{"ts":1767225600,"x":1},{"x":2}]`, `#/x=1` + at + ` #/x=2`, ""},

		{"format: opcua", `{"DataSetWriterId":3,"Timestamp":"2026-01-01T00:00:00Z","Payload":{"raw":1,"big":{"Type":8,"Body":"9007199254740993"},` +
			`"f":{"UaType":10,"Value":0.1,"Status":{"Code":1073741824}},"s":{"Value":1,"Limit":2},"bad":{"Type":19,"Body":2147483648}}}`,
			`#/3/raw=1` + at + ` #/3/big=9007199254740993` + at + ` #/3/f=f32:0.1` + at + `!Uncertain(0x40000000) #/3/s/Value=1` + at + ` #/3/s/Limit=2` + at +
				` #/3/bad=none` + at + `!Bad(0x80000000)`, ""},
		{"format: opcua", `[{"PublisherId":"p","Messages":[{"Status":2147483648,"Payload":{"a":{"Value":1}}},{"MessageType":"ua-keepalive"}]},{"b":{"Value":2,"StatusCode":1152}}]`,
			`#/p/a=1!Bad(0x80000000) #/b=2(0x480)`, ""},
		{"format: opcua", `{"MessageType":"ua-metadata","MetaData":{"Name":"x"}}`, ``, ""},
		{"format: opcua", `{"Payload":{"a":{"Value":1,"SourceTimestamp":"soon"}}}`, `#/a=1!Uncertain`, "t#/a: SourceTimestamp"},
		{"format: opcua", `7`, ``, "must be an object"},

		{"format: delimited", `1,"a,b",`, `#/0=1 #/1=s:a,b #/2=none!Bad`, ""},
		{"time: /ts\ndelimited: {separator: ;, decimal: \",\", columns: [ts, x, \"\", lot]}", "1767225600; 1,5;9;007;\r\n0;1.234;9;a,b",
			`#/x=f:1.5` + at + ` #/lot=s:007` + at + ` #/x=s:1.234 #/lot=s:a,b`, ""},
		{"delimited: {header: true}", "a,b\n1,2\n3\n5,6", `#/a=1 #/b=2 #/a=5 #/b=6`, "line 3: there are 1 values for 2 columns"},
		{"delimited: {header: true}", "a,a\n1,2", ``, `the header has the column "a" twice`},
		{"format: delimited", "1\n2\"\n3", `#/0=1 #/0=3`, "line 2"},
		{"format: delimited\nrecords: {name: /0, value: /1}", "a,1\n,2", `#/a=1`, "line 2: there is no name at /0"},

		{"format: binary", "\x00\xff", `=b:AP8=`, ""},
		{frame, "\xff\xa9ab\x00", `#/a=-87 #/on=true #/id=s:ab`, ""},
		{frame, "\xff\xa9a", ``, `ends after 3 bytes, but the field "id" needs 5`},
		{"binary: {size: 2}", "abc", ``, "has 3 bytes, and not 2"},
		{"time: /ts\nbinary: {fields: [{name: ts, datatype: uint32}, {name: a, datatype: float32}, {name: b, datatype: float32, byte_order: CDAB}," +
			"{name: c, datatype: float32, byte_order: BADC}, {name: d, datatype: float32, byte_order: DCBA}]}", unhex("6955b900" + "47F12000" + "200047F1" + "F1470020" + "0020F147"),
			`#/a=f32:123456` + at + ` #/b=f32:123456` + at + ` #/c=f32:123456` + at + ` #/d=f32:123456` + at, ""},

		{pump, unhex("1803"), `#/flow=f32:0 #/tilt=-2 #/strokes=0 #/state=0 #/running=false #/serial=b:`, ""},
		{pump, unhex("180315cdcc"), ``, "byte 2: the field is cut short"},
		{pump, unhex("1001"), ``, "byte 0: plant.Pump.flow is not sent as float"},
		{pump, unhex("f80101"), ``, "none of the fields of plant.Pump"},
	}
}

func TestExamples(t *testing.T) {
	for _, e := range examples() {
		e.run(t)
	}
}

func TestLimits(t *testing.T) {
	nested := ""
	for range maxDepth {
		nested = string(appendMessage(nil, 11, []byte(nested)))
	}
	for _, e := range []example{
		{"", strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth), ``, ""},
		{"", strings.Repeat("[", 1<<20), ``, "nested more than 64 deep"},
		{"", "[" + strings.Repeat("[],", maxNodes) + "1]", ``, "more than 500000 values"},
		{"", "[" + strings.Repeat("1,", maxReadings) + "1]", ``, "more than 100000 readings"},
		{"", `{"` + strings.Repeat("k", 1000) + `":[` + strings.Repeat("1,", 20000) + "1]}", ``, "16 MiB of addresses"},
		{"", `{"` + strings.Repeat("k", maxAddress) + `":1,"b":2}`, `#/b=2`, "the address is longer than 1024 bytes"},
		{"format: delimited", strings.Repeat(",", 1<<20), ``, "more than 500000 values"},
		{"format: delimited", strings.Repeat("1\n", maxNodes), ``, "more than 500000 values"},
		{"delimited: {header: true}", strings.Repeat("k", 1<<20) + strings.Repeat("\n1", 200_000), ``, "16 MiB of addresses"},
		{pump, nested, ``, "nested more than 64 deep"},
		{pump, string(appendMessage(nil, 7, make([]byte, maxNodes))), ``, "more than 500000 values"},
		{"protobuf: {file: pump.proto, message: plant.Batch}", strings.Repeat("\x0a\x00", maxMessages), ``, "more than 100000 Protobuf messages"},
	} {
		e.run(t)
	}
}

func TestTheAddressCacheIsBounded(t *testing.T) {
	d, long := decoder(t, ""), strings.Repeat("t", 1000)
	for i := range 2 * maxCacheBytes / len(long) {
		topic := fmt.Sprint(long, i)
		if readings, _ := d.Decode(topic, []byte("1")); readings[0].Address != topic {
			t.Fatalf("got %s", readings[0].Address)
		}
	}
	if n := len(d.addresses.cache); n > maxCacheBytes/len(long) {
		t.Errorf("it holds %d addresses", n)
	}
}

func TestTimes(t *testing.T) {
	for _, c := range []struct{ options, json, want string }{
		{"", `1767225600.123456789`, "2026-01-01T00:00:00.123456789Z"},
		{"", `"1767225600123"`, "2026-01-01T00:00:00.123Z"},
		{"", `1767225600123456`, "2026-01-01T00:00:00.123456Z"},
		{"", `1767225600123456789`, "2026-01-01T00:00:00.123456789Z"},
		{"", `1.7672256001e12`, "2026-01-01T00:00:00.1Z"},
		{"layout: unix_ms", `1500`, "1970-01-01T00:00:01.5Z"},
		{"", `"2026-01-01T01:00:00.1234567+01:00"`, "2026-01-01T00:00:00.1234567Z"},
		{"", `"2026-01-01 01:00:00 +0100"`, "2026-01-01T00:00:00Z"},
		{"", `"2020-03-09 10:14:33"`, "2020-03-09T10:14:33Z"},
		{"zone: Europe/Berlin", `"2026-07-01T12:00:00"`, "2026-07-01T10:00:00Z"},
		{"zone: Europe/Berlin", `"2026-07-01t12:00:00z"`, "2026-07-01T12:00:00Z"},
		{`zone: "-03:30", layout: "02.01.2006 15:04"`, `"31.12.2025 20:30"`, "2026-01-01T00:00:00Z"},
		{`layout: "20060102150405"`, `20260101000000`, "2026-01-01T00:00:00Z"},
		{`zone: Europe/Berlin, layout: "2006-01-02 15:04 MST"`, `"2026-01-01 01:00 CET"`, "2026-01-01T00:00:00Z"},
		{`layout: "2006-01-02 15:04 MST"`, `"2026-01-01 01:00 CET"`, "names the zone CET"},
		{"layout: unix", `1767225600123`, "not between 1970 and 2262"},
		{"", `1e999`, "not between 1970 and 2262"},
		{"", `"2500-01-01T00:00:00Z"`, "not between 1970 and 2262"},
		{"layout: unix", `"noon"`, "is not a number"},
		{"layout: rfc3339", `1767225600`, "not in the form of RFC 3339"},
	} {
		readings, err := decoder(t, "time: {path: /0, "+c.options+"}").Decode("t", []byte("["+c.json+",1]"))
		if got := fmt.Sprint(show(readings), " ", err); !strings.Contains(got, c.want) {
			t.Errorf("%s with %s: got %s, want %s", c.json, c.options, got, c.want)
		}
	}
}

func TestTheRepeatedHourIsSettledByTheTimeOfReceipt(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	local := time.Date(2026, 10, 25, 2, 30, 0, 0, berlin)
	for hour := range 2 {
		want := time.Date(2026, 10, 25, hour, 30, 0, 0, time.UTC)
		if got := nearest(local, want.Add(time.Second)); !got.Equal(want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestPlantFiles(t *testing.T) {
	const opc, umh = "#/opc.tcp:~1~1opcplc:50000_70FB9F43/1000/", "@2022-12-02T17:13:54.567Z"
	for _, c := range []struct {
		file, options string
		count         int
		want          []string
	}{
		{"mqtt_umh_historian.json", "time: /timestamp_ms", 5, []string{"#/pos/x=f:12.5" + umh, "#/collision=false" + umh}},
		{"mqtt_shelly_pro3em.json", "", 22 + 1, []string{"#/a_voltage=f:227", "#/total_act_power=f:2413.825", "#/id=0"}},
		{"mqtt_opcua_pubsub_delta.json", "format: opcua", 5, []string{
			opc + "StepUp=23305@2022-03-18T12:55:21.3313539Z", opc + "AlternatingBoolean=true@2022-03-18T12:55:20.9313098Z",
			opc + "BadFastUInt1=none@2022-03-18T12:55:20.8409353Z!Bad(0x80310000)"}},
		{"series_skab_valve1.csv", "time: /datetime\ndelimited: {separator: ;, header: true}", 1147 * (8 + 2), []string{
			"#/Voltage=f:233.062@2020-03-09T10:14:33Z", "#/Temperature=f:75.7143@2020-03-09T10:34:32Z"}},
	} {
		payload, err := os.ReadFile(testenv.Shared(t, "plant/"+c.file))
		if err != nil {
			t.Fatal(err)
		}
		readings, err := decoder(t, c.options).Decode("t", payload)
		if err != nil || len(readings) != c.count {
			t.Errorf("%s: %d readings, %v", c.file, len(readings), err)
		}
		for _, want := range c.want {
			if !slices.Contains(strings.Fields(show(readings)), want) {
				t.Errorf("%s has no %s", c.file, want)
			}
		}
	}
}

func TestProtobufFromProtobufJS(t *testing.T) {
	encode := func(message, json string) string {
		out, err := testenv.Node(t, "testdata/encode.js", "testdata/pump.proto", message, json).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return unhex(strings.TrimSpace(string(out)))
	}
	payload := encode("plant.Pump", `{"at":{"seconds":1767225600,"nanos":5},"flow":0.1,"tilt":-87,"strokes":"18446744073709551615",
		"state":"PUMPING","spare":0,"spectrum":[1,-2],"bearings":{"rear":2.5,"a/b":1},"serial":"AP8="}`)
	example{pump, payload, `#/at=t:2026-01-01T00:00:00.000000005Z #/flow=f32:0.1 #/tilt=-87 #/strokes=u18446744073709551615 #/state=2 #/spare=f:0 ` +
		`#/spectrum/0=1 #/spectrum/1=-2 #/bearings/a~1b=f:1 #/bearings/rear=f:2.5 #/running=false #/serial=b:AP8=`, ""}.run(t)
	readings, _ := decoder(t, pump+"\ntime: /at").Decode("t", []byte(payload))
	if r := readings[3]; r.Meta.States[2] != "PUMPING" || !r.Time.Equal(time.Unix(1767225600, 5)) {
		t.Errorf("got %+v", r)
	}
	example{"protobuf: {file: pump.proto, message: Batch}\nrecords: {path: /samples, name: /name, time: /ms}",
		encode("plant.Batch", `{"samples":[{"name":"a","number":0,"ms":1767225600000},{"name":"b","text":"x"}]}`),
		`#/a/number=f:0@2026-01-01T00:00:00Z #/b/text=s:x`, ""}.run(t)
}

func TestWrongOptions(t *testing.T) {
	for options, wants := range map[string][]string{
		"format: jsno": {`format: "jsno" is not one of`},
		"time: {path: ts, layout: yyyy-MM-dd, zone: Mars}": {`"ts" is not a JSON Pointer`, "time.layout", "time.zone"},
		"time: {zone: UTC}": {"needs a path"},
		"format: opcua\ntime: /a\nrecords: {}\nbinary: {}":  {":2: time: has no effect", ":3: records: has no effect", ":4: binary: has no effect"},
		"records: {name: /a, value: /a, good: 1, path: /~}": {"already another part", "records.good", "records.path"},
		"time: /tz\ndelimited: {columns: [ts]}":             {`time: there is no column "tz"`},
		"delimited: {separator: ab, decimal: x, columns: [a, a]}\nrecords: {path: /a, name: /b}": {
			"delimited.separator", "delimited.decimal", "given twice", "records.path", `no column "b"`},
		"binary: {size: 1, byte_order: big, fields: [{datatype: int, bit: 0}, {name: s, datatype: string}, {name: f, datatype: float32, bit: 1, length: 2, offset: -1}]}": {
			"binary.size", "binary.byte_order", "needs a name", "0.datatype", "1.length", "2.bit", "2.length", "2.offset"},
		"format: protobuf":             {"protobuf.file: is required"},
		"protobuf: {file: none.proto}": {"none.proto"},
		"protobuf: {file: encode.js}":  {"encode.js:2:1"},
		"protobuf: {file: pump.proto}": {"Pump, Batch, Batch.Sample"},
		pump + "\ntime: /att":          {`has no field "att"`},
	} {
		_, err := build(options)
		for _, want := range wants {
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s\ngot %v\nwant %s", options, err, want)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct{ options, good, bad string }{
		{"", "", "x"},
		{"time: /ts", "/a/ts", "/ts"},
		{"format: text", "", "/a"},
		{kepware, "/t", ""},
		{"format: opcua", "/a", ""},
		{"records: {value: /v}", "", "/~2"},
		{"time: /ts\ndelimited: {columns: [ts, a]}", "/a", "/ts"},
		{frame, "/on", "/off"},
		{pump, "/twin/bearings/rear", "/flow/x"},
		{pump, "/spectrum/3", "/at/seconds"},
		{"protobuf: {file: pump.proto, message: Batch}\nrecords: {path: /samples}", "/number", "/samples"},
	} {
		d := decoder(t, c.options)
		if err := d.Check(c.good); err != nil || d.Check(c.bad) == nil {
			t.Errorf("%s: %q gives %v, and %q gives %v", c.options, c.good, err, c.bad, d.Check(c.bad))
		}
	}
}
