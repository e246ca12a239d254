package mapping

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const savedByExcel = `Tags of line 1;;;;

Source;Address;Name;Scale;Convert To;;
# the meter; and its neighbours;;;;;;
meter;hr:0;"voltage";0,1;;;
#meter;hr:1;old;0,5;;;
meter; hr:2;  current;1,250

Source;Address;Name;Scale;Convert To
press;"ns=2;s=Temp";oven;;K;;
# the end
;;;;;;
`

func TestEditChangesOnlyWhatItMust(t *testing.T) {
	for name, c := range map[string]struct {
		edit    func(*Table)
		changes []string // old, new, old, new
	}{
		"nothing":        {func(t *Table) { t.Set(0, "scale", "0.1") }, nil},
		"a cell":         {func(t *Table) { t.Set(1, "name", `2" pipe; hot`) }, []string{"  current", `  "2"" pipe; hot"`}},
		"after quotes":   {func(t *Table) { t.Set(2, "scale", "2.5") }, []string{"oven;;K", "oven;2,5;K"}},
		"a formula":      {func(t *Table) { t.Set(2, "name", "=A1+B2") }, []string{"oven", "'=A1+B2"}},
		"a new column":   {func(t *Table) { t.Set(1, "unit", "A") }, []string{"To;;", "To;unit;", "To\n", "To;unit\n", "1,250", "1,250;;A"}},
		"a new row":      {func(t *Table) { t.Set(t.Add(), "source", "cell") }, []string{"end\n", "end\ncell;;;;\n"}},
		"a row less":     {func(t *Table) { t.Remove(func(i int) bool { return i == 2 }) }, []string{"press;\"ns=2;s=Temp\";oven;;K;;\n", ""}},
		"the last comma": {func(t *Table) { t.Set(0, "scale", "") }, []string{"0,1", "", "1,250", "1,2500"}},
		"three decimals": {func(t *Table) { t.Set(2, "scale", "1.125") }, []string{"oven;;K", "oven;1,125;K"}},
		"a negative one": {func(t *Table) { t.Set(0, "scale", "-0.5") }, []string{"0,1", "-0,5"}},
	} {
		table, err := ParseTable(savedByExcel)
		if err != nil || len(table.Rows) != 3 || table.Get(1, "scale") != "1.250" || table.Get(2, "convert_to") != "K" || table.Line(1) != 7 {
			t.Fatalf("read %q, %v", table.Rows, err)
		}
		c.edit(table)
		if got, want := table.String(), strings.NewReplacer(c.changes...).Replace(savedByExcel); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestExportGuardsEveryFormula(t *testing.T) {
	table, err := ParseTable("# mine\nsource;address;name;offset\nm;@x;=1+1;-0,5\n")
	if got := table.Export(); err != nil || got != "source;address;name;offset\nm;'@x;'=1+1;-0,5\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEditedTableReadsBackAsEdited(t *testing.T) {
	files := []string{
		"", savedByExcel, "source,address,scale\na,\"b", "source\taddress\tscale\na\t\t1.5", "source;address\n",
		"label,source,address\n#1 pump,m,ns=3;s=\"DB\".\"X\"\n# see, the manual\n\"two\nlines\",m,b\n",
	}
	random := rand.New(rand.NewPCG(1, 2))
	oneOf := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	for range 3000 {
		table, err := ParseTable(oneOf(files...))
		if err != nil {
			t.Fatal(err)
		}
		for range 1 + random.IntN(6) {
			row := random.IntN(len(table.Rows) + 1)
			if row == len(table.Rows) {
				table.Set(table.Add(), "source", "new")
			}
			switch column := oneOf("", "address", "name", "scale", "offset"); column {
			case "":
				table.Remove(func(i int) bool { return i == row })
			case "scale", "offset":
				table.Set(row, column, oneOf("", "2", "0.5", "1.125", "-12.500", "1.5s", "1/3"))
			default:
				var text string
				for range random.IntN(6) {
					text += oneOf(strings.Split("a,;\"'=@ \t|-", "")...)
				}
				table.Set(row, column, oneOf(text, text, text, "two\nlines"))
			}
		}
		same := func(a, b string) bool { return a == b || a+"0" == b && strings.Contains(a, ".") }
		for _, text := range []string{table.String(), table.Export()} {
			again, err := ParseTable(text)
			if err != nil || !slices.EqualFunc(table.Rows, again.Rows, func(a, b []string) bool { return slices.EqualFunc(a, b, same) }) {
				t.Fatalf("%q was written as %q, and read as %v, %v", table.Rows, text, again, err)
			}
		}
	}
}
