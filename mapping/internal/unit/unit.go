// Package unit reads units of measure as plants write them, and converts
// between them exactly.
package unit

import (
	"fmt"
	"math/big"
	"strings"
)

const namespace = "http://qudt.org/vocab/unit/"

// Unit is a unit of measure. Units may be compared with ==.
type Unit struct {
	Name   string // the QUDT local name, such as DEG_C
	Symbol string // for display, such as °C

	quantity, factor, zero string
}

// IRI returns the unit's IRI in QUDT.
func (u Unit) IRI() string { return namespace + u.Name }

// Lookup returns the one unit that text names.
func Lookup(text string) (Unit, error) {
	key := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(text), namespace), "unit:")
	for _, u := range []Unit{
		{"K", "K", "temperature", "1", "0"},
		{"DEG_C", "°C", "temperature", "1", "273.15"},
		{"DEG_F", "°F", "temperature", "5/9", "459.67"},
		{"BAR", "bar", "pressure", "1e5", "0"},
		{"KiloPA", "kPa", "pressure", "1e3", "0"},
		{"W", "W", "power", "1", "0"},
		{"KiloW", "kW", "power", "1e3", "0"},
		{"V", "V", "voltage", "1", "0"},
		{"A", "A", "current", "1", "0"},
		{"PERCENT", "%", "ratio", "0.01", "0"},
	} {
		if key == u.Name || key == u.Symbol {
			return u, nil
		}
	}
	return Unit{}, fmt.Errorf("unknown unit %q", text)
}

// Conversion returns the numbers for which to = from*scale + offset.
func Conversion(from, to Unit) (scale, offset *big.Rat, err error) {
	if from.quantity != to.quantity || from.quantity == "" {
		return nil, nil, fmt.Errorf("cannot convert %s to %s", from.Symbol, to.Symbol)
	}
	rat := func(s string) *big.Rat { r, _ := new(big.Rat).SetString(s); return r }
	scale = new(big.Rat).Quo(rat(from.factor), rat(to.factor))
	offset = new(big.Rat).Mul(rat(from.zero), scale)
	return scale, offset.Sub(offset, rat(to.zero)), nil
}
