package importer_test

import (
	"archive/zip"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/mapping/importer"
	"github.com/taglift/taglift/tag"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func file(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func open(t testing.TB, path string) *os.File {
	f, err := os.Open(path)
	must(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

// options takes answers such as "base=0 type.int=int16".
func options(answers string) importer.Options {
	o := importer.Options{Source: "s", Answers: map[string]string{}}
	for answer := range strings.FieldsSeq(answers) {
		id, text, _ := strings.Cut(answer, "=")
		o.Answers[id] = text
	}
	return o
}

// table is an import's output, which mapping has accepted.
type table struct {
	*importer.Result
	text string
}

func run(t *testing.T, path string, o importer.Options) table {
	t.Helper()
	result, err := importer.Import(open(t, path), o)
	must(t, err)
	if result.Questions != nil {
		t.Fatalf("open questions: %v", result.Questions)
	}
	return load(t, result)
}

func load(t *testing.T, result *importer.Result) table {
	t.Helper()
	var text strings.Builder
	must(t, result.WriteCSV(&text))
	var report config.Report
	c := config.Load(file(t, fmt.Sprintf("site: {id: a, base: \"https://a.example/\"}\ntags: %q\n", file(t, text.String()))), &report)
	if c == nil {
		t.Fatal(report.Err())
	}
	report = config.Report{} // Only the table matters here.
	mapping.Load(mapping.Setup{Site: "a", Base: "https://a.example/", Sources: []string{"s"}, Options: c.Rest, Report: &report})
	if err := report.Err(); err != nil {
		t.Fatalf("mapping refuses the table: %v\n%.2000s", err, text.String())
	}
	return table{result, text.String()}
}

// has checks cells, as "unit=V", in the row that the first of them selects.
func (tb table) has(t *testing.T, cells ...string) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(tb.text)).ReadAll()
	must(t, err)
	holds := func(row []string, cell string) bool {
		column, want, _ := strings.Cut(cell, "=")
		i := slices.Index(rows[0], column)
		return i < 0 && want == "" || i >= 0 && row[i] == want
	}
	at := slices.IndexFunc(rows, func(row []string) bool { return holds(row, cells[0]) })
	if at < 0 {
		t.Fatalf("no row has %s:\n%.2000s", cells[0], tb.text)
	}
	for _, cell := range cells {
		if !holds(rows[at], cell) {
			t.Errorf("want %s in\n%q\n%q", cell, rows[0], rows[at])
		}
	}
}

// counts checks how many rows were taken, duplicate, unmatched and skipped.
func (tb table) counts(t *testing.T, want [4]int) {
	t.Helper()
	var got [4]int
	for _, e := range tb.Entries {
		got[slices.Index([]importer.Status{importer.Taken, importer.Duplicate, importer.Unmatched, importer.Skipped}, e.Status)]++
		if e.Line < 1 || e.Status != importer.Taken && len(e.Reasons) == 0 {
			t.Errorf("no line or no reason: %+v", e)
		}
	}
	if got != want {
		t.Errorf("taken, duplicate, unmatched and skipped are %v, want %v", got, want)
	}
}

func asks(t *testing.T, path, answers, want string) {
	t.Helper()
	result, err := importer.Import(open(t, path), options(answers))
	must(t, err)
	var ids []string
	for _, q := range result.Questions {
		ids = append(ids, q.ID)
	}
	if slices.Sort(ids); strings.Join(ids, " ") != want {
		t.Errorf("with %q it asks %q, want %q", answers, ids, want)
	}
}

func workbook(t *testing.T, sheets map[string][][]any) string {
	book := excelize.NewFile()
	for name, rows := range sheets {
		_, err := book.NewSheet(name)
		must(t, err)
		for i, row := range rows {
			must(t, book.SetSheetRow(name, fmt.Sprint("A", i+1), &row))
		}
	}
	data, err := book.WriteToBuffer()
	must(t, err)
	return file(t, data.String())
}

const clean = "Name,Register,Data Type,Scale,Unit\nWärme,40001,int16,0.1,°C\nPower,40002,float,1,kW\n"

func TestUntidyFilesReadAsTheCleanOne(t *testing.T) {
	o := options("base=40001 scale=multiply byte-order=cdab")
	want := run(t, file(t, clean), o)
	want.has(t, "address=hr:0", "name=s/Wärme", "scale=0.1", "unit=°C", "datatype=int16", "byte_order=")
	want.has(t, "address=hr:1", "scale=", "datatype=float32", "byte_order=CDAB")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	must(t, err)
	ansi, err := charmap.Windows1252.NewEncoder().String(clean)
	must(t, err)
	for name, path := range map[string]string{
		"UTF-16 and tabs": file(t, utf16),
		"Windows-1252":    file(t, ansi),
		"German":          file(t, strings.NewReplacer(",", ";", "0.1", "0,1", "\n", "\r\n", "Unit", "Einheit").Replace(clean)),
		"title and gaps":  file(t, "[Meter], rev. 2\n\n"+strings.ReplaceAll(clean, "\n", "\n,,,,\n")+"Name,Register,Data Type,Scale,Unit\n"),
		"capitals":        file(t, strings.NewReplacer("Data Type", " DATA_TYPE ", "int16", "INT16", "Register", "REGISTER (dec)").Replace(clean)),
		"floats":          file(t, strings.NewReplacer("40001", "40001.0", "40002", "40002.0").Replace(clean)),
		"xlsx": workbook(t, map[string][][]any{"Cover": {{"Meter"}}, "Map": {
			{"Registers"}, {}, {"Name", "Register", "Data Type", "Scale", "Unit"}, {"Wärme", 40001, "int16", 0.1, "°C"}, {"Power", 40002, "float", 1, "kW"},
		}}),
	} {
		if got := run(t, path, o); got.text != want.text {
			t.Errorf("%s gives\n%s", name, got.text)
		}
	}
	if again := run(t, file(t, want.text), options("")); again.text != want.text {
		t.Errorf("its own output gives\n%s", again.text)
	}
}

func TestRegisterMaps(t *testing.T) {
	for _, c := range []struct{ file, asks, answers, want string }{
		{"name,address,type\na,1,int", "base table type.int", "base=1 table=ir type.int=int16", "address=ir:0 datatype=int16"},
		{"name,address,type\na,30010,u16", "base", "base=40000", "address=ir:10"},
		{"name,address,type\na,40010,u16", "base", "base=0 table=hr", "address=hr:40010"},
		{"name,address,type\na,400010.3,bool", "base", "base=40001", "address=hr:9.3"},
		{"name,address,type\na,4x0010,word", "base", "base=1", "address=hr:9"},
		{"name,address,type\na,5,bool\nb,10005,bool", "base table", "base=40001", "address=co:4 name=s/a"},
		{"name;address;fc;type;unit\na;0010;04;u16;10mA", "base radix", "base=0 radix=16", "address=ir:16 scale=10 unit=mA"},
		{"name;Address (hex);function code;type;unit\na;001A;0x03;u16;0,1V", "base", "base=0", "address=hr:26 scale=0.1 unit=V"},
		{"name,address,type,unit\na,hr:1,u16,None", "", "", "address=hr:1 unit= x_unit="},
		{"name,address,type,unit\na,hr:1,u16,1/min", "", "", "address=hr:1 unit=1/min scale="},
		{"name,address,type,unit\na,hr:1,u16,0.1C", "", "", "address=hr:1 unit= x_unit=C scale=0.1"},
		{"name,address,type,unit\na,hr:1,u16,0.1C", "", "unit.C=degC", "address=hr:1 unit=degC scale=0.1"},
		{"name,address,type,gain\na,hr:1,u16,3", "scale", "scale=divide", "address=hr:1 scale=1/3"},
		{"name,address,type,sf\na,hr:1,u16,-2", "scale", "scale=exponent", "address=hr:1 scale=0.01"},
		{"name,address,type,divisor\na,hr:1,u16,8", "", "", "address=hr:1 scale=0.125"},
		{"name,address,type,length\na,hr:1,string,9", "length", "length=bytes", "address=hr:1 length=5"},
		{"name,address,type\na,４０００２,ＵＩＮＴ16", "base", "base=40001", "address=hr:1 datatype=uint16"},
		{"name,address,type,raw low,raw high,scaling\na,DB1,word,0,\"27,648\",Linear", "node", "node=s={name}", "address=s=a scale="},
		{"name,address,type\na,1,int\nb,2-3,int", "base byte-order table type.int", "base=0 table=hr type.int=int16 byte-order=ABCD", "address=hr:2 datatype=int32"},
		{"Source,Tag,Address,Type\nx,a,hr:1,u16\ny,b,hr:2,u16", "", "column.source=none", "address=hr:2 name=s/b"},
		{"name,address,type,slave id\na,hr:1,u16,7.0", "", "", "address=7/hr:1"},
		{"name,address,type\nE L,hr:1,u16\nE H,hr:2,s16", "pairs", "pairs=join", "address=hr:1 name=s/E datatype=int32 byte_order=CDAB"},
		{"name,address,type\nT H,hr:1,u16\nT L,hr:2,u16", "pairs", "pairs=separate", "address=hr:2 datatype=uint16"},
		{"name,register,address,type\na,40001,0,u16", "column.address", "column.address=C base=0 table=hr", "address=hr:0"},
		{"name,address,type,offset\na,hr:1,u16,2", "column.offset", "column.offset=none", "address=hr:1 offset="},
		{"Was,Wo\na,hr:1", "column.address column.name", "column.address=Wo column.name=was type.blank=int16", "address=hr:1 name=s/a"},
		{
			"Tag Name,Address,Data Type,Respect Data Type,Scaling,Raw Low,Raw High,Scaled Low,Scaled High\na,40001,Long,1,Linear,4000,20000,0,100",
			"base byte-order", "base=40001 byte-order=CDAB", "address=hr:0 datatype=int32 scale=0.00625 offset=-25",
		},
	} {
		t.Run(c.want, func(t *testing.T) {
			path := file(t, c.file)
			asks(t, path, "", c.asks)
			run(t, path, options(c.answers)).has(t, strings.Fields(c.want)...)
		})
	}
}

func TestEveryRowIsAccountedFor(t *testing.T) {
	got := run(t, file(t, `Title
name,address,type,scale
a,1,u16,
again,1,u16,
a,2,u16,
Alarms
b,x,u16,
Reserved,3,u16,
c,0,u16,
d,4,u16,"1,000"
e,5-9,u16,
f,6,u16,0
g,"7,u16,
h,8,u16,
`), options("base=1 table=hr scale=multiply"))
	got.counts(t, [4]int{2, 1, 0, 9})
	got.has(t, "address=hr:1", "name=s/a~hr:1")
	if e := got.Entries[2]; e.Line != 4 || e.Reasons[0] != "line 3 has the same address" {
		t.Errorf("the duplicate is %+v", e)
	}
}

func TestOwnTable(t *testing.T) {
	got := run(t, file(t, "Source;Address;Member;Convert To;Unit;Scale;Deadband;X-Who\n"+
		"s;a/b#/t;0;K;°C;0,5;often;me\nother;x;;;;;;\n#s;y;;;;;;\n"), options(""))
	got.counts(t, [4]int{1, 0, 0, 2})
	got.has(t, "address=a/b#/t", "member=0", "convert_to=K", "scale=0.5", "x_who=me", "deadband=", "x_deadband=often")
}

func TestJoinToBrowse(t *testing.T) {
	path := workbook(t, map[string][][]any{
		"PLC Tags": {
			{"Name", "Path", "Data Type", "Logical Address", "Comment"},
			{"Fill level", "Default", "Real", "%MD40", "Tank"}, {"Zones[1]", "Default", "Int", "%MW2"},
			{"Run", "Default", "Bool", "%M0.0"}, {"Gone", "Default", "Bool", "%M0.1"},
		},
		"User Constants": {{"Name", "Path", "Data Type", "Value", "Comment"}, {"Max", "Default", "Int", 5}},
	})
	asks(t, path, "", "node")
	run(t, path, options("node=ns=3;s={quoted}")).has(t, `address=ns=3;s="Zones"[1]`, "datatype=", "x_datatype=Int")
	o := options("")
	o.Browse = func() ([]tag.Reading, error) {
		return []tag.Reading{
			{Address: "ns=3;i=1", Meta: &tag.Meta{Name: "PLC/Memory/FILL LEVEL"}}, {Address: `ns=3;s="Zones"`, Member: "1"},
			{Address: "ns=3;s=A.Run"}, {Address: "ns=3;s=B.Run"},
		}, nil
	}
	got := run(t, path, o)
	got.counts(t, [4]int{2, 0, 2, 0})
	got.has(t, "address=ns=3;i=1", "label=Tank", "datatype=float32", "x_address=%MD40")
	got.has(t, `address=ns=3;s="Zones"`, "member=1")
	got.has(t, "name=s/Run", "source=#s", "address=")
}

func TestIgnitionParametersAndInheritance(t *testing.T) {
	got := run(t, file(t, `{"tags": [
		{"name": "P1", "tagType": "UdtInstance", "typeId": "Pumps/Big", "parameters": {"N": {"value": 7}}},
		{"name": "P2", "tagType": "UdtInstance", "typeId": "Pumps/Big"},
		{"name": "_types_", "tagType": "Folder", "tags": [{"name": "Pumps", "tagType": "Folder", "tags": [
			{"name": "Big", "tagType": "UdtType", "typeId": "Pumps/Any", "tags": [{"name": "Flow", "engUnit": "m3/h"}]},
			{"name": "Any", "tagType": "UdtType", "tags": [{"name": "Flow", "tagType": "AtomicTag", "dataType": "Int8",
				"opcItemPath": {"bindType": "parameter", "binding": "ns=2;s={InstanceName}.{N}"},
				"scaleMode": "Linear", "rawHigh": 1000}]}]}]}]}`), options(""))
	got.counts(t, [4]int{1, 0, 1, 2})
	got.has(t, "address=ns=2;s=P1.7", "name=s/P1/Flow", "unit=m3/h", "scale=0.1")
}

func TestIgnitionWithoutItsTypes(t *testing.T) {
	got := run(t, file(t, `{"name": "P", "tagType": "UdtInstance", "typeId": "Pump", "tags": [{"name": "Flow", "tagType": "AtomicTag"}]}`), options("node=s={name}"))
	got.counts(t, [4]int{1, 0, 0, 1})
	got.has(t, "address=s=P/Flow", "datatype=")
}

func TestOpenness(t *testing.T) {
	got := run(t, file(t, `<Document><SW.Tags.PlcTagTable><ObjectList><SW.Tags.PlcTag>
		<AttributeList><DataTypeName>Real</DataTypeName><LogicalAddress>%MD4</LogicalAddress><Name>Level</Name></AttributeList>
		<ObjectList><MultilingualText><ObjectList><MultilingualTextItem><AttributeList><Text>Tank</Text></AttributeList>
		</MultilingualTextItem></ObjectList></MultilingualText></ObjectList>
		</SW.Tags.PlcTag><SW.Tags.PlcUserConstant/></ObjectList></SW.Tags.PlcTagTable></Document>`), options("node=s={name}"))
	got.counts(t, [4]int{1, 0, 0, 1})
	got.has(t, "address=s=Level", "datatype=float32", "label=Tank", "x_address=%MD4")
}

func TestStudio5000Escapes(t *testing.T) {
	got := run(t, file(t, "TYPE,SCOPE,NAME,DESCRIPTION,DATATYPE,SPECIFIER\nTAG,,a,x$2014y$N5$$,REAL,"), options("node=s={name}"))
	got.has(t, "address=s=a", "label=x—y 5$")
}

func TestRepeats(t *testing.T) {
	text := "name,type\nSpare,bool\n"
	for i := range 199 {
		text += fmt.Sprintf("M-%03d-Energy,real\nM-%03[1]d-L1_Volts,real\n", i)
	}
	got := run(t, file(t, text), options("node=ns=2;s={name}")).Table().Offers("s", nil)
	if len(got) != 1 || len(got[0].Instances()) != 199 || !slices.Equal(got[0].Signals, []string{"Energy", "L1_Volts"}) || got[0].Rows() != 199 {
		t.Errorf("got %v", got)
	}
}

func TestSuggestions(t *testing.T) {
	o := options("")
	o.Suggest = true
	got := run(t, file(t, "name,address,type,unit\nVoltage,hr:1,u16,\nTotal,hr:2,u16,kWh\nCurrent,hr:3,u16,centiamps\nVoltage low,co:1,bool,"), o)
	got.has(t, "address=hr:1", "unit=V?", "property=voltage?")
	got.has(t, "address=hr:2", "unit=kWh", "property=energy?")
	got.has(t, "address=hr:3", "unit=", "property=current?")
	got.has(t, "address=co:1", "unit=", "property=")
}

func TestInstancesAndSuggestionsPassThrough(t *testing.T) {
	got := run(t, file(t, "source,address,equipment,unit,datatype\ns,7,meter,,\ns,hr:1,,V?,uint16"), options(""))
	got.has(t, "address=7", "equipment=meter")
	got.has(t, "address=hr:1", "unit=V?")
}

func TestDiff(t *testing.T) {
	got := run(t, file(t, "name,address,type,multiplier\nsame,hr:1,u16,0.1\nmoved,hr:3,u16,\nrescaled,hr:4,u16,1\nnew,hr:5,u16,"), options(""))
	old, err := mapping.ParseTable(`source;address;name;datatype;scale;deadband
s;hr:1;s/same;uint16;0,10;2
s;hr:2;s/moved;uint16
s;hr:4;s/rescaled;uint16;10
s;hr:9;s/old
t;hr:9;t/other`)
	must(t, err)
	changes := got.Merge(old, importer.Merging{})
	want := "[{changed s/moved hr:3 address hr:2 hr:3} {changed s/rescaled hr:4 scale 10 } {added s/new hr:5   } {removed s/old hr:9   }]"
	if fmt.Sprint(changes) != want {
		t.Errorf("got %v", changes)
	}
}

func TestRefusals(t *testing.T) {
	large := file(t, "")
	must(t, os.Truncate(large, 64<<20+1))
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", Method: zip.Deflate, UncompressedSize64: 257 << 20})
	must(t, errors.Join(err, archive.Close()))
	for _, c := range []struct{ path, answers, want string }{
		{file(t, packed.String()), "", "unzip size exceeds"},
		{large, "", "limit of 64 MiB"},
		{file(t, "name,address\n"+strings.Repeat("a\n", 250_001)), "", "limit of 250000 rows"},
		{file(t, "name,address"+strings.Repeat(",x", 300)), "", "limit of 256 columns"},
		{file(t, strings.Repeat(`{"tags":[`, 99)), "", "limit of 32 levels"},
		{file(t, strings.Repeat("<a>", 99)), "", "limit of 32 levels"},
		{file(t, `[{"name":"T","tagType":"UdtType","tags":[{"name":"t","typeId":"T"}]},{"name":"i","typeId":"T"}]`), "", "contain itself"},
		{file(t, "{\"tags\":\n[}"), "", "line 2"},
		{file(t, "PK\x03\x04"), "", "no xlsx workbook"},
		{file(t, ""), "", "no rows"},
		{file(t, clean), "base=2", "not one of 0, 1"},
		{file(t, clean), "column.adress=1", `"address"`},
		{file(t, clean), "column.unit=9", "no column from 1 to 5"},
	} {
		if _, err := importer.Import(open(t, c.path), options(c.answers)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

// FuzzImport checks that whatever is imported is a table that loads.
func FuzzImport(f *testing.F) {
	for _, seed := range []string{
		clean, "name;address;unit;values;asset\nP H;1;0,1W;;a\nP L;2\nm;0x3.b8;;0:a 1:b",
		`{"name":"a","tagType":"AtomicTag","opcItemPath":"i=1"}`, `<Tagtable><Tag type='Bool'>a</Tag></Tagtable>`,
	} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, byName bool) {
		o := options("base=0 table=hr radix=10 scale=divide byte-order=ABCD pairs=join length=bytes type.blank=uint16")
		if byName {
			o.Answers["node"] = "ns=2;s={name}"
		}
		result, err := importer.Import(strings.NewReader(text), o)
		if err == nil && result.Questions == nil && !slices.ContainsFunc(result.Columns, func(c importer.Column) bool { return c.Role == "source" }) {
			load(t, result)
		}
	})
}

func BenchmarkImport(b *testing.B) {
	var text strings.Builder
	text.WriteString("Name;Slave ID;Register;Data Type;Unit;Description\n")
	for i := range 100_000 {
		fmt.Fprintf(&text, "Meter%d_Signal%d;%d;%d;uint16;0,1V;Voltage at a terminal\n", i/20, i%20, 1+i/5000, 40001+i%5000)
	}
	path := file(b, text.String())
	for b.Loop() {
		result, err := importer.Import(open(b, path), options("base=40001"))
		must(b, err)
		var out strings.Builder
		if must(b, result.WriteCSV(&out)); strings.Count(out.String(), "\n") != 100_001 {
			b.Fatal("rows are missing")
		}
	}
}
