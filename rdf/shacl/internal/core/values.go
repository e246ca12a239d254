package core

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/internal/xsd"
)

// each returns the check that tests each value by itself. The fault follows the
// value in a message.
func each(fault string, ok func(*visit, index.ID) bool) check {
	return func(v *visit) {
		for _, id := range v.values.List {
			if v.meter.Step(1); !v.stopped && !ok(v, id) {
				v.fail(id, func() string { return v.text(id) + " " + fault })
			}
		}
	}
}

func class(c *compiler, _ string, want rdf.Term) check {
	return each("is not of the class "+c.Text(want), func(v *visit, id index.ID) bool {
		wanted := v.view.Data.Find(want)
		return !v.types.Walk(&v.view, id, false, func(class index.ID) bool { return class != wanted })
	})
}

func datatype(c *compiler, _ string, want rdf.Term) check {
	return each("is not a valid "+c.Text(want), func(v *visit, id index.ID) bool {
		return v.terms.Term(id).Datatype() == want.Value() && v.value(id).Kind != xsd.IllFormed
	})
}

func nodeKind(c *compiler, name string, want rdf.Term) check {
	words := map[string]string{"IRI": "an IRI", "BlankNode": "a blank node", "Literal": "a literal"}
	kinds := map[string]rdf.Kind{"IRI": rdf.KindIRI, "BlankNode": rdf.KindBlank, "Literal": rdf.KindLiteral}
	all := []string{"IRI", "BlankNode", "Literal", "BlankNodeOrIRI", "BlankNodeOrLiteral", "IRIOrLiteral"}
	local := strings.TrimPrefix(want.Value(), SH)
	if !slices.Contains(all, local) {
		c.fail(name, "needs one of sh:%s, not %s", strings.Join(all, ", sh:"), c.Text(want))
		return nil
	}
	first, second, two := strings.Cut(local, "Or")
	fault := "is not " + words[first]
	if two {
		fault += " or " + words[second]
	}
	a, b := kinds[first], kinds[second]
	return each(fault, func(v *visit, id index.ID) bool { kind := v.terms.Term(id).Kind(); return kind == a || kind == b })
}

// bound compiles a limit, to which a value must have one of the relations.
func bound(words string, allowed ...xsd.Relation) compile {
	return func(c *compiler, _ string, term rdf.Term) check {
		limit := xsd.Of(term)
		return each("must be "+words+" "+c.Text(term), func(v *visit, id index.ID) bool {
			value := v.value(id)
			return slices.Contains(allowed, xsd.Compare(&value, &limit))
		})
	}
}

// quota is the value of a parameter such as minCount or maxLength.
type quota struct {
	n     int
	isMin bool
	words string
}

func newQuota(name string, term rdf.Term) quota {
	v := xsd.Of(term)
	q := quota{n: int(min(v.Float64(), math.MaxInt32)), isMin: strings.Contains(strings.ToLower(name), "min"), words: "at most " + term.Value()}
	if q.isMin {
		q.words = "at least " + term.Value()
	}
	return q
}

func (q quota) allows(n int) bool { return n == q.n || q.isMin == (n > q.n) }

// hasText reports whether a term has text that a constraint can test.
func hasText(t rdf.Term) bool { return t.Kind() == rdf.KindIRI || t.Kind() == rdf.KindLiteral }

func length(_ *compiler, name string, term rdf.Term) check {
	q := newQuota(name, term)
	return each("must have a length of "+q.words, func(v *visit, id index.ID) bool {
		t := v.terms.Term(id)
		v.meter.Step(len(t.Value()) / 16)
		return hasText(t) && q.allows(utf8.RuneCountInString(t.Value()))
	})
}

func pattern(c *compiler, name string, term rdf.Term) check {
	flags := ""
	for _, v := range c.values("flags", aString, true) {
		flags = v.Value()
	}
	re, err := xsd.CompileRegex(term.Value(), flags)
	if err != nil {
		c.fail(name, "is wrong: %v", err)
		return nil
	}
	c.view.Meter.Hold(64 * re.Size)
	return each("does not match the pattern "+c.Text(term), func(v *visit, id index.ID) bool {
		t := v.terms.Term(id)
		v.meter.Step(re.Cost(t.Value()))
		return hasText(t) && re.MatchString(t.Value())
	})
}

func languageIn(c *compiler, name string, head rdf.Term) check {
	ranges := c.list(name, head, aString)
	return each("is in none of the languages "+c.listText(ranges), func(v *visit, id index.ID) bool {
		v.meter.Step(len(ranges))
		tag := v.terms.Term(id).Language()
		return tag != "" && slices.ContainsFunc(ranges, func(r rdf.Term) bool { return xsd.LanguageMatches(tag, r.Value()) })
	})
}

func in(c *compiler, name string, head rdf.Term) check {
	members, allowed := c.list(name, head, anyTerm), map[rdf.Term]bool{}
	for _, member := range members {
		allowed[member] = true
	}
	return each("is not one of "+c.listText(members), func(v *visit, id index.ID) bool { return allowed[v.terms.Term(id)] })
}
