package message_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/tag"
)

func sorted(quads []rdf.Quad) (lines []string) {
	for _, q := range quads {
		lines = append(lines, fmt.Sprint(q))
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// tame returns a series whose predicates are constants, as nearly all are. Half
// of the templates keep what only RDF 1.2 has.
func (d dice) tame(t *testing.T) *message.Series {
	s := d.series(t)
	prefixes, triples, extras := s.Template().Definition()
	plain := d.IntN(2) == 0
	for i, triple := range triples {
		triples[i].Predicate = rdf.IRI(pick(d, rdf.RDFType, d.iri(), "http://a.example/time", "http://a.example/value", "http://b.example/time"))
		if triple.Object.Kind() == rdf.KindTriple && d.IntN(8) > 0 || plain && triple.Object.Direction() != rdf.NoDirection {
			triples[i].Object = rdf.Variable("value")
		}
	}
	template, err := message.NewTemplate(prefixes, triples, extras)
	if err != nil {
		t.Fatal(err)
	}
	return message.NewSeries(template, s.Tag)
}

func TestJSONLDAndJellyAreRenderedAsTheirWritersWrite(t *testing.T) {
	for _, f := range []message.Format{message.JSONLD, message.Jelly} {
		alone, shared, total := message.NewRenderer(f), message.NewRenderer(f), 0
		for seed := range uint64(200) {
			d := dice{rand.New(rand.NewPCG(seed, 4))}
			series := []*message.Series{d.tame(t), d.tame(t), d.series(t)}[:1+d.IntN(3)]
			var plain bytes.Buffer
			writer := f.NewWriter(&plain, rdf.Options{Version: rdf.Version12Messages})
			entries, log := alone.StartLog(nil), shared.StartLog(nil)
			for range 4 {
				m := d.message(series)
				var first, second error
				entries, first = alone.AppendToLog(entries, &m)
				log, second = shared.ContinueLog(log, &m)
				if err := writer.WriteMessage(m.Expand()); fmt.Sprint(first, second) != fmt.Sprint(err, err) {
					t.Fatalf("%s, seed %d: got %v and %v, want %v", f, seed, first, second, err)
				}
			}
			want := readAll(t, f, plain.Bytes())
			total += len(slices.Concat(want...))
			for _, text := range [][]byte{entries, log} {
				if got := readAll(t, f, text); !slices.EqualFunc(got, want, func(a, b []rdf.Quad) bool { return slices.Equal(sorted(a), sorted(b)) }) {
					t.Fatalf("%s, seed %d:\ngot  %v\nwant %v", f, seed, got, want)
				}
			}
		}
		if total < 4000 {
			t.Errorf("%s: only %d quads were compared", f, total)
		}
	}
}

// builtIn returns readings of as many tags, with the default template.
func builtIn(t testing.TB, readings int) *message.Message {
	text, err := os.ReadFile("../mapping/templates/sosa.rq")
	if err != nil {
		t.Fatal(err)
	}
	var prefixes []rdf.Prefix
	for name, iri := range map[string]string{
		"sosa": "http://www.w3.org/ns/sosa/", "qudt": "http://qudt.org/schema/qudt/", "unit": "http://qudt.org/vocab/unit/", "xsd": rdf.XSD,
		"taglift": message.Namespace, "time": "urn:time:", "prov": "urn:prov:", "rdfs": "urn:rdfs:", "dct": "urn:dct:", "ssn": "urn:ssn:",
	} {
		prefixes = append(prefixes, rdf.Prefix{Name: name, IRI: iri})
	}
	parsed, err := sparql.ParseConstruct(string(text), prefixes)
	if err != nil {
		t.Fatal(err)
	}
	template, err := message.NewTemplate(prefixes, parsed.Triples, nil)
	if err != nil {
		t.Fatal(err)
	}
	m := new(message.Message)
	for i := range readings {
		const base = "https://plant.example/"
		series := message.NewSeries(template, message.Tag{
			Base: base, Name: fmt.Sprintf("oven%d/temp", i+1), Feature: base + "asset/line1/oven1", Property: base + "property/temperature", Unit: oven().Unit,
		})
		value := []tag.Value{tag.Float64(181.5), tag.Int(7), tag.Bool(true), tag.String("ready")}[i%4]
		m.Readings = append(m.Readings, message.Reading{Series: series, Value: value, Time: 1767225600120e6, Quality: tag.Good})
	}
	return m
}

func TestJSONLDAndJellyAllocateAboutOnceForAReading(t *testing.T) {
	m := builtIn(t, 100)
	for _, f := range []message.Format{message.JSONLD, message.Jelly} {
		renderer := message.NewRenderer(f)
		var b []byte
		var plain bytes.Buffer
		if n := testing.AllocsPerRun(10, func() { b, _ = renderer.AppendDocument(b[:0], m) }); n > 120 {
			t.Errorf("%s: %v allocations", f, n)
		}
		if err := f.NewWriter(&plain, rdf.Options{Version: rdf.Version12Messages}).WriteMessage(m.Expand()); err != nil || !bytes.Equal(b, plain.Bytes()) {
			t.Errorf("%s: %v\ngot  %q\nwant %q", f, err, b, &plain)
		}
	}
}

func TestFormatOf(t *testing.T) {
	for _, f := range message.Formats() {
		for _, hint := range []string{f.String(), f.MediaType() + "; charset=utf-8", "out/plant.000001" + f.Extension()} {
			if got, version, err := message.FormatOf(hint); got != f || version != "" || err != nil {
				t.Errorf("%q: got %v, %q, %v", hint, got, version, err)
			}
		}
	}
	for hint, want := range map[string]string{
		"Text/Turtle; version=1.2-messages": "turtle 1.2-messages false", "JSON-LD": "jsonld  false", "A.NDJSON": "ndjsonld  false",
		"text/turtle; version=9": "turtle  true", "plant.csv": "trig  true", "": "trig  true",
	} {
		if f, version, err := message.FormatOf(hint); fmt.Sprintf("%s %s %v", f, version, err != nil) != want {
			t.Errorf("%q: got %v, %q, %v", hint, f, version, err)
		}
	}
}

func BenchmarkFormats(b *testing.B) {
	for _, readings := range []int{1, 100} {
		m := builtIn(b, readings)
		for _, f := range []message.Format{message.TriG, message.NQuads, message.JSONLD, message.Jelly} {
			b.Run(fmt.Sprint(f, "/", readings), func(b *testing.B) {
				renderer := message.NewRenderer(f)
				var text []byte
				for b.Loop() {
					text, _ = renderer.AppendDocument(text[:0], m)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*readings), "ns/reading")
				b.ReportMetric(float64(len(text))/float64(readings), "B/reading")
			})
		}
	}
}
