// Package expr evaluates SPARQL's expressions and aggregates. An error is the
// value xsd.None.
package expr

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/budget"
	"github.com/taglift/taglift/rdf/internal/xsd"
)

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	// Eval returns the value for the current solution.
	Eval func(*Env) xsd.Value

	// Reads are the numbers of its variables, in order, but for those that are
	// only in an EXISTS.
	Reads []int

	// Patterns are the numbers of its EXISTS patterns.
	Patterns []int

	// Volatile says that it has NOW, RAND, UUID, STRUUID or BNODE.
	Volatile bool

	// IsVariable says that it is nothing but Reads[0].
	IsVariable bool

	constant  *xsd.Value
	conjuncts []*Expr
}

// Solution is what an expression reads.
type Solution interface {
	// Term returns the value of a variable, or the zero Term.
	Term(variable int) rdf.Term
	// Exists reports whether a pattern has a match.
	Exists(pattern int) bool
}

// Env is the state of one evaluation of a query.
type Env struct {
	Solution Solution
	Meter    *budget.Meter
	Now      time.Time // if it is zero, the clock is read when first needed
	Seed     uint64

	// Explain asks for Fault, which says why the latest error arose.
	Explain bool
	Fault   string

	stack   []xsd.Value // the arguments of the calls under way
	random  *rand.Rand
	blanks  uint64              // how many have been made
	named   map[string]rdf.Term // by BNODE("name"), for the current solution
	regexes map[[2]string]*xsd.Regex
}

// Holds reports whether the effective boolean value is true.
func (x *Expr) Holds(env *Env) bool {
	v := x.Eval(env)
	truth, _ := v.Truth()
	return truth
}

// Conjuncts returns expressions that all hold exactly when x does.
func (x *Expr) Conjuncts() (all []*Expr) {
	if x.conjuncts == nil {
		return []*Expr{x}
	}
	for _, part := range x.conjuncts {
		all = append(all, part.Conjuncts()...)
	}
	return all
}

// Constant returns the expression that is a term.
func Constant(t rdf.Term) *Expr {
	v := xsd.Of(t)
	return &Expr{Eval: func(*Env) xsd.Value { return v }, constant: &v}
}

// Variable returns the expression that is a variable.
func Variable(number int, name string) *Expr {
	return &Expr{Reads: []int{number}, IsVariable: true, Eval: func(env *Env) xsd.Value {
		t := env.Solution.Term(number)
		if env.Meter.Step(1 + len(t.Value())/16); env.Explain && t.IsZero() {
			env.Fault = "?" + name + " is unbound"
		}
		return xsd.Of(t)
	}}
}

// Bound returns BOUND of a variable.
func Bound(number int) *Expr {
	return &Expr{Reads: []int{number}, Eval: func(env *Env) xsd.Value { return xsd.Bool(!env.Solution.Term(number).IsZero()) }}
}

// Exists returns EXISTS of a pattern, or NOT EXISTS if want is false.
func Exists(pattern int, want bool) *Expr {
	return &Expr{Patterns: []int{pattern}, Eval: func(env *Env) xsd.Value { return xsd.Bool(env.Solution.Exists(pattern) == want) }}
}

// over returns an expression that eval works out from args.
func over(args []*Expr, eval func(*Env) xsd.Value) *Expr {
	x := &Expr{Eval: eval}
	for _, arg := range args {
		x.Reads, x.Patterns = append(x.Reads, arg.Reads...), append(x.Patterns, arg.Patterns...)
		x.Volatile = x.Volatile || arg.Volatile
	}
	slices.Sort(x.Reads)
	x.Reads = slices.Compact(x.Reads)
	return x
}

// body is a function whose arguments all have values.
type body func(env *Env, args []xsd.Value) xsd.Value

// strict returns a call that is an error if any argument is.
func strict(name string, args []*Expr, f body) *Expr {
	return over(args, func(env *Env) (result xsd.Value) {
		base := len(env.stack)
		for _, arg := range args {
			v := arg.Eval(env)
			if env.Meter.Step(v.Cost()); v.Kind == xsd.None {
				env.stack = env.stack[:base]
				return result
			}
			env.stack = append(env.stack, v)
		}
		if result = f(env, env.stack[base:]); result.Kind == xsd.None {
			env.blame(name, env.stack[base:]...)
		}
		env.stack = env.stack[:base]
		return result
	})
}

// blame notes that a function or an operator has no value for its arguments.
func (env *Env) blame(name string, args ...xsd.Value) {
	if !env.Explain {
		return
	}
	var texts []string
	for _, arg := range args {
		if arg.Kind == xsd.None {
			return // the fault lies deeper
		}
		text := arg.Term().String()
		if before, datatype, ok := strings.Cut(text, `"^^<`+rdf.XSD); ok {
			text = before + `"^^xsd:` + strings.TrimSuffix(datatype, ">")
		}
		texts = append(texts, fmt.Sprintf("%.100s", text))
	}
	env.Fault = name + " has no value for " + strings.Join(texts, " and ")
}
