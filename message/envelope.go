package message

import (
	"time"

	"github.com/taglift/taglift/rdf"
)

// TimestampPath is the property that gives an enveloped message its time.
const TimestampPath = "http://www.w3.org/ns/prov#generatedAtTime"

const (
	messageClass = Namespace + "Message"
	hasPart      = "http://purl.org/dc/terms/hasPart"
)

// Envelope returns a message's quads with those of the default graph moved to
// the graph named id, which must be an IRI. The default graph then describes
// the message: its type, its time unless that is zero, and any named graphs of
// its own, which stay as they are because graphs do not nest.
func Envelope(quads []rdf.Quad, id string, at time.Time) []rdf.Quad {
	name := rdf.IRI(id)
	wrapped := make([]rdf.Quad, 0, len(quads)+2)
	describe := func(predicate string, object rdf.Term) {
		wrapped = append(wrapped, rdf.Quad{Subject: name, Predicate: rdf.IRI(predicate), Object: object})
	}
	describe(rdf.RDFType, rdf.IRI(messageClass))
	if !at.IsZero() {
		describe(TimestampPath, rdf.Literal(at.UTC().Format(time.RFC3339Nano), rdf.XSDDateTime))
	}
	seen := map[rdf.Term]bool{}
	for _, q := range quads {
		if !q.Graph.IsZero() && !seen[q.Graph] {
			seen[q.Graph] = true
			describe(hasPart, q.Graph)
		}
	}
	for _, q := range quads {
		if q.Graph.IsZero() {
			q.Graph = name
		}
		wrapped = append(wrapped, q)
	}
	return wrapped
}

// Wrapping says how messages are changed on their way out. The zero value
// leaves them alone.
type Wrapping struct {
	Skolemize bool `yaml:"skolemize"`
	Envelope  bool `yaml:"envelope"`
}

// Apply returns m if there is nothing to change, and otherwise a message of
// plain quads with its ID. An envelope has the time of receipt; that of a
// context has none, so that it is the same whenever it is sent.
func (w Wrapping) Apply(m *Message) *Message {
	if !w.Envelope && (!w.Skolemize || !m.mayHaveBlanks()) {
		return m
	}
	wrapped := &Message{ID: m.ID, Source: m.Source, Received: m.Received, Quads: m.Expand(), prefixes: m.prefixes}
	if len(m.Readings) > 0 {
		wrapped.prefixes = m.Readings[0].Series.template.prefixes
	}
	id := m.ID.String()
	if w.Skolemize {
		wrapped.Quads = Skolemize(wrapped.Quads, id)
	}
	if w.Envelope {
		var at time.Time
		if !m.ID.IsContext() {
			at = time.Unix(0, m.Received)
		}
		wrapped.Quads = Envelope(wrapped.Quads, id, at)
	}
	return wrapped
}

func (m *Message) mayHaveBlanks() bool {
	for i := range m.Readings {
		if r := &m.Readings[i]; len(r.Series.template.blanks)+len(r.Extra)+len(r.Series.Own) > 0 {
			return true
		}
	}
	return len(m.Quads) > 0
}
