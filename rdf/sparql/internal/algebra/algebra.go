// Package algebra is a query as a tree of operators. Its constructors work out
// which variables each operator binds, and rewrite the tree as it is built.
package algebra

import (
	"slices"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/path"
	"github.com/taglift/taglift/rdf/sparql/internal/expr"
)

// Node is a place in a pattern: the number of a variable or, if it is negative,
// the complement of the number of a constant.
type Node int

// Undefined is the constant that is the zero Term.
const Undefined Node = ^0

// IsVariable reports whether n is a variable.
func (n Node) IsVariable() bool { return n >= 0 }

// Query is a whole query.
type Query struct {
	Form string // SELECT, CONSTRUCT, ASK or DESCRIBE
	Body *Select

	Template  []rdf.Triple // of a CONSTRUCT
	Described []Node

	// Names has each variable's name, which is empty for one that stands for a
	// blank node, a step of a path or an aggregate. A subquery has the same
	// numbers, and a row of its own.
	Names     []string
	Numbers   map[string]int
	Constants []rdf.Term
	Exists    []*Pattern

	Prefixes         []rdf.Prefix
	From, FromNamed  []string
	Services         []string
	Windows          []Window
	Operator, Output string

	// Unusable is about the first call that could never have a value. The
	// grammar allows such a query, but running it would only hide the mistake.
	Unusable error
}

// Window is sparql.Window.
type Window struct {
	Name, Stream rdf.Term
	Range, Step  time.Duration
	Line, Column int
}

// Select is a pattern with its modifiers.
type Select struct {
	Pattern       *Pattern
	Order         []Order
	Columns       []int
	Distinct      bool
	Offset, Limit int64 // without LIMIT, Limit is negative
}

// Order is a condition of ORDER BY.
type Order struct {
	Expr       *expr.Expr
	Descending bool
}

// Pattern is an operator, with what is known about its variables.
type Pattern struct {
	Op any // a pointer to one of the types below, or to a Select

	Possible Set // some solution may bind these
	Certain  Set // every solution binds these

	// Hidden are the variables whose values from outside must not be seen inside.
	// For all others, to evaluate with a value is the same as to join with it.
	Hidden Set

	// Mentioned are the variables whose values from outside may matter inside.
	Mentioned Set
}

// Required returns some triple patterns that every solution matches.
func (p *Pattern) Required() []Triple {
	switch op := p.Op.(type) {
	case *Basic:
		return op.Triples
	case *Join:
		return op.Left.Required()
	case *LeftJoin:
		return op.Left.Required()
	case *Minus:
		return op.Left.Required()
	case *Filter:
		return op.Inner.Required()
	case *Extend:
		return op.Inner.Required()
	}
	return nil
}

// Triple is a triple pattern, or a path pattern.
type Triple struct {
	Nodes  [3]Node
	Path   *path.Path // if it is not nil, the predicate is Undefined
	Window Node       // a constant; Undefined for the active graph
}

// Binding gives a variable the value of an expression.
type Binding struct {
	Variable int
	Expr     *expr.Expr
}

// Aggregate gives a variable the value of a set function.
type Aggregate struct {
	Variable int
	expr.Aggregate
}

// The operators.
type (
	// Basic is a basic graph pattern, with filters over its own variables.
	Basic struct {
		Triples []Triple
		Filters []*expr.Expr
	}

	// Join evaluates Right for each solution of Left.
	Join struct{ Left, Right *Pattern }

	// LeftJoin is OPTIONAL.
	LeftJoin struct {
		Left, Right *Pattern
		Filters     []*expr.Expr
	}

	// Minus is MINUS. Shared are the variables that both sides may bind.
	Minus struct {
		Left, Right *Pattern
		Shared      Set
	}

	// Union is UNION.
	Union struct{ Branches []*Pattern }

	// Filter is FILTER.
	Filter struct {
		Inner   *Pattern
		Filters []*expr.Expr
	}

	// Extend is a run of BINDs.
	Extend struct {
		Inner    *Pattern
		Bindings []Binding
	}

	// Graph is GRAPH or WINDOW.
	Graph struct {
		Inner    *Pattern
		Name     Node
		IsWindow bool
	}

	// Group is GROUP BY. Visible are the variables that COUNT(DISTINCT *) reads.
	Group struct {
		Inner      *Pattern
		Keys       []Binding
		Aggregates []Aggregate
		Visible    Set
	}

	// Stored evaluates Inner once, and joins with its solutions by hashing.
	Stored struct{ Inner *Pattern }

	// Values is VALUES. Cells holds the rows, one after another.
	Values struct {
		Columns []int
		Cells   []Node
		Rows    int
	}

	// Service is SERVICE.
	Service struct {
		Endpoint Node
		Query    string
		Silent   bool
	}
)

// Set is a sorted set of variables. It is never changed.
type Set []int

// SetOf returns the set of the variables.
func SetOf(variables ...int) Set { return Set(nil).With(variables) }

// Has reports whether v is a member.
func (s Set) Has(v int) bool {
	_, ok := slices.BinarySearch(s, v)
	return ok
}

// With returns the union of s and some variables.
func (s Set) With(variables []int) Set {
	if s.Covers(variables) {
		return s
	}
	all := slices.Concat(s, variables)
	slices.Sort(all)
	return slices.Compact(all)
}

// Without returns the members that t lacks.
func (s Set) Without(t Set) Set { return slices.DeleteFunc(slices.Clone(s), t.Has) }

// Within returns the members that t has too.
func (s Set) Within(t Set) Set { return s.Without(s.Without(t)) }

// Covers reports whether all the variables are members.
func (s Set) Covers(variables []int) bool {
	return !slices.ContainsFunc(variables, func(v int) bool { return !s.Has(v) })
}
