package jelly

import (
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/taglift/taglift/rdf"
)

// Encoder makes the frames of a stream of datasets, as NewWriter does for a log.
// It is for quads that are known to be well-formed RDF 1.1, and checks nothing.
type Encoder struct {
	stream Stream
	flat   bool

	names, prefixes, datatypes table
	// What the last IRI used, or unknown.
	name, prefix int
	last         [4]rdf.Term // of the last statement
	hasLast      bool
	hasOptions   bool
	inGraph      bool
	statements   uint64

	rows, statement, scratch []byte
}

// unknown is a state of the reader's on which nothing may rely.
const unknown = -2

// NewEncoder returns an encoder at the start of a stream.
func NewEncoder() *Encoder { return usual().newEncoder(false) }

func (s Stream) newEncoder(flat bool) *Encoder {
	e := &Encoder{
		stream: s, flat: flat,
		names: table{row: rowName, size: s.Names}, prefixes: table{row: rowPrefix, size: s.Prefixes}, datatypes: table{row: rowDatatype, size: s.Datatypes},
	}
	e.Reset()
	return e
}

// Reset has the next frame rely on no other. It is then a complete stream, and
// may also follow the frames of any Encoder.
func (e *Encoder) Reset() {
	e.names.reset()
	e.prefixes.reset()
	e.datatypes.reset()
	e.name, e.prefix, e.hasLast, e.hasOptions, e.inGraph, e.rows = unknown, unknown, false, false, false, e.rows[:0]
}

// Add adds a statement to the current frame.
func (e *Encoder) Add(q *rdf.Quad) {
	e.addOptions()
	e.statements++
	if e.stream.Layout == Graphs && (!e.inGraph || q.Graph != e.last[graphPlace]) {
		e.endGraph()
		e.addRow(rowGraphStart, e.appendTerm(e.statement[:0], 1, &q.Graph))
		e.inGraph, e.last[graphPlace] = true, q.Graph
	}
	row, terms := protowire.Number(rowQuad), []*rdf.Term{&q.Subject, &q.Predicate, &q.Object, &q.Graph}
	if e.stream.Layout != Quads {
		row, terms = rowTriple, terms[:graphPlace]
	}
	b := e.statement[:0]
	for place, term := range terms {
		if !e.hasLast || *term != e.last[place] {
			b, e.last[place] = e.appendTerm(b, protowire.Number(1+place*termKinds), term), *term
		}
	}
	e.addRow(row, b)
	e.statement, e.hasLast = b, true
}

// AppendFrame appends the current frame after its length, and starts the next.
func (e *Encoder) AppendFrame(b []byte) []byte {
	e.addOptions()
	e.endGraph()
	b, e.rows = protowire.AppendBytes(b, e.rows), e.rows[:0]
	return b
}

func (e *Encoder) addOptions() {
	if e.hasOptions {
		return
	}
	logical := streamOfDatasets
	if e.flat {
		logical = flatQuads
	}
	if e.stream.Layout == Triples {
		logical--
	}
	b := appendVarint(e.scratch[:0], optionPhysical, int(e.stream.Layout))
	b = appendVarint(appendVarint(b, optionNames, e.stream.Names), optionPrefixes, e.stream.Prefixes)
	b = appendVarint(appendVarint(b, optionDatatypes, e.stream.Datatypes), optionLogical, logical)
	e.scratch, e.hasOptions = appendVarint(b, optionVersion, 1), true
	e.addRow(rowOptions, e.scratch)
}

func (e *Encoder) endGraph() {
	if e.inGraph {
		e.addRow(rowGraphEnd, nil)
		e.inGraph = false
	}
}

func (e *Encoder) addRow(kind protowire.Number, body []byte) {
	e.rows = appendBytes(appendHead(e.rows, frameRow, 1+protowire.SizeBytes(len(body))), kind, body)
}

// appendTerm appends a term as one of the four fields from first on.
func (e *Encoder) appendTerm(b []byte, first protowire.Number, t *rdf.Term) []byte {
	switch t.Kind() {
	case rdf.KindIRI:
		return e.appendIRI(b, first+termIRI, t.Value())
	case rdf.KindBlank:
		return appendBytes(b, first+termBlank, t.Value())
	case rdf.KindNone:
		return appendHead(b, first+termDefaultGraph, 0)
	}
	datatype, text := 0, t.Value()
	if isTyped(*t) {
		datatype = e.lookUp(&e.datatypes, t.Datatype())
	}
	if !utf8.ValidString(text) {
		text = string([]rune(text))
	}
	e.scratch = appendVarint(appendBytes(e.scratch[:0], 1, text), 3, datatype)
	if t.Language() != "" {
		e.scratch = appendBytes(e.scratch, 2, t.Language())
	}
	return appendBytes(b, first+termLiteral, e.scratch)
}

func (e *Encoder) appendIRI(b []byte, number protowire.Number, iri string) []byte {
	var buf [8]byte
	ids, cut := buf[:0], 0
	if e.stream.Prefixes > 0 {
		for cut = len(iri); cut > 0 && iri[cut-1] != '/' && iri[cut-1] != '#' && iri[cut-1] != ':'; {
			cut--
		}
		if prefix := e.lookUp(&e.prefixes, iri[:cut]); prefix != e.prefix {
			ids, e.prefix = appendVarint(ids, 1, prefix), prefix
		}
	}
	name := e.lookUp(&e.names, iri[cut:])
	if name != e.name+1 {
		ids = appendVarint(ids, 2, name)
	}
	e.name = name
	return appendBytes(b, number, ids)
}

// table is a lookup table. When it is full, entries are replaced in turn.
type table struct {
	row     protowire.Number
	size    int
	ids     map[string]int
	entries []entry // by ID, less one
	newest  int     // the ID that was last set, or unknown
}

type entry struct {
	text   string
	usedBy uint64 // the last statement that needed it
}

func (t *table) reset() {
	if len(t.ids) > 64 || t.ids == nil { // Clearing takes as long as the map has ever been large.
		t.ids = make(map[string]int, min(len(t.ids), t.size))
	}
	clear(t.ids)
	t.entries, t.newest = t.entries[:0], unknown
}

// lookUp returns the ID of a text, after a row that sets it if need be.
func (e *Encoder) lookUp(t *table, text string) int {
	id := t.ids[text]
	if id > 0 {
		t.entries[id-1].usedBy = e.statements
		return id
	}
	if len(t.entries) < t.size {
		t.entries = append(t.entries, entry{})
		id = len(t.entries)
	} else {
		for id = t.newest%t.size + 1; t.entries[id-1].usedBy == e.statements; {
			id = id%t.size + 1
		}
		delete(t.ids, t.entries[id-1].text)
	}
	b := e.scratch[:0]
	if id != t.newest+1 {
		b = appendVarint(b, 1, id)
	}
	e.scratch = appendBytes(b, 2, text)
	e.addRow(t.row, e.scratch)
	t.ids[text], t.entries[id-1], t.newest = id, entry{text, e.statements}, id
	return id
}
