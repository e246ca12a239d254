package imports_test

import (
	"fmt"
	"net/http"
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
