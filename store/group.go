package store

import (
	"slices"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/store/internal/segment"
)

// These keep a frame within what a reader accepts. They bound estimated sizes.
const (
	maxEntrySize = 24 << 20
	maxGroupSize = 3 << 20 // unless it is one entry
)

// pending is what waits for a commit.
type pending struct {
	groups  []*group
	durable []func()
	size    int64 // estimated
}

func (p *pending) isEmpty() bool { return len(p.groups) == 0 && len(p.durable) == 0 }

// group is entries of one log that become one frame.
type group struct {
	log      *Log
	messages []message.Message
	readings []message.Reading // that the messages point into
	note     []byte
	size     int64 // estimated
}

// groupFor returns the pending group that an entry joins. The caller holds mu.
func (l *Log) groupFor(size int64) *group {
	if l.filling == nil || l.filling.size+size > maxGroupSize {
		if last := len(l.spares) - 1; last >= 0 {
			l.filling, l.spares = l.spares[last], l.spares[:last]
		} else {
			l.filling = &group{log: l, readings: make([]message.Reading, 0, l.lastReadings)}
		}
		l.store.pending.groups = append(l.store.pending.groups, l.filling)
	}
	return l.filling
}

func (g *group) add(e Entry, size int64) {
	for _, m := range e.Messages {
		from := len(g.readings)
		g.readings = append(g.readings, m.Readings...)
		m.Readings, m.Quads = g.readings[from:], slices.Clone(m.Quads)
		for i := range m.Readings {
			if r := &m.Readings[i]; r.Extra != nil {
				r.Extra = slices.Clone(r.Extra)
			}
		}
		g.messages = append(g.messages, m)
	}
	g.note, g.size = append(g.note, e.Note...), g.size+size
}

// recycle keeps a written group's buffers for its log's next one.
func (s *Store) recycle(g *group) {
	readings := len(g.readings)
	clear(g.messages)
	clear(g.readings)
	*g = group{log: g.log, messages: g.messages[:0], readings: g.readings[:0]}
	s.mu.Lock()
	defer s.mu.Unlock()
	if g.log.lastReadings = readings; len(g.log.spares) < 2 { // One fills while another is written.
		g.log.spares = append(g.log.spares, g)
	}
}

// estimate returns about the memory that a message takes, which is more than
// its share of a frame.
func estimate(m *message.Message) int64 {
	// Few frames define a tag, but a device that names its own could overfill those.
	const row, ordinaryTag = 64, 1024
	size := row * int64(1+len(m.Readings)+len(m.Quads))
	for i := range m.Readings {
		r := &m.Readings[i]
		size += int64(len(r.Value.Text())) + int64(max(r.Series.Size()-ordinaryTag, 0))
		for _, term := range r.Extra {
			size += termSize(term, 0)
		}
	}
	for _, q := range m.Quads {
		size += termSize(q.Subject, 0) + termSize(q.Predicate, 0) + termSize(q.Object, 0) + termSize(q.Graph, 0)
	}
	return size
}

// termSize counts a term that is nested too deep to be read back as too large.
func termSize(t rdf.Term, depth int) int64 {
	switch {
	case t.Kind() != rdf.KindTriple:
		return int64(8 + len(t.Value()) + len(t.Datatype()) + len(t.Language()))
	case depth == segment.MaxTermDepth:
		return maxEntrySize
	}
	inner := t.Triple()
	return termSize(inner.Subject, depth+1) + termSize(inner.Predicate, depth+1) + termSize(inner.Object, depth+1)
}
