package imports_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/web/internal/imports"
	"github.com/taglift/taglift/web/internal/webtest"
)

func start(t testing.TB, config, table string) *webtest.Rig {
	return webtest.Start(t, map[string]string{
		"gateway.yaml": webtest.Head + "tags: tags.csv\nsources:\n  m: {type: modbus, url: 'tcp://" + testenv.FreeAddr(t) + "'}\n" + config,
		"tags.csv":     table,
	})
}

func upload(r *webtest.Rig, data []byte) string {
	var u imports.Upload
	r.Call("POST", "/imports", data, &u)
	return "/imports/" + u.ID
}

func order(answers map[string]string) imports.Order {
	return imports.Order{Reading: imports.Reading{Source: "m", Answers: answers}}
}

func TestNothingIsImportedWhileAQuestionIsOpen(t *testing.T) {
	r := start(t, "", "source,address\n")
	path := upload(r, []byte("name,register,type\nvolts,40001,uint16\n"))
	var p imports.Preview
	if r.Call("POST", path+"/preview", order(nil), &p); len(p.Questions) != 1 || p.Questions[0].ID != "base" {
		t.Fatalf("got %+v", p.Questions)
	}
	for _, c := range []struct {
		path  string
		order imports.Order
		want  string
	}{
		{path, order(nil), "base is not answered"},
		{path, order(map[string]string{"base": "7"}), "not one of"},
		{path, imports.Order{Reading: imports.Reading{Source: "other"}}, "there is no source"},
		{"/imports/gone", order(nil), "choose it again"},
	} {
		if status, body := r.Send(r.Request("POST", c.path+"/accept", c.order)); status == http.StatusOK || !strings.Contains(string(body), c.want) {
			t.Errorf("got %d %s, want %q", status, body, c.want)
		}
	}
}

func TestImportingAgainKeepsTheUsersWork(t *testing.T) {
	r := start(t, `equipment:
  meter:
    signals:
      volts: {address: "{address}/hr:0", datatype: uint16, scale: 0.1}
      amps: {address: "{address}/hr:1", datatype: uint16, scale: 0.1}
`, "source,address,name,unit,datatype,scale,equipment\nm,7,m/seven,,,,meter\nm,hr:2,mine,bar,uint16,0.10,\nm,hr:9,old,,uint16,,\n")
	path := upload(r, []byte("name,address,type,multiplier\nseven/volts,7/hr:0,u16,0.1\nseven/amps,7/hr:1,u16,0.01\ntheirs,hr:2,u16,0.1\nnew,hr:3,u16,\n"))
	o := order(nil)
	o.Keep, o.Remove = []string{"name"}, true
	var d imports.Difference
	if r.Call("POST", path+"/accept", o, &d); d.Added != 1 || d.Changed != 2 || d.Missing != 1 || fmt.Sprint(d.Columns) != "map[name:1 scale:1]" {
		t.Errorf("got %+v", d)
	}
	r.Call("POST", "/draft/apply", nil, nil)
	var got []string
	for d := range r.Gateway.Plan().Mapping.Definitions() {
		got = append(got, strings.TrimSpace(fmt.Sprintln(d.Address, d.Name, d.Cell("scale").Text, d.Cell("unit").Text)))
	}
	for _, want := range []string{"7/hr:0 m/seven/volts 0.1", "7/hr:1 m/seven/amps 0.01", "hr:2 mine 0.10 bar", "hr:3 m/new"} {
		if len(got) != 4 || !strings.Contains(strings.Join(got, "\n"), want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

// definitions applies the draft, and returns some cells of each tag.
func definitions(r *webtest.Rig, columns ...string) string {
	r.Call("POST", "/draft/apply", nil, nil)
	var lines []string
	for d := range r.Gateway.Plan().Mapping.Definitions() {
		cells := []string{d.Address}
		for _, column := range columns {
			cells = append(cells, d.Cell(column).Text)
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	slices.Sort(lines)
	return strings.Join(lines, " ")
}

func TestScales(t *testing.T) {
	for _, c := range []struct{ name, file, want string }{
		{"unsaid", "name,address,type\nvolts,hr:0,u16\n", "hr:0,0.1,5"},
		{"an empty cell", "name,address,type,multiplier\nvolts,hr:0,u16,\n", "hr:0,0.1,5"},
		{"one", "name,address,type,multiplier\nvolts,hr:0,u16,1\n", "hr:0,,5"},
		{"emptied in a tag table", "source,address,datatype,scale\nm,hr:0,uint16,\n", "hr:0,,5"},
		{"ranges", "Name,Address,Type,Raw Min,Raw Max,EU Min,EU Max\nvolts,hr:0,u16,0,2000,10,50\n", "hr:0,0.02,10"},
		{"decimals", "Name,Address,Type,Decimals\nvolts,hr:0,u16,2\n", "hr:0,0.01,5"},
	} {
		r, answers := start(t, "", "source,address,datatype,scale,offset\nm,hr:0,uint16,0.1,5\n"), map[string]string{}
		path := upload(r, []byte(c.file))
		var p imports.Preview
		if r.Call("POST", path+"/preview", order(nil), &p); c.name == "decimals" {
			answers[p.Questions[0].ID] = p.Questions[0].Choices[0]
		}
		r.Call("POST", path+"/accept", order(answers), nil)
		if got := definitions(r, "scale", "offset"); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestImportingAgainKeepsEquipmentWhole(t *testing.T) {
	r := start(t, `equipment:
  meter:
    signals:
      volts: {address: "{address}/hr:0", datatype: uint16, scale: 0.1, property: voltage, x_address: "40001"}
      amps: {address: "{address}/hr:1", x_address: "40002", datatype: uint16, scale: 0.1, property: current} # Stays.
`, "source,address,name,asset,equipment\nm,1,m/M1,hall/M1,meter\nm,2,m/M2,hall/M2,meter\n")
	file := "name,address,type,multiplier\n"
	for n := 1; n <= 3; n++ {
		file += fmt.Sprintf("M%d/volts,%[1]d/hr:0,u16,0.1\nM%[1]d/amps,%[1]d/hr:1,u16,0.01\n", n)
	}
	r.Call("POST", upload(r, []byte(file+"M4/volts,4/hr:0,u16,0.1\n"))+"/accept", order(nil), nil)
	want := "1/hr:0,0.1,voltage,hall/M1 1/hr:1,0.01,current,hall/M1 2/hr:0,0.1,voltage,hall/M2 2/hr:1,0.01,current,hall/M2 " +
		"3/hr:0,0.1,voltage,hall/M3 3/hr:1,0.01,current,hall/M3 4/hr:0,0.1,,"
	if got := definitions(r, "scale", "property", "asset"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	var config struct{ Text string }
	if r.Call("GET", "/draft/text", nil, &config); !strings.Contains(config.Text, "scale: 0.01, property: current} # Stays.") {
		t.Errorf("the type was not corrected:\n%s", config.Text)
	}
	for d := range r.Gateway.Plan().Mapping.Definitions() {
		if d.Instance > 0 && d.Line > 0 {
			t.Errorf("%s has a row that overrides its type", d.Name)
		}
	}
}

func TestRegistersAreNamesToAnOPCUASource(t *testing.T) {
	r := start(t, "  u: {type: opcua, url: 'opc.tcp://"+testenv.FreeAddr(t)+"'}\n", "source,address\n")
	o := imports.Order{Reading: imports.Reading{Source: "u"}}
	var p imports.Preview
	if r.Call("POST", upload(r, []byte("Tag Name,Address,Data Type\nPress.Force,400001,Float\n"))+"/preview", o, &p); len(p.Questions) != 1 || p.Questions[0].ID != "node" {
		t.Errorf("got %+v", p.Questions)
	}
	p = imports.Preview{}
	if r.Call("POST", upload(r, []byte("source,address\nm,hr:0\nu,hr:1\nu,i=5\n"))+"/preview", o, &p); p.Counts["taken"] != 1 || fmt.Sprint(p.OtherSources) != "[m]" {
		t.Errorf("got %+v", p)
	}
}

// BenchmarkHundredThousandRows goes from the upload to the tags being in the draft.
func BenchmarkHundredThousandRows(b *testing.B) {
	book := excelize.NewFile()
	sheet, _ := book.NewStreamWriter("Sheet1")
	var csv strings.Builder
	for i := range 100_001 {
		row := []any{"Name", "Slave ID", "Register", "Data Type", "Unit", "Description"}
		if n := i - 1; i > 0 {
			row = []any{fmt.Sprintf("Meter%d_Signal%d", n/20, n%20), 1 + n/5000, 40001 + n%5000, "uint16", "0,1V", "Voltage at a terminal"}
		}
		fmt.Fprintf(&csv, "%v;%v;%v;%v;%v;%v\n", row...)
		if err := sheet.SetRow(fmt.Sprint("A", i+1), row); err != nil {
			b.Fatal(err)
		}
	}
	_ = sheet.Flush() // Writing would fail too.
	xlsx, err := book.WriteToBuffer()
	if err != nil {
		b.Fatal(err)
	}
	for name, data := range map[string][]byte{"csv": []byte(csv.String()), "xlsx": xlsx.Bytes()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r := start(b, "", "source,address\n")
				path, o := upload(r, data), order(map[string]string{"base": "40001"})
				var d imports.Difference
				r.Call("POST", path+"/preview", o, nil)
				if r.Call("POST", path+"/accept", o, &d); d.Added != 100_000 {
					b.Fatalf("%d were added", d.Added)
				}
			}
		})
	}
}
