package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/shacl"
	"github.com/taglift/taglift/rdf/turtle"
	"github.com/taglift/taglift/tag"
)

// sampled is a tag whose readings are on trial, with one value after another.
type sampled struct {
	*mapping.Sample
	prefixes []rdf.Prefix
	received int64
	values   []tag.Value // still to be tried
	madeUp   bool

	// Of the value that is being tried.
	reading message.Reading
	quads   []rdf.Quad
	own     int // how many of the quads are the reading's, and not context
	faults  []Fault
	doubted bool // another value might mend a fault

	// Of the value with the fewest faults so far.
	best       message.Reading
	bestFaults []Fault
}

// next takes up the next value, and appends its quads to those of other samples.
func (s *sampled) next(quads []rdf.Quad) []rdf.Quad {
	s.reading.Value, s.values, s.faults, s.doubted = s.values[0], s.values[1:], nil, false
	for _, err := range s.Lift(&s.reading, s.received) {
		s.fail(faultKind{rdf.Variable(err.Variable), s.Template}, true, err.Error())
		s.doubted = true
	}
	start := len(quads)
	quads = (&message.Message{Received: s.received, Readings: []message.Reading{s.reading}}).AppendQuads(quads)
	s.own, quads = len(quads)-start, s.Series.AppendContext(quads, 1)
	s.quads = quads[start:]
	numberBlanks(s.quads, start)
	return quads
}

func (s *sampled) fail(kind faultKind, warning bool, text string) {
	s.faults = append(s.faults, Fault{Tag: s.Series.Name, Line: s.Line, Message: text, Warning: warning, kind: kind})
}

// sampleJudge keeps its room for quads from one use to the next.
type sampleJudge struct {
	quads []rdf.Quad
	data  *graph.Dataset // what the shapes see besides, or nil
}

// judge validates samples as one graph, and leaves each with its best value.
// shapes may be nil.
func (j *sampleJudge) judge(ctx context.Context, shapes *shacl.Shapes, samples []*sampled) error {
	for len(samples) > 0 {
		j.quads = j.quads[:0]
		for _, s := range samples {
			j.quads = s.next(j.quads)
		}
		if shapes != nil {
			report, err := shapes.Validate(ctx, graph.New(j.data, j.quads), shacl.Options{MaxResults: 100 * len(samples)})
			if err != nil {
				return fmt.Errorf("cannot validate the samples: %w", err)
			}
			blame(samples, report.Results)
		}
		samples = slices.DeleteFunc(slices.Clone(samples), func(s *sampled) bool {
			if s.best.Series == nil || len(s.faults) < len(s.bestFaults) {
				s.best, s.bestFaults = s.reading, s.faults
			}
			return len(s.values) == 0 || !s.doubted
		})
	}
	return nil
}

// blame gives each result to the first sample that has its node.
func blame(samples []*sampled, results []shacl.Result) {
	if len(results) == 0 {
		return
	}
	owners := make(map[rdf.Term]*sampled, len(results))
	for _, result := range results {
		owners[result.Focus] = nil
	}
	for _, s := range samples {
		for i := range s.quads {
			for _, term := range [...]rdf.Term{s.quads[i].Subject, s.quads[i].Object} {
				if owner, wanted := owners[term]; wanted && owner == nil {
					owners[term] = s
				}
			}
		}
	}
	for _, result := range results {
		cmp.Or(owners[result.Focus], samples[0]).explain(result)
	}
}

// explain notes a result as a fault, unless only the made-up value is to blame.
func (s *sampled) explain(result shacl.Result) {
	rule := strings.TrimSuffix(strings.TrimPrefix(result.Component, shacl.Namespace), "ConstraintComponent")
	ofReading := slices.ContainsFunc(s.quads[:s.own], func(q rdf.Quad) bool { return q.Subject == result.Focus })
	text := s.nameOf(result.Focus, ofReading) + " fails the shapes: " + result.Message
	if result.Path != "" {
		text = s.nameOf(result.Focus, ofReading) + " fails the shapes at " + result.Path + ": " + result.Message
	}
	if rule == "MinCount" {
		text += s.remedy(result.Path)
	}
	warning := result.Severity != shacl.Violation
	if s.madeUp {
		isValue := !result.Value.IsZero() && result.Value == s.reading.Term("value", s.received)
		nested := slices.Contains([]string{"Node", "Or", "And", "Xone", "Not", "QualifiedMinCount", "QualifiedMaxCount", "HasValue"}, rule)
		switch {
		case isValue && rule == "Datatype":
			s.doubted = true
		case isValue && !nested:
			return // A range or a pattern is for real values.
		case ofReading && nested, !result.Value.IsZero() && slices.Contains(s.reading.Extra, result.Value):
			s.doubted, warning = true, true
			text += fmt.Sprintf(" (with the made-up value %s)", s.reading.Value)
		}
	}
	s.fail(faultKind{result.Shape, rule}, warning, text)
}

func (s *sampled) nameOf(node rdf.Term, ofReading bool) string {
	switch iri := node.Value(); {
	case ofReading:
		return "a reading"
	case iri == s.Series.Sensor():
		return "the tag"
	case iri == s.Series.Property:
		return "its property"
	case iri == s.Series.Feature:
		return "its asset"
	}
	return string(turtle.AppendTerm(nil, node, s.prefixes))
}

// remedy names the empty column of the table that would give a predicate its object.
func (s *sampled) remedy(predicate string) string {
	_, triples, _ := s.Series.Template().Definition()
	for _, t := range triples {
		column := t.Object.Value()
		switch {
		case t.Object.Kind() != rdf.KindVariable:
			continue
		case column == "feature":
			column = "asset"
		case column != "property" && column != "unit" && column != "equipment" && !strings.HasPrefix(column, "x_"):
			continue
		}
		if s.Series.Term(t.Object.Value()).IsZero() && string(turtle.AppendTerm(nil, t.Predicate, s.prefixes)) == predicate {
			return "; fill in the tag's " + column
		}
	}
	return ""
}
