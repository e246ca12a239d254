package lift_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/lift"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
)

func load(t testing.TB) *mapping.Mapping {
	dir := t.TempDir()
	table := "source,address,name,scale,x_historian\nplc,a,flow,,FT101\nplc,b,volts,0.1,\nplc,c,temp,,\n"
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "tags.csv"), []byte(table), 0o600))
	var report config.Report
	m := mapping.Load(mapping.Setup{
		Site: "line1", Base: "https://plant.example/", Sources: []string{"plc"}, Report: &report, Read: config.Overlay{}.Read,
		Options: config.Parse(filepath.Join(dir, "gateway.yaml"), "tags: tags.csv", &report),
	})
	testenv.Must(t, report.Err())
	return m
}

// run describes each reading and each problem, in order.
func run(t testing.TB, m *mapping.Mapping, o lift.Options, text string) string {
	var seen []string
	l, err := lift.New(o, "line1", m, func(m *message.Message) error {
		for _, r := range m.Readings {
			at := time.Unix(0, r.Time).UTC().Format("01-02T15:04")
			seen = append(seen, strings.TrimSuffix(fmt.Sprintf("%s %s=%v %v", at, r.Series.Name, r.Value, r.Quality), " Good"))
		}
		return nil
	}, func(line int, problem error) { seen = append(seen, fmt.Sprintf("line %d: %v", line, problem)) })
	var a lift.Account
	if err == nil {
		a, _, err = l.Lift(t.Context(), strings.NewReader(text))
	}
	if err != nil {
		return err.Error()
	}
	if a.Rows != a.Lifted+a.Headings+a.Empty+a.Ignored+a.Refused {
		t.Errorf("the rows do not add up: %+v", a)
	}
	return strings.Join(seen, "; ")
}

func TestTheSameDataInOtherShapes(t *testing.T) {
	const want = "03-09T10:00 flow=1.5; 03-09T10:00 temp=1234.25; 03-09T10:01 flow=2"
	wide := "time,flow,temp\n2020-03-09T10:00:00Z,1.5,1234.25\n2020-03-09T10:01:00Z,2,\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.NewReplacer(",", "\t", "\n", "\r\n").Replace(wide))
	m := load(t)
	for name, c := range map[string]struct {
		text string
		lift.Options
	}{
		"wide":   {text: wide},
		"UTF-16": {text: utf16},
		"long":   {text: "\ufeffTagName,Value,Quality,Timestamp\nflow,1.5,192,1583748000\ntemp,\"1,234.25\",Good,1583748000\nflow,2,,1583748060000"},
		"German": {"Export;\n\nDatum;Zeit;flow;temp\n;;m\xb3/h;\xb0C\n09.03.2020;11:00;1,5;1.234,25\n;;;\n09.03.2020;11:01;2;\n", lift.Options{Zone: "Europe/Berlin"}},
		"US":     {"When,a,c,note\n3/9/2020 6:00 AM,1.5,1234.25,x\n3/9/2020 6:01 AM,2,,\n", lift.Options{Zone: "-04:00", Layout: "1/2/2006 3:04 PM", Ignore: []string{"note"}}},
	} {
		if got := run(t, m, c.Options, c.text); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestNothingIsGuessed(t *testing.T) {
	m, berlin := load(t), lift.Options{Zone: "Europe/Berlin"}
	const at, twice = "2020-03-09T10:00:00Z", "time,flow\n2020-10-25 02:30,1\n2020-10-25 02:30,2\n"
	for _, c := range []struct {
		text string
		lift.Options
		want string
	}{
		{"time,flow\n2020-03-09 10:00,1\n", lift.Options{}, "give --zone"},
		{"time,flow\n03/09/2020 10:00,1\n", berlin, `give --layout, such as "1/2/2006 15:04" if`},
		{"time,flow\n19-Mar-20 1:00:00 PM,1\n", berlin, `"2-Jan-06 3:04:05 PM"`},
		{"Time,flow,Time,temp\n" + at + ",1,2020-03-09T10:07:00Z,2\n,,2020-03-09T10:08:00Z,3\n", berlin, "10:00 flow=1; 03-09T10:07 temp=2; 03-09T10:08 temp=3"},
		{"flow Time;flow ValueY;temp Time;temp ValueY\n" + at + ";1;2020-03-09T10:07:00Z;2\n", berlin, "10:00 flow=1; 03-09T10:07 temp=2"},
		{"Date,Time,Millitm,Tagname,Value\n2020-03-09,11:00:00,1230,flow,1\n", berlin, `"1230" is not 0 to 999 milliseconds`},
		{"time,flow\n" + at + ",I/O Timeout\n" + at + ",1\n", berlin, "flow=I/O Timeout Bad"},
		{"time;flow\n" + at + ";1,234\n", berlin, "give --decimal"},
		{"time;flow\n" + at + ";1,234\n", lift.Options{Decimal: "comma"}, "flow=1.234"},
		{twice, berlin, "give --repeated-hour"},
		{twice, lift.Options{Zone: berlin.Zone, RepeatedHour: "order"}, "10-25T00:30 flow=1; 10-25T01:30 flow=2"},
		{"time,flow\n2020-03-29 02:30,1\n", berlin, "line 2: \"2020-03-29 02:30\" never was in Europe/Berlin"},
		{"time,volts\n" + at + ",2305\n", berlin, "give --values raw"},
		{"time,volts\n" + at + ",2305\n", lift.Options{Values: "raw"}, "volts=230.5"},
		{"time,volts\n" + at + ",230.5\n", lift.Options{Values: "final"}, "volts=230.5"},
		{"time,flow,quality\n" + at + ",1,0\n", berlin, "give --codes"},
		{"time,flow,quality\n" + at + ",1,0\n", lift.Options{Codes: "classic"}, "flow=1 Bad"},
		{"time,flow\n" + at + ",1\n" + at + ",I/O Timeout\n", berlin, "flow=I/O Timeout Bad"},
		{"time,flwo\n" + at + ",1\n", berlin, `line 2: "flwo" is not in the tag table, so its values are refused unless you give --source or --ignore; did you mean "flow"?`},
		{"time,FT101\n" + at + ",1\n", lift.Options{Match: "x_historian"}, "flow=1"},
		{"time,flow\n" + at + ",\"1\n" + at + ",2\n", berlin, "line 2: a cell's quotes are not closed"},
		{"time,flow,temp\n" + at + ",1,2\n" + at + ",1", berlin, "line 3: the file ends in the middle of this row"},
		{"PK\x03\x04", berlin, "save it as CSV"},
	} {
		if got := run(t, m, c.Options, c.text); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}

func FuzzLift(f *testing.F) {
	f.Add("time,flow,flow quality\n2020-03-09T10:00:00Z,\"1,5\",192\n")
	f.Add("Datum;Zeit;Name;Wert\n09.03.2020;11:00;temp;1e3\n")
	m := load(f)
	f.Fuzz(func(t *testing.T, text string) {
		run(t, m, lift.Options{Zone: "Europe/Berlin", Source: "plc", Values: "raw"}, text)
	})
}
