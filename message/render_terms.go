package message

import (
	"math/bits"
	"strconv"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

// binder finds the terms of one reading after another, as Expand does but with
// one allocation for each.
type binder struct {
	terms [maxVariables]rdf.Term // by the template's variables
	used  varSet                 // those that are set

	text, lexical []byte
	spans         []span
}

// span is a term whose text is part of binder.text.
type span struct {
	variable, from, to int
	datatype           string // "" for an IRI
}

var valueDatatypes = func() (iris [len(datatypes)]string) {
	for kind, name := range datatypes {
		iris[kind] = rdf.XSD + name
	}
	return iris
}()

// bind sets the variables of the triples that a reading yields.
func (b *binder) bind(m *Message, r *Reading, bound varSet) {
	t := r.Series.template
	b.used, b.text, b.spans = 0, b.text[:0], b.spans[:0]
	for i := range t.reading {
		if needs := t.reading[i].needs; needs&^bound == 0 {
			b.used |= needs
		}
	}
	b.lexical = r.Value.Append(b.lexical[:0])
	for rest := b.used; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(uint64(rest))
		v, s := t.vars[i], span{variable: i, from: len(b.text)}
		switch {
		case v.role == roleObservation, nodeSuffixes[v.role] != "":
			b.text = append(appendObservation(b.text, &m.ID, r, b.lexical), nodeSuffixes[v.role]...)
		case v.role == roleSensor:
			b.text = append(append(append(b.text, r.Series.Base...), "sensor/"...), r.Series.path...)
		case v.role == roleQuality:
			b.text = append(append(b.text, Namespace...), r.Quality.String()...)
		case v.role == roleValue && r.Value.Kind() != tag.KindString:
			b.text, s.datatype = append(b.text, b.lexical...), valueDatatypes[r.Value.Kind()]
		case v.role == roleTime, v.role == roleReceived:
			b.text, s.datatype = appendTime(b.text, timeOf(v.role, m, r)), rdf.XSDDateTime
		case v.role == roleTimestamp, v.role == roleStart:
			b.text, s.datatype = appendTime(b.text, timeOf(v.role, m, r)), rdf.XSD+"dateTimeStamp"
		case v.role == roleStatus:
			b.text, s.datatype = strconv.AppendUint(b.text, uint64(r.Status), 10), rdf.XSDInteger
		case v.role == roleValue:
			b.terms[i] = rdf.String(r.Value.Text())
			continue
		case v.role.ofTag():
			b.terms[i] = r.Series.term(v)
			continue
		default:
			b.terms[i] = readingTerm(v, m, r)
			continue
		}
		s.to = len(b.text)
		b.spans = append(b.spans, s)
	}
	text := string(b.text)
	for _, s := range b.spans {
		if b.terms[s.variable] = rdf.IRI(text[s.from:s.to]); s.datatype != "" {
			b.terms[s.variable] = rdf.Literal(text[s.from:s.to], s.datatype)
		}
	}
}
