package sparql

import (
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
	"github.com/taglift/taglift/rdf/sparql/internal/parse"
)

// Form is the kind of a query. Its value is its keyword.
type Form string

// The forms of query.
const (
	FormSelect    Form = "SELECT"
	FormConstruct Form = "CONSTRUCT"
	FormAsk       Form = "ASK"
	FormDescribe  Form = "DESCRIBE"
)

// Operator says which results of a continuous query are emitted. Its value is
// its keyword.
type Operator string

// The operators of RSP-QL.
const (
	RStream Operator = "RSTREAM" // all
	IStream Operator = "ISTREAM" // those that the last evaluation lacked
	DStream Operator = "DSTREAM" // those of the last evaluation that are gone
)

// Window is a FROM NAMED WINDOW clause. The caller does the timing, and gives
// the window's messages to graph.Builder.Add under its Name.
type Window struct {
	Name, Stream rdf.Term      // IRIs
	Range, Step  time.Duration // both positive; without STEP, Step is Range
	Line, Column int           // of the stream's IRI
}

// Query is a parsed query. It is safe for concurrent use. Its fields describe
// it, and must not be changed.
type Query struct {
	Form Form

	// Variables are the columns of a SELECT, without "?".
	Variables []string

	// Prefixes are the predeclared prefixes and then the text's own. A name
	// appears once, with the last namespace that it was given.
	Prefixes []rdf.Prefix

	// From and FromNamed are the IRIs of those clauses. They choose among the
	// dataset's named graphs, and nothing is fetched.
	From, FromNamed []string

	// Services are the endpoints that SERVICE names by an IRI, each once.
	Services []string

	// Windows are empty unless the query is continuous.
	Windows []Window

	// Operator is RStream unless the text says otherwise.
	Operator Operator

	// Output is the IRI after REGISTER, or empty.
	Output string

	// Unusable is nil, or a *rdf.SyntaxError about a call that the grammar allows
	// but that can have no value here: an unknown function, or a faulty regular
	// expression. Eval returns it. Check it to refuse such a query early.
	Unusable error

	algebra *algebra.Query
}

// Parse parses a SPARQL 1.1 query, which may be a continuous one in RSP-QL.
// The text may use the given prefixes without declaring them, and may override
// them. Relative IRIs are resolved against base, and are errors without one.
//
// The error joins a *rdf.SyntaxError for each mistake found, up to 100. Passing
// a limit on size or nesting is such a mistake.
func Parse(text, base string, prefixes []rdf.Prefix) (*Query, error) {
	return newQuery(parse.Query(text, base, prefixes))
}

// ParsePattern is like Parse for a text that has only PREFIX and BASE
// declarations and a graph pattern, with or without its braces. The query is
// SELECT * of that pattern.
func ParsePattern(text, base string, prefixes []rdf.Prefix) (*Query, error) {
	return newQuery(parse.Pattern(text, base, prefixes))
}

func newQuery(a *algebra.Query, err error) (*Query, error) {
	if err != nil {
		return nil, err
	}
	q := &Query{
		Form: Form(a.Form), Prefixes: a.Prefixes, From: a.From, FromNamed: a.FromNamed, Services: a.Services,
		Operator: Operator(a.Operator), Output: a.Output, Unusable: a.Unusable, algebra: a,
	}
	if q.Form == FormSelect {
		for _, v := range a.Body.Columns {
			q.Variables = append(q.Variables, a.Names[v])
		}
	}
	for _, w := range a.Windows {
		q.Windows = append(q.Windows, Window(w))
	}
	return q, nil
}
