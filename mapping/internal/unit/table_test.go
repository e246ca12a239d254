package unit

import (
	"slices"
	"strings"
	"testing"
)

func TestKeysThatIdentifyAreUnique(t *testing.T) {
	table := builtin()
	for _, x := range []index{table.shown, table.unece, table.ucum, table.formulas} {
		for key, units := range x {
			if len(units) > 1 {
				t.Errorf("%q is both %s and %s", key, units[0].qudt[0], units[1].qudt[0])
			}
		}
	}
}

func TestEveryUnitCanBeTyped(t *testing.T) {
	table := builtin()
	t.Logf("%d units under %d QUDT names", len(table.entries), len(table.qudt))
	for _, e := range table.entries {
		if spelling := table.plainSpelling(e); mustLookup(t, spelling) != e.unit() {
			t.Errorf("errors advise %q for %s, which is another unit", spelling, e.symbol())
		}
		for _, spelling := range slices.Concat(e.symbols, e.english) {
			if !slices.Contains(table.find(strings.TrimPrefix(spelling, anyCase)), e) {
				t.Errorf("%q does not lead to %s", spelling, e.symbol())
			}
		}
	}
}

func TestAQuantityHasOneDimension(t *testing.T) {
	dimensions := map[string]string{}
	for _, e := range builtin().entries {
		dimension := qudtDimension(e)
		if want, seen := dimensions[e.kind.quantity]; seen && dimension != want {
			t.Errorf("%s is %s, but other units of %s are %s", e.symbol(), dimension, e.kind.quantity, want)
		}
		dimensions[e.kind.quantity] = dimension
	}
}

func TestAdviceNamesUnitsThatExist(t *testing.T) {
	for _, advice := range builtin().advice {
		parts := strings.Split(advice, `"`)
		for i := 1; i < len(parts); i += 2 {
			mustLookup(t, parts[i])
		}
	}
}

func TestParseTableGivesTheLineOfAMistake(t *testing.T) {
	for line, want := range map[string]string{
		"FT | FOT":                    "units.txt:3: a unit needs a QUDT name and a symbol",
		"FT | | ft | 12 in":           `units.txt:3: "in" has 0 readings in the units above it`,
		"FT | | ft | 1 m from ground": `units.txt:3: "ground" is not a number`,
	} {
		if _, err := parseTable("[length]\nM | | m | base\n" + line); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func BenchmarkParseTable(b *testing.B) {
	for b.Loop() {
		if _, err := parseTable(tableText); err != nil {
			b.Fatal(err)
		}
	}
}
