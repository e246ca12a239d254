package engine

import (
	"slices"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/budget"
	"github.com/taglift/taglift/rdf/internal/index"
)

// rows answers a SELECT. It gathers IDs first, so that the terms, which are
// twelve times the size, are allocated once.
func (r *run) rows() [][]rdf.Term {
	var ids []index.ID
	count, width := 0, len(r.q.Body.Columns)
	r.solve(r.q.Body, func(values []index.ID) bool {
		r.meter.Hold(24 + (termBytes+4)*width)
		ids = append(ids, values...)
		count++
		return true
	})
	if count == 0 {
		return nil
	}
	terms, rows := make([]rdf.Term, len(ids)), make([][]rdf.Term, count)
	for i, id := range ids {
		terms[i] = r.terms.Term(id)
	}
	for i := range rows {
		rows[i] = terms[i*width : (i+1)*width : (i+1)*width]
	}
	return rows
}

// output is a graph in the making.
type output struct {
	seen  tuples
	lease budget.Lease
	quads []rdf.Quad
}

func (r *run) emit(out *output, t index.Triple) {
	if _, isNew := out.seen.add(t[:], &out.lease); isNew {
		r.meter.Hold(4 * termBytes)
		out.quads = append(out.quads, rdf.Quad{Subject: r.terms.Term(t[0]), Predicate: r.terms.Term(t[1]), Object: r.terms.Term(t[2])})
	}
}

func (r *run) construct() []rdf.Quad {
	out := &output{lease: r.meter.Lease()}
	blanks := map[rdf.Term]rdf.Term{}
	places := map[string]int{}
	for i, v := range r.q.Body.Columns {
		places[r.q.Names[v]] = i
	}
	r.solve(r.q.Body, func(values []index.ID) bool {
		clear(blanks)
		lookUp := func(name string) rdf.Term {
			if i, ok := places[name]; ok {
				return r.terms.Term(values[i])
			}
			return r.options.Bindings[name]
		}
		for _, template := range r.q.Template {
			if t, ok := r.instantiate(template, lookUp, blanks); ok {
				r.emit(out, index.Triple{r.id(t.Subject), r.id(t.Predicate), r.id(t.Object)})
			}
		}
		return true
	})
	return out.quads
}

// instantiate fills in a template's triple, and reports whether that makes RDF.
func (r *run) instantiate(t rdf.Triple, lookUp func(string) rdf.Term, blanks map[rdf.Term]rdf.Term) (rdf.Triple, bool) {
	r.meter.Step(1)
	fill := func(term rdf.Term) rdf.Term {
		switch term.Kind() {
		case rdf.KindVariable:
			return lookUp(term.Value())
		case rdf.KindBlank:
			return r.renamed(term, blanks)
		case rdf.KindTriple:
			inner, ok := r.instantiate(term.Triple(), lookUp, blanks)
			if !ok {
				return rdf.Term{}
			}
			r.meter.Hold(3 * termBytes)
			return rdf.TripleTerm(inner)
		}
		return term
	}
	t = rdf.Triple{Subject: fill(t.Subject), Predicate: fill(t.Predicate), Object: fill(t.Object)}
	return t, (t.Subject.Kind() == rdf.KindIRI || t.Subject.Kind() == rdf.KindBlank) && t.Predicate.Kind() == rdf.KindIRI && !t.Object.IsZero()
}

// renamed returns the new blank node that takes the place of another.
func (r *run) renamed(blank rdf.Term, blanks map[rdf.Term]rdf.Term) rdf.Term {
	if blanks[blank].IsZero() {
		blanks[blank] = r.env.NewBlank()
	}
	return blanks[blank]
}

// describe returns what the default graph and the windows say of each
// resource, and of the blank nodes that this leads to.
func (r *run) describe() []rdf.Quad {
	var nodes index.Set
	add := func(id index.ID) {
		if r.meter.Step(1); id != 0 && nodes.Add(id) {
			r.meter.Hold(index.SetBytes)
		}
	}
	var places []int
	for _, n := range r.q.Described {
		add(r.value(n))
		if i := slices.Index(r.q.Body.Columns, int(n)); i >= 0 {
			places = append(places, i)
		}
	}
	r.solve(r.q.Body, func(values []index.ID) bool {
		for _, i := range places {
			add(values[i])
		}
		return true
	})
	view := *r.view
	for _, w := range r.q.Windows {
		view.Graphs = append(view.Graphs, index.Graph{Window: r.id(w.Name)})
	}
	out := &output{lease: r.meter.Lease()}
	for i := 0; i < len(nodes.List); i++ {
		view.Each(index.Triple{nodes.List[i]}, func(t index.Triple) bool {
			if r.emit(out, t); r.terms.Term(t[2]).Kind() == rdf.KindBlank {
				add(t[2])
			}
			return true
		})
	}
	return out.quads
}
