package mapping

import "github.com/taglift/taglift/mapping/internal/unit"

// UnitSymbol returns how people write a unit that a device gave, perhaps as a
// code such as "unece:CEL". One that is unknown is returned as it is.
func UnitSymbol(text string) string {
	u, err := unit.Lookup(text)
	if err != nil {
		return text
	}
	return u.Spelling()
}
