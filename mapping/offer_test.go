package mapping_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/mapping"
)

// loadTable loads a table and its types, which must be free of errors.
func loadTable(t testing.TB, table string, types map[string]mapping.Equipment) *mapping.Mapping {
	t.Helper()
	equipment, _ := json.Marshal(types)
	var report config.Report
	m := mapping.Load(mapping.Setup{
		Site: "s", Base: "https://plant.example/", Sources: []string{"a", "b", "c"}, Report: &report,
		Options: config.Parse("gateway.yaml", "tags: tags.csv\nequipment: "+string(equipment), &report),
		Read:    func(string, int64) (string, error) { return table, nil },
	})
	if err := report.Err(); err != nil {
		t.Fatalf("%v\n%s\n%s", err, equipment, table)
	}
	return m
}

// tagsOf describes each tag in full, but for its equipment type.
func tagsOf(m *mapping.Mapping) (tags []string) {
	for d := range m.Definitions() {
		cells := map[string]string{}
		for c := range d.Cells() {
			cells[c.Column] = c.Text
		}
		delete(cells, "equipment")
		tags = append(tags, fmt.Sprintf("%q %q %q %q %q", d.Source, d.Address, d.Member, d.Name, cells))
	}
	slices.Sort(tags)
	return tags
}

func parseTable(t testing.TB, text string) *mapping.Table {
	t.Helper()
	table, err := mapping.ParseTable(text)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// adoptAll adopts every offer, and checks that the tags stay the same.
func adoptAll(t *testing.T, text string) (*mapping.Table, []*mapping.Offer) {
	t.Helper()
	table, types := parseTable(t, text), map[string]mapping.Equipment{}
	offers, rows := table.Offers("", nil), len(table.Rows)
	for _, o := range offers {
		types[o.Name] = o.Type
		rows += o.Rows() - len(o.Signals)*len(o.Instances())
	}
	if err := table.Adopt(offers...); err != nil || len(table.Rows) != rows {
		t.Fatalf("%d rows, not %d: %v", len(table.Rows), rows, err)
	}
	if before, after := tagsOf(loadTable(t, text, nil)), tagsOf(loadTable(t, table.String(), types)); !slices.Equal(before, after) {
		t.Fatalf("%s\nbecame\n%s\n%v\nwith the tags\n%s\nand not\n%s", text, table, types, strings.Join(after, "\n"), strings.Join(before, "\n"))
	}
	return table, offers
}

func TestOffersFindThePattern(t *testing.T) {
	for _, c := range []struct {
		name, volts, amps string // rows, with N for the instance's number
		want              string // the signal amps, and the table's last row
	}{
		{"Modbus units", "a,N/hr:0,mN/volts,hall/mN,", "a,N/hr:2,mN/amps,hall/mN,", "map[address:{address}/hr:2] a,3,m3,hall/m3,,equipment"},
		{"base registers", "a,hr:N00,meterN/volts,,", "a,hr:N12.3,meterN/amps,,", "map[address:{address+12}.3] a,hr:300,meter3,,,meter"},
		{"node names", "a,ns=2;s=PN.V,PumpN_volts,,Pump N volts", "a,ns=2;s=PN.A,PumpN_amps,,Pump N current",
			"map[address:{address}.A label:{label} current name:{name}_amps] a,ns=2;s=P3,Pump3,,Pump 3,pump"},
		{"node numbers in steps", "a,ns=2;i=N5,mN/volts,,Volts of N", "a,ns=2;i=N1,mN/amps,,Amps of N",
			"map[address:{address-4} label:Amps of {label}] a,ns=2;i=35,m3,,3,equipment"},
		{"node numbers in no order", "a,ns=2;i=N,mN/volts,,", "a,ns=2;i=NN,mN/amps,,Amps", "map[label:Amps] a,ns=2;i=33,m3/amps,,,equipment/amps"},
		{"unnamed topics", "a,plant/ovenN#/volts,,,", "a,plant/ovenN#/amps,,,", "map[address:{address}#/amps] a,plant/oven3,,,,oven"},
		{"Sparkplug, with parts", "a,g/e/dN#V,dN/volts,dN,", "a,g/e/dN#A,dN/amps,dN/motor,", "map[address:{address}#A asset:{asset}/motor] a,g/e/d3,d3,d3,,equipment"},
		{"a source each", "S,hr:0,mN/volts,,", "S,hr:1,mN/amps,,", "map[address:hr:1] c,,m3,,,equipment"},
	} {
		t.Run(c.name, func(t *testing.T) {
			text := "source,address,name,asset,label\n"
			for n, source := range []string{"a", "b", "c"} {
				text += strings.NewReplacer("N", fmt.Sprint(n+1), "S", source).Replace(c.volts + "\n" + c.amps + "\n")
			}
			table, offers := adoptAll(t, text)
			if len(offers) != 1 {
				t.Fatalf("%d offers", len(offers))
			}
			if got := fmt.Sprint(offers[0].Type.Signals["amps"], " ", strings.Join(table.Rows[len(table.Rows)-1], ",")); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func meters(n int) string {
	var text strings.Builder
	text.WriteString("source,address,name,datatype,scale,unit,Notes\n")
	for i := range n {
		for s := range 17 {
			fmt.Fprintf(&text, "a,%d/hr:%d,a/line%d/meter%d/L%d/s%d,uint16,0.1,V,\n", i, 2*s, i/10, i%10, s%3, s)
		}
	}
	return text.String()
}

func TestOffersKeepWhatDiffers(t *testing.T) {
	text := strings.NewReplacer(
		"a,5/hr:0,a/line0/meter5/L0/s0,uint16,0.1,V,", "a,5/hr:0,a/line0/meter5/L0/s0,uint16,0.01,V,",
		"a,6/hr:0,a/line0/meter6/L0/s0,uint16,0.1,V,", "a,6/hr:0,a/line0/meter6/L0/s0,uint16,0.1,V,replaced in May",
		"a,7/hr:0,a/line0/meter7/L0/s0,uint16,0.1,V,\n", "",
	).Replace(meters(200)) + "a,8/hr:99,a/line0/meter8/extra,,,,\n"
	table, offers := adoptAll(t, text)
	if o := offers[0]; len(o.Instances()) != 199 || len(o.Signals) != 17 || o.Name != "meter" || o.Rows() != 201 {
		t.Errorf("%s has %d instances of %d signals, in %d rows", o.Name, len(o.Instances()), len(o.Signals), o.Rows())
	}
	for _, want := range []string{"a,5/hr:0,,,0.01,,\n", "a,6/hr:0,,,,,replaced in May\n", "a,8/hr:99,a/line0/meter8/extra,"} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("the table lacks %q", want)
		}
	}
	if again := table.Offers("", map[string]mapping.Equipment{"meter": offers[0].Type}); len(again) != 0 {
		t.Errorf("still offered: %v", again[0].Instances())
	}
}

func TestAdoptingOffersKeepsEveryTag(t *testing.T) {
	adopted := 0
	for seed := range uint64(300) {
		_, offers := adoptAll(t, randomTable(rand.New(rand.NewPCG(seed, 1))))
		adopted += len(offers)
	}
	if adopted < 200 {
		t.Errorf("only %d offers were made", adopted)
	}
}

// randomTable has some kinds of equipment, with odd texts and with flaws.
func randomTable(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	choices := map[string][]string{
		"label": {"", "§ of ¶", "¶ §", "{§}", "§ ${x}", "$¶", "a }"}, "asset": {"", "hall", "hall/¶", "hall/¶/§", "urn:x:¶"}, "member": {"", "", "", "0", "¶"},
		"unit": {"", "V", "V?", "unit:BAR"}, "property": {"", "§", "§?", "p¶"}, "scale": {"", "0.1", "1¶"}, "every": {"", "1s", "1¶s"}, "x_own": {"", "4¶1", "§", "0¶"},
	}
	columns := slices.Sorted(maps.Keys(choices))
	table := &mapping.Table{Columns: append([]string{"source", "address", "name"}, columns...)}
	for kind := range 1 + r.IntN(3) {
		address, name := pick("¶/hr:§", "hr:¶§", "ns=2;s={¶}.§", "t/¶#/§", "i=§0¶", "§.¶"), pick("", "m¶/s§", "M-0¶_{§}", "m¶ s§", "m¶S§", "m¶/$§")
		signals := make([][]string, 2+r.IntN(3))
		for s := range signals {
			for _, column := range columns {
				if signals[s] = append(signals[s], pick(choices[column]...)); s > 0 && r.IntN(3) > 0 {
					signals[s][len(signals[s])-1] = signals[0][len(signals[s])-1]
				}
			}
		}
		for i := range 2 + r.IntN(6) {
			for s, cells := range signals {
				row := append([]string{"a", fmt.Sprint(kind, address), name}, cells...)
				if name != "" {
					row[2] = fmt.Sprint(kind, name)
				}
				switch flaw := r.IntN(150); {
				case flaw < len(columns):
					row[3+flaw] = pick(choices[columns[flaw]]...)
				case flaw == 20:
					row[1] += "x"
				case flaw == 21:
					continue
				}
				for c := range row {
					row[c] = strings.NewReplacer("¶", fmt.Sprint(i+1), "§", fmt.Sprint(s)).Replace(row[c])
				}
				table.Rows = append(table.Rows, row)
			}
		}
	}
	r.Shuffle(len(table.Rows)/2, func(i, j int) { table.Rows[i], table.Rows[j] = table.Rows[j], table.Rows[i] })
	return table.String()
}

func TestSuggest(t *testing.T) {
	for _, c := range [][3]string{
		{"meter/Voltage L1", "", "V? voltage?"}, {"L2_Current", "mA", " current?"}, {"Total", "kWh", " energy?"}, {"Import kWh", "", "kWh? energy?"},
		{"ActivePower", "", " power?"}, {"ReactivePower", "", " reactive_power?"}, {"PowerFactor", "", "1? power_factor?"}, {"Voltage THD", "", "%? harmonic_distortion?"},
		{"OvenTemp", "", " temperature?"}, {"Current speed", "", " speed?"}, {"Voltage alarm", "", " "}, {"Current", "%", " "}, {"Attempts", "", " "},
		{"voltage/Spare", "", " "}, {"Power", "kWh", " energy?"}, {"x", "no unit", " "},
	} {
		if unit, property := mapping.Suggest(c[0], c[1]); unit+" "+property != c[2] {
			t.Errorf("%q in %q: got %q and %q, want %q", c[0], c[1], unit, property, c[2])
		}
	}
}

func TestEveryListedUnitCanBeTyped(t *testing.T) {
	table := &mapping.Table{Columns: []string{"source", "address", "unit"}}
	for i, u := range mapping.Units() {
		table.Rows = append(table.Rows, []string{"a", fmt.Sprint(i), u.Symbol})
	}
	if rows, _ := loadTable(t, table.String(), nil).Size(); rows < 500 {
		t.Errorf("there are %d units", rows)
	}
}

func BenchmarkEquipment(b *testing.B) {
	text := meters(100_000 / 17)
	table := parseTable(b, text)
	var offers []*mapping.Offer
	b.Run("offers", func(b *testing.B) {
		for b.Loop() {
			offers = table.Offers("", nil)
		}
	})
	offers = table.Offers("", nil)
	if err := table.Adopt(offers...); err != nil {
		b.Fatal(err)
	}
	text, types := table.String(), map[string]mapping.Equipment{offers[0].Name: offers[0].Type}
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			loadTable(b, text, types)
		}
	})
	m := loadTable(b, text, types)
	b.Run("definitions", func(b *testing.B) {
		for b.Loop() {
			for d := range m.Definitions() {
				if d.Cell("unit").Text != "V" {
					b.Fatal(d)
				}
			}
		}
	})
}
