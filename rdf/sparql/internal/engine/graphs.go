package engine

import (
	"slices"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
)

// chooseGraphs applies FROM and FROM NAMED.
func (r *run) chooseGraphs() {
	from, fromNamed := r.options.From, r.options.FromNamed
	if len(from)+len(fromNamed) == 0 {
		from, fromNamed = r.q.From, r.q.FromNamed
	}
	r.view = &index.View{Data: r.data, Meter: &r.meter}
	if len(from)+len(fromNamed) == 0 {
		r.view.Graphs = []index.Graph{{}}
		return
	}
	for _, iri := range from {
		r.view.Graphs = append(r.view.Graphs, index.Graph{Name: r.id(rdf.IRI(iri))})
	}
	named := index.Set{List: []index.ID{}}
	for _, iri := range fromNamed {
		named.Add(r.id(rdf.IRI(iri)))
	}
	r.named = named.List
}

func (r *run) viewOf(g index.Graph) *index.View {
	v := r.views[g]
	if v == nil {
		if r.views == nil {
			r.views = map[index.Graph]*index.View{}
		}
		r.meter.Hold(96)
		v = &index.View{Data: r.data, Graphs: []index.Graph{g}, Meter: &r.meter}
		r.views[g] = v
	}
	return v
}

// graph evaluates GRAPH or WINDOW.
func (r *run) graph(op *algebra.Graph, then next) bool {
	outside := r.view
	var window index.ID
	if len(outside.Graphs) > 0 {
		window = outside.Graphs[0].Window
	}
	inner := func() bool {
		return r.eval(op.Inner, func() bool {
			inside := r.view
			r.view = outside
			more := then()
			r.view = inside
			return more
		})
	}
	more := true
	for _, name := range r.candidates(op, window) {
		if r.meter.Step(1); op.IsWindow {
			r.view = r.viewOf(index.Graph{Window: name})
		} else {
			r.view = r.viewOf(index.Graph{Window: window, Name: name})
		}
		if more = r.bind(op.Name, name, inner); !more {
			break
		}
	}
	r.view = outside
	return more
}

// candidates returns the names that a GRAPH or a WINDOW may stand for.
func (r *run) candidates(op *algebra.Graph, window index.ID) (names []index.ID) {
	name := r.value(op.Name)
	switch {
	case op.IsWindow:
		for _, w := range r.q.Windows {
			names = append(names, r.id(w.Name))
		}
	case window == 0 && r.named != nil:
		names = r.named
	case name != 0:
		if r.data.HasGraph(index.Graph{Window: window, Name: name}) {
			return []index.ID{name}
		}
	default:
		if r.names == nil {
			r.names = map[index.ID][]index.ID{}
		}
		if _, ok := r.names[window]; !ok {
			r.names[window] = r.data.Names(window)
		}
		return r.narrow(r.names[window], window, op.Inner.Required())
	}
	if r.meter.Step(len(names) / 8); name != 0 {
		if slices.Contains(names, name) {
			return []index.ID{name}
		}
		return nil
	}
	return names
}

// narrow asks the index which graphs have the rarest of some triples, if that
// is less work than to try all the names.
func (r *run) narrow(names []index.ID, window index.ID, required []algebra.Triple) []index.ID {
	var rarest index.Triple
	least := len(names)
	r.meter.Step(len(required))
	for i := range required {
		if t := &required[i]; t.Path == nil && t.Window == algebra.Undefined {
			if n := r.data.Estimate(index.AnyGraph(), r.pattern(t)); n < least {
				rarest, least = r.pattern(t), n
			}
		}
	}
	if least == len(names) {
		return names
	}
	r.meter.Step(least)
	return r.data.NamesWith(window, rarest)
}
