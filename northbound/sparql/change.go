package sparql

import (
	"slices"
	"strings"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/rdf"
)

// change is what some records do to a store.
type change struct {
	graphs     []*graph // the tags' first, so that no reading comes before its context
	byName     map[rdf.Term]*graph
	size       int // of the records' bodies
	needsRDF12 bool
}

type graph struct {
	name    rdf.Term // zero for the default graph
	replace bool
	quads   []rdf.Quad
}

func graphOf(key string) rdf.Term {
	if key == defaultGraph {
		return rdf.Term{}
	}
	return rdf.IRI(key)
}

// add takes a record's quads. Blank nodes get IRIs, since a store would make
// new nodes of them whenever the record is sent.
func (c *change) add(r *northbound.Record, quads []rdf.Quad) {
	c.size += len(r.Body)
	isContext := strings.HasPrefix(r.ID, message.Namespace+"context:")
	replaced := map[*graph]bool{}
	for _, q := range message.Skolemize(quads, r.ID) {
		if q.Graph.IsZero() && isContext {
			continue // An envelope, which would outlive what it describes.
		} else if q.Graph.IsZero() {
			q.Graph = graphOf(r.Key)
		}
		g := c.graph(q.Graph, isContext)
		if isContext && !replaced[g] {
			g.replace, g.quads, replaced[g] = true, nil, true
		}
		g.quads = append(g.quads, q)
		c.needsRDF12 = c.needsRDF12 || q.Object.Kind() == rdf.KindTriple || q.Object.Direction() != rdf.Term{}.Direction()
	}
}

func (c *change) graph(name rdf.Term, first bool) *graph {
	if c.byName == nil {
		c.byName = map[rdf.Term]*graph{}
	}
	g := c.byName[name]
	if g == nil {
		g = &graph{name: name}
		at := len(c.graphs)
		for first && at > 0 && !c.graphs[at-1].replace {
			at--
		}
		c.byName[name], c.graphs = g, slices.Insert(c.graphs, at, g)
	}
	return g
}
