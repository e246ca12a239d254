package message_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

var textFormats = []message.Format{message.TriG, message.Turtle, message.NQuads, message.NTriples}

var (
	hostile = []string{
		"", "plain", "a b/c", `"`, `\`, "\n\r\t\x00\x7f", `"> . <urn:a> <urn:b> "c`, "\nMESSAGE\n", "../..", "%2F#?",
		"é温😀", "\xff\xfe", "\xed\xa0\x80", "\uFFFE\u2028", "_:b0_0", "?value", `"""`,
	}
	namespaces = []string{
		"http://a.example/", "http://a.example/b/", "http://b.example/#", rdf.XSD, "http://qudt.org/vocab/unit/", "http://qudt.org/", "urn:taglift:",
	}
	iriVariables = strings.Fields("sensor feature property unit procedure origin observation result quality instant interval beginning end")
	allVariables = slices.Concat(iriVariables, strings.Fields(
		"name label source address member site propertyLabel symbol value value time timestamp received status start x_own x_never p_a p_b"))
)

// dice makes random templates and messages.
type dice struct{ *rand.Rand }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func (d dice) text() string { return pick(d, hostile...) + pick(d, hostile...) }

func (d dice) iri() string {
	return pick(d, namespaces...) + pick(d, "a", "B-1", "", "1", "a.", "-a", "é", "%20", "a/b")
}

func (d dice) triple(depth int) rdf.Triple {
	iri := func() rdf.Term {
		return pick(d, rdf.IRI(d.iri()), rdf.IRI(rdf.RDFType), rdf.Variable(pick(d, iriVariables...)))
	}
	blank := func() rdf.Term { return rdf.Blank(pick(d, "x", "y", "z")) }
	text := strings.ToValidUTF8(d.text(), "?")
	t := rdf.Triple{Subject: pick(d, iri(), rdf.Variable("observation"), blank()), Predicate: iri()}
	t.Object = pick(d, iri(), blank(), rdf.String(text), rdf.Literal(text, d.iri()), rdf.LangString(text, "en-GB", pick(d, rdf.NoDirection, rdf.RightToLeft)))
	if n := d.IntN(6); n < 3 {
		t.Object = rdf.Variable(pick(d, allVariables...))
	} else if n == 3 && depth < 2 {
		t.Object = rdf.TripleTerm(d.triple(depth + 1))
	}
	return t
}

func (d dice) series(t *testing.T) *message.Series {
	var prefixes []rdf.Prefix
	for range d.IntN(6) {
		prefixes = append(prefixes, rdf.Prefix{Name: pick(d, "", "a", "xsd", "unit", "message"), IRI: pick(d, namespaces...)})
	}
	var triples []rdf.Triple
	for range 1 + d.IntN(10) {
		triples = append(triples, d.triple(0))
	}
	template, err := message.NewTemplate(prefixes, triples, []string{"p_a", "p_b"})
	if err != nil {
		t.Fatal(err)
	}
	maybeIRI := func() string { return pick(d, "", d.iri(), d.iri()) }
	return message.NewSeries(template, message.Tag{
		Site: "line1", Base: "https://plant.example/", Source: d.text(), Address: d.text(), Member: d.text(), Name: "n" + d.text(),
		Label: d.text(), Asset: d.text(), Feature: maybeIRI(), Property: maybeIRI(), PropertyLabel: d.text(), Unit: maybeIRI(),
		Symbol: d.text(), Procedure: maybeIRI(), Origin: maybeIRI(), Own: []message.Binding{{Variable: "x_own", Term: rdf.String(d.text())}},
	})
}

func (d dice) value() tag.Value {
	return pick(d, tag.Value{}, tag.Bool(d.IntN(2) == 0), tag.Int(int64(d.Uint64())), tag.Uint(d.Uint64()),
		tag.Float32(math.Float32frombits(d.Uint32())), tag.Float64(math.Float64frombits(d.Uint64())), tag.Float64(pick(d, math.NaN(), math.Inf(-1))),
		tag.String(d.text()), tag.Bytes([]byte(d.text())), tag.Time(time.Unix(0, d.Int64())))
}

func (d dice) message(series []*message.Series) message.Message {
	m := message.Message{ID: message.ID{Epoch: d.Uint64(), Offset: d.Uint64()}, Received: d.Int64()}
	for i := range d.IntN(13) {
		m.Readings = append(m.Readings, message.Reading{
			Series: pick(d, series...), Value: d.value(), Time: pick(d, 0, -1, m.Received, d.Int64()), Span: pick[int64](d, 0, 0, 60e9),
			Extra:  []rdf.Term{pick(d, rdf.Term{}, rdf.String(d.text())), rdf.String(d.text())}[:d.IntN(3)],
			Status: pick(d, 0, d.Uint32()), Index: uint16(i), Quality: tag.Quality(d.IntN(4)), Flags: message.Flags(d.IntN(4)),
		})
	}
	return m
}

// canonical numbers blank nodes as they are first met.
func canonical(quads []rdf.Quad) (renamed []rdf.Quad) {
	var blanks []rdf.Term
	var rename func(rdf.Term) rdf.Term
	rename = func(term rdf.Term) rdf.Term {
		switch inner := term.Triple(); term.Kind() {
		case rdf.KindBlank:
			if !slices.Contains(blanks, term) {
				blanks = append(blanks, term)
			}
			return rdf.Blank(fmt.Sprint(slices.Index(blanks, term)))
		case rdf.KindTriple:
			return rdf.TripleTerm(rdf.Triple{Subject: rename(inner.Subject), Predicate: inner.Predicate, Object: rename(inner.Object)})
		}
		return term
	}
	for _, q := range quads {
		renamed = append(renamed, rdf.Quad{Subject: rename(q.Subject), Predicate: q.Predicate, Object: rename(q.Object), Graph: q.Graph})
	}
	return renamed
}

func readAll(t *testing.T, f message.Format, text []byte) (messages [][]rdf.Quad) {
	t.Helper()
	var o rdf.Options
	if f == message.JSONLD { // It may have no message at all.
		o.Version = rdf.Version12Messages
	}
	for r := f.NewReader(bytes.NewReader(text), o); ; {
		quads, err := r.ReadMessage()
		if errors.Is(err, io.EOF) {
			return messages
		}
		if err != nil {
			t.Fatalf("%s: %v\n%s", f, err, text)
		}
		messages = append(messages, quads)
	}
}

func TestRenderedTextParsesToWhatExpandGives(t *testing.T) {
	total := 0
	for _, f := range textFormats {
		renderer := message.NewRenderer(f) // One for all seeds, so that its cache overflows.
		for seed := range uint64(150) {
			d := dice{rand.New(rand.NewPCG(seed, 1))}
			series := []*message.Series{d.series(t), d.series(t), d.series(t)}
			log := renderer.StartLog(nil)
			var want, documents [][]rdf.Quad
			for range 4 {
				m := d.message(series)
				document, err := renderer.AppendDocument(nil, &m)
				if err != nil {
					t.Fatal(err)
				}
				if log, err = renderer.AppendToLog(log, &m); err != nil {
					t.Fatal(err)
				}
				want, documents = append(want, m.Expand()), append(documents, readAll(t, f, document)...)
				total += len(m.Expand())
			}
			for _, got := range [][][]rdf.Quad{documents, readAll(t, f, log)} {
				if !slices.EqualFunc(got, want, func(a, b []rdf.Quad) bool { return slices.Equal(canonical(a), canonical(b)) }) {
					t.Fatalf("%s, seed %d:\ngot  %v\nwant %v\n%s", f, seed, got, want, log)
				}
			}
		}
	}
	if total < 10_000 {
		t.Errorf("only %d quads were compared", total)
	}
}

func TestAnyContextCanBeRendered(t *testing.T) {
	for _, f := range textFormats {
		for seed := range uint64(150) {
			d := dice{rand.New(rand.NewPCG(seed, 2))}
			m := message.Context(d.series(t), d.series(t))
			text, err := message.NewRenderer(f).AppendDocument(nil, &m)
			if err != nil {
				t.Fatalf("%s, seed %d: %v", f, seed, err)
			}
			got := readAll(t, f, text)[0] // The writer may reorder them.
			for _, q := range m.Quads {
				if !strings.Contains(fmt.Sprint(q), "_:") && !slices.Contains(got, q) || len(got) != len(m.Quads) {
					t.Fatalf("%s, seed %d: %v is not in\n%s", f, seed, q, text)
				}
			}
		}
	}
}

func TestQuadsThatAFormatCannotHoldAppendNothing(t *testing.T) {
	a := rdf.IRI("urn:a")
	m := message.Message{Quads: []rdf.Quad{{Subject: a, Predicate: a, Object: a, Graph: a}}}
	for _, f := range textFormats {
		got, err := message.NewRenderer(f).AppendToLog([]byte("# before\n"), &m)
		if holds := f == message.TriG || f == message.NQuads; holds != (err == nil) || !holds && string(got) != "# before\n" {
			t.Errorf("%s: got %q, %v", f, got, err)
		}
	}
}

// hundredReadings uses every variable, every kind of value and two sets of bound variables.
func hundredReadings(t testing.TB) *message.Message {
	text := "?observation ex:blank [ ex:p ?value ]"
	for _, name := range slices.Compact(slices.Clone(allVariables)) {
		text += "; ex:p ?" + name
	}
	series := message.NewSeries(compile(t, text, "p_a"), oven())
	m := &message.Message{Received: 1767225600e9}
	d := dice{rand.New(rand.NewPCG(1, 3))}
	for i := range 100 {
		m.Readings = append(m.Readings, message.Reading{
			Series: series, Value: d.value(), Time: m.Received + int64(i), Status: 7, Flags: message.OnReceipt, Extra: []rdf.Term{rdf.String("a")},
		})
	}
	return m
}

func TestRenderingReadingsAllocatesNothing(t *testing.T) {
	m := hundredReadings(t)
	for _, f := range textFormats {
		renderer := message.NewRenderer(f)
		var b []byte
		if n := testing.AllocsPerRun(10, func() { b, _ = renderer.AppendDocument(b[:0], m) }); n != 0 || len(b) == 0 {
			t.Errorf("%s: %v allocations for %d bytes", f, n, len(b))
		}
	}
}
