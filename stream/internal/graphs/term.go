package graphs

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"maps"
	"slices"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql"
)

// maxDepth bounds the nesting of the triple terms that are read back.
const maxDepth = 1000

var errDamaged = errors.New("the saved terms are damaged")

// Terms are terms that can be saved.
type Terms []rdf.Term

// GobEncode writes each term as its kind and its parts. A text has its length
// before it.
func (all Terms) GobEncode() (b []byte, _ error) {
	for _, t := range all {
		b = appendTerm(b, t)
	}
	return b, nil
}

func appendTerm(b []byte, t rdf.Term) []byte {
	b = append(b, byte(t.Kind()))
	switch t.Kind() {
	case rdf.KindNone:
		return b
	case rdf.KindTriple:
		inner := t.Triple()
		return appendTerm(appendTerm(appendTerm(b, inner.Subject), inner.Predicate), inner.Object)
	case rdf.KindLiteral:
		b = append(appendText(appendText(b, t.Datatype()), t.Language()), byte(t.Direction()))
	}
	return appendText(b, t.Value())
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// GobDecode reads what GobEncode wrote.
func (all *Terms) GobDecode(b []byte) error {
	in := termReader{rest: b}
	for *all = nil; len(in.rest) > 0; {
		*all = append(*all, in.term(0))
	}
	return in.err
}

type termReader struct {
	rest []byte
	err  error
}

func (in *termReader) take(n uint64) (b []byte) {
	if n > uint64(len(in.rest)) {
		in.rest, in.err = nil, errDamaged
		return []byte{0}
	}
	b, in.rest = in.rest[:n], in.rest[n:]
	return b
}

func (in *termReader) text() string {
	length, n := binary.Uvarint(in.rest)
	if n <= 0 {
		in.rest, in.err = nil, errDamaged
		return ""
	}
	in.rest = in.rest[n:]
	return string(in.take(length))
}

func (in *termReader) term(depth int) rdf.Term {
	switch kind := rdf.Kind(in.take(1)[0]); {
	case kind == rdf.KindNone:
	case kind == rdf.KindIRI:
		return rdf.IRI(in.text())
	case kind == rdf.KindBlank:
		return rdf.Blank(in.text())
	case kind == rdf.KindVariable:
		return rdf.Variable(in.text())
	case kind == rdf.KindLiteral:
		datatype, language, direction := in.text(), in.text(), rdf.Direction(in.take(1)[0])
		if language != "" {
			return rdf.LangString(in.text(), language, direction)
		}
		return rdf.Literal(in.text(), datatype)
	case kind == rdf.KindTriple && depth < maxDepth:
		return rdf.TripleTerm(rdf.Triple{Subject: in.term(depth + 1), Predicate: in.term(depth + 1), Object: in.term(depth + 1)})
	default:
		in.rest, in.err = nil, errDamaged
	}
	return rdf.Term{}
}

func termsOf(quads []rdf.Quad) (all Terms) {
	for _, q := range quads {
		all = append(all, q.Subject, q.Predicate, q.Object, q.Graph)
	}
	return all
}

// quads undoes termsOf.
func (all Terms) quads() (quads []rdf.Quad) {
	for ; len(all) >= 4; all = all[4:] {
		quads = append(quads, rdf.Quad{Subject: all[0], Predicate: all[1], Object: all[2], Graph: all[3]})
	}
	return quads
}

// GobEncode writes each variable and its term.
func (b Bindings) GobEncode() ([]byte, error) {
	var all Terms
	for _, name := range slices.Sorted(maps.Keys(b.terms)) {
		all = append(all, rdf.Variable(name), b.terms[name])
	}
	return all.GobEncode()
}

// GobDecode reads what GobEncode wrote.
func (b *Bindings) GobDecode(data []byte) error {
	var all Terms
	err, terms := all.GobDecode(data), map[string]rdf.Term{}
	for ; len(all) >= 2; all = all[2:] {
		terms[all[0].Value()] = all[1]
	}
	*b = newBindings(terms)
	return err
}

type savedResult struct {
	Variables []string
	Rows      int
	Cells     Terms
	Boolean   bool
	Quads     Terms
}

// GobEncode writes nothing if there is no result.
func (p Previous) GobEncode() ([]byte, error) {
	r := p.result
	if r == nil {
		return nil, nil
	}
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(savedResult{r.Variables, len(r.Rows), slices.Concat(r.Rows...), r.Boolean, termsOf(r.Quads)})
	return out.Bytes(), err
}

// GobDecode reads what GobEncode wrote.
func (p *Previous) GobDecode(data []byte) error {
	var saved savedResult
	if len(data) == 0 {
		return nil
	} else if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&saved); err != nil {
		return err
	}
	width := len(saved.Variables)
	if len(saved.Cells) != saved.Rows*width {
		return errDamaged
	}
	p.result = &sparql.Result{Variables: saved.Variables, Boolean: saved.Boolean, Quads: saved.Quads.quads()}
	for i := range saved.Rows {
		p.result.Rows = append(p.result.Rows, saved.Cells[i*width:][:width])
	}
	return nil
}
