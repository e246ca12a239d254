package segment

import (
	"encoding/binary"
	"errors"

	"github.com/taglift/taglift/rdf"
)

// errMalformed is content that passed its CRC and still makes no sense.
var errMalformed = errors.New("malformed frame")

// MaxTermDepth is how deep triple terms may be nested.
const MaxTermDepth = 256

// maxItems bounds the lists in a definition.
const maxItems = 1 << 16

func appendText[T string | []byte](b []byte, text T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// The forms of a stored term.
const (
	termNone = iota
	termIRI
	termBlank
	termVariable
	termString
	termTyped
	termTagged
	termTriple
)

func appendTerm(b []byte, t rdf.Term) []byte {
	switch kind := t.Kind(); {
	case kind == rdf.KindNone:
		return append(b, termNone)
	case kind == rdf.KindIRI:
		return appendText(append(b, termIRI), t.Value())
	case kind == rdf.KindBlank:
		return appendText(append(b, termBlank), t.Value())
	case kind == rdf.KindVariable:
		return appendText(append(b, termVariable), t.Value())
	case kind == rdf.KindTriple:
		return appendTriple(append(b, termTriple), t.Triple())
	case t.Language() != "":
		return append(appendText(appendText(append(b, termTagged), t.Value()), t.Language()), byte(t.Direction()))
	case t.Datatype() == rdf.XSDString:
		return appendText(append(b, termString), t.Value())
	}
	return appendText(appendText(append(b, termTyped), t.Value()), t.Datatype())
}

func appendTriple(b []byte, t rdf.Triple) []byte {
	return appendTerm(appendTerm(appendTerm(b, t.Subject), t.Predicate), t.Object)
}

// input reads the primitives of the format. After a fault it returns zeros.
type input struct {
	rest []byte
	bad  bool
}

func (in *input) fail() { in.rest, in.bad = nil, true }

func (in *input) uint() uint64 {
	n, size := binary.Uvarint(in.rest)
	if size <= 0 {
		in.fail()
		return 0
	}
	in.rest = in.rest[size:]
	return n
}

// count reads the length of a list whose items take a byte or more each.
func (in *input) count() int {
	n := in.uint()
	if n > uint64(min(len(in.rest), maxItems)) {
		in.fail()
		return 0
	}
	return int(n)
}

func (in *input) take(n uint64) []byte {
	if n > uint64(len(in.rest)) {
		in.fail()
		return nil
	}
	taken := in.rest[:n]
	in.rest = in.rest[n:]
	return taken
}

func (in *input) bytes() []byte { return in.take(in.uint()) }
func (in *input) text() string  { return string(in.bytes()) }

func (in *input) term(depth int) rdf.Term {
	switch form := in.uint(); {
	case form == termNone:
		return rdf.Term{}
	case form == termIRI:
		return rdf.IRI(in.text())
	case form == termBlank:
		return rdf.Blank(in.text())
	case form == termVariable:
		return rdf.Variable(in.text())
	case form == termString:
		return rdf.String(in.text())
	case form == termTyped:
		return rdf.Literal(in.text(), in.text())
	case form == termTagged:
		if text, language, direction := in.text(), in.text(), in.uint(); direction <= uint64(rdf.RightToLeft) {
			return rdf.LangString(text, language, rdf.Direction(direction))
		}
	case form == termTriple && depth < MaxTermDepth:
		return rdf.TripleTerm(in.triple(depth + 1))
	}
	in.fail()
	return rdf.Term{}
}

func (in *input) triple(depth int) rdf.Triple {
	return rdf.Triple{Subject: in.term(depth), Predicate: in.term(depth), Object: in.term(depth)}
}
