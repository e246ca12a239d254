package stream

import (
	"slices"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/shacl"
	"github.com/taglift/taglift/stream/internal/graphs"
	"github.com/taglift/taglift/stream/internal/timeline"
)

// These are for a definition with a query, shapes or a graph pattern.
type (
	// File is a text that it names.
	File = graphs.File
	// Material is what it takes from outside its own keys.
	Material = graphs.Material
	// Mistake is something wrong with that.
	Mistake = graphs.Mistake
	// Outside is what its runs may use besides their messages.
	Outside = graphs.Outside
)

// NeedsMaterial reports whether it has a query, shapes or a graph pattern. If so,
// only what Compile returns may be run.
func (d *Definition) NeedsMaterial() bool { return d.graph != nil }

// Files returns those whose texts Compile needs.
func (d *Definition) Files() []File { return d.graph.Files() }

// Compile returns the definition with its files understood. allows says whether
// SERVICE may ask an endpoint. If there are mistakes, the result must not be run.
func (d *Definition) Compile(m *Material, allows func(endpoint string) bool) (*Definition, []Mistake) {
	compiled := *d
	var mistakes []Mistake
	compiled.program, mistakes = graphs.Compile(d.graph, m, allows)
	return &compiled, mistakes
}

// HasWindows reports whether it takes readings or messages together over time.
func (d *Definition) HasWindows() bool {
	return d.window != nil || d.program != nil && d.program.HasWindows()
}

// ShapesFor returns the shapes that each message of a tag is checked against, or
// nil, and the data that they see.
func (d *Definition) ShapesFor(t *message.Tag) (*shacl.Shapes, *graph.Dataset) {
	if d.program == nil || !d.Select.selects(t) {
		return nil, nil
	}
	return d.program.ShapesOfMessages()
}

// SetOutside is for a definition that needs Material.
func (e *Engine) SetOutside(o Outside) { e.outside = o }

func (e *Engine) newGraphs(rules timeline.Rules) *graphs.Run {
	return graphs.New(e.definition.program, graphs.Host{
		Rules: rules, Clock: &e.clock, Outside: &e.outside, Pass: e.passMessage,
		Emit: func(quads []rdf.Quad, isReport bool) {
			e.result = Result{Quads: quads, IsReport: isReport, Received: e.received}
			e.yield(&e.result)
		},
		Ran: func(err error) {
			if e.counts.Failing = err != nil; err != nil {
				e.counts.FailedRuns++
				e.fail(err)
			}
		},
		Invalid: func() { e.counts.Invalid++ }, Drop: func() { e.counts.Dropped++ },
	})
}

// addGraph gives the program what the stream selects of a message.
func (e *Engine) addGraph(m *message.Message, isGap bool) {
	d, chosen := e.definition, *m
	chosen.Readings = slices.DeleteFunc(slices.Clone(m.Readings), func(r message.Reading) bool {
		t := e.lookUp(r.Series)
		return t == nil || !e.passes(&d.filter, t, &r, r.Check())
	})
	if len(chosen.Readings) < len(m.Readings)/2 {
		chosen.Readings = slices.Clone(chosen.Readings) // It may be held for long.
	}
	// Plain RDF has a source, and nothing else of a tag.
	if len(chosen.Readings) > 0 || len(m.Readings) == 0 && (isGap || d.Select.selects(&message.Tag{Source: m.Source})) {
		e.graphs.Add(&chosen, isGap)
	}
}

func (e *Engine) passMessage(p graphs.Passed) {
	if p.Late {
		e.counts.Late += uint64(max(len(p.Part.Readings), 1))
	}
	if len(p.Part.Readings) == 0 || p.Invalid != "" && e.definition.OnFail != "route" {
		e.pass(nil, Copy{From: p.Part, Late: p.Late, Invalid: p.Invalid})
		return
	}
	for i := range p.Part.Readings {
		r := &p.Part.Readings[i]
		c := Copy{From: p.From, Reading: r, Check: r.Check(), Late: p.Late, Invalid: p.Invalid}
		if p.Flagged != nil && p.Flagged[i] {
			c.Check = "invalid"
		}
		e.pass(&r.Series.Tag, c)
	}
}
