package message

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/turtle"
	"github.com/taglift/taglift/tag"
)

// maxPlans bounds a Renderer's cache. Each segment read has its own templates.
const maxPlans = 256

// Renderer writes messages in one format. It is not safe for concurrent use.
type Renderer struct {
	format Format
	syntax syntax
	plans  map[planKey]*plan
	json   *jsonRenderer  // nil for another format
	jelly  *jellyRenderer // likewise

	// What the last reading used, as the next is likely to use it too.
	key       planKey
	plan      *plan
	time      int64
	timeText  []byte
	stamp     int64
	stampText []byte // its digits
	unit      string
	unitText  []byte

	declared             []rdf.Prefix // in the document so far
	lexical, observation []byte       // of the current reading
	entry                []byte       // a message before it has its label
}

// NewRenderer returns a renderer for one format.
func NewRenderer(f Format) *Renderer {
	r := &Renderer{format: f, syntax: syntaxes[f], plans: map[planKey]*plan{}, timeText: appendTime(nil, 0), stampText: []byte("0")}
	switch f {
	case JSONLD, NDJSONLD:
		r.json = new(jsonRenderer)
	case Jelly:
		r.jelly = newJellyRenderer()
	}
	return r
}

// AppendDocument appends one message as a plain RDF document. It fails, and
// appends nothing, only for quads that the format cannot hold.
func (r *Renderer) AppendDocument(b []byte, m *Message) ([]byte, error) {
	r.forget()
	return r.appendMessage(b, m)
}

// StartLog appends the start of an RDF Message Log, which may be nothing.
func (r *Renderer) StartLog(b []byte) []byte {
	if r.forget(); !r.format.HasComments() {
		return b
	}
	return append(b, `VERSION "`+rdf.Version12Messages+"\"\n"...)
}

// AppendToLog appends a message and its delimiter, which may go anywhere in any
// log that starts with StartLog. It fails as AppendDocument does.
func (r *Renderer) AppendToLog(b []byte, m *Message) ([]byte, error) {
	r.forget()
	return r.appendEntry(b, m)
}

// ContinueLog appends a message with its ID to a log that holds all that the
// renderer has given since StartLog. Jelly is then much smaller than from
// AppendToLog. It fails as AppendDocument does.
func (r *Renderer) ContinueLog(b []byte, m *Message) (_ []byte, err error) {
	if r.entry, err = r.appendEntry(r.entry[:0], m); err != nil {
		return b, err
	}
	return r.format.AppendLabelled(b, r.entry, m.ID.String()), nil
}

// forget has the next message rely on none before it.
func (r *Renderer) forget() {
	if r.jelly != nil {
		r.jelly.encoder.Reset()
	}
}

func (r *Renderer) appendEntry(b []byte, m *Message) ([]byte, error) {
	b, err := r.appendMessage(b, m)
	if err == nil && r.format.HasComments() {
		b = append(b, "MESSAGE\n"...)
	}
	return b, err
}

func (r *Renderer) appendMessage(b []byte, m *Message) ([]byte, error) {
	done := false
	switch {
	case r.format.HasComments():
		return r.appendText(b, m)
	case len(m.Quads) > 0:
	case r.json != nil:
		b, done = r.json.appendReadings(b, m)
	default:
		b, done = r.jelly.appendReadings(b, m)
	}
	if done {
		return b, nil
	}
	r.forget()
	out := bytes.NewBuffer(b)
	if err := r.syntax.newWriter(out, rdf.Options{Version: rdf.Version12Messages}).WriteMessage(m.Expand()); err != nil {
		return b, err
	}
	return out.Bytes(), nil
}

// appendText writes the formats of Turtle's family.
func (r *Renderer) appendText(b []byte, m *Message) ([]byte, error) {
	if len(m.Quads) > 0 {
		out := bytes.NewBuffer(b)
		if err := r.syntax.newWriter(out, rdf.Options{Prefixes: usedPrefixes(m)}).WriteMessage(m.Quads); err != nil {
			return b, err
		}
		b = out.Bytes()
	}
	r.declared = r.declared[:0]
	for i := range m.Readings {
		reading := &m.Readings[i]
		template := reading.Series.template
		if key := (planKey{template, template.boundBy(reading)}); key != r.key || i == 0 {
			b = r.usePlan(b, key)
		}
		b = r.appendReading(b, m, i)
	}
	return b, nil
}

// usedPrefixes returns those of a context's prefixes that shorten something.
func usedPrefixes(m *Message) []rdf.Prefix {
	p := planner{offered: m.prefixes}
	for i := 0; len(m.prefixes) > 0 && i < len(m.Quads); i++ {
		if q := m.Quads[i]; q.Predicate != rdf.IRI(rdf.RDFType) {
			p.declare(q.Predicate.Value())
		}
		if o := m.Quads[i].Object; o.Kind() == rdf.KindIRI {
			p.declare(o.Value())
		}
	}
	return p.prefixes
}

// usePlan switches to a plan, and appends the prefixes that it still needs.
func (r *Renderer) usePlan(b []byte, key planKey) []byte {
	if key != r.key {
		r.unit = ""
		if r.key, r.plan = key, r.plans[key]; r.plan == nil {
			if len(r.plans) == maxPlans {
				clear(r.plans)
			}
			r.plan = newPlan(key, r.syntax.terse)
			r.plans[key] = r.plan
		}
	}
	for _, prefix := range r.plan.prefixes {
		if slices.Contains(r.declared, prefix) {
			continue
		}
		r.declared = redeclare(r.declared, prefix)
		b = append(append(b, "@prefix "...), prefix.Name...)
		b = append(append(append(b, ": <"...), prefix.IRI...), "> .\n"...)
	}
	return b
}

func (r *Renderer) appendReading(b []byte, m *Message, i int) []byte {
	reading := &m.Readings[i]
	r.lexical = reading.Value.Append(r.lexical[:0])
	if reading.Time != r.stamp {
		r.stamp, r.stampText = reading.Time, strconv.AppendInt(r.stampText[:0], reading.Time, 10)
	}
	r.observation = appendStamped(append(r.observation[:0], '<'), &m.ID, reading, r.stampText, r.lexical)
	steps := r.plan.steps
	for j := range steps {
		s := &steps[j]
		b = append(b, s.text...)
		switch s.hole {
		case holeVariable:
			b = r.appendVariable(b, s, m, reading)
		case holeScope:
			b = strconv.AppendInt(b, int64(i), 10)
		}
	}
	return b
}

func (r *Renderer) appendVariable(b []byte, s *step, m *Message, reading *Reading) []byte {
	series := reading.Series
	switch role := s.v.role; role {
	case roleObservation, roleResult, roleInstant, roleInterval, roleBeginning, roleEnd:
		return append(append(append(b, r.observation...), nodeSuffixes[role]...), '>')
	case roleSensor:
		b = append(append(append(b, '<'), series.Base...), "sensor/"...)
		return append(append(b, series.path...), '>')
	case roleUnit:
		if series.Unit != r.unit {
			r.unit, r.unitText = series.Unit, turtle.AppendTerm(r.unitText[:0], rdf.IRI(series.Unit), r.plan.prefixes)
		}
		return append(b, r.unitText...)
	case roleFeature:
		return append(append(append(b, '<'), series.Feature...), '>')
	case roleProperty:
		return append(append(append(b, '<'), series.Property...), '>')
	case roleValue:
		if reading.Value.Kind() == tag.KindString {
			return rdf.AppendQuoted(b, reading.Value.Text())
		}
		return append(append(append(b, '"'), r.lexical...), r.plan.valueTypes[reading.Value.Kind()]...)
	case roleTime, roleTimestamp, roleReceived, roleStart:
		if t := timeOf(role, m, reading); t != r.time {
			r.time, r.timeText = t, appendTime(r.timeText[:0], t)
		}
		return append(append(append(b, '"'), r.timeText...), s.after...)
	case roleQuality:
		if reading.Quality == tag.Good {
			return append(b, "<"+Namespace+"Good>"...)
		}
		return append(append(append(b, "<"+Namespace...), reading.Quality.String()...), '>')
	case roleStatus:
		return append(strconv.AppendUint(append(b, '"'), uint64(reading.Status), 10), s.after...)
	case roleExtra:
		return reading.Extra[s.v.extra].Append(b)
	}
	return series.term(s.v).Append(b)
}
