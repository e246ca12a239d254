package graph

import (
	"time"

	"github.com/taglift/taglift/rdf/internal/budget"
)

// Limits bound one query or one validation. A field that is zero takes its
// default, and one that is negative sets no limit.
//
// Work and Memory are counted, not measured: the same input passes or fails
// them in the same way on every run and every machine.
type Limits struct {
	// Time is by the clock, and includes waiting for a SERVICE. The default is 30 s.
	Time time.Duration

	// Work is in steps, each about as costly as reading one quad. The default
	// is 200 million.
	Work int64

	// Memory is the bytes held for results, sorting, grouping and new terms,
	// without the dataset. The default is 128 MiB.
	Memory int64
}

// The error of a query or a validation that passed a limit wraps one of these.
var (
	ErrTime   = budget.ErrTime
	ErrWork   = budget.ErrWork
	ErrMemory = budget.ErrMemory
)
