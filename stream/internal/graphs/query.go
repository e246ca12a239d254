package graphs

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/stream/internal/timeline"
)

const (
	prov  = "http://www.w3.org/ns/prov#"
	saref = "https://saref.etsi.org/core/"

	rowsPerMessage = 256
	// These keep a message within what the store takes.
	maxMessageSize, maxRowSize = 16 << 20, 1 << 20
)

// occasion is what a run is about: a message, a window or a match.
type occasion struct {
	since, at int64 // since is None for a message
	message   *message.Message
	seed      uint64
	triples   int64
}

func about(m *message.Message, stream string, at int64) occasion {
	return occasion{since: timeline.None, at: at, message: m, triples: triplesOf(m), seed: hashOf(stream, scopeOf(m))}
}

func (o occasion) String() string {
	if o.message != nil {
		return fmt.Sprintf("message %d of %s", o.message.ID.Offset, o.message.ID.Stream)
	}
	return "the window up to " + dateTime(o.at).Value()
}

// describe adds its times to what is said of a node.
func (o occasion) describe(quads []rdf.Quad, node rdf.Term) []rdf.Quad {
	if o.since != timeline.None {
		quads = append(quads, statement(node, message.Namespace+"since", dateTime(o.since)))
	}
	return append(quads, statement(node, prov+"generatedAtTime", dateTime(o.at)))
}

func statement(subject rdf.Term, property string, object rdf.Term) rdf.Quad {
	return rdf.Quad{Subject: subject, Predicate: rdf.IRI(property), Object: object}
}

func dateTime(ns int64) rdf.Term {
	return rdf.Literal(time.Unix(0, ns).UTC().Format(time.RFC3339Nano), rdf.XSDDateTime)
}

// ran tells the host how a run went, and reports whether it succeeded.
func (r *Run) ran(o occasion, err error) bool {
	if err != nil {
		err = fmt.Errorf("%s: %w", o, err)
	}
	r.Ran(err)
	return err == nil
}

// eval returns nil if the query fails.
func (r *Run) eval(q *sparql.Query, o occasion, data *graph.Dataset, bindings map[string]rdf.Term) (result *sparql.Result) {
	options := sparql.Options{Limits: r.limits, Bindings: bindings, Now: time.Unix(0, o.at).UTC(), Seed: o.seed, Service: r.Outside.Service}
	if o.message != nil {
		options.Now = time.Unix(0, o.message.Received).UTC()
	}
	r.ran(o, r.try(o.triples, func(ctx context.Context) (err error) {
		if result, err = q.Eval(ctx, data, options); err == nil && isTooLarge(result) {
			result, err = nil, fmt.Errorf("the result has more than %d MiB of triples, or a row of more than %d MiB", maxMessageSize>>20, maxRowSize>>20)
		}
		return err
	}))
	return result
}

func isTooLarge(result *sparql.Result) bool {
	return sizeOfQuads(result.Quads) > maxMessageSize || slices.ContainsFunc(result.Rows, func(row []rdf.Term) bool { return sizeOf(row...) > maxRowSize })
}

func sizeOfQuads(quads []rdf.Quad) (size int) {
	for _, q := range quads {
		size += sizeOf(q.Subject, q.Predicate, q.Object, q.Graph)
	}
	return size
}

func sizeOf(terms ...rdf.Term) (size int) {
	for _, t := range terms {
		if size += 16 + len(t.Value()) + len(t.Datatype()) + len(t.Language()); t.Kind() == rdf.KindTriple {
			inner := t.Triple()
			size += sizeOf(inner.Subject, inner.Predicate, inner.Object)
		}
	}
	return size
}

func (r *Run) queryMessage(from, m *message.Message) {
	o := about(m, r.stream, r.eventOf(m).At)
	switch result := r.eval(r.query, o, r.around(m), nil); {
	case result == nil:
	case result.Boolean:
		r.Pass(Passed{From: from, Part: m})
	default:
		r.emit(o, result)
	}
}

// Previous is the last result of a line, for ISTREAM and DSTREAM.
type Previous struct{ result *sparql.Result }

func (r *Run) queryWindow(o occasion, data *graph.Dataset, isEmpty bool, previous *Previous) {
	now := &sparql.Result{Form: r.query.Form, Variables: r.query.Variables}
	if !isEmpty {
		now = r.eval(r.query, o, data, map[string]rdf.Term{"window_start": dateTime(o.since), "window_end": dateTime(o.at)})
	}
	switch before := previous.result; {
	case now == nil:
		return
	case r.query.Operator == sparql.RStream:
		r.emit(o, now)
		now = nil
	case r.query.Operator == sparql.IStream:
		r.emit(o, now.Without(before))
	case before != nil:
		r.emit(o, before.Without(now))
	}
	previous.result = now
}

func (r *Run) emit(o occasion, result *sparql.Result) {
	if len(result.Quads) > 0 {
		r.Emit(result.Quads, false)
	}
	rows := result.Rows
	if result.Boolean {
		rows = [][]rdf.Term{nil}
	}
	var quads []rdf.Quad
	size := 0
	for i, row := range rows {
		before := len(quads)
		quads = r.appendRow(quads, o, i+1, result.Variables, row)
		if size += sizeOfQuads(quads[before:]); (i+1)%rowsPerMessage == 0 || i+1 == len(rows) || size > maxRowSize {
			r.Emit(quads, false)
			quads, size = nil, 0
		}
	}
}

// appendRow names a row after its content too, so that no IRI is ever two rows'.
func (r *Run) appendRow(quads []rdf.Quad, o occasion, rank int, variables []string, row []rdf.Term) []rdf.Quad {
	node := rdf.IRI(fmt.Sprintf("%srow/%s/%d-%016x-%d", r.base, r.stream, o.at, o.seed^hashOf(keyOf(row)), rank))
	quads = append(quads,
		statement(node, rdf.RDFType, rdf.IRI(message.Namespace+"Row")),
		statement(node, message.Namespace+"rank", rdf.Literal(strconv.Itoa(rank), rdf.XSDInteger)))
	quads = o.describe(quads, node)
	for i, term := range row {
		if !term.IsZero() {
			quads = append(quads, statement(node, r.vocabulary+"column/"+message.EscapePath(variables[i]), term))
		}
	}
	return quads
}

func keyOf(terms []rdf.Term) string {
	var key []byte
	for _, term := range terms {
		key = append(term.Append(key), '\n')
	}
	return string(key)
}
