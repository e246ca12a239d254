package formattest

import (
	"math/rand/v2"

	"github.com/taglift/taglift/rdf"
)

// Dice makes messages of RDF 1.1 out of what is most likely to confuse a format.
type Dice struct {
	*rand.Rand
	Graphs bool
}

// NewDice returns dice that fall the same way for a seed.
func NewDice(seed uint64, graphs bool) Dice { return Dice{rand.New(rand.NewPCG(seed, 9)), graphs} }

func (d Dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d Dice) iri() rdf.Term {
	return rdf.IRI(d.pick("http://a.example/", "http://a.example/b#", "https://c.example/b/", "urn:", "urn:x:", "name:", "time:a/", rdf.RDF, rdf.XSD) +
		d.pick("name", "time", "type", "id", "value", "graph", "messageId", "urn", "Name", "", "1", "a.b", "é", "%20", "@id", "a:b", "first", "rest", "nil"))
}

func (d Dice) resource() rdf.Term {
	if d.IntN(3) == 0 {
		return rdf.Blank(d.pick("a", "b0", "1", "_1_a", "a.b", "é"))
	}
	return d.iri()
}

func (d Dice) object() rdf.Term {
	text := d.pick("", "a", "true", "1", "01", "181.5", "0.30000000000000004", "18446744073709551615", "NaN", "2026-01-01T00:00:00.123456789Z",
		`"}\`, "\nMESSAGE\n}\n", "\x00\x7f\u2028\uFFFF😀", "@id", "_:a", "urn:a")
	switch d.IntN(6) {
	case 0:
		return rdf.String(text)
	case 1:
		return rdf.Literal(text, d.pick(rdf.XSDBoolean, rdf.XSDInteger, rdf.XSDDouble, rdf.XSDDateTime, rdf.RDF+"JSON"))
	case 2:
		return rdf.Literal(text, d.iri().Value())
	case 3:
		return rdf.LangString(text, d.pick("en", "de-CH-1996"), rdf.NoDirection)
	}
	return d.resource()
}

// Messages returns some, many of them empty.
func (d Dice) Messages(n int) [][]rdf.Quad {
	messages := make([][]rdf.Quad, n)
	var q rdf.Quad // Terms repeat, from one message to the next too.
	for i := range messages {
		for range d.IntN(6) * d.IntN(4) {
			if q.Subject.IsZero() || d.IntN(2) == 0 {
				q.Subject = d.resource()
			}
			if q.Predicate.IsZero() || d.IntN(3) > 0 {
				q.Predicate = d.iri()
			} else if d.IntN(2) == 0 {
				q.Predicate = rdf.IRI(d.pick(rdf.RDFType, "http://a.example/time"))
			}
			if d.Graphs && d.IntN(3) == 0 {
				q.Graph = []rdf.Term{{}, q.Subject, d.resource()}[d.IntN(3)]
			}
			q.Object = d.object()
			messages[i] = append(messages[i], q)
		}
	}
	return messages
}
