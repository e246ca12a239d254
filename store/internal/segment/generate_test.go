package segment

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

// generator makes messages that favour the edges of every field.
type generator struct {
	*rand.Rand
	series []*message.Series
}

func newGenerator(t testing.TB, seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	for _, extras := range [][]string{{}, {"x_batch", "x_shift"}} {
		observation := rdf.Variable("observation")
		triples := []rdf.Triple{{Subject: observation, Predicate: rdf.IRI("urn:x:value"), Object: rdf.Variable("value")}}
		for _, name := range append([]string{"x_own"}, extras...) {
			inner := rdf.Triple{Subject: rdf.Blank("b"), Predicate: rdf.IRI("urn:x:p"), Object: rdf.Variable(name)}
			triples = append(triples, rdf.Triple{Subject: observation, Predicate: rdf.IRI("urn:x:" + name), Object: rdf.TripleTerm(inner)})
		}
		template, err := message.NewTemplate([]rdf.Prefix{{Name: "x", IRI: "urn:x:"}}, triples, extras)
		if err != nil {
			t.Fatal(err)
		}
		for range 1 + g.IntN(6) {
			described := message.Tag{Own: []message.Binding{{Variable: "x_own", Term: g.term(0)}}}
			for _, field := range described.Fields() {
				*field = g.text()
			}
			g.series = append(g.series, message.NewSeries(template, described))
		}
	}
	return g
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) text() string {
	return oneOf(g, "", "a", "Öl °C", "\x00\xff"+marker, strings.Repeat("long ", g.IntN(60)), fmt.Sprint(g.Uint32()))
}

func (g *generator) int() int64 {
	return oneOf(g, 0, 1, -1, math.MaxInt64, math.MinInt64, g.Int64N(1000), int64(g.Uint64()))
}

func (g *generator) float() float64 {
	decimal := float64(g.Int64N(1<<g.IntN(55))-50) / math.Pow10(g.IntN(18))
	return oneOf(g, decimal, decimal, decimal, 0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 0.1, 1<<53,
		math.MaxFloat64, math.SmallestNonzeroFloat64, math.Float64frombits(0xFFF0_0000_0000_0001), math.Float64frombits(g.Uint64()))
}

func (g *generator) value() tag.Value {
	return oneOf(g, tag.Value{}, tag.Bool(g.IntN(2) == 0), tag.Int(g.int()), tag.Uint(uint64(g.int())),
		tag.Float64(g.float()), tag.Float64(g.float()), tag.Float32(float32(g.float())), tag.Float32(math.Float32frombits(g.Uint32())),
		tag.String(g.text()), tag.Bytes([]byte(g.text())), tag.Time(time.Unix(g.int(), g.Int64N(1e9))), tag.Time(time.Time{}))
}

func (g *generator) term(depth int) rdf.Term {
	if depth < 3 && g.IntN(8) == 0 {
		return rdf.TripleTerm(rdf.Triple{Subject: g.term(depth + 1), Predicate: g.term(depth + 1), Object: g.term(depth + 1)})
	}
	return oneOf(g, rdf.Term{}, rdf.IRI(g.text()), rdf.Blank(g.text()), rdf.String(g.text()), rdf.Literal(g.text(), rdf.XSDInteger),
		rdf.LangString(g.text(), "de-at", rdf.Direction(g.IntN(3))))
}

// clock returns times that are all whole multiples of one unit.
func (g *generator) clock() func() int64 {
	unit := oneOf(g, timeUnits[:]...)
	return func() int64 { return oneOf(g, g.int(), 1767225600e9+g.Int64N(1e12)) / unit * unit }
}

func (g *generator) messages() []message.Message {
	messages := make([]message.Message, 1+g.IntN(5))
	received, measured := g.clock(), g.clock()
	for i := range messages {
		m := &messages[i]
		m.Source, m.Received = oneOf(g, "", "press", "meter"), received()
		for j := range oneOf(g, 0, 1, 3, 20) {
			r := message.Reading{
				Series: oneOf(g, g.series...), Value: g.value(), Time: measured(), Span: oneOf(g, 0, 0, g.int()), Index: uint16(j),
				Status: oneOf(g, 0, 0, uint32(g.int())), Quality: tag.Quality(g.IntN(4)), Flags: message.Flags(oneOf(g, 0, 1, g.IntN(256))),
			}
			_, _, extras := r.Series.Template().Definition()
			for range extras {
				r.Extra = append(r.Extra, g.term(0))
			}
			m.Readings = append(m.Readings, r)
		}
		for range oneOf(g, 0, 0, 1, 4) {
			m.Quads = append(m.Quads, rdf.Quad{Subject: g.term(0), Predicate: g.term(0), Object: g.term(0), Graph: g.term(0)})
		}
	}
	return messages
}
