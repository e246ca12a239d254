// Package engine evaluates the algebra of a query over an indexed dataset.
//
// There is one row, with a value for each variable. An operator extends it
// with each of its solutions in turn, calls the rest of the query, and puts the
// row back. So a join passes its values on as index lookups, and only sorting,
// grouping and tables keep solutions in memory.
package engine

import (
	"context"
	"slices"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/budget"
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
	"github.com/taglift/taglift/rdf/sparql/internal/expr"
)

// Options are those of sparql.Options.
type Options struct {
	Limits          budget.Limits
	Bindings        map[string]rdf.Term
	Now             time.Time
	Seed            uint64
	From, FromNamed []string
	Service         func(ctx context.Context, endpoint, query string) (variables []string, rows [][]rdf.Term, err error)
}

// Answer is the result of a query, in the field for its form.
type Answer struct {
	Rows    [][]rdf.Term
	Boolean bool
	Quads   []rdf.Quad
}

// next is the rest of the query. It returns false to ask for no more solutions,
// and so does every function that takes one.
type next func() bool

// termBytes is the size of an rdf.Term on a 64-bit machine. All sizes here are
// constants, so that a query passes its limits on every machine or on none.
const termBytes = 48

// run is one evaluation.
type run struct {
	q         *algebra.Query
	options   Options
	data      *index.Dataset
	meter     budget.Meter
	env       expr.Env
	terms     index.Terms // the dataset's, and those that the query adds
	constants []index.ID

	row   []index.ID
	fixed []index.ID // values that are substituted, by EXISTS or by the caller
	epoch int        // tells one content of fixed from another
	calls int        // how many epochs there have been

	view  *index.View                 // the active graph
	views map[index.Graph]*index.View // those of GRAPH and WINDOW
	named []index.ID                  // the graphs of FROM NAMED; nil for the dataset's own
	names map[index.ID][]index.ID     // the named graphs of each window

	plans  map[*algebra.Basic][]*plan
	tables map[tableKey]*table
}

// Eval runs a query over a dataset, which may be nil.
func Eval(ctx context.Context, q *algebra.Query, data *index.Dataset, o Options) (answer Answer, err error) {
	if data == nil {
		data = index.NewBuilder(nil).Dataset()
	}
	r := &run{q: q, options: o, data: data, terms: index.Over(&data.Terms)}
	r.env = expr.Env{Solution: r, Meter: &r.meter, Now: o.Now, Seed: o.Seed}
	err = r.meter.Run(ctx, o.Limits, func() {
		r.start()
		switch q.Form {
		case "SELECT":
			answer.Rows = r.rows()
		case "ASK":
			answer.Boolean = !r.solve(q.Body, func([]index.ID) bool { return false })
		case "CONSTRUCT":
			answer.Quads = r.construct()
		case "DESCRIBE":
			answer.Quads = r.describe()
		}
	})
	return answer, err
}

func (r *run) start() {
	r.constants = make([]index.ID, len(r.q.Constants))
	for i, t := range r.q.Constants {
		r.constants[i] = r.id(t)
	}
	r.row = make([]index.ID, len(r.q.Names))
	for v, name := range r.q.Names {
		if name != "" {
			r.row[v] = r.id(r.options.Bindings[name])
		}
	}
	r.fixed = slices.Clone(r.row)
	r.chooseGraphs()
}

// id returns the ID of a term, which may be new.
func (r *run) id(t rdf.Term) index.ID {
	before := r.terms.Len()
	id := r.terms.Add(t)
	if r.meter.Step(1 + len(t.Value())/64); r.terms.Len() > before {
		r.meter.Hold(termBytes + 24 + len(t.Value()))
	}
	return id
}

// value returns a constant, or the value of a variable, which is zero if unbound.
func (r *run) value(n algebra.Node) index.ID {
	if n.IsVariable() {
		return r.row[n]
	}
	return r.constants[^n]
}

// compute returns the value of an expression, or zero for an error.
func (r *run) compute(x *expr.Expr) index.ID {
	if x.IsVariable {
		return r.row[x.Reads[0]]
	}
	v := x.Eval(&r.env)
	return r.id(v.Term())
}

func (r *run) hold(filters []*expr.Expr) bool {
	r.meter.Step(len(filters))
	for _, x := range filters {
		if !x.Holds(&r.env) {
			return false
		}
	}
	return true
}

// Term implements expr.Solution.
func (r *run) Term(variable int) rdf.Term { return r.terms.Term(r.row[variable]) }

// Exists implements expr.Solution.
func (r *run) Exists(pattern int) bool {
	fixed, epoch := r.fixed, r.epoch
	r.meter.Step(len(r.row) / 8)
	r.calls++
	r.fixed, r.epoch = slices.Clone(r.row), r.calls
	found := !r.eval(r.q.Exists[pattern], func() bool { return false })
	r.fixed, r.epoch = fixed, epoch
	return found
}

// join goes on with the row joined with one solution, if the two agree. A zero
// value is unbound.
func (r *run) join(variables []int, values []index.ID, then next) bool {
	r.meter.Step(1 + len(variables)/8)
	var few [8]int
	added, agree := few[:0], true
	for i, v := range variables {
		switch {
		case values[i] == 0 || values[i] == r.row[v]:
		case r.row[v] == 0:
			r.row[v], added = values[i], append(added, v)
		default:
			agree = false
		}
	}
	more := !agree || then()
	for _, v := range added {
		r.row[v] = 0
	}
	return more
}

// bind is join for one place of a pattern.
func (r *run) bind(n algebra.Node, id index.ID, then next) bool {
	if !n.IsVariable() {
		return r.value(n) != id || then()
	}
	return r.join([]int{int(n)}, []index.ID{id}, then)
}

// pick appends the values of some variables.
func (r *run) pick(values []index.ID, variables []int) []index.ID {
	for _, v := range variables {
		values = append(values, r.row[v])
	}
	return values
}
