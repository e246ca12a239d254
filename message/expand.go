package message

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/taglift/taglift/rdf"
)

// Expand returns all of the message's statements. A Renderer gives the same as
// text, much faster.
func (m *Message) Expand() []rdf.Quad { return m.AppendQuads(nil) }

// AppendQuads appends what Expand returns.
func (m *Message) AppendQuads(quads []rdf.Quad) []rdf.Quad {
	quads = append(quads, m.Quads...)
	for i := range m.Readings {
		r := &m.Readings[i]
		t := r.Series.template
		quads = t.instantiate(quads, t.reading, t.boundBy(r), strconv.Itoa(i), func(v variable) rdf.Term {
			if v.role.ofTag() {
				return r.Series.term(v)
			}
			return readingTerm(v, m, r)
		})
	}
	return quads
}

// Context returns a message that describes the tags of the given series: their
// types, labels and assets. Its ID is made from its content.
func Context(series ...*Series) Message {
	var m Message
	m.Quads = make([]rdf.Quad, 0, 8*len(series))
	seen, own := make(map[string]bool, cap(m.Quads)), []rdf.Quad(nil)
	hash := sha256.New()
	var line []byte
	for i, s := range series {
		if i == 0 {
			m.Source, m.prefixes = s.Source, s.template.prefixes
		}
		own = s.AppendContext(own[:0], i)
		for _, q := range own {
			line = append(q.Object.Append(q.Predicate.Append(q.Subject.Append(line[:0]))), '\n')
			if !seen[string(line)] {
				seen[string(line)] = true
				m.Quads = append(m.Quads, q)
				hash.Write(line)
			}
		}
	}
	m.ID.digest = hex.EncodeToString(hash.Sum(nil)[:16])
	return m
}

// AppendContext describes the tag, and then each level of its asset path. It may
// repeat a triple. Its blank nodes differ from those of a call with another number.
func (s *Series) AppendContext(quads []rdf.Quad, number int) []rdf.Quad {
	t, scope := s.template, strconv.Itoa(number)
	quads = t.instantiate(quads, t.context, s.bound, scope, s.term)
	if s.Feature == "" {
		return quads
	}
	parts := strings.Split(s.Asset, "/")
	var parent rdf.Term
	for depth, part := range parts {
		asset := rdf.IRI(s.Feature)
		if depth < len(parts)-1 {
			asset = rdf.IRI(AssetIRI(s.Base, strings.Join(parts[:depth+1], "/")))
		}
		level := [roleCount]rdf.Term{roleAsset: asset, roleAssetLabel: textOrNone(part), roleParent: parent}
		bound := s.bound
		for i, v := range t.vars {
			if !level[v.role].IsZero() {
				bound |= 1 << i
			}
		}
		quads = t.instantiate(quads, t.tree, bound, fmt.Sprint(scope, "_", depth), func(v variable) rdf.Term {
			if v.role.ofAsset() {
				return level[v.role]
			}
			return s.term(v)
		})
		parent = asset
	}
	return quads
}

// instantiate appends the patterns whose variables are all bound. Their blank
// nodes are shared only with other calls that have the same scope.
func (t *Template) instantiate(quads []rdf.Quad, patterns []pattern, bound varSet, scope string, lookUp func(variable) rdf.Term) []rdf.Quad {
	var bind func(rdf.Term) rdf.Term
	bind = func(term rdf.Term) rdf.Term {
		switch term.Kind() {
		case rdf.KindVariable:
			return wellFormed(lookUp(t.vars[t.indexOf(term.Value())]))
		case rdf.KindBlank:
			return rdf.Blank(t.blankStem(term) + scope)
		case rdf.KindTriple:
			inner := term.Triple()
			return rdf.TripleTerm(rdf.Triple{Subject: bind(inner.Subject), Predicate: bind(inner.Predicate), Object: bind(inner.Object)})
		}
		return term
	}
	for _, p := range patterns {
		if p.needs&^bound == 0 {
			quads = append(quads, rdf.Quad{Subject: bind(p.Subject), Predicate: bind(p.Predicate), Object: bind(p.Object)})
		}
	}
	return quads
}

// wellFormed replaces each byte of a string that is not UTF-8, as a Renderer
// does. A device may send such text, and no syntax can hold it.
func wellFormed(term rdf.Term) rdf.Term {
	if term.Datatype() != rdf.XSDString || utf8.ValidString(term.Value()) {
		return term
	}
	return rdf.String(string([]rune(term.Value())))
}

// blankStem starts the labels of one of the template's blank nodes.
func (t *Template) blankStem(blank rdf.Term) string {
	return fmt.Sprintf("b%d_", slices.Index(t.blanks, blank))
}
