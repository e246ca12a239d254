package syntax

import (
	"errors"
	"fmt"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/lex"
)

// checkQuad says why q cannot be written so that it reads back, or returns nil.
func checkQuad(s Syntax, v rdf.Version, q rdf.Quad) error {
	if !q.Graph.IsZero() {
		if !s.hasGraphs() {
			return errors.New("it has no named graphs")
		}
		if err := checkResource(q.Graph, "a graph's name"); err != nil {
			return err
		}
	}
	if tripleDepth(q.Object) > maxDepth {
		return fmt.Errorf("nesting is deeper than the limit of %d", maxDepth)
	}
	return checkTriple(v, rdf.Triple{Subject: q.Subject, Predicate: q.Predicate, Object: q.Object})
}

func checkTriple(v rdf.Version, t rdf.Triple) error {
	if err := checkResource(t.Subject, "a subject"); err != nil {
		return err
	}
	if t.Predicate.Kind() != rdf.KindIRI {
		return misplaced(t.Predicate, "a predicate")
	}
	if err := checkIRI(t.Predicate.Value()); err != nil {
		return err
	}
	if err := checkVersion(v, t.Object); err != nil {
		return err
	}
	switch t.Object.Kind() {
	case rdf.KindTriple:
		return checkTriple(v, t.Object.Triple())
	case rdf.KindLiteral:
		return checkLiteral(t.Object)
	}
	return checkResource(t.Object, "an object")
}

func checkResource(t rdf.Term, role string) error {
	switch {
	case t.Kind() == rdf.KindIRI:
		return checkIRI(t.Value())
	case t.Kind() != rdf.KindBlank:
		return misplaced(t, role)
	case !lex.IsLabel(t.Value()):
		return fmt.Errorf("%.60q cannot be a blank node's label", t.Value())
	}
	return nil
}

func checkLiteral(t rdf.Term) error {
	if t.Direction() > rdf.RightToLeft {
		return fmt.Errorf("%d is not a base direction", t.Direction())
	}
	if t.Language() != "" {
		return checkLanguage(t.Language())
	}
	if err := checkDatatype(t.Datatype()); err != nil {
		return err
	}
	return checkIRI(t.Datatype())
}

func misplaced(t rdf.Term, role string) error {
	if t.IsZero() {
		return fmt.Errorf("a statement lacks %s", role)
	}
	return fmt.Errorf("%.60q cannot be %s", t.String(), role)
}
