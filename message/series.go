package message

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/fnv"
	"strings"

	"github.com/taglift/taglift/rdf"
)

// Tag is all that a template can say about a tag. Empty fields are unbound.
type Tag struct {
	Site string
	// Base is the IRI under which the site's sensors, assets and observations are.
	Base string

	Source, Address, Member string
	// Name is the tag's identity, with "/" between its parts.
	Name  string
	Label string
	// Asset is a "/"-separated path, unless the user gave the feature as an IRI.
	Asset   string
	Feature string // an IRI

	Property      string // an IRI
	PropertyLabel string
	Unit          string // an IRI
	Symbol        string // the unit's

	// Procedure and Origin are IRIs: how an aggregate is computed, and from
	// which sensor.
	Procedure, Origin string

	// Own binds further variables, such as the user's own columns.
	Own []Binding
}

// Binding gives a variable its term.
type Binding struct {
	Variable string
	Term     rdf.Term
}

// Fields returns pointers to the tag's text fields, in the order in which they
// are stored. New fields are only ever added at the end.
func (t *Tag) Fields() []*string {
	return []*string{
		&t.Site, &t.Base, &t.Source, &t.Address, &t.Member, &t.Name, &t.Label, &t.Asset, &t.Feature,
		&t.Property, &t.PropertyLabel, &t.Unit, &t.Symbol, &t.Procedure, &t.Origin,
	}
}

// Series is a template with one tag's variables bound. It never changes: an
// edit to the mapping makes a new one.
type Series struct {
	Tag
	template *Template
	path     string // Name, as part of an IRI
	bound    varSet // of the template's tag variables
	key      [16]byte
	nameHash uint64
	size     int
}

// NewSeries binds a template to a tag, whose IRIs must be valid.
func NewSeries(template *Template, t Tag) *Series {
	s := &Series{Tag: t, template: template, path: EscapePath(t.Name)}
	for i, v := range template.vars {
		if v.role.ofTag() && s.binds(v) {
			s.bound |= 1 << i
		}
	}
	b := append(make([]byte, 0, 512), template.key[:]...)
	for _, field := range t.Fields() {
		b = append(binary.AppendUvarint(b, uint64(len(*field))), *field...)
	}
	for _, own := range t.Own {
		b = own.Term.Append(rdf.AppendQuoted(b, own.Variable))
	}
	sum := sha256.Sum256(b)
	s.key, s.size = [16]byte(sum[:]), len(b)
	h := fnv.New64a()
	h.Write([]byte(t.Name))
	s.nameHash = h.Sum64()
	return s
}

// Template returns the series' template.
func (s *Series) Template() *Template { return s.template }

// Key is a hash of the series' content: equal series have equal keys, whichever
// run or segment they come from.
func (s *Series) Key() [16]byte { return s.key }

// Size is about how many bytes the tag's text has.
func (s *Series) Size() int { return s.size }

// Sensor returns the IRI that stands for the tag.
func (s *Series) Sensor() string { return s.Base + "sensor/" + s.path }

func (s *Series) binds(v variable) bool { return v.role == roleSensor || !s.term(v).IsZero() }

// term returns what a tag variable stands for.
func (s *Series) term(v variable) rdf.Term {
	switch v.role {
	case roleSensor:
		return rdf.IRI(s.Sensor())
	case roleFeature:
		return iriOrNone(s.Feature)
	case roleProperty:
		return iriOrNone(s.Property)
	case roleUnit:
		return iriOrNone(s.Unit)
	case roleProcedure:
		return iriOrNone(s.Procedure)
	case roleOrigin:
		return iriOrNone(s.Origin)
	case roleName:
		return textOrNone(s.Name)
	case roleLabel:
		return textOrNone(s.Label)
	case roleSource:
		return textOrNone(s.Source)
	case roleAddress:
		return textOrNone(s.Address)
	case roleMember:
		return textOrNone(s.Member)
	case roleSite:
		return textOrNone(s.Site)
	case rolePropertyLabel:
		return textOrNone(s.PropertyLabel)
	case roleSymbol:
		return textOrNone(s.Symbol)
	}
	for _, own := range s.Own {
		if own.Variable == v.name {
			return own.Term
		}
	}
	return rdf.Term{}
}

func iriOrNone(iri string) rdf.Term {
	if iri == "" {
		return rdf.Term{}
	}
	return rdf.IRI(iri)
}

func textOrNone(text string) rdf.Term {
	if text == "" {
		return rdf.Term{}
	}
	return rdf.String(text)
}

// AssetIRI returns the IRI of the asset with a "/"-separated path.
func AssetIRI(base, path string) string { return base + "asset/" + EscapePath(path) }

// EscapePath percent-encodes each "/"-separated part of a name, for use in an
// IRI. Only letters, digits and "-._~" of ASCII stay, and the parts "." and
// "..", which a parser would resolve, are encoded too.
func EscapePath(name string) string {
	b := make([]byte, 0, 128)
	for part := range strings.SplitSeq(name, "/") {
		dots := part == "." || part == ".."
		for _, c := range []byte(part) {
			letter := c|0x20 >= 'a' && c|0x20 <= 'z'
			if !dots && (letter || c >= '0' && c <= '9' || c == '-' || c == '.' || c == '_' || c == '~') {
				b = append(b, c)
			} else {
				b = append(b, '%', "0123456789ABCDEF"[c>>4], "0123456789ABCDEF"[c&15])
			}
		}
		b = append(b, '/')
	}
	if b = b[:len(b)-1]; string(b) == name {
		return name
	}
	return string(b)
}
