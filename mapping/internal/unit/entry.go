package unit

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
)

// A kind is what a unit measures. Units of one quantity convert, unless they
// are of different variants, as gauge and absolute pressures are.
type kind struct{ quantity, variant string }

func (k kind) String() string {
	if k.variant == "" {
		return k.quantity
	}
	return k.quantity + ", " + k.variant
}

// An entry is one line of units.txt. It does not change once the table is read.
type entry struct {
	kind                                kind
	qudt, unece, symbols, ucum, english []string

	// A value in this unit is (value + zero) × factor in base units.
	factor, zero *big.Rat
	dimension    map[string]int // the power of each base unit
	formula      formula        // just the unit itself, unless it is a product of others
}

// anyCase marks a symbol whose case does not matter.
const anyCase = "~"

func (e *entry) symbol() string { return strings.TrimPrefix(e.symbols[0], anyCase) }

func (e *entry) unit() Unit { return Unit{Name: e.qudt[0], Symbol: e.symbol(), entry: e} }

// parseEntry reads a line whose definition uses the words of earlier.
func parseEntry(line string, k kind, earlier vocabulary) (*entry, error) {
	var columns [6]string
	copy(columns[:], strings.SplitN(line, "|", len(columns)))
	e := &entry{
		kind: k, qudt: list(columns[0]), unece: list(columns[1]), symbols: list(columns[2]),
		ucum: list(columns[4]), english: list(columns[5]),
		factor: big.NewRat(1, 1), zero: new(big.Rat), dimension: map[string]int{},
	}
	if len(e.qudt) == 0 || len(e.symbols) == 0 {
		return nil, errors.New("a unit needs a QUDT name and a symbol")
	}
	definition := strings.TrimSpace(columns[3])
	if definition == "" {
		definition = e.symbol()
	}
	return e, e.define(definition, earlier)
}

func (e *entry) define(definition string, earlier vocabulary) error {
	e.formula = formula{{e, 1}}
	if definition == "base" {
		e.dimension[e.symbol()] = 1
		return nil
	}
	definition, zero, shifted := strings.Cut(definition, " from ")
	if shifted {
		if _, ok := e.zero.SetString(zero); !ok {
			return fmt.Errorf("%q is not a number", zero)
		}
	}
	number, rest, _ := strings.Cut(definition, " ")
	multiple, isMultiple := new(big.Rat).SetString(number)
	if isMultiple {
		e.factor, definition = multiple, rest
		if definition == "" {
			return nil
		}
	}
	found := earlier.formulas(definition)
	if len(found) != 1 {
		return fmt.Errorf("%q has %d readings in the units above it", definition, len(found))
	}
	if !isMultiple {
		e.formula = found[0]
	}
	for _, t := range found[0] {
		e.multiply(t)
	}
	return nil
}

// multiply leaves zero alone: within a product, a degree is a difference.
func (e *entry) multiply(t term) {
	for range t.power {
		e.factor.Mul(e.factor, t.unit.factor)
	}
	for range -t.power {
		e.factor.Quo(e.factor, t.unit.factor)
	}
	for base, power := range t.unit.dimension {
		if e.dimension[base] += power * t.power; e.dimension[base] == 0 {
			delete(e.dimension, base)
		}
	}
}

// list splits a column at its commas.
func list(column string) []string {
	var items []string
	for item := range strings.SplitSeq(column, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
