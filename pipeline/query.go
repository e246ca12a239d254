package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/store"
)

// queuePatience is the longest that a query waits for its turn.
const queuePatience = 10 * time.Second

// ErrBusy is wrapped by the error of a query that did not get its turn.
var ErrBusy = errors.New("the gateway is busy")

// Question is a SPARQL query, and what it is asked of.
type Question struct {
	Query string
	// Streams are those that sources write, unless some are named.
	Streams []string
	// Tags, if any, are the only ones to be seen, by name. "*" stands for any text.
	Tags []string
	// Period chooses stored readings. If it is zero, each tag's latest is seen.
	Period Period
	// Graphs and NamedGraphs replace the query's FROM and FROM NAMED.
	Graphs, NamedGraphs []string
}

// Query answers a question within the configured limits. The query keeps its turn
// until use returns, as its result takes memory until then. A mistake in the text
// is a *rdf.SyntaxError, or several joined.
func (g *Gateway) Query(ctx context.Context, q Question, use func(Answer) error) error {
	now := g.now.Load()
	limits := now.plan.Config.Query
	if err := g.queries.enter(ctx, limits.Concurrent, min(limits.Timeout, queuePatience)); err != nil {
		return err
	}
	defer g.queries.leave()
	answer, err := (&inquiry{Question: q, plan: now.plan, limits: limits, sources: now.sources, find: func(stream string) ([]*store.Log, error) {
		l, err := g.Log(stream)
		return []*store.Log{l}, err
	}}).answer(ctx)
	if err != nil {
		return err
	}
	return use(answer)
}

// Archive is data at rest, to be queried without a gateway.
type Archive struct {
	// Plan gives the context, the prefixes and the default streams. Without one, a
	// question is by default about all that the logs hold.
	Plan *Plan
	// Terms gives only the prefixes and the base, where there is no Plan.
	Terms *Plan
	// Logs are from store.Inspect.
	Logs []*store.Log
	// Documents are read whole, by name.
	Documents map[string]rdf.Reader
	Limits    config.Query
}

// Query is like the gateway's.
func (a Archive) Query(ctx context.Context, q Question) (Answer, error) {
	var names []string
	for _, l := range a.Logs {
		names = append(names, l.Name())
	}
	if a.Plan != nil {
		names = append(names, a.Plan.Config.StreamNames()...)
	} else if len(q.Streams) == 0 {
		q.Streams = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == store.DeadLetters })
	}
	return (&inquiry{Question: q, plan: a.Plan, terms: a.Terms, limits: a.Limits, documents: a.Documents, find: func(stream string) ([]*store.Log, error) {
		if !slices.Contains(names, stream) {
			return nil, noStream(stream, names)
		}
		return slices.DeleteFunc(slices.Clone(a.Logs), func(l *store.Log) bool { return l.Name() != stream }), nil
	}}).answer(ctx)
}

// inquiry is a question that is being answered.
type inquiry struct {
	Question
	plan, terms *Plan // may be nil
	limits      config.Query
	sources     map[string]*source // that are running
	find        func(stream string) ([]*store.Log, error)
	documents   map[string]rdf.Reader
}

// ParseQuery parses a query as a gateway does, with its prefixes and its base.
// The plan may be nil.
func (p *Plan) ParseQuery(text string) (*sparql.Query, error) {
	if p == nil {
		return sparql.Parse(text, "", mapping.StandardPrefixes())
	}
	base := p.Config.Site.Base
	return sparql.Parse(text, base, append([]rdf.Prefix{{IRI: base}}, p.Mapping.Namespaces()...))
}

func (in *inquiry) answer(ctx context.Context) (Answer, error) {
	query, err := cmp.Or(in.plan, in.terms).ParseQuery(in.Query)
	if err != nil {
		return Answer{}, err
	}
	if p := in.Period; !p.To.IsZero() && !p.From.Before(p.To) {
		return Answer{}, errors.New("from is not before to")
	}
	if len(query.Windows) > 0 && in.Period.To.IsZero() {
		in.Period.To = time.Now()
	}
	ctx, cancel := context.WithTimeout(ctx, in.limits.Timeout)
	defer cancel()
	data, size, err := in.gather(ctx, query)
	var result *sparql.Result
	if err == nil {
		options := sparql.Options{
			Limits: graph.Limits{Time: -1, Work: -1, Memory: max(in.limits.MaxMemory-size, 1)},
			Seed:   rand.Uint64(), From: in.Graphs, FromNamed: in.NamedGraphs, Bindings: in.bounds(query),
		}
		if in.plan != nil {
			options.Service = in.plan.services
		}
		result, err = query.Eval(ctx, data, options)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil:
		err = fmt.Errorf("the query is %w of %v; ask for fewer tags or less time, or raise query.timeout", graph.ErrTime, in.limits.Timeout)
	case errors.Is(err, graph.ErrMemory):
		remedy := "join its patterns on a variable, or add a LIMIT"
		if data == nil {
			remedy = "its data alone is too much, so ask for fewer tags or less time"
		}
		err = fmt.Errorf("the query is %w of %s; %s, or raise query.max_memory", graph.ErrMemory, quantity.Size(in.limits.MaxMemory), remedy)
	}
	return Answer{result, query.Prefixes}, err
}

// bounds binds the ends of a continuous query's windows, as a stream would.
func (in *inquiry) bounds(query *sparql.Query) map[string]rdf.Term {
	if len(query.Windows) == 0 {
		return nil
	}
	var longest time.Duration
	for _, w := range query.Windows {
		longest = max(longest, w.Range)
	}
	literal := func(t time.Time) rdf.Term { return rdf.Literal(t.UTC().Format(time.RFC3339Nano), rdf.XSD+"dateTime") }
	return map[string]rdf.Term{"window_start": literal(in.Period.To.Add(-longest)), "window_end": literal(in.Period.To)}
}

// streams returns those that the question is about.
func (in *inquiry) streams() []string {
	names := slices.Clone(in.Streams)
	if len(names) == 0 && in.plan != nil {
		for _, s := range in.plan.Config.Sources {
			names = append(names, s.To)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// sees reports whether the question is about a tag.
func (in *inquiry) sees(name string) bool {
	return len(in.Tags) == 0 || slices.ContainsFunc(in.Tags, func(pattern string) bool { return matchesStars(pattern, name) })
}

func matchesStars(pattern, name string) bool {
	first, pattern, starred := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, first)
	if !starred {
		return ok && name == ""
	}
	for ok {
		var part string
		if part, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
	}
	return false
}

// turnstile bounds how many queries run at once. Its zero value is ready.
type turnstile struct {
	mu      sync.Mutex
	running int
	freed   chan struct{} // closed when one leaves
}

func (t *turnstile) enter(ctx context.Context, limit int, patience time.Duration) error {
	for tooLong := time.After(patience); ; {
		t.mu.Lock()
		if t.running < limit {
			t.running++
			t.mu.Unlock()
			return nil
		}
		if t.freed == nil {
			t.freed = make(chan struct{})
		}
		freed := t.freed
		t.mu.Unlock()
		select {
		case <-freed:
		case <-tooLong:
			return fmt.Errorf("%w with other queries, and runs %d at once; try again, or raise query.concurrent", ErrBusy, limit)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (t *turnstile) leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.running--; t.freed != nil {
		close(t.freed)
		t.freed = nil
	}
}
