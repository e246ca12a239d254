// Package sparql writes to a triple store, by SPARQL Update or the Graph Store
// Protocol. Each tag's context is a named graph that a new version replaces.
package sparql

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
	"github.com/taglift/taglift/northbound/internal/websink"
	"github.com/taglift/taglift/rdf"
)

const (
	// defaultGraph is the value of `graph` for the store's unnamed graph.
	defaultGraph = "default"
	// Records are written together up to this size, or max_size if that is less.
	// A larger message is split if it can be, so that a slow store makes progress.
	groupSize = 32 << 10
)

// Connector returns the connector for sinks of type "sparql".
func Connector() northbound.Connector { return northbound.Connector{Type: "sparql", New: newSink} }

type options struct {
	websink.Options
	Protocol string `yaml:"protocol"`
	Graph    string `yaml:"graph"`
}

type sink struct {
	*websink.Server
	protocol protocol
	graph    *northbound.Key
	example  rdf.Term // a graph that the sink may write to
	format   message.Format
	// group is the size up to which records share a request. It halves whenever
	// such a request fails, and grows again as they pass.
	group int
}

func newSink(setup northbound.Setup) northbound.Sink {
	o, report := options{Options: websink.Defaults(), Protocol: "update", Graph: message.Namespace + "graph:{site}:{stream}"}, setup.Options
	report.Decode(&o)
	s := &sink{
		Server: o.Server(report), graph: link.Key(setup, "graph", o.Graph, "<>\"{}|\\^`[]#?:"),
		format: setup.Settings.Format, group: groupSize,
	}
	switch o.Protocol {
	case "update":
		s.protocol = update{s.URL()}
	case "graph_store":
		s.protocol = graphStore{s.URL()}
	default:
		report.Errorf("protocol", "unknown value %q%s", o.Protocol, suggest.Hint(o.Protocol, []string{"update", "graph_store"}))
	}
	example, _ := link.Example(s.graph, setup.Site)
	if _, err := rdf.ParseIRI(example); err != nil && o.Graph != defaultGraph {
		report.Errorf("graph", "must be an IRI, or the word default: %v", err)
	}
	s.example = graphOf(example)
	if s.format != message.TriG {
		report.Errorf("format", "does not apply to a triple store, where protocol decides it")
	}
	if setup.Settings.Batch != nil {
		report.Errorf("batch", "does not apply to a triple store; messages that wait share a request anyway")
	}
	return s
}

// Open makes a write that changes nothing, which tries the login and the URL.
func (s *sink) Open(ctx context.Context) (northbound.Traits, error) {
	r := s.protocol.trial(s.example)
	a, err := s.Do(ctx, r.method, r.to, r.header(), r.body)
	if err == nil && a.Err() != nil {
		e := a.Err()
		if err = e; a.Status == http.StatusBadRequest || a.Status == http.StatusInternalServerError { // Virtuoso's "forbidden"
			e.Step, e.Remedy = broker.StepLogin, "check that url is the store's endpoint for this protocol, and that the login may write"
		}
	}
	if err != nil {
		s.Close()
		return northbound.Traits{}, link.Failure(err)
	}
	return northbound.Traits{MaxRecord: s.within(groupSize), Key: s.graph, TagGraphs: true}, s.Pulse.Busy(ctx)
}

func (s *sink) within(size int) int { return min(size, cmp.Or(s.MaxSize, size)) }

func (s *sink) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	outcomes := link.HeldBack(len(records))
	records = link.Fitting(records, outcomes, s.MaxSize)
	for at := 0; at < len(records); {
		c, n, err := s.gather(records[at:])
		if err != nil {
			outcomes[at] = northbound.Outcome{Verdict: northbound.BadMessage, Err: err}
			break
		}
		outcome := s.write(ctx, c)
		if outcome.Verdict != northbound.Accepted && n > 1 {
			s.group = c.size / 2 // What the store took of it does no harm when it comes again.
			if outcome.Verdict == northbound.BadMessage {
				continue
			}
		}
		for ; n > 0; n, at = n-1, at+1 {
			outcomes[at] = outcome
		}
		if outcome.Verdict != northbound.Accepted {
			break
		}
		s.group = min(s.group+s.group/16+1, groupSize)
	}
	return outcomes
}

// gather returns the change that the first n records make, at least one. An
// error concerns the first.
func (s *sink) gather(records []northbound.Record) (c *change, n int, err error) {
	c, most := new(change), s.within(s.group)
	for ; n < len(records); n++ {
		r := &records[n]
		if n > 0 && c.size+len(r.Body) > most {
			break
		}
		limit := max(len(r.Body), 1<<20)
		quads, err := s.format.NewReader(bytes.NewReader(r.Body), rdf.Options{MaxTokenBytes: limit, MaxMessageQuads: limit}).ReadMessage()
		if err != nil && n == 0 {
			return nil, 0, fmt.Errorf("reading the message back: %w", err)
		} else if err != nil {
			break
		}
		c.add(r, quads)
	}
	return c, n, nil
}

func (s *sink) write(ctx context.Context, c *change) northbound.Outcome {
	for _, r := range s.protocol.requests(c) {
		outcome, status := s.Deliver(ctx, r.method, r.to, r.header(), r.body)
		if status == http.StatusInternalServerError && c.needsRDF12 { // Virtuoso's word for a syntax that it lacks.
			outcome.Verdict = northbound.BadMessage
		}
		if outcome.Verdict != northbound.Accepted {
			return outcome
		}
	}
	return northbound.Outcome{Verdict: northbound.Accepted}
}
