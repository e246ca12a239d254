package message

import (
	"strconv"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/jelly"
)

// jellyRenderer writes readings as Jelly. What a row holds depends on the rows
// before it, so there are no fragments to copy; it saves the expanding and the
// checking.
type jellyRenderer struct {
	binder
	encoder *jelly.Encoder
	// places has, for each term of each of a template's triples, its variable's
	// place or -1.
	places map[*Template][][3]int
}

func newJellyRenderer() *jellyRenderer {
	return &jellyRenderer{encoder: jelly.NewEncoder(), places: map[*Template][][3]int{}}
}

// appendReadings reports false, and appends nothing, if it cannot write them all.
func (r *jellyRenderer) appendReadings(b []byte, m *Message) ([]byte, bool) {
	for i := range m.Readings {
		reading := &m.Readings[i]
		t := reading.Series.template
		bound := t.boundBy(reading)
		r.bind(m, reading, bound)
		for j, places := range r.placesOf(t) {
			p := &t.reading[j]
			if p.needs&^bound != 0 {
				continue
			}
			q := rdf.Quad{Subject: p.Subject, Predicate: p.Predicate, Object: p.Object}
			for k, term := range [...]*rdf.Term{&q.Subject, &q.Predicate, &q.Object} {
				if places[k] >= 0 {
					*term = r.terms[places[k]]
				} else if term.Kind() == rdf.KindBlank {
					*term = rdf.Blank(t.blankStem(*term) + strconv.Itoa(i))
				}
			}
			if q.Object.Kind() == rdf.KindTriple || q.Object.Direction() != rdf.NoDirection {
				return b, false
			}
			r.encoder.Add(&q)
		}
	}
	return r.encoder.AppendFrame(b), true
}

func (r *jellyRenderer) placesOf(t *Template) [][3]int {
	places, known := r.places[t]
	if known {
		return places
	}
	place := func(term rdf.Term) int {
		if term.Kind() != rdf.KindVariable {
			return -1
		}
		return t.indexOf(term.Value())
	}
	for _, p := range t.reading {
		places = append(places, [3]int{place(p.Subject), place(p.Predicate), place(p.Object)})
	}
	if len(r.places) == maxPlans {
		clear(r.places)
	}
	r.places[t] = places
	return places
}
