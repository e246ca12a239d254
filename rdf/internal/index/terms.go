package index

import (
	"hash/maphash"

	"github.com/taglift/taglift/rdf"
)

// ID stands for a term in a Terms and in all that are laid over it. Zero
// stands for the zero Term.
type ID uint32

// Terms numbers terms. It can be laid over another, whose numbers it keeps,
// at a cost that does not depend on the size of that one.
//
// Each term that a layer was given has a slot there, even one that it borrows
// from below, so that the layer's indexes can be arrays.
type Terms struct {
	below    *Terms
	seed     maphash.Seed
	first    ID            // the ID of slot 0, unless that is borrowed
	chunks   [][]entry     // by slot; in chunks, so that growing copies little
	slots    uint32        // how many there are
	table    []cell        // open addressing; the length is a power of two
	borrowed map[ID]uint32 // the slots of terms from below
}

type entry struct {
	term rdf.Term
	id   ID
}

type cell struct{ hash, next uint32 } // next is the slot plus one

const chunkSize = 1024

// Over returns an empty layer over below, which may be nil and must not
// change any more.
func Over(below *Terms) Terms {
	if below == nil {
		return Terms{seed: maphash.MakeSeed(), first: 1}
	}
	return Terms{below: below, seed: below.seed, first: below.first + ID(below.slots)}
}

// Len returns how many terms this layer was given.
func (t *Terms) Len() int { return int(t.slots) }

// Term returns the term for an ID.
func (t *Terms) Term(id ID) rdf.Term {
	if id == 0 {
		return rdf.Term{}
	}
	for id < t.first {
		t = t.below
	}
	return t.at(uint32(id - t.first)).term
}

// Find returns the ID of a term, or zero if it has none.
func (t *Terms) Find(term rdf.Term) ID { return t.find(&term, t.hash(&term)) }

// Add returns the ID of a term, and gives it one if need be.
func (t *Terms) Add(term rdf.Term) ID {
	if term.IsZero() {
		return 0
	}
	hash := t.hash(&term)
	if id := t.find(&term, hash); id != 0 {
		return id
	}
	return t.at(t.insert(&term, hash, 0)).id
}

// adopt returns the slot of a term in this layer, and gives it one if need be.
func (t *Terms) adopt(term *rdf.Term) uint32 {
	hash := t.hash(term)
	if slot, ok := t.probe(term, hash); ok {
		return slot
	}
	return t.insert(term, hash, t.below.find(term, hash))
}

func (t *Terms) at(slot uint32) *entry { return &t.chunks[slot/chunkSize][slot%chunkSize] }

// slot returns where this layer has the term with the given ID.
func (t *Terms) slot(id ID) (uint32, bool) {
	if id >= t.first {
		return uint32(id - t.first), uint32(id-t.first) < t.slots
	}
	slot, ok := t.borrowed[id]
	return slot, ok
}

func (t *Terms) hash(term *rdf.Term) uint32 {
	h := maphash.String(t.seed, term.Value())
	switch term.Kind() {
	case rdf.KindTriple:
		h = maphash.Comparable(t.seed, *term)
	case rdf.KindLiteral:
		h += 31*maphash.String(t.seed, term.Datatype()) + maphash.String(t.seed, term.Language())
	}
	return uint32(h)
}

func (t *Terms) find(term *rdf.Term, hash uint32) ID {
	for ; t != nil; t = t.below {
		if slot, ok := t.probe(term, hash); ok {
			return t.at(slot).id
		}
	}
	return 0
}

func (t *Terms) probe(term *rdf.Term, hash uint32) (slot uint32, ok bool) {
	if len(t.table) == 0 {
		return 0, false
	}
	mask := uint32(len(t.table) - 1)
	for i := hash & mask; t.table[i].next != 0; i = (i + 1) & mask {
		if c := t.table[i]; c.hash == hash && t.at(c.next-1).term == *term {
			return c.next - 1, true
		}
	}
	return 0, false
}

// insert gives a slot to a term, whose ID from below is zero if it is new.
func (t *Terms) insert(term *rdf.Term, hash uint32, id ID) uint32 {
	slot := t.slots
	switch {
	case id == 0:
		id = t.first + ID(slot)
	case t.borrowed == nil:
		t.borrowed = map[ID]uint32{id: slot}
	default:
		t.borrowed[id] = slot
	}
	if slot%chunkSize == 0 {
		t.chunks = append(t.chunks, make([]entry, 0, min(16+slot, chunkSize)))
	}
	last := &t.chunks[len(t.chunks)-1]
	*last = append(*last, entry{*term, id})
	t.slots++
	if int(t.slots) > len(t.table)/4*3 {
		old := t.table
		t.table = make([]cell, max(32, 2*len(old)))
		for _, c := range old {
			if c.next != 0 {
				t.place(c)
			}
		}
	}
	t.place(cell{hash, slot + 1})
	return slot
}

func (t *Terms) place(c cell) {
	mask := uint32(len(t.table) - 1)
	i := c.hash & mask
	for t.table[i].next != 0 {
		i = (i + 1) & mask
	}
	t.table[i] = c
}
