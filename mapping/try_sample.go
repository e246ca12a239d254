package mapping

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

// Sample makes readings of one tag, to try the mapping out.
type Sample struct {
	Series *message.Series
	// Template is the name of the series' template, and Line the tag's in the table.
	// They are zero for a text that is on trial, and for a tag that is not listed.
	Template string
	Line     int
	// Values are made up: one of each kind that the tag's columns leave possible.
	Values []tag.Value

	where *where
	ofTag []BindError
}

// BindError says why a BIND that has all that it reads has no result.
type BindError struct {
	Variable string
	Line     int
	Err      error
}

func (e BindError) Error() string {
	return fmt.Sprintf("the BIND of ?%s in line %d of the template has no result, so its triples are left out: %v", e.Variable, e.Line, e.Err)
}

// Sample returns that of a tag under its own template, or under one on trial if
// that is not nil. It returns nil if its own has errors.
func (m *Mapping) Sample(t Tag, trial *Trial) *Sample {
	d := m.Define(t)
	spec := m.specify(d.cells, t.Meta, func(column, error) {})
	s := &Sample{Template: cmp.Or(d.cells.text(colTemplate), m.template), Line: cmp.Or(d.Line, d.Instance), where: m.wheres[spec.template]}
	if trial != nil {
		s.Template, s.where = trial.builtin, trial.mapping.wheres[trial.template]
		spec.template, spec.Own = trial.template, ownBindings(d.cells, trial.mapping.ownVariablesOf(trial.template))
	}
	if spec.template == nil {
		return nil
	}
	spec.Source, spec.Address, spec.Member, spec.Name, spec.Label = d.Source, d.Address, d.Member, d.Name, cmp.Or(spec.Label, d.Name)
	s.Series = s.where.series(spec.template, spec.Tag, func(e BindError) { s.ofTag = append(s.ofTag, e) })
	for _, value := range []tag.Value{tag.Float64(4.2), tag.Int(1), tag.Bool(true), tag.String("text")} {
		var err error
		if t := spec.transform; t != nil {
			if value, err = t.Apply(value); t.States != nil && value.Kind() != tag.KindString {
				continue
			}
		}
		if value.Kind() == tag.KindFloat64 {
			value = tag.Float64(4.2) // It stands for the scaled value.
		}
		if err == nil && !slices.ContainsFunc(s.Values, func(v tag.Value) bool { return v.Kind() == value.Kind() }) {
			s.Values = append(s.Values, value)
		}
	}
	if len(s.Values) == 0 {
		s.Values = []tag.Value{tag.String("text")}
	}
	return s
}

// Lift gives a reading the sample's series and its extras, with "text" for each
// property of a payload. It returns the errors of the tag's BINDs and its own.
func (s *Sample) Lift(r *message.Reading, received int64) []BindError {
	_, _, extras := s.Series.Template().Definition()
	r.Series, r.Extra = s.Series, make([]rdf.Term, len(extras))
	for i, name := range extras {
		if strings.HasPrefix(name, propertyPrefix) {
			r.Extra[i] = rdf.String("text")
		}
	}
	errs := slices.Clone(s.ofTag)
	s.where.complete(r, received, func(e BindError) { errs = append(errs, e) })
	return errs
}

// Table returns the path of the tag table, or "".
func (m *Mapping) Table() string { return m.table }
