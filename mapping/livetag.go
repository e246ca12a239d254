package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/mapping/internal/value"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

// place is a tag's address within its source.
type place struct{ address, member string }

func (p place) String() string { return strings.TrimSpace(p.address + " " + p.member) }

// liveTag is a tag that a source has delivered.
type liveTag struct {
	place
	// next followed it last time. Sources repeat their order, so that usually spares a look-up.
	next *liveTag

	// What it was resolved from, and the result.
	mapping    *Mapping
	meta       *tag.Meta
	properties []tag.Property
	series     *message.Series
	where      *where
	transform  *value.Transform
	deadband   *value.Deadband

	last    message.Reading // that was stored
	heardAt int64           // when the last reading came that was not backfill
	state   tagState
	// staleAt is the time of a Stale mark that is still the tag's latest by time.
	staleAt int64
	misfit  bool // its last value did not fit the transform
}

type tagState uint8

const (
	unheard tagState = iota // in this run
	current
	markedStale
)

func (t *liveTag) markStale(at int64) { t.state, t.staleAt = markedStale, at }

// endsStale takes note of a reading that is stored after a Stale mark. If that is
// the device's present value, yet older than the mark, whoever asks for the tag's
// latest observation would still get the mark. It then makes t.last the same
// value at the time of receipt, and reports that this is to be stored too.
func (t *liveTag) endsStale(r *message.Reading, a *Arrival) (confirm bool) {
	if r.Quality == tag.Stale || r.Flags&message.Historical != 0 {
		return false
	}
	older := r.Time <= t.staleAt && r.Flags&message.OnReceipt == 0
	if older && !a.Current {
		return false
	}
	if t.staleAt = 0; older {
		t.last = *r
		stampOnReceipt(&t.last, a)
	}
	return older
}

// holdsBack reports whether a reading is within the tag's deadband, and tells
// nothing else that is new.
func (t *liveTag) holdsBack(r *message.Reading) bool {
	last := &t.last
	return t.deadband != nil && t.state == current &&
		last.Series == r.Series && last.Quality == r.Quality && last.Status == r.Status &&
		t.deadband.Holds(last.Value, r.Value, time.Duration(r.Time-last.Time))
}

func (l *Lifter) inTable(p place) bool {
	return l.mapping.byAddress[address{l.source, p.address, p.member}] != nil
}

// tagAt returns nil for a new tag that would be one too many.
func (l *Lifter) tagAt(p place) *liveTag {
	last := l.last
	if last != nil && last.next != nil && last.next.place == p {
		l.last = last.next
	} else if l.last = l.lookUp(p); last != nil {
		last.next = l.last
	}
	return l.last
}

func (l *Lifter) lookUp(p place) *liveTag {
	if t := l.tags[p]; t != nil {
		return t
	}
	if !l.inTable(p) {
		if l.discovered >= l.mapping.maxTags {
			return nil
		}
		l.discovered++
	}
	t := &liveTag{place: place{strings.Clone(p.address), strings.Clone(p.member)}}
	l.tags[t.place], l.order = t, append(l.order, t)
	return t
}

// resolve works out a tag's series. A nil meta keeps the one that it had.
func (l *Lifter) resolve(t *liveTag, meta *tag.Meta, properties []tag.Property) {
	meta = cmp.Or(meta, t.meta)
	unchanged := t.mapping == l.mapping && sameMeta(t.meta, meta) && slices.Equal(t.properties, properties)
	if t.meta = meta; unchanged {
		return
	}
	m := l.mapping
	t.mapping, t.properties = m, slices.Clone(properties)
	id := &identity{l.source, t.address, t.member, cmp.Or(meta, &tag.Meta{}).Name, t.properties}
	cs := m.cellsOf(id)

	var problems []string
	s := m.specify(cs, meta, func(c column, err error) { problems = append(problems, fmt.Sprintf("%s: %v", columnNames[c], err)) })
	if cs.text(colConvertTo) != "" && s.Unit == "" {
		problems = append(problems, "convert_to: the tag has no unit to convert from, so its values are not converted")
	}
	name, err := l.names.assign(m, id, cs)
	if err != nil {
		problems = append(problems, err.Error())
	}
	s.Source, s.Address, s.Member, s.Name, s.Label = l.source, t.address, t.member, name, cmp.Or(s.Label, name)
	for _, iri := range []*string{&s.Feature, &s.Property, &s.Unit} {
		*iri = l.share(*iri)
	}
	series := m.wheres[s.template].series(s.template, s.Tag, func(e BindError) { problems = append(problems, e.Error()) })
	if err = nil; problems != nil {
		err = errors.New(strings.Join(problems, "; "))
	}
	l.warn("mapping of "+t.String(), err)
	if t.misfit {
		t.misfit = false
		l.warn("value of "+t.String(), nil)
	}

	t.transform, t.deadband, t.where = s.transform, s.deadband, m.wheres[s.template]
	if t.series == nil || t.series.Key() != series.Key() {
		t.series = series
	}
}

// share returns the one copy of an IRI that many tags have.
func (l *Lifter) share(iri string) string {
	const maxShared = 4096
	if known, ok := l.iris[iri]; ok {
		return known
	}
	if l.iris == nil || len(l.iris) == maxShared {
		l.iris = map[string]string{}
	}
	l.iris[iri] = iri
	return iri
}

func sameMeta(a, b *tag.Meta) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Name == b.Name && a.Label == b.Label && a.Asset == b.Asset && a.Unit == b.Unit && maps.Equal(a.States, b.States)
}

// Series returns the series of the tags that the source has delivered, or that
// the table lists for it, as the mapping now stands.
func (l *Lifter) Series() (series []*message.Series) {
	for _, r := range l.mapping.rows {
		if r.source == l.source {
			l.tagAt(place{r.address.address, r.member})
		}
	}
	for _, t := range l.order {
		if t.series != nil || l.inTable(t.place) {
			l.resolve(t, nil, t.properties)
			series = append(series, t.series)
		}
	}
	return series
}
