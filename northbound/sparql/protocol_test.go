package sparql

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/taglift/taglift/rdf"
)

// Virtuoso answers 500 for ever to a request that describes a thousand tags.
func TestLargeChangeTakesManyUpdates(t *testing.T) {
	p := rdf.IRI("urn:p")
	quad, c := rdf.Quad{Subject: p, Predicate: p, Object: p}, new(change)
	for i := range 1000 {
		c.graphs = append(c.graphs, &graph{name: rdf.IRI(fmt.Sprint("urn:tag:", i)), replace: true, quads: []rdf.Quad{quad}})
	}
	c.graphs = append(c.graphs, &graph{quads: slices.Repeat([]rdf.Quad{quad}, 1234)})
	var clears, triples int
	for _, r := range (update{}).requests(c) {
		n, runs := bytes.Count(r.body, []byte(" <urn:p> <urn:p> ")), bytes.Count(r.body, []byte("INSERT"))
		if n > mostTriples || runs > mostRuns {
			t.Errorf("a request has %d triples in %d runs", n, runs)
		}
		clears, triples = clears+bytes.Count(r.body, []byte("CLEAR")), triples+n
	}
	if clears != 1000 || triples != 2234 {
		t.Errorf("the requests clear %d graphs and insert %d triples", clears, triples)
	}
}
