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
