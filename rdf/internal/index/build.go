package index

import (
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/taglift/taglift/rdf"
)

// Builder fills one layer of a Dataset.
type Builder struct {
	d      *Dataset
	chunks [][]row // the rows so far; in chunks, so that growing copies little

	// What the last quad had, since the next one often has the same.
	subject     rdf.Term
	subjectSlot uint32
	graph       Graph
	graphSlot   uint32
}

// NewBuilder starts a layer over below, which may be nil.
func NewBuilder(below *Dataset) *Builder {
	d := &Dataset{below: below, graphSlots: map[Graph]uint32{{}: 0}, graphs: []Graph{{}}}
	if below == nil {
		d.Terms = Over(nil)
	} else {
		d.Terms = Over(&below.Terms)
	}
	return &Builder{d: d}
}

// Add adds quads to a window, or to none if that is zero. If scope is not
// empty, their blank nodes are kept apart from those of every other scope.
func (b *Builder) Add(scope string, window rdf.Term, quads []rdf.Quad) {
	w := b.id(&window)
	for i := range quads {
		q := &quads[i]
		if scope != "" && (mayBeBlank(&q.Subject) || mayBeBlank(&q.Object) || mayBeBlank(&q.Graph)) {
			q = &rdf.Quad{Subject: scoped(scope, q.Subject), Predicate: q.Predicate, Object: scoped(scope, q.Object), Graph: scoped(scope, q.Graph)}
		}
		if q.Subject.IsZero() || q.Predicate.IsZero() || q.Object.IsZero() {
			continue
		}
		if q.Subject != b.subject {
			b.subject, b.subjectSlot = q.Subject, b.d.adopt(&q.Subject)
		}
		r := row{subject: b.subjectSlot, predicate: b.d.adopt(&q.Predicate), object: b.d.adopt(&q.Object)}
		name := b.id(&q.Graph)
		b.put(r, Graph{w, name})
		if w != 0 && name != 0 {
			b.put(r, Graph{Window: w}) // a window's default graph has all that is in it
		}
	}
}

func (b *Builder) id(term *rdf.Term) ID {
	if term.IsZero() {
		return 0
	}
	return b.d.at(b.d.adopt(term)).id
}

func (b *Builder) put(r row, g Graph) {
	if g != b.graph {
		slot, ok := b.d.graphSlots[g]
		if !ok {
			slot = uint32(len(b.d.graphs))
			b.d.graphSlots[g], b.d.graphs = slot, append(b.d.graphs, g)
		}
		b.graph, b.graphSlot = g, slot
	}
	r[graph] = b.graphSlot
	n := len(b.chunks)
	if n == 0 || len(b.chunks[n-1]) == cap(b.chunks[n-1]) {
		b.chunks = append(b.chunks, make([]row, 0, 32<<min(n, 7)))
		n++
	}
	b.chunks[n-1] = append(b.chunks[n-1], r)
}

func mayBeBlank(t *rdf.Term) bool { return t.Kind() == rdf.KindBlank || t.Kind() == rdf.KindTriple }

// scoped relabels the blank nodes in t. The labels depend on nothing but the
// scope, so a message has the same ones in every window that holds it.
func scoped(scope string, t rdf.Term) rdf.Term {
	switch t.Kind() {
	case rdf.KindBlank:
		h := fnv.New64a()
		h.Write([]byte(scope))
		return rdf.Blank("m" + strconv.FormatUint(h.Sum64(), 36) + "_" + t.Value())
	case rdf.KindTriple:
		inner := t.Triple()
		inner.Subject, inner.Object = scoped(scope, inner.Subject), scoped(scope, inner.Object)
		return rdf.TripleTerm(inner)
	}
	return t
}

// Dataset indexes what was added. The Builder must not be used again.
func (b *Builder) Dataset() *Dataset {
	d := b.d
	d.rows = slices.Concat(b.chunks...)
	*b = Builder{}
	d.ids = make([]ID, d.slots)
	for slot := range d.slots {
		d.ids[slot] = d.at(slot).id
	}
	d.sort()
	if d.markCopies() {
		d.rows = slices.DeleteFunc(d.rows, func(r row) bool { return r[graph] == copied })
		d.sort()
	}
	return d
}

func (d *Dataset) sort() {
	d.byPredicate = group(d.rows, predicate, int(d.slots))
	d.bySubject = group(d.rows, subject, int(d.slots))
	d.bySubject.sortLong(d.rows)
}

// copied takes the place of a row's graph to say that it is to be removed.
const copied = ^uint32(0)

// markCopies marks each row that repeats an earlier one, and reports whether
// there was any.
func (d *Dataset) markCopies() (found bool) {
	for slot := range d.slots {
		list := d.bySubject.of(slot)
		var seen map[row]bool
		if len(list) > shortList {
			seen = make(map[row]bool, len(list))
		}
		for i, n := range list {
			r := &d.rows[n]
			repeats := false
			if seen != nil {
				repeats, seen[*r] = seen[*r], true
			} else {
				for _, m := range list[:i] {
					repeats = repeats || d.rows[m] == *r
				}
			}
			if repeats {
				r[graph], found = copied, true
			}
		}
	}
	return found
}
