package mapping

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/mapping/internal/unit"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
)

// maxDerivedSeries bounds the series that a Deriver keeps for reuse.
const maxDerivedSeries = 4 << 20

var percentile = regexp.MustCompile(`^p[0-9]`)

// Derivation says how the results of one derived stream are lifted.
type Derivation struct {
	mapping *Mapping
	stream  string
	// template is for its new readings, and matches for those that point to
	// others. own is the stream's own, if any, which copies take too.
	template, matches, own *message.Template
	wheres                 map[*message.Template]*where
	calculated             map[string]message.Tag
}

// Derivation loads a derived stream's template, which may be "" for the site's.
// Of s it takes Options, which are the stream's, Report and Read.
func (m *Mapping) Derivation(stream, template string, s Setup) *Derivation {
	d := &Derivation{mapping: m, stream: stream, template: m.templates[m.template], calculated: map[string]message.Tag{}}
	d.wheres = maps.Clone(m.wheres)
	// Only a template that names the procedure keeps a result from being taken
	// for a measurement.
	if d.template == nil || !d.template.Uses("procedure") {
		d.template = m.templates[defaultTemplate]
	}
	if d.matches = d.template; !d.matches.Uses("cause") {
		d.matches = m.templates[defaultTemplate]
	}
	if template != "" {
		scratch := &Mapping{prefixes: m.prefixes, templates: maps.Clone(m.templates), wheres: d.wheres}
		l := loader{Mapping: scratch, options: s.Options, report: s.Report, read: s.Read}
		if l.read == nil {
			l.read = textfile.Read
		}
		if err := l.loadTemplate(template); err != nil {
			s.Options.Errorf("template", "%v", err)
		} else if d.own = scratch.templates[template]; d.own != nil {
			d.template, d.matches = d.own, d.own
		}
	}
	if matches, err := d.matches.WithCauses(); err == nil {
		d.wheres[matches], d.matches = d.wheres[d.matches], matches
	} else {
		d.matches, _ = m.templates[defaultTemplate].WithCauses() // That has room for them.
	}
	return d
}

// Describe gives a calculated tag its label, property and unit, which are written
// as in the tag table. The first two default to its name.
func (d *Derivation) Describe(name, label, property, unit string, fail func(column string, err error)) {
	report := func(c column, err error) { fail(columnNames[c], err) }
	var cs cells
	for c, text := range map[column]string{colLabel: cmp.Or(label, name), colProperty: cmp.Or(property, name), colUnit: unit} {
		if cell, err := d.mapping.recognise(cell{column: c, text: text}); err != nil {
			report(c, err)
		} else {
			cs = append(cs, cell)
		}
	}
	d.calculated[name] = d.mapping.specify(cs, nil, report).Tag
}

// Derived says what a derived reading is of; see stream.Result.
type Derived struct {
	Of               *message.Tag
	Grouped          bool
	Function, Detail string
}

// series returns that of a derived reading.
func (d *Derivation) series(of Derived) *message.Series {
	t, template := *of.Of, d.template
	t.Source, t.Address, t.Member, t.Procedure = d.stream, "", "", message.Namespace+of.Function
	if !of.Grouped {
		t.Origin = t.Base + "sensor/" + message.EscapePath(t.Name)
	}
	observes := func(property, unitName, symbol string) {
		if t.Property, t.PropertyLabel, t.Unit, t.Symbol = property, "", "", symbol; unitName != "" {
			t.Unit = unit.Unit{Name: unitName}.IRI()
		}
	}
	last, label := of.Function, d.stream+" "+of.Function
	switch of.Function {
	case "count":
		observes(message.Namespace+"readingCount", "", "")
	case "rate":
		observes(message.Namespace+"readingRate", "PER-SEC", "1/s")
	case "bad_share":
		observes(message.Namespace+"badShare", "FRACTION", "")
	case "time_in_state":
		observes(message.Namespace+"timeInState", "SEC", "s")
		last, label = last+"/"+of.Detail, label+" "+of.Detail
	case "sequence", "absence", "repetition", "held":
		observes(message.Namespace+"match", "", "")
		last, template = "match", d.matches
	case "calculation":
		own := d.calculated[of.Detail]
		t.Property, t.PropertyLabel, t.Unit, t.Symbol = own.Property, own.PropertyLabel, own.Unit, own.Symbol
		last, label = of.Detail, own.Label
	default:
		if percentile.MatchString(of.Function) {
			t.Procedure = message.Namespace + "percentile:" + of.Function[1:]
		}
	}
	t.Name, t.Label = d.stream+"/"+t.Name+"/"+last, t.Label+" ("+label+")"
	return d.wheres[template].series(template, t, nil)
}

// Aggregate returns the series of a derived stream's function over a tag, in the
// site's template.
func (m *Mapping) Aggregate(stream, function string, of message.Tag) *message.Series {
	return m.Derivation(stream, "", Setup{}).series(Derived{Of: &of, Function: function})
}

// Deriver applies a Derivation, and reuses its series. It is not safe for
// concurrent use.
type Deriver struct {
	*Derivation
	made    map[derivedKey]madeSeries
	checked map[*message.Template]*message.Template
}

type derivedKey struct {
	name, function, detail string
	marked                 bool
}

type madeSeries struct {
	of     *message.Tag
	series *message.Series
}

// NewDeriver returns one that has made no series yet.
func (d *Derivation) NewDeriver() *Deriver {
	return &Deriver{d, map[derivedKey]madeSeries{}, map[*message.Template]*message.Template{}}
}

func (d *Deriver) reuse(key derivedKey, of *message.Tag, build func() *message.Series) *message.Series {
	made := d.made[key]
	if made.of != of {
		if series := build(); made.series == nil || made.series.Key() != series.Key() {
			made.series = series
		}
		if made.of = of; len(d.made) >= maxDerivedSeries {
			clear(d.made)
		}
		d.made[key] = made
	}
	return made.series
}

// Result gives a derived reading its series, and the IRIs of any causes.
func (d *Deriver) Result(of Derived, r message.Reading, causes []string) message.Reading {
	r.Series = d.reuse(derivedKey{name: of.Of.Name, function: of.Function, detail: of.Detail}, of.Of, func() *message.Series { return d.series(of) })
	for _, cause := range causes {
		r.Extra = append(r.Extra, rdf.IRI(cause))
	}
	d.wheres[r.Series.Template()].complete(&r, r.Time, nil)
	return r
}

// Copy returns a tag's reading as the stream passes it on, with the name of the
// check that marked it, if any. One without a series takes the site's template.
func (d *Deriver) Copy(of *message.Tag, r message.Reading, check string) message.Reading {
	old := r.Series
	if old != nil && d.own == nil && check == r.Check() {
		return r
	}
	template := cmp.Or(d.own, d.mapping.templates[d.mapping.template])
	where, keeps := d.wheres[template], old != nil && d.own == nil
	if keeps {
		template, where = old.Template(), nil // Its BINDs' results stay as they were stored.
	}
	if check != "" {
		template = d.withCheck(template)
	}
	r.Series = d.reuse(derivedKey{name: of.Name, marked: check != ""}, of, func() *message.Series {
		if keeps {
			t := *of
			t.Own = old.Own
			return message.NewSeries(template, t)
		}
		return where.series(template, *of, nil)
	})

	var oldNames []string
	if old != nil {
		_, _, oldNames = old.Template().Definition()
	}
	_, _, names := r.Series.Template().Definition()
	extra := make([]rdf.Term, len(names))
	for i, name := range names {
		if j := slices.Index(oldNames, name); name == "check" {
			extra[i] = rdf.IRI(message.Namespace + check)
		} else if j >= 0 && j < len(r.Extra) {
			extra[i] = r.Extra[j]
		}
	}
	r.Extra = extra
	where.complete(&r, r.Time, nil)
	return r
}

func (d *Deriver) withCheck(t *message.Template) *message.Template {
	if d.checked[t] == nil {
		checked, _ := t.WithCheck() // It has no more variables than t.
		d.checked[t] = cmp.Or(checked, t)
	}
	return d.checked[t]
}
