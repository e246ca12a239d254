package core

import (
	"context"
	"fmt"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/budget"
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/internal/path"
	"github.com/taglift/taglift/rdf/internal/xsd"
)

// maxNesting bounds how deep shapes lead into shapes, which for a recursive
// one depends on the data.
const maxNesting = 1000

// Result is one fault.
type Result struct {
	Focus, Value       rdf.Term
	Shape              *Shape
	Path               *path.Path
	Component, Message string
}

// run is one validation.
type run struct {
	*Shapes
	sink
	meter      budget.Meter
	view       index.View
	terms      index.Terms // the dataset's, and target nodes that it lacks
	visits     []*visit    // a stack, of which depth are under way; the rest are spare
	depth      int
	explaining int // how many messages are waiting for their reasons
}

// sink takes results until it has its limit. With a limit of zero it only notes
// that there was one.
type sink struct {
	results []Result
	limit   int
	stopped bool // a result came beyond the limit
}

// visit is the check of one node against one shape.
type visit struct {
	*run
	shape     *Shape
	focus     index.ID
	values    index.Set
	component string
	lease     budget.Lease
}

// Validate returns up to limit results, and whether there were more.
func (s *Shapes) Validate(ctx context.Context, data *index.Dataset, l budget.Limits, limit int) (results []Result, more bool, err error) {
	if data == nil {
		data = index.NewBuilder(nil).Dataset()
	}
	r := &run{Shapes: s, sink: sink{limit: limit}, terms: index.Over(&data.Terms)}
	r.view = index.View{Data: data, Graphs: []index.Graph{index.AnyGraph()}, Meter: &r.meter}
	err = r.meter.Run(ctx, l, func() {
		lease := r.meter.Lease()
		var nodes index.Set
		for _, shape := range s.targeted {
			nodes = index.Set{List: nodes.List[:0]}
			for _, t := range shape.targets {
				r.choose(t, func(id index.ID) {
					if !r.stopped && nodes.Add(id) {
						lease.Hold(index.SetBytes)
						r.check(shape, id)
					}
				})
			}
			lease.Release()
		}
	})
	return r.results, r.stopped, err
}

// choose calls add for each node that a target selects in the top layer.
func (r *run) choose(t target, add func(index.ID)) {
	data := r.view.Data
	matches := func(predicate, object index.ID, place int) bool {
		c := data.MatchTop(index.AnyGraph(), index.Triple{0, predicate, object})
		for predicate != 0 && !r.stopped && c.Next() {
			r.meter.Step(1)
			add(c.Triple[place])
		}
		r.meter.Step(1 + c.Read)
		return true
	}
	switch id := data.Find(t.value); {
	case t.kind == "targetNode" && !data.Layered():
		add(r.terms.Add(t.value))
	case id == 0:
	case t.kind == "targetNode" && data.Mentions(id):
		add(id)
	case t.kind == "targetSubjectsOf":
		matches(id, 0, 0)
	case t.kind == "targetObjectsOf":
		matches(id, 0, 2)
	case t.kind == "targetClass":
		typeOf := data.Find(rdf.IRI(rdf.RDFType))
		r.subclasses.Walk(&r.view, id, false, func(class index.ID) bool { return matches(typeOf, class, 0) })
	}
}

// check gives the sink the faults of a node in a shape. A recursive shape that
// comes back to the same node is taken to hold there.
func (r *run) check(s *Shape, focus index.ID) {
	if r.meter.Step(1 + r.depth/8); s.deactivated || r.stopped {
		return
	}
	for _, v := range r.visits[:r.depth] {
		if v.shape == s && v.focus == focus {
			return
		}
	}
	if r.depth == maxNesting {
		r.meter.Fail(fmt.Errorf("%w (%s is nested %d shapes deep)", budget.ErrMemory, s.name, maxNesting))
	}
	if r.depth == len(r.visits) {
		r.visits = append(r.visits, &visit{run: r, lease: r.meter.Lease()})
	}
	v := r.visits[r.depth]
	r.depth++
	v.shape, v.focus, v.values = s, focus, index.Set{List: v.values.List[:0]}
	if s.Path == nil {
		v.values.Add(focus)
	} else {
		v.collect(&v.values, s.Path)
	}
	r.meter.Step(len(s.constraints))
	for i := 0; i < len(s.constraints) && !r.stopped; i++ {
		v.component = s.constraints[i].component
		s.constraints[i].check(v)
	}
	for _, property := range s.properties {
		for _, id := range v.values.List {
			r.check(property, id)
		}
	}
	v.lease.Release()
	r.depth--
}

// nested checks a node into a sink of its own, and returns that.
func (r *run) nested(s *Shape, id index.ID, into sink) sink {
	r.sink, into = into, r.sink
	r.check(s, id)
	r.sink, into = into, r.sink
	return into
}

func (r *run) conforms(s *Shape, id index.ID) bool { return !r.nested(s, id, sink{}).stopped }

func (r *run) text(id index.ID) string { return r.Text(r.terms.Term(id)) }

func (r *run) value(id index.ID) xsd.Value {
	v := xsd.Of(r.terms.Term(id))
	r.meter.Step(v.Cost())
	return v
}

// collect adds the nodes that a path leads to from the focus node.
func (v *visit) collect(nodes *index.Set, p *path.Path) {
	p.Walk(&v.view, v.focus, false, func(id index.ID) bool {
		if nodes.Add(id) {
			v.lease.Hold(index.SetBytes)
		}
		return true
	})
}

// fail reports a fault in a value, or in none for zero. The words are made only
// if they are wanted.
func (v *visit) fail(value index.ID, words func() string) { v.failAt(v.shape.Path, value, words) }

func (v *visit) failAt(p *path.Path, value index.ID, words func() string) {
	if len(v.results) == v.limit {
		v.stopped = true
		return
	}
	r := Result{Focus: v.terms.Term(v.focus), Value: v.terms.Term(value), Shape: v.shape, Path: p, Component: v.component}
	for _, m := range v.shape.Messages { // the first, or else one in English or in no language
		if r.Message == "" || m.Language() == "" || xsd.LanguageMatches(m.Language(), "en") {
			r.Message = m.Value()
		}
	}
	if r.Message == "" {
		r.Message = words()
	}
	v.meter.Hold(512 + 2*len(r.Message))
	v.results = append(v.results, r)
}
