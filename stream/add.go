package stream

import (
	"slices"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/tag"
)

// Add takes the next message, and yields all that it brings about.
func (e *Engine) Add(m *message.Message) {
	isGap, ofSource := gapIn(m)
	if ofSource && e.definition.window != nil && e.graphs == nil {
		for _, t := range e.tags {
			if t.tag.Source == m.Source {
				e.interrupt(t)
			}
		}
	}
	// A dead letter that is retried keeps its old time of receipt.
	if len(m.Readings) == 0 || m.Readings[0].Flags&message.Historical == 0 || !e.clock.IsSetBack(m.Received) {
		e.Tick(m.Received)
	}
	if e.received = m.Received; e.graphs != nil {
		e.addGraph(m, isGap)
		return
	} else if isGap && e.runner == nil {
		e.passGap(m)
	}
	weights := e.weigh(m)
	for i := range m.Readings {
		r := &m.Readings[i]
		t := e.lookUp(r.Series)
		if t == nil {
			continue
		}
		check := r.Check()
		if t.rule != nil {
			e.checked = *r
			if failed := t.rule.Apply(&t.state, &e.checked, e.clock.Now); failed != "" {
				r, check = &e.checked, failed
			}
			if t.state.SilentAt != 0 {
				e.silences.Wake(t.id, t.state.SilentAt)
			}
		}
		if e.event = (timeline.Event{Weight: 1}); weights != nil {
			e.event.Weight = weights[i]
		}
		if e.definition.Pattern != nil {
			e.event.Observation = m.Observation(i)
		}
		e.take(t, m, r, check)
	}
}

// gapIn reports whether a message is a gap, and whether of its whole source. A
// gap of one part comes with Stale or Uncertain readings of that part's tags.
func gapIn(m *message.Message) (isGap, ofSource bool) {
	isGap = m.IsGap()
	return isGap, isGap && !slices.ContainsFunc(m.Quads, func(q rdf.Quad) bool { return q.Predicate == rdf.IRI(message.Namespace+"address") })
}

// passGap lets those who read a selection know that something may be missing.
func (e *Engine) passGap(m *message.Message) {
	routes := []string{""}
	for i := range e.definition.Route {
		if to := e.definition.Route[i].To; !slices.Contains(routes, to) {
			routes = append(routes, to)
		}
	}
	for _, to := range routes {
		e.pass(nil, Copy{From: m, Route: to})
	}
}

func (e *Engine) pass(of *message.Tag, c Copy) {
	e.copy = c
	e.result = Result{Of: of, Copy: &e.copy, Received: e.received}
	e.yield(&e.result)
}

func (e *Engine) markSilent(t *known) {
	t.state.SilentAt, t.state.Level = 0, timeline.Value{}
	e.checked = message.Reading{Series: t.series, Time: e.received, Quality: tag.Stale, Flags: message.OnReceipt}
	e.take(t, nil, &e.checked, "silent")
}

func (e *Engine) passes(f *filter, t *known, r *message.Reading, check string) bool {
	passes, err := f.passes(e.machine, t.tag, r, check)
	if err != nil {
		e.failf("%s: %w", t.tag.Name, err)
	}
	return passes
}

// take hands a checked reading on. e.event has what depends on its place in m.
func (e *Engine) take(t *known, m *message.Message, r *message.Reading, check string) {
	d := e.definition
	switch {
	case e.runner != nil && r.Quality == tag.Stale:
		e.interrupt(t) // Its time is the gateway's, and says nothing of the device's clock.
	case !e.passes(&d.filter, t, r, check):
	case e.runner == nil:
		c := Copy{From: m, Reading: r, Check: check}
		for i := range d.Route {
			if t.routes[i] && e.passes(&d.Route[i].filter, t, r, check) {
				c.Route = d.Route[i].To
				break
			}
		}
		e.pass(t.tag, c)
	case t.group >= 0:
		event := &e.event
		e.seq++
		event.Tag, event.Seq, event.Value, event.Quality = t.id, e.seq, timeline.Value{Value: r.Value}, r.Quality
		event.AfterGap, t.discarded = t.discarded, false
		if d.Time == "processing" {
			event.At, event.OnReceipt = e.clock.Shown(e.clock.Now), true
		} else {
			event.At, event.Span = e.timeOf(r), r.Span
			event.OnReceipt, event.Historical = r.Flags&message.OnReceipt != 0, r.Flags&message.Historical != 0
		}
		if (d.window == nil || d.window.Covers(event.At)) && !e.runner.Add(t.group, event) {
			e.counts.Late++
			e.pass(t.tag, Copy{From: m, Reading: r, Check: check, Late: true})
		}
	}
}

func (e *Engine) timeOf(r *message.Reading) int64 {
	if r.Span > 0 && e.definition.window != nil {
		return timeline.Minus(r.Time, 1) // An aggregate's time is the first instant after its window.
	}
	return r.Time
}

func (e *Engine) interrupt(t *known) {
	if t.group >= 0 {
		e.seq++
		e.event = timeline.Event{Tag: t.id, Seq: e.seq, Quality: tag.Stale}
		e.runner.Interrupt(t.group, &e.event)
	}
}

// weigh returns how much of a window of messages or triples each reading fills.
// A group's last reading in time bears it all, so no window ends before that.
func (e *Engine) weigh(m *message.Message) []int64 {
	w := e.definition.window
	if w == nil || w.Of != "messages" && w.Of != "triples" {
		return nil
	}
	weights, lasts := make([]int64, len(m.Readings)), map[int]int{}
	for i := range m.Readings {
		r := &m.Readings[i]
		t := e.lookUp(r.Series)
		if t == nil || r.Quality == tag.Stale {
			continue
		}
		if passes, _ := e.definition.passes(e.machine, t.tag, r, r.Check()); !passes {
			continue
		}
		last, seen := lasts[t.group]
		weight := int64(1)
		if w.Of == "triples" {
			if weight = int64(r.Triples()); seen {
				weight += weights[last]
			}
		}
		if !seen {
			last = i
		} else if r.Time >= m.Readings[last].Time || e.definition.Time == "processing" {
			weights[last], last = 0, i
		}
		weights[last], lasts[t.group] = weight, last
	}
	return weights
}
