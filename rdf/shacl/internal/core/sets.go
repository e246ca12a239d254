package core

import (
	"fmt"
	"slices"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/internal/xsd"
)

func countText(n int) string {
	switch n {
	case 0:
		return "no value"
	case 1:
		return "1 value"
	}
	return fmt.Sprintf("%d values", n)
}

func count(_ *compiler, name string, term rdf.Term) check {
	q := newQuota(name, term)
	return func(v *visit) {
		if n := len(v.values.List); !q.allows(n) {
			v.fail(0, func() string { return "has " + countText(n) + ", and must have " + q.words })
		}
	}
}

func hasValue(c *compiler, _ string, want rdf.Term) check {
	fault := "lacks the value " + c.Text(want)
	return func(v *visit) {
		if !v.values.Has(v.terms.Find(want)) {
			v.fail(0, func() string { return fault })
		}
	}
}

func uniqueLang(_ *compiler, _ string, on rdf.Term) check {
	if !isTrue(on) {
		return nil
	}
	return func(v *visit) {
		counts := map[string]int{}
		for _, id := range v.values.List {
			v.meter.Step(1)
			tag := v.terms.Term(id).Language()
			if counts[tag]++; tag != "" && counts[tag] == 2 {
				v.fail(0, func() string { return "has more than one value in the language " + tag })
			}
		}
	}
}

// pair returns a check that is also given the focus node's values of another
// property, and its name.
func pair(c *compiler, property rdf.Term, f func(v *visit, others *index.Set, name string)) check {
	way, name := link(property), c.Text(property)
	return func(v *visit) {
		var others index.Set
		v.collect(&others, way)
		v.meter.Step(len(v.values.List))
		f(v, &others, name)
	}
}

func equals(c *compiler, _ string, property rdf.Term) check {
	return pair(c, property, func(v *visit, others *index.Set, name string) {
		for _, id := range v.values.List {
			if !others.Has(id) {
				v.fail(id, func() string { return v.text(id) + " must also be a value of " + name })
			}
		}
		for _, id := range others.List {
			if !v.values.Has(id) {
				v.fail(id, func() string { return "lacks " + v.text(id) + ", which is a value of " + name })
			}
		}
	})
}

func disjoint(c *compiler, _ string, property rdf.Term) check {
	return pair(c, property, func(v *visit, others *index.Set, name string) {
		for _, id := range v.values.List {
			if others.Has(id) {
				v.fail(id, func() string { return v.text(id) + " must not also be a value of " + name })
			}
		}
	})
}

func lessThan(words string, allowed ...xsd.Relation) compile {
	return func(c *compiler, _ string, property rdf.Term) check {
		return pair(c, property, func(v *visit, others *index.Set, name string) {
			for _, id := range v.values.List {
				for _, other := range others.List {
					if v.stopped {
						return
					}
					if a, b := v.value(id), v.value(other); !slices.Contains(allowed, xsd.Compare(&a, &b)) {
						v.fail(id, func() string {
							return v.text(id) + " must be " + words + " " + v.text(other) + ", the value of " + name
						})
					}
				}
			}
		})
	}
}

func closed(c *compiler, _ string, on rdf.Term) check {
	if !isTrue(on) {
		return nil
	}
	allowed := map[rdf.Term]bool{}
	for _, head := range c.values("ignoredProperties", aList, true) {
		for _, property := range c.list("ignoredProperties", head, anIRI) {
			allowed[property] = true
		}
	}
	for _, shape := range c.objects(c.shape.Node, SH+"property") {
		for _, property := range c.objects(shape, SH+"path") {
			allowed[property] = true
		}
	}
	return func(v *visit) {
		seen := map[index.Triple]bool{} // a triple may be in several graphs
		for _, id := range v.values.List {
			v.view.Each(index.Triple{id}, func(t index.Triple) bool {
				if property := v.terms.Term(t[1]); !allowed[property] && !seen[t] {
					seen[t] = true
					v.failAt(link(property), t[2], func() string { return "the shape is closed, and does not allow this property" })
				}
				return !v.stopped
			})
		}
	}
}
