package sparql_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/internal/suitetest"
	"github.com/taglift/taglift/rdf/nquads"
	"github.com/taglift/taglift/rdf/sparql"
)

const sosa = "http://www.w3.org/ns/sosa/"

// observations returns n of them from 100 sensors, as the template sosa has them.
func observations(n int) []rdf.Quad {
	const base = "https://plant.example/"
	dice, all := rand.New(rand.NewPCG(1, 2)), make([]rdf.Quad, 0, 8*n)
	for i := range n {
		sensor, at := i%100, time.Unix(1767225600, int64(i)*1e7).UTC()
		subject := rdf.IRI(fmt.Sprintf("%sobs/oven%d/temp/%d-%08x", base, sensor, at.UnixNano(), dice.Uint32()))
		add := func(predicate string, object rdf.Term) {
			all = append(all, rdf.Quad{Subject: subject, Predicate: rdf.IRI(predicate), Object: object})
		}
		add(rdf.RDFType, rdf.IRI(sosa+"Observation"))
		add(sosa+"madeBySensor", rdf.IRI(fmt.Sprintf("%ssensor/oven%d/temp", base, sensor)))
		add(sosa+"hasFeatureOfInterest", rdf.IRI(fmt.Sprintf("%sasset/line1/oven%d", base, sensor)))
		add(sosa+"observedProperty", rdf.IRI(base+"property/temperature"))
		add(sosa+"resultTime", rdf.Literal(at.Format(time.RFC3339Nano), rdf.XSDDateTime))
		add(sosa+"hasSimpleResult", rdf.Literal(strconv.FormatFloat(200*dice.Float64(), 'f', 6, 64), rdf.XSDDouble))
		add("http://qudt.org/schema/qudt/hasUnit", rdf.IRI("http://qudt.org/vocab/unit/DEG_C"))
		add(sosa+"resultQuality", rdf.IRI("urn:taglift:Good"))
	}
	return all
}

func cpuTime(b *testing.B) time.Duration {
	var u syscall.Rusage
	suitetest.Must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &u))(b)
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// BenchmarkWindow loads a window and queries it: from quads, as a stream does;
// from N-Quads text; and from that text with oxigraph. Compare cpu-ms/op, which
// counts the garbage collector, and leaves out starting oxigraph.
func BenchmarkWindow(b *testing.B) {
	for _, c := range []struct{ name, head, pattern, tail string }{
		{"filter", "?o ?v", "?o sosa:hasSimpleResult ?v FILTER (?v > 190)", ""},
		{"star", "?o ?s ?t ?v", "?o a sosa:Observation ; sosa:madeBySensor ?s ; sosa:resultTime ?t ; sosa:hasSimpleResult ?v", ""},
		{"average", "?s (AVG(?v) AS ?mean)", "?o sosa:madeBySensor ?s ; sosa:hasSimpleResult ?v", "GROUP BY ?s"},
	} {
		start := "PREFIX sosa: <" + sosa + "> SELECT " + c.head
		q := parse(b, start+" FROM NAMED WINDOW :w ON :plant [RANGE PT1H] { WINDOW :w { "+c.pattern+" } } "+c.tail)
		run := func(b *testing.B, load func(*graph.Builder)) *sparql.Result {
			builder := graph.NewBuilder(nil)
			load(builder)
			return suitetest.Must(q.Eval(b.Context(), builder.Dataset(), sparql.Options{}))(b)
		}
		measure := func(b *testing.B, load func(*graph.Builder)) {
			b.ReportAllocs()
			before := cpuTime(b)
			for b.Loop() {
				run(b, load)
			}
			b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
		}
		for _, n := range []int{10_000, 100_000} {
			name := fmt.Sprint(c.name, "/", n)
			b.Run(name+"/quads", func(b *testing.B) { measure(b, fromQuads(observations(n))) })
			b.Run(name+"/text", func(b *testing.B) { measure(b, fromText(b, asText(observations(n)))) })
			b.Run(name+"/oxigraph", func(b *testing.B) {
				j := job{Data: asText(observations(n)), Format: nquads.MediaType, Queries: []string{start + " { " + c.pattern + " } " + c.tail}}
				warmUp := job{Data: asText(observations(2000)), Format: j.Format, Queries: j.Queries}
				var done outcome
				total := 0.0
				for b.Loop() {
					done = oxigraph(b, []job{warmUp, warmUp, j})[2]
					total += done.CPU
				}
				b.ReportMetric(total/float64(b.N), "cpu-ms/op")
				if !sameResults(run(b, fromText(b, j.Data)), readJSON(b, done.Answers[0]), false, rounded) {
					b.Error("the results differ")
				}
			})
		}
	}
}

func asText(quads []rdf.Quad) string {
	var text []byte
	for _, q := range quads {
		text = append(q.Object.Append(append(q.Predicate.Append(append(q.Subject.Append(text), ' ')), ' ')), " .\n"...)
	}
	return string(text)
}

func fromQuads(window []rdf.Quad) func(*graph.Builder) {
	return func(builder *graph.Builder) { builder.Add("m", rdf.IRI("urn:e:w"), window) }
}

func fromText(b *testing.B, text string) func(*graph.Builder) {
	return func(builder *graph.Builder) {
		r := nquads.NewReader(strings.NewReader(text), rdf.Options{})
		for range strings.Count(text, "\n") {
			builder.Add("m", rdf.IRI("urn:e:w"), []rdf.Quad{suitetest.Must(r.ReadQuad())(b)})
		}
	}
}

// BenchmarkMessage filters one observation that is laid over a large dataset.
func BenchmarkMessage(b *testing.B) {
	all := observations(20_001)
	static, message := graph.New(nil, all[8:]), all[:8]
	q := parse(b, "PREFIX sosa: <"+sosa+"> ASK { ?o sosa:madeBySensor [] ; sosa:hasSimpleResult ?v FILTER (?v > 1) }")
	b.ReportAllocs()
	for b.Loop() {
		suitetest.Must(q.Eval(b.Context(), graph.New(static, message), sparql.Options{}))(b)
	}
}

func BenchmarkBind(b *testing.B) {
	c := suitetest.Must(sparql.ParseConstruct("CONSTRUCT {} { BIND (IF(?value > 100, :Hot, :Cold) AS ?class) }", prefixes()))(b)
	row := []rdf.Term{rdf.Literal("181.5", rdf.XSDDouble)}
	b.ReportAllocs()
	for b.Loop() {
		suitetest.Must(c.Binds[0].Eval(row, time.Time{}, 0))(b)
	}
}
