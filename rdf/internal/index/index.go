// Package index is the dataset that queries and validation read: numbered
// terms, and quads indexed by each of their parts, in read-only layers.
//
// The order of every answer depends only on the order in which the quads were
// added.
package index

import "sync"

// Graph names a graph. The zero Name is a default graph, and the zero Window
// is what lies outside every window.
type Graph struct{ Window, Name ID }

// AnyGraph returns the Graph that matches all. A triple then comes once for
// each graph and layer that has it.
func AnyGraph() Graph { return Graph{Window: ^ID(0)} }

// Triple is a subject, a predicate and an object. In a pattern, zero matches
// anything.
type Triple [3]ID

// Dataset is a layer of quads, with those below it. It is safe for concurrent use.
type Dataset struct {
	Terms
	below      *Dataset
	ids        []ID // by slot
	graphs     []Graph
	graphSlots map[Graph]uint32
	rows       []row

	bySubject, byPredicate postings
	byObject, byGraph      postings // many queries need neither, so they are built on demand
	objectsOnce, graphOnce sync.Once
}

// Layered reports whether d lies over another dataset.
func (d *Dataset) Layered() bool { return d.below != nil }

// Mentions reports whether the top layer was given the term.
func (d *Dataset) Mentions(id ID) bool {
	_, ok := d.slot(id)
	return ok
}

// HasGraph reports whether any layer has the graph.
func (d *Dataset) HasGraph(g Graph) bool {
	for ; d != nil; d = d.below {
		if _, ok := d.graphSlots[g]; ok {
			return true
		}
	}
	return false
}

// Names returns the names of the graphs in a window, or outside all for zero.
func (d *Dataset) Names(window ID) []ID {
	if d == nil {
		return nil
	}
	names := d.below.Names(window)
	for _, g := range d.graphs {
		if g.Window == window && g.Name != 0 && !d.below.HasGraph(g) {
			names = append(names, g.Name)
		}
	}
	return names
}

// NamesWith returns those of Names whose graphs have a match for a pattern.
func (d *Dataset) NamesWith(window ID, pattern Triple) []ID {
	var names Set
	for ; d != nil; d = d.below {
		for c := d.MatchTop(AnyGraph(), pattern); c.Next(); {
			if g := d.graphs[c.graphSlot]; g.Window == window && g.Name != 0 {
				names.Add(g.Name)
			}
		}
	}
	return names.List
}

// Estimate returns an upper bound on the matches of a pattern, without reading them.
func (d *Dataset) Estimate(g Graph, pattern Triple) int {
	n := 0
	for c := d.Match(g, pattern); c.next != nil; n += len(c.list) {
		c.open()
	}
	return n
}

// Match returns a cursor over the triples of a graph that match a pattern,
// from the top layer down.
func (d *Dataset) Match(g Graph, pattern Triple) Cursor {
	return Cursor{next: d, graph: g, pattern: pattern}
}

// MatchTop is like Match, but leaves out the layers below.
func (d *Dataset) MatchTop(g Graph, pattern Triple) Cursor {
	c := d.Match(g, pattern)
	c.open()
	c.next = nil
	return c
}

// Cursor steps through matches.
type Cursor struct {
	// Triple is the match that Next found.
	Triple Triple
	// Read counts the rows that were looked at, as a measure of work.
	Read int

	graph       Graph
	pattern     Triple
	layer, next *Dataset
	list        []uint32 // the rows of layer that are yet to be tried
	want, mask  row
	graphSlot   uint32 // of the match
}

// Next moves to the next match, and reports whether there is one.
func (c *Cursor) Next() bool {
	for {
		for len(c.list) > 0 {
			d := c.layer
			r := &d.rows[c.list[0]]
			c.list = c.list[1:]
			c.Read++
			if (r[0]^c.want[0])&c.mask[0]|(r[1]^c.want[1])&c.mask[1]|(r[2]^c.want[2])&c.mask[2]|(r[3]^c.want[3])&c.mask[3] != 0 {
				continue
			}
			c.Triple, c.graphSlot = Triple{d.ids[r[subject]], d.ids[r[predicate]], d.ids[r[object]]}, r[graph]
			if !c.comesAgain() {
				return true
			}
		}
		if c.next == nil {
			return false
		}
		c.open()
	}
}

// comesAgain reports whether a lower layer will yield the current triple too.
func (c *Cursor) comesAgain() bool {
	if c.next == nil || max(c.Triple[0], c.Triple[1], c.Triple[2]) >= c.layer.first {
		return false
	}
	lower := c.next.Match(c.graph, c.Triple)
	found := lower.Next()
	c.Read += lower.Read
	return found
}

// open moves to the next layer, and picks its shortest list for the pattern.
func (c *Cursor) open() {
	d := c.next
	c.layer, c.next, c.list, c.mask = d, d.below, nil, row{}
	for i, id := range c.pattern {
		if id != 0 {
			slot, ok := d.slot(id)
			if !ok {
				return
			}
			c.want[i], c.mask[i] = slot, ^uint32(0)
		}
	}
	if c.graph != AnyGraph() {
		slot, ok := d.graphSlot(c.graph)
		if !ok {
			return
		}
		c.want[graph], c.mask[graph] = slot, ^uint32(0)
	}
	c.list = d.byPredicate.rows
	if c.pattern[predicate] != 0 {
		c.list = d.byPredicate.of(c.want[predicate])
	}
	if c.pattern[subject] != 0 {
		c.prefer(d.bySubject.of(c.want[subject]))
	}
	if c.pattern[object] != 0 && len(c.list) > shortList {
		d.objectsOnce.Do(func() {
			d.byObject = group(d.rows, object, int(d.slots))
			d.byObject.sortLong(d.rows)
		})
		c.prefer(d.byObject.of(c.want[object]))
	}
	if c.mask[graph] != 0 && len(c.list) > shortList && (len(d.graphs) > 2 || len(d.graphs) == 2 && c.want[graph] == 0) {
		d.graphOnce.Do(func() { d.byGraph = group(d.rows, graph, len(d.graphs)) })
		if list := d.byGraph.of(c.want[graph]); len(list) < len(c.list) {
			c.list = list
		}
	}
}

func (d *Dataset) graphSlot(g Graph) (uint32, bool) {
	for slot, known := range d.graphs[:min(4, len(d.graphs))] { // most have no more, and hashing costs
		if known == g {
			return uint32(slot), true
		}
	}
	slot, ok := d.graphSlots[g]
	return slot, ok
}

func (c *Cursor) prefer(list []uint32) {
	if c.pattern[predicate] != 0 {
		list = narrow(list, c.layer.rows, c.want[predicate])
	}
	if len(list) <= len(c.list) {
		c.list = list
	}
}
