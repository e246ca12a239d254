package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/graph"
	"github.com/taglift/taglift/rdf/sparql"
	"github.com/taglift/taglift/store"
)

const (
	// The named graphs are only filled for a query that may look at them.
	graphPrefix  = message.Namespace + "graph:"
	latestGraph  = graphPrefix + "latest"
	contextGraph = graphPrefix + "context"

	// periodSlack is how long before and after a period its readings may have been
	// received. The store has no index by the readings' times.
	periodSlack = 5 * time.Minute

	maxSharedQuads = 4096

	// What a quad and a term cost in a dataset, besides the term's text.
	quadBytes, termBytes = 48, 80
)

func noStream(name string, known []string) error {
	return fmt.Errorf("there is no stream %q%s", name, suggest.Hint(name, known))
}

// gathering is a dataset that is being filled, within a limit on memory.
type gathering struct {
	*inquiry
	builder *graph.Builder
	size    int64
	scratch []rdf.Quad
	// series has one for each tag, by name: the present one if that is known.
	series map[string]*message.Series
}

// gather returns what a query is to see, and about how many bytes that takes.
func (in *inquiry) gather(ctx context.Context, query *sparql.Query) (*graph.Dataset, int64, error) {
	g := &gathering{inquiry: in, builder: graph.NewBuilder(nil), series: map[string]*message.Series{}}
	named := len(query.From)+len(query.FromNamed)+len(in.Graphs)+len(in.NamedGraphs) > 0 || strings.Contains(strings.ToUpper(in.Query), "GRAPH")
	ofPeriod := in.plan == nil || !in.Period.From.IsZero() || !in.Period.To.IsZero()
	latestIn, contextIn := []rdf.Term(nil), []rdf.Term{{}}
	if !ofPeriod {
		latestIn = append(latestIn, rdf.Term{})
	}
	if named && len(in.documents) == 0 {
		latestIn, contextIn = append(latestIn, rdf.IRI(latestGraph)), append(contextIn, rdf.IRI(contextGraph))
	}
	heard := g.listen()
	for _, stream := range in.streams() {
		logs, err := in.find(stream)
		for _, l := range logs {
			if err == nil && ofPeriod && len(query.Windows) == 0 {
				err = g.addPeriod(ctx, l, in.Period, rdf.Term{})
			}
			if err == nil && latestIn != nil {
				err = g.addLatest(ctx, l, heard[stream], latestIn)
			}
		}
		if err != nil {
			return nil, 0, err
		}
	}
	if err := cmp.Or(g.addWindows(ctx, query.Windows), g.addDocuments(ctx)); err != nil {
		return nil, 0, err
	}
	if err := g.addContext(ctx, contextIn); err != nil {
		return nil, 0, err
	}
	return g.builder.Dataset(), g.size, ctx.Err()
}

// add adds quads to some graphs, and changes them. The zero Term, which must come
// first, leaves them in their own.
func (g *gathering) add(scope string, window rdf.Term, quads []rdf.Quad, graphs ...rdf.Term) error {
	for i := range quads {
		q := &quads[i]
		g.size += quadBytes * int64(len(graphs))
		if i == 0 || q.Subject != quads[i-1].Subject {
			g.size += termBytes + int64(len(q.Subject.Value()))
		}
		if q.Object.Kind() == rdf.KindLiteral {
			g.size += termBytes + int64(len(q.Object.Value()))
		}
	}
	if g.size > g.limits.MaxMemory {
		return graph.ErrMemory
	}
	for _, name := range graphs {
		if !name.IsZero() {
			for i := range quads {
				quads[i].Graph = name
			}
		}
		g.builder.Add(scope, window, quads)
	}
	return nil
}

func (g *gathering) addMessage(m *message.Message, window rdf.Term, graphs ...rdf.Term) error {
	for i := range m.Readings {
		if s := m.Readings[i].Series; g.series[s.Name] == nil {
			g.series[s.Name] = s
		}
	}
	scope := m.ID.String()
	if len(m.Readings) == 1 { // It may be one of several parts of its message.
		scope += m.Readings[0].Series.Name
	}
	g.scratch = m.AppendQuads(g.scratch[:0])
	return g.add(scope, window, g.scratch, graphs...)
}

// listen notes the series of the tags that the running sources have delivered, and
// returns those tags by stream. No source waits for more than a few of them.
func (g *gathering) listen() map[string][]mapping.Latest {
	heard := map[string][]mapping.Latest{}
	for _, name := range sortedKeys(g.sources) {
		s := g.sources[name]
		for from, more := 0, true; more; from += tagsPerLock {
			var some []mapping.Latest
			s.mu.Lock()
			some, more = s.lifter.Latest(from, tagsPerLock)
			s.mu.Unlock()
			for _, t := range some {
				if g.sees(t.Series.Name) {
					g.series[t.Series.Name], heard[s.stream.Name()] = t.Series, append(heard[s.stream.Name()], t)
				}
			}
		}
	}
	return heard
}

// addLatest adds each tag's last stored reading that is not backfill, and each
// source's last message of plain quads. Those that the end of the log lacks are
// taken from what was heard.
func (g *gathering) addLatest(ctx context.Context, l *store.Log, heard []mapping.Latest, graphs []rdf.Term) error {
	type last struct {
		id       message.ID
		received int64
		reading  message.Reading
	}
	readings, plain := map[string]*last{}, map[string]message.Message{}
	from := l.Tail(recallBytes)
	for _, t := range heard {
		if from > 0 {
			readings[t.Series.Name] = &last{received: t.Received, reading: t.Reading}
		}
	}
	for m, err := range l.Messages(from) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if len(m.Quads) > 0 && len(g.Tags) == 0 {
			plain[m.Source] = message.Message{ID: m.ID, Quads: m.Quads}
		}
		for _, r := range m.Readings {
			switch known := readings[r.Series.Name]; {
			case r.Flags&message.Historical != 0:
			case known != nil:
				*known = last{m.ID, m.Received, r}
			case g.sees(r.Series.Name):
				readings[r.Series.Name] = &last{m.ID, m.Received, r}
			}
		}
	}
	for _, name := range sortedKeys(readings) {
		r := readings[name]
		if err := cmp.Or(ctx.Err(), g.addMessage(&message.Message{ID: r.id, Received: r.received, Readings: []message.Reading{r.reading}}, rdf.Term{}, graphs...)); err != nil {
			return err
		}
	}
	for _, source := range sortedKeys(plain) {
		if err := g.add(plain[source].ID.String(), rdf.Term{}, plain[source].Quads, graphs...); err != nil {
			return err
		}
	}
	return nil
}

// addPeriod adds the readings of a period, and the plain messages received in it.
func (g *gathering) addPeriod(ctx context.Context, l *store.Log, p Period, window rdf.Term) (err error) {
	from := l.First()
	if !p.From.IsZero() {
		if from, err = l.OffsetAt(p.From.Add(-periodSlack)); err != nil {
			return err
		}
	}
	for m, err := range l.Messages(from) {
		if err = cmp.Or(err, ctx.Err()); err != nil || !p.To.IsZero() && time.Unix(0, m.Received).After(p.To.Add(periodSlack)) {
			return err
		}
		chosen := message.Message{ID: m.ID, Received: m.Received}
		if p.Has(m.Received) && len(g.Tags) == 0 {
			chosen.Quads = m.Quads
		}
		for _, r := range m.Readings {
			if (p.Received && p.Has(m.Received) || !p.Received && p.Has(r.Time)) && g.sees(r.Series.Name) {
				chosen.Readings = append(chosen.Readings, r)
			}
		}
		if len(chosen.Quads)+len(chosen.Readings) > 0 {
			if err := g.addMessage(&chosen, window, rdf.Term{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// addWindows fills the windows of a continuous query once, as they would be at the
// end of the question's period.
func (g *gathering) addWindows(ctx context.Context, windows []sparql.Window) error {
	end := g.Period.To
	for _, w := range windows {
		iri := w.Stream.Value()
		logs, err := g.find(iri[strings.LastIndexAny(iri, ":/#")+1:])
		if err != nil {
			return &rdf.SyntaxError{Line: w.Line, Column: w.Column, Message: err.Error()}
		}
		for _, l := range logs {
			if err := g.addPeriod(ctx, l, Period{From: end.Add(-w.Range), To: end}, w.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *gathering) addDocuments(ctx context.Context) error {
	quads := make([]rdf.Quad, 0, 1024)
	for _, name := range sortedKeys(g.documents) {
		for number, err := 0, error(nil); !errors.Is(err, io.EOF); {
			var q rdf.Quad
			switch q, err = g.documents[name].ReadQuad(); {
			case err == nil:
				if quads = append(quads, q); len(quads) < cap(quads) {
					continue
				}
			case !errors.Is(err, rdf.ErrEndOfMessage) && !errors.Is(err, io.EOF):
				return errors.New(name + ": " + err.Error()) // It is not a mistake in the query.
			}
			if err := cmp.Or(ctx.Err(), g.add(name+"#"+strconv.Itoa(number), rdf.Term{}, quads, rdf.Term{})); err != nil {
				return err
			}
			if quads = quads[:0]; err != nil {
				number++
			}
		}
	}
	return nil
}

// addContext describes each tag that has been seen, and the rest of the table.
func (g *gathering) addContext(ctx context.Context, graphs []rdf.Term) error {
	if g.plan != nil {
		for d := range g.plan.Mapping.Definitions() {
			if g.series[d.Name] == nil && g.sees(d.Name) {
				g.series[d.Name] = g.plan.Mapping.Sample(mapping.Tag{Source: d.Source, Address: d.Address, Member: d.Member}, nil).Series
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
	}
	// Many tags say the same of their asset, property and unit.
	shared := map[rdf.Quad]bool{}
	for i, name := range sortedKeys(g.series) {
		s := g.series[name]
		if len(shared) > maxSharedQuads {
			clear(shared)
		}
		g.scratch = s.AppendContext(g.scratch[:0], i)
		sensor := s.Sensor()
		fresh := slices.DeleteFunc(g.scratch, func(q rdf.Quad) bool {
			if q.Subject.Value() == sensor {
				return false
			}
			known := shared[q]
			shared[q] = true
			return known
		})
		if err := cmp.Or(ctx.Err(), g.add("context", rdf.Term{}, fresh, graphs...)); err != nil {
			return err
		}
	}
	return nil
}
