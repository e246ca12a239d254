package unit

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

// A row is a line of a reference file, by column.
type row map[string]string

func (r row) list(column string) []string {
	return strings.FieldsFunc(r[column], func(c rune) bool { return c == '|' })
}

func (r row) number(column string) float64 {
	n, _ := strconv.ParseFloat(r[column], 64) // an empty cell is 0
	return n
}

// reference reads a shared CSV file, by its first column.
func reference(t *testing.T, name string) map[string]row {
	t.Helper()
	f, err := os.Open(testenv.Shared(t, name))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	records, err := csv.NewReader(f).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]row{}
	for _, record := range records[1:] {
		r := row{}
		for i, column := range records[0] {
			r[column] = record[i]
		}
		rows[record[0]] = r
	}
	return rows
}

// expectOnly fails unless the disagreements are exactly the explained ones.
func expectOnly(t *testing.T, disagreements, explained map[string]string) {
	t.Helper()
	for key, detail := range disagreements {
		if explained[key] == "" {
			t.Errorf("%s: %s", key, detail)
		}
	}
	for key := range explained {
		if disagreements[key] == "" {
			t.Errorf("%s needs no exception", key)
		}
	}
}

// qudtDimension writes e's dimension as QUDT does, without the final D part.
// It returns "" for a unit that rests on a base outside the SI.
func qudtDimension(e *entry) string {
	bases := []string{"mol", "A", "m", "cd", "kg", "K", "s"}
	for base := range e.dimension {
		if !slices.Contains(bases, base) {
			return ""
		}
	}
	var text string
	for i, base := range bases {
		text += fmt.Sprint("AELIMHT"[i:i+1], e.dimension[base])
	}
	return text
}

// difference says how e differs in size from a QUDT unit, or returns "". QUDT
// rounds some factors to seven digits.
func difference(e *entry, r row) string {
	dimension := qudtDimension(e)
	if dimension == "" {
		if !slices.Contains(e.qudt, r["qudt_unit"]) {
			return "a scale of its own"
		}
		return ""
	}
	factor, _ := e.factor.Float64()
	zero, _ := e.zero.Float64()
	switch {
	case !strings.HasPrefix(r["dimension"], dimension+"D"):
		return fmt.Sprintf("dimension %s, against %s", dimension, r["dimension"])
	case math.Abs(r.number("multiplier")/factor-1) > 5e-7:
		return fmt.Sprintf("factor %v, against %s", factor, r["multiplier"])
	case zero != r.number("offset"):
		return fmt.Sprintf("offset %v, against %s", zero, r["offset"])
	}
	return ""
}

func TestUnitsAgreeWithQUDT(t *testing.T) {
	qudt := reference(t, "rdf/units.csv")
	disagreements := map[string]string{}
	for _, e := range builtin().entries {
		for _, name := range e.qudt {
			if r := qudt[name]; r == nil || r["deprecated"] != "" {
				t.Errorf("%s is missing from QUDT, or deprecated", name)
			} else if d := difference(e, r); d != "" {
				disagreements[name] = d
			}
		}
	}
	expectOnly(t, disagreements, map[string]string{
		"FC": "QUDT rounds a lumen per square foot to five digits",
	})
}

func TestUNECECodesAgreeWithTheReference(t *testing.T) {
	codes := reference(t, "rdf/unece-to-qudt.csv")
	table := builtin()
	disagreements := map[string]string{}
	for code, units := range table.unece {
		if name := codes[code]["qudt_unit"]; !slices.Contains(units[0].qudt, name) {
			disagreements[code] = fmt.Sprintf("%s, against %q", units[0].qudt[0], name)
		}
	}
	for code, r := range codes {
		if table.qudt[r["qudt_unit"]] != nil && table.unece[code] == nil {
			disagreements[code] = "missing from " + r["qudt_unit"]
		}
	}
	expectOnly(t, disagreements, nil)
}

// Each UCUM code that QUDT gives one of our units is read, and no code of any
// unit is read as something of another size.
func TestUCUMCodesAgreeWithQUDT(t *testing.T) {
	disagreements := map[string]string{}
	for name, r := range reference(t, "rdf/units.csv") {
		for _, code := range r.list("ucum_code") {
			found := builtin().find("ucum:" + code)
			if found == nil && builtin().qudt[name] != nil {
				disagreements[name] = code + " is unknown"
			}
			for _, e := range found {
				if d := difference(e, r); d != "" && r["deprecated"] == "" {
					disagreements[name] = fmt.Sprintf("%s is read as %s: %s", code, e.qudt[0], d)
				}
			}
		}
	}
	expectOnly(t, disagreements, map[string]string{
		"AC":              "[acr_br] is the old British acre, not the international one",
		"AC-FT":           "[acr_br] is the old British acre, not the international one",
		"DeciB-MilliW":    "dB.mW is a product, not a level",
		"DeciB-W":         "dB.W is a product, not a level",
		"KiloCubicFT":     "k[ft_i]3 is a cubic kilofoot, not a thousand cubic feet",
		"REV-PER-MIN":     "{#} is a plain count, not an angle",
		"REV-PER-MIN-SEC": "{#} is a plain count, not an angle",
		"REV-PER-SEC2":    "{#} is a plain count, not an angle",
	})
}

// Whatever any of QUDT's units is called, Lookup refuses it or finds a unit of
// that size. The exceptions are texts that mean something else in a plant.
func TestNothingInQUDTIsMisread(t *testing.T) {
	qudt := reference(t, "rdf/units.csv")
	disagreements := map[string]string{}
	check := func(text string, r row) {
		found := builtin().find(text)
		if len(found) != 1 || r["deprecated"] != "" {
			return
		}
		if e := found[0]; !slices.Contains(e.qudt, r["qudt_unit"]) && difference(e, r) != "" {
			disagreements[text] = fmt.Sprintf("%s is read as %s", r["qudt_unit"], e.qudt[0])
		}
	}
	for name, r := range qudt {
		for _, text := range slices.Concat([]string{name, r["symbol"], r["label"]}, r.list("ucum_code")) {
			check(text, r)
		}
	}
	for code, r := range reference(t, "rdf/unece-to-qudt.csv") {
		check(code, qudt[r["qudt_unit"]])
	}
	expectOnly(t, disagreements, map[string]string{
		"/H":                   "per hour, not per henry",
		"H-1":                  "per hour, not per henry",
		"PER-H":                "per hour, not per henry",
		"B":                    "byte, not brewster",
		"C/m":                  "°C per metre, not coulombs",
		"C.m-1":                "°C per metre, not coulombs",
		"D":                    "day, not dioptre",
		"d":                    "day, not darcy",
		"GB":                   "gigabyte, not UNECE's gallon per day",
		"GM":                   "QUDT's gram, not UNECE's g/m²",
		"FC":                   "QUDT's foot candle, not UNECE's thousand cubic feet",
		"GJ":                   "gigajoule, not UNECE's g/mL",
		"K":                    "kelvin, not kayser",
		"L":                    "litre, not lek",
		"LB-IN":                "a torque, not mass times length",
		"OZ-IN":                "a torque, not mass times length",
		"oz·in":                "a torque, not mass times length",
		"MicroN":               "micron, not micronewton",
		"Mohm":                 "megohm, not mechanical ohm",
		"mohm":                 "milliohm, not mechanical ohm",
		"Month":                "the calendar month, not the lunar one",
		"Nm³":                  "the general unit, not the Dutch one",
		"Normal Cubic Metre":   "the general unit, not the Dutch one",
		"Sm³":                  "the general unit, not the Dutch one",
		"Standard Cubic Metre": "the general unit, whose conditions are unsaid",
		"scm":                  "the general unit, whose conditions are unsaid",
		"PA":                   "pascal, not petaampere",
		"RAD":                  "radian, not the dose",
		"rad":                  "radian, not the dose",
		"mrad":                 "milliradian, not the dose",
		"RT":                   "refrigeration ton, not register ton",
		"cp":                   "centipoise, not candlepower",
		"kg/cm²":               "a pressure, not mass per area",
		"mil":                  "a thousandth of an inch, not the angle",
		"pH":                   "acidity, not picohenry",
		"{#}.min-1":            "a count per minute, not an angle per minute",
	})
}

// A symbol may be typed in any case only if no case of it means something else.
func TestCaseIsFreeOnlyWhereItCannotMatter(t *testing.T) {
	qudt := reference(t, "rdf/units.csv")
	disagreements := map[string]string{}
	check := func(text string, r row) {
		key := foldKey(tidy(text))
		units := builtin().anyCase[key]
		if len(units) == 1 && r["deprecated"] == "" && difference(units[0], r) != "" {
			disagreements[key] = fmt.Sprintf("%s is %s", text, r["qudt_unit"])
		}
	}
	for _, r := range qudt {
		for _, text := range append(r.list("ucum_code"), r["symbol"]) {
			check(text, r)
		}
	}
	for code, r := range reference(t, "rdf/unece-to-qudt.csv") {
		check(code, qudt[r["qudt_unit"]])
	}
	expectOnly(t, disagreements, map[string]string{
		"scm":    "one symbol for several sets of conditions",
		"kg/cm2": "a pressure in a plant, whatever its case",
		"oz·in":  "a torque in a plant, whatever its case",
	})
}
