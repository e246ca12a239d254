package mapping

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

// Arrival says how some readings came.
type Arrival struct {
	Received   int64 // in Unix nanoseconds
	Properties []tag.Property
	// These are described at southbound.Event.
	Redelivered, Retained, Current bool
	// UseReceipt replaces the device's times with Received.
	UseReceipt bool
}

// Counts says what became of a source's readings.
type Counts struct {
	Tags       int    `json:"tags"`
	Readings   uint64 `json:"readings"` // that were lifted
	Duplicates uint64 `json:"duplicates"`
	Deadbanded uint64 `json:"deadbanded"`
	OverLimit  uint64 `json:"over_limit"`
}

// Lifter lifts the readings of one source. It is not safe for concurrent use.
type Lifter struct {
	source  string
	mapping *Mapping
	names   *Names
	warn    func(subject string, err error)

	tags       map[place]*liveTag
	order      []*liveTag
	last       *liveTag // that had a reading
	discovered int      // tags that are not in the table
	// recalled are the tags that an earlier run left with a current value, and that
	// have not been heard from since.
	recalled   map[place]*message.Series
	recent     recent
	iris       map[string]string
	counts     Counts
	properties []tag.Property // scratch
}

// NewLifter returns a lifter for a source. warn is told of a tag's problems,
// and with a nil error that they are over.
func NewLifter(source string, m *Mapping, names *Names, warn func(subject string, err error)) *Lifter {
	return &Lifter{source: source, mapping: m, names: names, warn: warn, tags: map[place]*liveTag{}, recalled: map[place]*message.Series{}}
}

// SetMapping makes the readings from now on follow another mapping.
func (l *Lifter) SetMapping(m *Mapping) {
	l.mapping, l.discovered = m, 0
	for _, t := range l.order {
		if t.mapping != m {
			t.mapping = nil // A tag that stays silent would keep all of it alive.
		}
		if !l.inTable(t.place) {
			l.discovered++
		}
	}
}

// Counts returns the counts so far.
func (l *Lifter) Counts() Counts {
	l.counts.Tags = len(l.order)
	return l.counts
}

// Lift appends the readings that are to be stored. It returns apart those of
// tags beyond the mapping's limit.
func (l *Lifter) Lift(lifted []message.Reading, readings []tag.Reading, a *Arrival) (_ []message.Reading, overLimit []tag.Reading) {
	l.properties = l.properties[:0]
	for _, p := range a.Properties {
		if slices.Contains(l.mapping.ruleProperties, p.Name) {
			l.properties = append(l.properties, p)
		}
	}
	var extras []rdf.Term
	var extrasOf *message.Template
	first := len(lifted)
	for i := range readings {
		in := &readings[i]
		t := l.tagAt(place{in.Address, in.Member})
		if t == nil {
			overLimit = append(overLimit, *in)
			l.counts.OverLimit++
			continue
		}
		if t.mapping != l.mapping || in.Meta != nil && in.Meta != t.meta || !slices.Equal(t.properties, l.properties) {
			l.resolve(t, in.Meta, l.properties)
		}
		if t.state == unheard {
			delete(l.recalled, t.place)
		}
		// It is filled in place, which is much faster than copying it there.
		lifted = append(lifted, message.Reading{})
		out := &lifted[len(lifted)-1]
		if l.stamp(out, t, in, a); !l.admit(t, out, a) {
			lifted = lifted[:len(lifted)-1]
			continue
		}
		if template := t.series.Template(); template != extrasOf {
			extras, extrasOf = bindExtras(template, a.Properties), template
		}
		out.Extra = extras
		if l.counts.Readings++; t.staleAt != 0 && t.endsStale(out, a) {
			lifted = append(lifted, t.last)
		}
	}
	l.Bind(lifted[first:], a.Received)
	return lifted, overLimit
}

// Bind works out the BINDs of their templates for readings that the lifter has
// just given. Lift does so itself; it is for Stale marks, and for readings that
// have been changed since.
func (l *Lifter) Bind(readings []message.Reading, received int64) {
	for i := 0; len(l.mapping.wheres) > 0 && i < len(readings); i++ {
		r := &readings[i]
		if t := l.tags[place{r.Series.Address, r.Series.Member}]; t != nil {
			t.where.complete(r, received, nil)
		}
	}
}

// stamp gives a reading its value, time and quality.
func (l *Lifter) stamp(out *message.Reading, t *liveTag, in *tag.Reading, a *Arrival) {
	out.Series, out.Value, out.Quality, out.Status = t.series, in.Value, in.Quality, in.Status
	if t.transform != nil {
		value, err := t.transform.Apply(in.Value)
		if out.Value = value; err != nil {
			out.Value, out.Quality = in.Value, tag.Bad
		}
		if misfit := err != nil; misfit != t.misfit {
			t.misfit = misfit
			l.warn("value of "+t.String(), err)
		}
	}
	if in.Historical {
		out.Flags |= message.Historical
	}
	var ok bool
	if out.Time, ok = message.UnixNano(in.Time); ok {
		return
	}
	stampOnReceipt(out, a)
	if in.Historical || !in.Time.IsZero() {
		degrade(out, tag.Uncertain)
	}
}

// stampOnReceipt gives a reading the gateway's time, and says in its quality if
// the value may be older than that.
func stampOnReceipt(r *message.Reading, a *Arrival) {
	r.Time, r.Flags = a.Received, r.Flags|message.OnReceipt
	if a.Retained {
		degrade(r, tag.Stale)
	} else if a.Redelivered {
		degrade(r, tag.Uncertain)
	}
}

func degrade(r *message.Reading, to tag.Quality) {
	if r.Quality != tag.Bad {
		r.Quality = max(r.Quality, to)
	}
}

// admit reports whether a reading is to be stored, and may stamp it on receipt.
func (l *Lifter) admit(t *liveTag, r *message.Reading, a *Arrival) bool {
	live := r.Flags&message.Historical == 0
	if live {
		t.heardAt = a.Received
	}
	if r.Flags&message.OnReceipt == 0 {
		fingerprint := r.Fingerprint()
		isCopy := (a.Redelivered || a.Retained || a.Current) && l.recent.has(fingerprint)
		if isCopy && (!a.Current || !live || t.staleAt == 0) {
			if live && a.Current {
				t.state = current
			}
			if live && t.last.Series == nil {
				// It is there to be shown. Without a series, it holds back no reading.
				t.last, t.last.Series = *r, nil
			}
			l.counts.Duplicates++
			return false
		}
		l.recent.add(fingerprint)
		// A copy that gets here is the device's word that the value still holds,
		// which is what ends a tag's being Stale.
		if isCopy || a.UseReceipt && live {
			stampOnReceipt(r, a)
		}
	}
	if !live {
		return true
	}
	if endsStale := a.Current && t.staleAt != 0; !endsStale && t.holdsBack(r) {
		l.counts.Deadbanded++
		return false
	}
	t.last, t.state = *r, current
	if r.Quality == tag.Stale {
		t.markStale(r.Time)
	}
	return true
}

// Stale appends a Stale reading, without a value, for each tag whose address
// matches and that has had a current value since it was last marked.
func (l *Lifter) Stale(lifted []message.Reading, at int64, match func(address string) bool) []message.Reading {
	for _, t := range l.order {
		if t.state == current && match(t.address) {
			if t.markStale(at); t.mapping != l.mapping {
				l.resolve(t, nil, t.properties)
			}
			lifted = append(lifted, staleReading(t.series, at))
		}
	}
	return lifted
}

// StaleRecalled does the same for the recalled tags that have not been heard from.
func (l *Lifter) StaleRecalled(lifted []message.Reading, at int64) []message.Reading {
	byName := func(a, b *message.Series) int { return strings.Compare(a.Name, b.Name) }
	for _, s := range slices.SortedFunc(maps.Values(l.recalled), byName) {
		if t := l.tagAt(place{s.Address, s.Member}); t != nil {
			t.markStale(at)
			s = l.revive(t, s)
		}
		lifted = append(lifted, staleReading(s, at))
	}
	clear(l.recalled)
	return lifted
}

// revive returns the series for the mark of a recalled tag. A stored template has
// lost its BINDs, so a tag whose template has some takes that as it now is.
func (l *Lifter) revive(t *liveTag, stored *message.Series) *message.Series {
	m := l.mapping
	if len(m.wheres) == 0 {
		return stored
	}
	cs := m.cellsOf(&identity{source: l.source, address: t.address, member: t.member})
	template := m.templates[cmp.Or(cs.text(colTemplate), m.template)]
	if t.where, t.mapping = m.wheres[template], nil; t.where == nil {
		return stored
	}
	return t.where.series(template, stored.Tag, nil)
}

func staleReading(s *message.Series, at int64) message.Reading {
	return message.Reading{Series: s, Time: at, Quality: tag.Stale, Flags: message.OnReceipt}
}

// Recall takes note of a reading that an earlier run stored, so that a copy of
// it is known, and its tag missed if it does not come back. Readings must be recalled in order.
func (l *Lifter) Recall(r *message.Reading) {
	if r.Flags&message.OnReceipt == 0 {
		l.recent.add(r.Fingerprint())
	}
	at := place{r.Series.Address, r.Series.Member}
	if r.Quality == tag.Stale {
		delete(l.recalled, at)
		if t := l.tagAt(at); t != nil {
			t.markStale(r.Time)
		}
	} else if r.Flags&message.Historical == 0 {
		l.recalled[at] = r.Series
		if t := l.tags[at]; t != nil {
			t.state, t.staleAt = unheard, 0
		}
	}
}

// bindExtras returns the terms for a template's ?p_ variables.
func bindExtras(template *message.Template, properties []tag.Property) (terms []rdf.Term) {
	_, _, variables := template.Definition()
	for _, variable := range variables {
		var term rdf.Term
		for _, p := range slices.Backward(properties) {
			if name, ok := strings.CutPrefix(variable, propertyPrefix); ok && p.Name == name {
				term = rdf.String(p.Value)
			}
		}
		terms = append(terms, term)
	}
	return terms
}
