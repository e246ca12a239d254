package sparql

import (
	"errors"
	"time"

	"github.com/taglift/taglift/rdf"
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
}

// Eval returns the expression's value. The row has a term for each of Reads,
// which is the zero Term where that is unbound. Now and seed are as in Options,
// and matter only if b is not Deterministic.
//
// An error says why there is no value; SPARQL then leaves the variable unbound.
func (b *Bind) Eval(row []rdf.Term, now time.Time, seed uint64) (rdf.Term, error) {
	return rdf.Term{}, errors.ErrUnsupported
}
