package jelly

import (
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/framed"
)

// state is what rows leave for later rows, in any frame.
type state struct {
	options
	names, prefixes, datatypes lookup
	held                       int    // bytes in the tables
	name, prefix               uint64 // the IDs that the last IRI used

	// last has the terms that a statement may leave out. Its blank nodes have the
	// stream's labels, as they may be repeated in another message.
	last    [4]rdf.Term
	known   [4]bool
	inGraph bool
	message uint64 // how many have ended
}

type options struct {
	Stream
	logical, version uint64
	star             bool
}

// lookup is a table as its reader sees it.
type lookup struct {
	what    string
	size    int
	entries []slot // by ID, less one
	newest  uint64
}

type slot struct {
	text string
	set  bool
	// iri is a name after the prefix that it last had, which saves joining them again.
	iri string
}

func (l *lookup) at(id uint64) (*slot, error) {
	if id == 0 || id > uint64(len(l.entries)) || !l.entries[id-1].set {
		return nil, fmt.Errorf("the %s %d is not defined", l.what, id)
	}
	return &l.entries[id-1], nil
}

// apply takes in a row, and reports whether it is a statement.
func (s *state) apply(row field, limits *rdf.Options) (isStatement bool, err error) {
	switch kind := row.number; {
	case kind == rowOptions:
		return false, s.setOptions(row.bytes)
	case s.version == 0:
		return false, errors.New("the stream does not start with its options")
	case kind == rowName:
		return false, s.define(&s.names, row.bytes, limits)
	case kind == rowPrefix:
		return false, s.define(&s.prefixes, row.bytes, limits)
	case kind == rowDatatype:
		return false, s.define(&s.datatypes, row.bytes, limits)
	case kind == rowNamespace:
		return false, s.skipNamespace(row.bytes)
	case kind == rowQuad && s.Layout == Quads:
		return true, s.statement(row.bytes, 4)
	case kind == rowTriple && (s.Layout == Triples || s.inGraph):
		return true, s.statement(row.bytes, 3)
	case kind == rowGraphStart && s.Layout == Graphs && !s.inGraph:
		return false, s.startGraph(row.bytes)
	case kind == rowGraphEnd && s.inGraph:
		s.inGraph = false
		return false, nil
	}
	return false, fmt.Errorf("a row of type %d cannot be here in a stream of physical type %d", row.number, s.Layout)
}

func (s *state) setOptions(b []byte) (err error) {
	var values [optionVersion + 1]uint64
	for f := range fields(b, &err) {
		if int(f.number) < len(values) {
			values[f.number] = f.varint
		}
	}
	size := func(option int) int { return int(min(values[option], math.MaxInt32)) }
	o := options{
		Stream{Layout(min(values[optionPhysical], math.MaxUint8)), size(optionNames), size(optionPrefixes), size(optionDatatypes)},
		values[optionLogical], values[optionVersion], values[optionStar] != 0,
	}
	switch {
	case err != nil:
		return err
	case o.version != 1 && o.version != 2:
		return fmt.Errorf("the protocol's version is %d; only 1 and 2, of Jelly 1.0 and 1.1, can be read", o.version)
	case s.version != 0 && o != s.options:
		return errors.New("the stream's options change")
	}
	s.options = o
	s.names.what, s.prefixes.what, s.datatypes.what = "name", "prefix", "datatype"
	s.names.size, s.prefixes.size, s.datatypes.size = o.Names, o.Prefixes, o.Datatypes
	return o.check()
}

func (s *state) define(l *lookup, b []byte, limits *rdf.Options) (err error) {
	id, value := l.newest+1, ""
	for f := range fields(b, &err) {
		if f.number == 1 && f.varint != 0 {
			id = f.varint
		} else if f.number == 2 {
			value, err = text(f.bytes)
		}
	}
	switch {
	case err != nil:
		return err
	case id > uint64(l.size):
		return fmt.Errorf("the %s %d is outside its table of %d", l.what, id, l.size)
	case len(value) > limits.MaxTokenBytes:
		return fmt.Errorf("a %s is longer than the limit of %d bytes", l.what, limits.MaxTokenBytes)
	}
	for uint64(len(l.entries)) < id {
		l.entries = append(l.entries, slot{})
	}
	if s.held += len(value) - len(l.entries[id-1].text); s.held > limits.MaxMessageBytes {
		return fmt.Errorf("the tables hold more than the limit of %d bytes", limits.MaxMessageBytes)
	}
	l.entries[id-1], l.newest = slot{text: value, set: true}, id
	return nil
}

func text(b []byte) (string, error) {
	if !utf8.Valid(b) {
		return "", errors.New("a string is not UTF-8")
	}
	return string(b), nil
}

// skipNamespace reads a declaration only because its IRI counts as the last.
func (s *state) skipNamespace(b []byte) (err error) {
	for f := range fields(b, &err) {
		if f.number == 2 {
			_, err = s.iri(f.bytes)
		}
	}
	return err
}

func (s *state) startGraph(b []byte) error {
	places, err := placesOf(b)
	if err == nil && places[0].number == 0 {
		err = errors.New("a graph's start lacks its name")
	}
	if err == nil {
		s.last[graphPlace], err = s.term(places[0], graphPlace, 0)
	}
	s.inGraph = true
	return err
}

// placesOf sorts a statement's fields, which may come in any order.
func placesOf(b []byte) (places [4]field, err error) {
	for f := range fields(b, &err) {
		if place := (f.number - 1) / termKinds; place <= graphPlace {
			places[place] = f
		}
	}
	return places, err
}

func (s *state) statement(b []byte, terms int) error {
	places, err := placesOf(b)
	for place := 0; place < terms && err == nil; place++ {
		if places[place].number != 0 {
			s.last[place], err = s.term(places[place], place, 0)
			s.known[place] = true
		} else if !s.known[place] {
			err = errors.New("the first statement leaves out a term")
		}
	}
	return err
}

// quad returns the last statement.
func (s *state) quad() rdf.Quad {
	return rdf.Quad{Subject: s.scoped(s.last[0]), Predicate: s.last[1], Object: s.scoped(s.last[2]), Graph: s.scoped(s.last[3])}
}

func (s *state) scoped(t rdf.Term) rdf.Term {
	switch t.Kind() {
	case rdf.KindBlank:
		return framed.Blank(s.message, t.Value())
	case rdf.KindTriple:
		inner := t.Triple()
		return rdf.TripleTerm(rdf.Triple{Subject: s.scoped(inner.Subject), Predicate: inner.Predicate, Object: s.scoped(inner.Object)})
	}
	return t
}

func (s *state) term(f field, place, depth int) (rdf.Term, error) {
	switch kind := (f.number - 1) % termKinds; {
	case kind == termIRI:
		iri, err := s.iri(f.bytes)
		return rdf.IRI(iri), err
	case kind == termBlank:
		label, err := text(f.bytes)
		return rdf.Blank(label), err
	case place == graphPlace && kind == termDefaultGraph:
		return rdf.Term{}, nil
	case place != 2:
		return rdf.Term{}, errors.New("only an object can be a literal or a triple; generalized RDF cannot be read")
	case kind == termLiteral:
		return s.literal(f.bytes)
	}
	return s.tripleTerm(f.bytes, depth+1)
}

// maxRemembered bounds an IRI that is kept beside its name.
const maxRemembered = 512

func (s *state) iri(b []byte) (iri string, err error) {
	s.name++
	for f := range fields(b, &err) {
		if f.number == 1 && f.varint != 0 {
			s.prefix = f.varint
		} else if f.number == 2 && f.varint != 0 {
			s.name = f.varint
		}
	}
	if err != nil {
		return "", err
	}
	name, err := s.names.at(s.name)
	if err != nil {
		return "", err
	} else if s.prefix == 0 {
		return name.text, nil
	}
	prefix, err := s.prefixes.at(s.prefix)
	if err != nil {
		return "", err
	}
	if iri = name.iri; len(iri) != len(prefix.text)+len(name.text) || iri[:len(prefix.text)] != prefix.text {
		if iri = prefix.text + name.text; len(iri) <= maxRemembered {
			name.iri = iri
		}
	}
	return iri, nil
}

func (s *state) literal(b []byte) (t rdf.Term, err error) {
	var lexical []byte
	var kind field
	for f := range fields(b, &err) {
		switch f.number {
		case 1:
			lexical = f.bytes
		case 2, 3:
			kind = f
		}
	}
	if err != nil {
		return t, err
	}
	value, err := text(lexical)
	switch {
	case err != nil || kind.number == 0:
		return rdf.String(value), err
	case kind.number == 2:
		return rdf.LangString(value, string(kind.bytes), rdf.NoDirection), nil
	}
	datatype, err := s.datatypes.at(kind.varint)
	if err != nil {
		return t, err
	}
	return rdf.Literal(value, datatype.text), nil
}

func (s *state) tripleTerm(b []byte, depth int) (t rdf.Term, err error) {
	if !s.star {
		return t, errors.New("the stream's options allow no quoted triples")
	} else if depth > maxDepth {
		return t, fmt.Errorf("nesting is deeper than the limit of %d", maxDepth)
	}
	places, err := placesOf(b)
	var terms [3]rdf.Term
	for place := 0; place < len(terms) && err == nil; place++ {
		if places[place].number == 0 {
			return t, errors.New("a quoted triple leaves out a term")
		}
		terms[place], err = s.term(places[place], place, depth)
	}
	return rdf.TripleTerm(rdf.Triple{Subject: terms[0], Predicate: terms[1], Object: terms[2]}), err
}
