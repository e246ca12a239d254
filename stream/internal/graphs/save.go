package graphs

import (
	"encoding/gob"
	"maps"
	"slices"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/tag"
)

// saved is a run's state in a snapshot; its Runner's follows. The names of these
// types' fields are part of the format. Messages stay factored, as in the store.
type saved struct {
	Seq                    uint64
	Overruns, LeastOverrun int64
	Edition                uint64 // of the program that had them
	Templates              []savedTemplate
	Series                 []savedSeries
	Known                  []int // places in Series
	Messages               []savedMessage
}

type savedTemplate struct {
	Prefixes []rdf.Prefix
	Triples  Terms // as quads
	Extras   []string
}

type savedSeries struct {
	Template int
	Fields   []string
	Own      Terms // each variable, and its term
}

type savedMessage struct {
	Seq      uint64
	Holders  int
	ID       message.ID
	Source   string
	Received int64
	Readings []savedReading
	Quads    Terms
}

type savedReading struct {
	Series     int
	Value      timeline.Value
	Time, Span int64
	Extra      Terms
	Status     uint32
	Index      uint16
	Quality    tag.Quality
	Flags      message.Flags
}

// saver numbers the series and the templates as it meets them.
type saver struct {
	saved
	series    map[[16]byte]int
	templates map[*message.Template]int
}

func (s *saver) placeOfSeries(series *message.Series) int {
	place, found := s.series[series.Key()]
	if !found {
		one := savedSeries{Template: s.placeOfTemplate(series.Template())}
		for _, field := range series.Fields() {
			one.Fields = append(one.Fields, *field)
		}
		for _, own := range series.Own {
			one.Own = append(one.Own, rdf.Variable(own.Variable), own.Term)
		}
		place = len(s.Series)
		s.series[series.Key()], s.Series = place, append(s.Series, one)
	}
	return place
}

func (s *saver) placeOfTemplate(template *message.Template) int {
	place, found := s.templates[template]
	if !found {
		prefixes, triples, extras := template.Definition()
		one := savedTemplate{Prefixes: prefixes, Extras: extras}
		for _, t := range triples {
			one.Triples = append(one.Triples, t.Subject, t.Predicate, t.Object, rdf.Term{})
		}
		place = len(s.Templates)
		s.templates[template], s.Templates = place, append(s.Templates, one)
	}
	return place
}

// Save writes all that is open.
func (r *Run) Save(to *gob.Encoder) error {
	s := saver{saved{Seq: r.seq, Overruns: r.overruns, LeastOverrun: r.leastOverrun, Edition: r.edition}, map[[16]byte]int{}, map[*message.Template]int{}}
	for _, series := range r.known {
		s.Known = append(s.Known, s.placeOfSeries(series))
	}
	for _, seq := range slices.Sorted(maps.Keys(r.held)) {
		h := r.held[seq]
		m := savedMessage{Seq: seq, Holders: h.holders, ID: h.ID, Source: h.Source, Received: h.Received, Quads: termsOf(h.Quads)}
		for _, x := range h.Readings {
			m.Readings = append(m.Readings, savedReading{
				s.placeOfSeries(x.Series), timeline.Value{Value: x.Value}, x.Time, x.Span, x.Extra, x.Status, x.Index, x.Quality, x.Flags,
			})
		}
		s.Messages = append(s.Messages, m)
	}
	if err := to.Encode(s.saved); err != nil || r.Runner == nil {
		return err
	}
	return r.Runner.Save(to)
}

// Load gives a new run what Save wrote.
func (r *Run) Load(from *gob.Decoder) error {
	var s saved
	if err := from.Decode(&s); err != nil {
		return err
	}
	series, err := s.series()
	if err != nil {
		return err
	}
	isOutside := func(place int) bool { return place < 0 || place >= len(series) }
	for _, place := range s.Known {
		if isOutside(place) {
			return errDamaged
		}
		r.know(series[place])
	}
	for _, one := range s.Messages {
		m := &message.Message{ID: one.ID, Source: one.Source, Received: one.Received, Quads: one.Quads.quads()}
		for _, x := range one.Readings {
			if isOutside(x.Series) {
				return errDamaged
			}
			m.Readings = append(m.Readings, message.Reading{
				Series: series[x.Series], Value: x.Value.Value, Time: x.Time, Span: x.Span, Extra: x.Extra,
				Status: x.Status, Index: x.Index, Quality: x.Quality, Flags: x.Flags,
			})
		}
		r.held[one.Seq], r.triples = &held{m, one.Holders}, r.triples+triplesOf(m)
	}
	if s.Edition == r.edition {
		r.overruns, r.leastOverrun = s.Overruns, s.LeastOverrun
	}
	if r.seq = s.Seq; r.Runner == nil {
		return nil
	}
	return r.Runner.Load(from)
}

func (s *saved) series() (all []*message.Series, err error) {
	templates := make([]*message.Template, len(s.Templates))
	for i, one := range s.Templates {
		var triples []rdf.Triple
		for _, q := range one.Triples.quads() {
			triples = append(triples, rdf.Triple{Subject: q.Subject, Predicate: q.Predicate, Object: q.Object})
		}
		if templates[i], err = message.NewTemplate(one.Prefixes, triples, one.Extras); err != nil {
			return nil, err
		}
	}
	for _, one := range s.Series {
		var t message.Tag
		if one.Template < 0 || one.Template >= len(templates) {
			return nil, errDamaged
		}
		for i, field := range t.Fields()[:min(len(t.Fields()), len(one.Fields))] {
			*field = one.Fields[i]
		}
		for own := one.Own; len(own) >= 2; own = own[2:] {
			t.Own = append(t.Own, message.Binding{Variable: own[0].Value(), Term: own[1]})
		}
		all = append(all, message.NewSeries(templates[one.Template], t))
	}
	return all, nil
}
