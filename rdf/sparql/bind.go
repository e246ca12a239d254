package sparql

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/budget"
	"github.com/taglift/taglift/rdf/sparql/internal/expr"
)

// Bind is a BIND in a template's WHERE. It is safe for concurrent use.
type Bind struct {
	// Variable is the name that is bound, without "?".
	Variable string

	// Line is where the BIND starts.
	Line int

	// Reads are the variables in the expression, each once. An earlier Bind may
	// be what binds one.
	Reads []string

	// Deterministic is false if the expression has NOW, RAND, UUID, STRUUID or
	// BNODE, so that its value depends on more than what it reads.
	Deterministic bool

	expr *expr.Expr
}

// Eval returns the expression's value. The row has a term for each of Reads,
// which is the zero Term where that is unbound. Now and seed are as in Options,
// and matter only if b is not Deterministic.
//
// An error says why there is no value; SPARQL then leaves the variable unbound.
func (b *Bind) Eval(row []rdf.Term, now time.Time, seed uint64) (rdf.Term, error) {
	s := &bindRow{variables: b.expr.Reads, terms: row}
	s.env = expr.Env{Solution: s, Meter: &s.meter, Now: now, Seed: seed, Explain: true}
	var term rdf.Term
	err := s.meter.Run(context.Background(), budget.Limits{Time: -1, Work: bindWork, Memory: bindMemory}, func() {
		v := b.expr.Eval(&s.env)
		term = v.Term()
	})
	if err == nil && term.IsZero() {
		err = errors.New(cmp.Or(s.env.Fault, "the expression has no value"))
	}
	return term, err
}

// The limits on one evaluation of a Bind.
const (
	bindWork   = 1_000_000
	bindMemory = 4 << 20
)

// bindRow is the state of one evaluation, in one allocation.
type bindRow struct {
	variables []int
	terms     []rdf.Term
	env       expr.Env
	meter     budget.Meter
}

func (s *bindRow) Term(variable int) rdf.Term { return s.terms[slices.Index(s.variables, variable)] }

func (s *bindRow) Exists(int) bool { return false } // ParseConstruct refuses EXISTS
