package core

import (
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/xsd"
)

// parameter is the one that declares a kind of constraint, and gives it its name.
type parameter struct {
	name    string
	kind    kind
	rules   rules
	compile compile
}

// compile returns the check for one value of a parameter, or nil if there is
// nothing to check.
type compile func(c *compiler, name string, value rdf.Term) check

type rules uint8

const (
	single    rules = 1 << iota // it has at most one value
	needsPath                   // only a property shape may have it
)

// parameters returns the constraints of SHACL Core, but for sh:property.
func parameters() []parameter {
	return []parameter{
		{"minCount", aCount, single | needsPath, count},
		{"maxCount", aCount, single | needsPath, count},

		{"class", anIRI, 0, class},
		{"datatype", anIRI, single, datatype},
		{"nodeKind", anIRI, single, nodeKind},

		{"minExclusive", aLiteral, single, bound("above", xsd.Greater)},
		{"minInclusive", aLiteral, single, bound("at least", xsd.Greater, xsd.Same)},
		{"maxExclusive", aLiteral, single, bound("below", xsd.Less)},
		{"maxInclusive", aLiteral, single, bound("at most", xsd.Less, xsd.Same)},

		{"minLength", aCount, single, length},
		{"maxLength", aCount, single, length},
		{"pattern", aString, single, pattern},
		{"languageIn", aList, single, languageIn},
		{"uniqueLang", aBoolean, single | needsPath, uniqueLang},

		{"equals", anIRI, 0, equals},
		{"disjoint", anIRI, 0, disjoint},
		{"lessThan", anIRI, needsPath, lessThan("below", xsd.Less)},
		{"lessThanOrEquals", anIRI, needsPath, lessThan("at most", xsd.Less, xsd.Same)},

		{"not", aNode, 0, not},
		{"and", aList, 0, and},
		{"or", aList, 0, or},
		{"xone", aList, 0, xone},
		{"node", aNode, 0, node},
		{"qualifiedMinCount", aCount, single, qualified},
		{"qualifiedMaxCount", aCount, single, qualified},

		{"closed", aBoolean, single, closed},
		{"hasValue", anyTerm, 0, hasValue},
		{"in", aList, single, in},
	}
}
