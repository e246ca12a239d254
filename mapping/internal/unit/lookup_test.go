package unit

import (
	"strings"
	"testing"
)

func mustLookup(t testing.TB, text string) Unit {
	t.Helper()
	u, err := Lookup(text)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestLookup(t *testing.T) {
	for name, spellings := range map[string][]string{
		"DEG_C": {
			"°C", "degC", "deg C", "DEG C", "Deg. C", "℃", "ºC", "˚C", " ° C\u00a0", "Cel", "CEL", "DEG_C",
			"unit:DEG_C", "unece:CEL", "ucum:Cel", "degrees Celsius", "celsius",
			"http://qudt.org/vocab/unit/DEG_C", "<http://qudt.org/vocab/unit/DEG_C>",
		},
		"DEG_F":         {"°F", "℉", "degF", "[degF]", "FAH"},
		"DEG_C-PER-MIN": {"°C/min", "C/min", "degrees Celsius per minute", "Cel.min-1"},
		"M3-PER-HR": {
			"m3/h", "m³/h", "m^3/h", "m**3/h", "m3 / hr", "M3/H", "m³·h⁻¹", "m3 h-1", "m3.h-1", "ucum:m3/h",
			"MQH", "cubic meters per hour", "cu m/hour",
		},
		"MicroS-PER-CentiM":    {"\u00b5S/cm", "\u03bcS/cm", "uS/cm", "microsiemens per centimetre"},
		"KiloW-HR":             {"kWh", "kwh", "KWH", "kW h", "kW·h", "kW-hr", "kW.h", "kilowatt-hours"},
		"KiloVAR":              {"kVAr", "kvar", "KVAR", "KVR"},
		"REV-PER-MIN":          {"rpm", "RPM", "r/min", "rev/min", "revolutions per minute", "{rev}/min"},
		"L-PER-MIN":            {"l/min", "L/min", "Ltr/Min", "lpm", "L2", "liters per minute"},
		"GAL_US-PER-MIN":       {"USgpm", "US gal/min", "[gal_us]/min", "US gallons per minute"},
		"PERCENT":              {"%", "P1", "per cent", "vol%"},
		"PERCENT_RH":           {"%RH", "% rh", "%r.H."},
		"BAR":                  {"bar", "Bar", "barg", "bar(g)", "bar g"},
		"BAR_A":                {"bara", "bar (abs)"},
		"N-M":                  {"Nm", "N m", "N-m", "N*m", "N.m", "newton metres"},
		"NanoM":                {"nm"},
		"V":                    {"V", "volts", "VDC"},
		"MilliW":               {"mW"},
		"MegaW":                {"MW"},
		"KiloOHM":              {"k\u03a9", "k\u2126", "kohm", "kOhm"},
		"W-PER-M2-K":           {"W/m2K", "W/(m²·K)", "W/m2/K", "W m-2 K-1", "ucum:W/(m2.K)"},
		"M-PER-SEC2":           {"m/s2", "metres per second squared"},
		"PER-MIN":              {"1/min", "/min", "min-1", "per minute"},
		"IN_H2O":               {"inH2O", "in. H2O", "inches of water", `"WC`},
		"GigaJ":                {"GJ"},
		"GM-PER-MilliL":        {"unece:GJ", "g/ml"},
		"C":                    {"unit:C", "ucum:C", "coulombs"},
		"KiloGM_F-PER-CentiM2": {"kg/cm2", "kgf/cm²"},
	} {
		for _, text := range spellings {
			if u, err := Lookup(text); err != nil || u.IRI() != "http://qudt.org/vocab/unit/"+name {
				t.Errorf("Lookup(%q) = %s, %v; want %s", text, u.Name, err, name)
			}
		}
	}
}

func TestLookupRefuses(t *testing.T) {
	for text, want := range map[string]string{
		" ":                       "the unit is empty",
		"C":                       `ambiguous unit "C"; type "°C" (degree Celsius) or "coulomb" (charge)`,
		"F":                       `"°F" (degree Fahrenheit) or "farad"`,
		"g":                       `"gram" (mass) or "gn" (standard gravity)`,
		"S":                       `"s" (second) or "siemens"`,
		"gal":                     `"gal(US)" (US gallon) or "gal(UK)" (imperial gallon)`,
		"gal/min":                 `"gal(US)/min" (volume flow) or "gal(UK)/min"`,
		"gpm":                     `"gal(US)/min"`,
		"ton":                     `"TR" (ton of refrigeration)`,
		"tons per hour":           `"t/h" (mass flow), "ton(US)/h"`,
		"HP":                      `"hp(M)" (metric horsepower)`,
		"MBtu":                    `"kBtu" (energy) or "MMBtu"`,
		"KN":                      `"knot" (speed) or "kN"`,
		"MAH":                     `"Mvarh" (reactive energy) or "mAh"`,
		"kw":                      `unknown unit "kw"; did you mean "kW" (kilowatt)?`,
		"KW":                      `did you mean "kW"`,
		"mw":                      `did you mean "mW" (milliwatt) or "MW" (megawatt)?`,
		"MA":                      `did you mean "mA"`,
		"us/cm":                   `did you mean "µS/cm"`,
		"NA":                      `"mg/kg"`,
		"kilowat":                 `did you mean "kW"`,
		"unit:degC":               `did you mean "°C"`,
		"unece:cel":               `did you mean "°C"`,
		"Nm3/h":                   "no flow in normal cubic metres",
		"m·s":                     "unknown",
		"ms-1":                    "unknown",
		"m3/":                     "unknown",
		"m/(s/s)":                 "unknown",
		"ucum:W/m.K":              "unknown",
		"ucum:kg/cm2":             "unknown",
		"furlongs":                "type a symbol such as",
		strings.Repeat("G ", 50):  "unknown",
		strings.Repeat("G/", 5e3): "unknown",
	} {
		if u, err := Lookup(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Lookup(%q) = %s, %v; want an error with %s", text, u.Name, err, want)
		}
	}
}

func FuzzLookup(f *testing.F) {
	for _, seed := range []string{"°C", "W/(m²·K)", "ucum:[gal_us].min-1", "sq ft per hour", "<unit:", "\xff-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, err := Lookup(text)
		if err != nil {
			return
		}
		if padded := mustLookup(t, " "+text+" "); padded != u {
			t.Errorf("%q is %s, but %s between spaces", text, u.Name, padded.Name)
		}
		if _, _, err := Conversion(u, mustLookup(t, u.IRI())); err != nil {
			t.Errorf("%q does not convert to its own IRI: %v", text, err)
		}
	})
}
