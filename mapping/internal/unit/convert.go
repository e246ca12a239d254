package unit

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
)

// Conversion returns the numbers for which to = from*scale + offset. They are
// exact, unless π comes into them, and are the caller's to change.
//
// Equal dimensions are not enough: both units must measure the same quantity,
// so a torque never becomes an energy, nor a gauge pressure an absolute one.
func Conversion(from, to Unit) (scale, offset *big.Rat, err error) {
	a, b := from.entry, to.entry
	if a == nil || b == nil {
		return nil, nil, errors.New("cannot convert without both units")
	}
	if reason := obstacle(a, b); reason != "" {
		return nil, nil, fmt.Errorf("cannot convert %s (%s) to %s (%s): %s", a.symbol(), a.kind, b.symbol(), b.kind, reason)
	}
	scale = new(big.Rat).Quo(a.factor, b.factor)
	offset = new(big.Rat).Mul(a.zero, scale)
	return scale, offset.Sub(offset, b.zero), nil
}

// obstacle says why a does not convert to b, or returns "".
func obstacle(a, b *entry) string {
	sameDimension := maps.Equal(a.dimension, b.dimension)
	switch {
	case a.kind.quantity != b.kind.quantity:
		if sameDimension {
			return "they have the same dimension, but measure different things"
		}
		return "they measure different things"
	case !sameDimension:
		return "no fixed factor relates them"
	case a.kind.variant != "" && b.kind.variant != "" && a.kind.variant != b.kind.variant:
		return "the relation depends on local conditions; where you know it, use scale and offset"
	}
	return ""
}
