package unit

import (
	"math/big"
	"strings"
	"testing"
)

func TestConversionIsExact(t *testing.T) {
	for _, c := range []struct{ value, from, want, to string }{
		{"212", "°F", "100", "°C"},
		{"-40", "°C", "-40", "°F"},
		{"0", "°C", "273.15", "K"},
		{"491.67", "°R", "0", "°C"},
		{"9", "°F/min", "300", "K/h"},
		{"3.6", "m3/h", "1", "L/s"},
		{"1", "USgpm", "3.785411784", "L/min"},
		{"1", "bbl", "158.987294928", "L"},
		{"1", "kWh", "3.6", "MJ"},
		{"1", "Btu", "1055.05585262", "J"},
		{"1", "hp(I)", "745.69987158227022", "W"},
		{"1", "psi", "8896443230521/1290320000", "Pa"},
		{"760", "Torr", "1013.25", "mbar"},
		{"2.5", "barg", "250", "kPa"},
		{"2.5", "barg", "250", "kPag"},
		{"1", "rpm", "6", "°/s"},
		{"1", "%", "10000", "mg/kg"},
		{"1", "scfm", "60", "scfh"},
		{"7", "pH", "7", "pH"},
	} {
		scale, offset, err := Conversion(mustLookup(t, c.from), mustLookup(t, c.to))
		if err != nil {
			t.Error(err)
			continue
		}
		got, _ := new(big.Rat).SetString(c.value)
		want, _ := new(big.Rat).SetString(c.want)
		if got.Add(got.Mul(got, scale), offset); got.Cmp(want) != 0 {
			t.Errorf("%s %s = %s %s, want %s", c.value, c.from, got.RatString(), c.to, c.want)
		}
	}
}

func TestConversionRefuses(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"kg", "m", "cannot convert kg (mass) to m (length): they measure different things"},
		{"Nm", "J", "same dimension"},
		{"W", "VA", "same dimension"},
		{"kW", "kvar", "same dimension"},
		{"kVAh", "kWh", "same dimension"},
		{"Hz", "Bq", "same dimension"},
		{"Hz", "rpm", "same dimension"},
		{"Gy", "Sv", "same dimension"},
		{"%RH", "%", "same dimension"},
		{"%", "dB", "different things"},
		{"Sm3/h", "m3/h", "different things"},
		{"dB", "dBA", "no fixed factor"},
		{"scfm", "Sm3/h", "no fixed factor"},
		{"barg", "psia", "barg (pressure, gauge) to psia (pressure, absolute)"},
		{"wt%", "vol%", "local conditions"},
	} {
		_, _, err := Conversion(mustLookup(t, c.from), mustLookup(t, c.to))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s to %s: got %v, want an error with %q", c.from, c.to, err, c.want)
		}
	}
	if _, _, err := Conversion(Unit{}, mustLookup(t, "m")); err == nil {
		t.Error("converted from the zero Unit")
	}
}

func TestConversionReturnsFreshNumbers(t *testing.T) {
	celsius, kelvin := mustLookup(t, "°C"), mustLookup(t, "K")
	for range 2 {
		scale, offset, err := Conversion(celsius, kelvin)
		if err != nil || scale.RatString() != "1" || offset.FloatString(2) != "273.15" {
			t.Fatalf("got %v, %v, %v", scale, offset, err)
		}
		scale.SetInt64(7)
		offset.SetInt64(7)
	}
}
