// Package unit reads units of measure as plants write them, and converts
// between them exactly. The units themselves are in units.txt.
package unit

const namespace = "http://qudt.org/vocab/unit/"

// Unit is a unit of measure, as returned by Lookup. Units may be compared with ==.
//
// QUDT cannot tell every pair of units apart: bar and barg share a Name, and
// differ in Symbol and in what they convert to.
type Unit struct {
	Name   string // the QUDT local name, such as DEG_C
	Symbol string // for display, such as °C

	entry *entry
}

// IRI returns the unit's IRI in QUDT.
func (u Unit) IRI() string { return namespace + u.Name }

// Quantity returns what the unit measures, such as "pressure".
func (u Unit) Quantity() string { return u.entry.kind.quantity }

// English returns the unit's name in English, or "".
func (u Unit) English() string {
	if len(u.entry.english) == 0 {
		return ""
	}
	return u.entry.english[0]
}

// Spelling returns the plainest text for which Lookup returns the unit.
func (u Unit) Spelling() string { return builtin().plainSpelling(u.entry) }

// All returns every unit, in the order of units.txt.
func All() (units []Unit) {
	for _, e := range builtin().entries {
		units = append(units, e.unit())
	}
	return units
}
