package message

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/taglift/taglift/rdf"
)

// Template is a set of triples over variables, split into those that each
// reading yields and those that make up a tag's context. It never changes.
type Template struct {
	prefixes []rdf.Prefix
	triples  []rdf.Triple
	extras   []string

	key     [16]byte
	vars    []variable
	blanks  []rdf.Term
	reading []pattern
	context []pattern
	tree    []pattern // the part of the context that is about each level of an asset path

	// The reading variables, by what they depend on.
	always, withValue, withStatus, withSpan, withoutSpan, extra, unbound varSet
	ofAsset                                                              varSet
}

// pattern is a triple, which is left out unless all that it needs is bound.
type pattern struct {
	rdf.Triple
	needs varSet
}

// VariableError says why a template cannot use a variable where it does.
type VariableError struct{ Variable, Reason string }

func (e *VariableError) Error() string { return "?" + e.Variable + " " + e.Reason }

// NewTemplate compiles triples. The variables named in extras are bound for
// each reading, those of Variables by the gateway, and any other by Tag.Own.
// The error joins a *VariableError for each fault.
func NewTemplate(prefixes []rdf.Prefix, triples []rdf.Triple, extras []string) (*Template, error) {
	t := &Template{prefixes: prefixes, triples: triples, extras: extras}
	patterns := make([]pattern, len(triples))
	for i, triple := range triples {
		patterns[i].Triple = triple
		for _, term := range leaves(triple) {
			patterns[i].needs |= t.declare(term)
		}
	}
	if len(t.vars) > maxVariables {
		return nil, &VariableError{t.vars[maxVariables].name, fmt.Sprintf("is one too many: a template has at most %d variables", maxVariables)}
	}
	var errs []error
	perReading := tiedTo(t.always|t.withValue|t.withStatus|t.withSpan|t.withoutSpan|t.extra|t.unbound, patterns)
	perLevel := tiedTo(t.ofAsset, patterns)
	for i, p := range patterns {
		errs = append(errs, t.check(p.Triple, perReading[i])...)
		switch {
		case perReading[i]:
			t.reading = append(t.reading, p)
		case perLevel[i]:
			t.tree = append(t.tree, p)
		default:
			t.context = append(t.context, p)
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", prefixes, triples, extras))
	t.key = [16]byte(sum[:])
	return t, nil
}

// Definition returns what the template was made from. It must not be changed.
func (t *Template) Definition() (prefixes []rdf.Prefix, triples []rdf.Triple, extras []string) {
	return t.prefixes, t.triples, t.extras
}

// Uses reports whether the template mentions a variable.
func (t *Template) Uses(name string) bool { return t.indexOf(name) >= 0 }

// OwnVariables returns the variables that Tag.Own can bind.
func (t *Template) OwnVariables() (names []string) {
	for _, v := range t.vars {
		if v.role == roleOwn {
			names = append(names, v.name)
		}
	}
	return names
}

func (t *Template) indexOf(name string) int {
	return slices.IndexFunc(t.vars, func(v variable) bool { return v.name == name })
}

// declare notes a variable or a blank node, and returns a variable's bit.
func (t *Template) declare(term rdf.Term) varSet {
	if term.Kind() == rdf.KindBlank && !slices.Contains(t.blanks, term) {
		t.blanks = append(t.blanks, term)
	}
	if term.Kind() != rdf.KindVariable {
		return 0
	}
	if i := t.indexOf(term.Value()); i >= 0 {
		return 1 << i
	}
	v := variable{name: term.Value(), extra: slices.Index(t.extras, term.Value())}
	if v.extra >= 0 {
		v.role = roleExtra
	} else if i := slices.Index(roleNames[:], v.name); i >= 0 {
		v.role = role(i)
	}
	bit := varSet(1) << len(t.vars)
	t.vars = append(t.vars, v)
	switch v.role {
	case roleObservation, roleTime, roleTimestamp, roleReceived, roleQuality:
		t.always |= bit
	case roleValue, roleResult:
		t.withValue |= bit
	case roleStatus:
		t.withStatus |= bit
	case roleInterval, roleBeginning, roleEnd, roleStart:
		t.withSpan |= bit
	case roleInstant:
		t.withoutSpan |= bit
	case roleCause, roleCheck:
		t.unbound |= bit
	case roleExtra:
		t.extra |= bit
	case roleAsset, roleAssetLabel, roleParent:
		t.ofAsset |= bit
	}
	return bit
}

// tiedTo marks the patterns that use one of some variables, and those that are
// tied to such a pattern by blank nodes.
func tiedTo(vars varSet, patterns []pattern) []bool {
	marked := make([]bool, len(patterns))
	tied := map[rdf.Term]bool{}
	for changed := true; changed; {
		changed = false
		for i, p := range patterns {
			terms := leaves(p.Triple)
			if marked[i] || p.needs&vars == 0 && !slices.ContainsFunc(terms, func(t rdf.Term) bool { return tied[t] }) {
				continue
			}
			marked[i], changed = true, true
			for _, term := range terms {
				tied[term] = term.Kind() == rdf.KindBlank
			}
		}
	}
	return marked
}

func (t *Template) check(triple rdf.Triple, perReading bool) (errs []error) {
	for place, term := range []rdf.Term{triple.Subject, triple.Predicate, triple.Object} {
		if term.Kind() == rdf.KindTriple {
			errs = append(errs, t.check(term.Triple(), perReading)...)
		}
		if term.Kind() != rdf.KindVariable {
			continue
		}
		switch v := t.vars[t.indexOf(term.Value())]; {
		case place < 2 && (v.role == roleCause || v.role == roleCheck):
			errs = append(errs, &VariableError{v.name, "can only be the object of a triple"})
		case place < 2 && !v.mayBeIRI():
			errs = append(errs, &VariableError{v.name, "is a literal, so it can only be the object of a triple"})
		case perReading && v.role.ofAsset():
			errs = append(errs, &VariableError{v.name, "describes the asset tree, and cannot be in a triple about a reading; use ?feature"})
		}
	}
	return errs
}

// boundBy returns the variables that a reading binds.
func (t *Template) boundBy(r *Reading) varSet {
	bound := r.Series.bound | t.always
	if r.Value.Kind() != 0 {
		bound |= t.withValue
	}
	if r.Status != 0 {
		bound |= t.withStatus
	}
	if r.Span != 0 {
		bound |= t.withSpan
	} else {
		bound |= t.withoutSpan
	}
	if t.extra != 0 {
		for i, v := range t.vars {
			if v.role == roleExtra && v.extra < len(r.Extra) && !r.Extra[v.extra].IsZero() {
				bound |= 1 << i
			}
		}
	}
	return bound
}

// leaves returns a triple's terms, looking inside triple terms.
func leaves(t rdf.Triple) (terms []rdf.Term) {
	for _, term := range []rdf.Term{t.Subject, t.Predicate, t.Object} {
		if term.Kind() == rdf.KindTriple {
			terms = append(terms, leaves(term.Triple())...)
		} else {
			terms = append(terms, term)
		}
	}
	return terms
}
