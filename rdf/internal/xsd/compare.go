package xsd

import (
	"cmp"
	"math"
	"strings"
)

// Relation is how one value stands to another.
type Relation int8

// The relations.
const (
	Less         Relation = -1
	Same         Relation = 0
	Greater      Relation = 1
	Unordered    Relation = 2 // one is NaN, so every comparison is false
	Incomparable Relation = 3 // comparing them is an error
)

// Compare relates two values as the operators "<" and ">" do.
func Compare(a, b *Value) Relation {
	if a.IsNumber() && b.IsNumber() {
		kind := max(a.Kind, b.Kind)
		if kind <= Decimal {
			return Relation(a.exact.compare(b.exact))
		}
		x, y := a.floatOf(kind), b.floatOf(kind)
		if math.IsNaN(x) || math.IsNaN(y) {
			return Unordered
		}
		return Relation(cmp.Compare(x, y))
	}
	if a.Kind != b.Kind {
		return Incomparable
	}
	switch a.Kind {
	case String:
		return Relation(strings.Compare(a.term.Value(), b.term.Value()))
	case Boolean, DateTime, Date, Time:
		// An instant without a zone could be in any, up to 14 hours from UTC.
		difference := a.exact.add(b.exact.neg())
		if a.zoned == b.zoned || difference.abs().compare(whole(14*3600)) > 0 {
			return Relation(difference.sign())
		}
	case Duration:
		if months, seconds := cmp.Compare(a.months, b.months), a.exact.compare(b.exact); months*seconds >= 0 {
			return Relation(cmp.Or(months, seconds))
		}
	}
	return Incomparable
}

// Equal is the operator "=". It is an error if the two may or may not have the
// same value.
func Equal(a, b *Value) (equal, ok bool) {
	switch relation := Compare(a, b); {
	case relation != Incomparable:
		return relation == Same, true
	case a.Kind == None || b.Kind == None:
		return false, false
	case a.term == b.term && !a.term.IsZero():
		return true, true
	case !a.IsLiteral() || !b.IsLiteral() || a.Kind == LangString || b.Kind == LangString:
		return false, true
	}
	return false, a.Kind < Other && b.Kind < Other && (a.Kind != b.Kind || a.Kind == Duration)
}

// Order is the order of ORDER BY, MIN and MAX. It agrees with Compare, and
// orders all that Compare does not.
func Order(a, b *Value) int {
	switch {
	case a.IsNumber() && b.IsNumber():
		if relation := Compare(a, b); relation != Unordered {
			return int(relation)
		}
		return cmp.Compare(a.Float64(), b.Float64()) // NaN comes first
	case a.Kind != b.Kind:
		return cmp.Compare(a.Kind, b.Kind)
	case Boolean <= a.Kind && a.Kind <= Duration:
		return cmp.Or(cmp.Compare(a.months, b.months), a.exact.compare(b.exact))
	case a.Kind == Triple:
		return strings.Compare(a.term.String(), b.term.String())
	}
	if order := strings.Compare(a.term.Value(), b.term.Value()); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(a.term.Language(), b.term.Language()), strings.Compare(a.term.Datatype(), b.term.Datatype()))
}

// LanguageMatches reports whether a language tag is in a basic range (RFC 4647).
func LanguageMatches(tag, languageRange string) bool {
	if languageRange == "*" {
		return tag != ""
	}
	n := len(languageRange)
	return len(tag) >= n && strings.EqualFold(tag[:n], languageRange) && (len(tag) == n || tag[n] == '-')
}
