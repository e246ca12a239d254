package syntax_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/taglift/taglift/rdf"
)

// generator makes messages out of the pieces most likely to confuse a parser.
type generator struct {
	*rand.Rand
	graphs bool
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) text(pieces ...string) (text string) {
	for range g.IntN(4) {
		text += g.pick(pieces...)
	}
	return text
}

func (g generator) iri() rdf.Term {
	namespace := g.pick("urn:e:", "http://h/", "http://h/a#", rdf.RDFType, rdf.XSD)
	return rdf.IRI(namespace + g.text("a", "1", "-", "_", ".", ":", "%20", "é", "/", "'", ";", "😀"))
}

func (g generator) resource() rdf.Term {
	if g.IntN(3) > 0 {
		return g.iri()
	}
	return rdf.Blank(g.pick("a", "1", "_1", "a.b", "é-", "MESSAGE"))
}

func (g generator) object() rdf.Term {
	text := g.text("a", `"`, `"""`, "'", `\`, `\u0041`, "\nMESSAGE\n", "\r", "\x00", "\x7f", "\u2028", "\uFFFF", "😀", " .", "#")
	switch g.IntN(6) {
	case 0:
		return rdf.String(text)
	case 1:
		return rdf.Literal(text, g.iri().Value())
	case 2:
		return rdf.LangString(text, g.pick("en", "de-CH-1996", "message"), rdf.Direction(g.IntN(3)))
	case 3:
		return rdf.TripleTerm(rdf.Triple{Subject: g.resource(), Predicate: g.iri(), Object: g.object()})
	}
	return g.resource()
}

func (g generator) message() (quads []rdf.Quad) {
	for range g.IntN(8) {
		q := rdf.Quad{Subject: g.resource(), Predicate: g.iri()}
		if g.graphs && g.IntN(2) == 0 {
			q.Graph = g.resource()
		}
		if len(quads) > 0 && g.IntN(2) == 0 {
			if q = quads[g.IntN(len(quads))]; g.IntN(2) == 0 {
				q.Predicate = g.iri()
			}
		}
		q.Object = g.object()
		quads = append(quads, q)
	}
	return quads
}

// randomLog returns the same messages on every run, and options to write them.
func randomLog(f format, count int) ([][]rdf.Quad, rdf.Options) {
	g := generator{rand.New(rand.NewPCG(1, 2)), f.graphs}
	messages := make([][]rdf.Quad, count)
	for i := range messages {
		messages[i] = g.message()
	}
	return messages, rdf.Options{Version: rdf.Version12Messages, Prefixes: []rdf.Prefix{
		{Name: "e", IRI: "http://h/"}, {Name: "e", IRI: "urn:e:"}, {IRI: "http://h/a#"}, {Name: "MESSAGE", IRI: rdf.XSD},
	}}
}

func TestRoundTrip(t *testing.T) {
	for _, f := range formats() {
		t.Run(f.name, func(t *testing.T) {
			messages, o := randomLog(f, 1000)
			f.roundTrip(t, messages, o)

			var out strings.Builder
			r, w := f.newReader(strings.NewReader(f.write(t, messages, o)), o), f.newWriter(&out, o)
			for q, err := r.ReadQuad(); !errors.Is(err, io.EOF); q, err = r.ReadQuad() {
				if errors.Is(err, rdf.ErrEndOfMessage) {
					must(t, w.WriteMessage(nil))
					continue
				}
				must(t, errors.Join(err, w.WriteQuad(q)))
			}
			wantSame(t, f.read(t, out.String(), rdf.Options{}), messages)
		})
	}
}

func BenchmarkRead(b *testing.B) {
	for _, f := range formats() {
		messages, o := randomLog(f, 1000)
		text := f.write(b, messages, o)
		b.Run(f.name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				f.read(b, text, o)
			}
		})
	}
}
