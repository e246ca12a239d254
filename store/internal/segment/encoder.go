package segment

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

// A definition is written with the first two frames that use it, and once more
// this far on, so that one bad spot on the disk does not take every copy and
// with them all the frames that follow.
const (
	copies        = 3
	lastCopyAfter = 8 << 10
)

// Encoder turns commits into the bytes of one segment.
type Encoder struct {
	header       Header
	site, stream string
	pool         *Pool
	size         int64  // of all that it has returned
	next         uint64 // the offset of the next message
	frame        uint64 // counts frames, from 1

	origin    definition
	sources   map[string]*definition
	templates map[*message.Template]*definition
	series    map[*message.Series]*seriesDefinition
	latest    *seriesDefinition
	written   []*definition // in this frame

	columns                          [columnCount]columnWriter
	definitions, body, rest, scratch []byte
}

// definition is what the segment holds of something that frames refer to.
type definition struct {
	number int64
	copies int
	frame  uint64 // that holds the latest copy
	end    int64  // of that frame
}

type seriesDefinition struct {
	definition
	of   *message.Series
	last history
	// next followed it last time. Tags repeat their order, so that usually spares a look-up.
	next *seriesDefinition
}

// NewEncoder starts a segment.
func NewEncoder(h Header, site, stream string, pool *Pool) *Encoder {
	return &Encoder{
		header: h, site: site, stream: stream, pool: pool, next: h.Base,
		sources:   map[string]*definition{},
		templates: map[*message.Template]*definition{},
		series:    map[*message.Series]*seriesDefinition{},
	}
}

// Append appends a frame, after the header if it is the first. The messages get
// the next offsets, whatever their IDs say. All that it returns must be written,
// or else the Encoder given up.
func (e *Encoder) Append(b []byte, messages []message.Message, note []byte) []byte {
	start := len(b)
	if e.frame++; e.frame == 1 {
		b = e.header.append(b)
	}
	e.definitions, e.written = e.definitions[:0], e.written[:0]
	if e.due(&e.origin) {
		e.define(defOrigin, &e.origin, appendText(appendText(nil, e.site), e.stream))
	}
	e.encodeBody(messages, note)

	e.rest = binary.AppendUvarint(e.rest[:0], e.next-e.header.Base)
	e.rest = binary.AppendUvarint(e.rest, uint64(len(messages)))
	e.rest = appendBlock(e.rest, e.definitions, &e.scratch)
	e.rest = appendBlock(e.rest, e.body, &e.scratch)
	crcAt := len(b) + len(marker)
	b = appendText(append(b, marker+"crc!"...), e.rest)
	binary.LittleEndian.PutUint32(b[crcAt:], crc32.Update(e.header.seed(), castagnoli, b[crcAt+4:]))

	e.next += uint64(len(messages))
	e.size += int64(len(b) - start)
	for _, d := range e.written {
		d.end = e.size
	}
	return b
}

func (e *Encoder) due(d *definition) bool {
	return d.copies < copies && d.frame != e.frame && (d.copies < copies-1 || e.size >= d.end+lastCopyAfter)
}

func (e *Encoder) define(kind uint64, d *definition, content []byte) {
	e.definitions = binary.AppendUvarint(e.definitions, kind)
	e.definitions = binary.AppendUvarint(e.definitions, uint64(d.number))
	e.definitions = appendText(e.definitions, content)
	d.copies, d.frame = d.copies+1, e.frame
	e.written = append(e.written, d)
}

// numbered returns a key's definition, and gives a new key the next number.
func numbered[K comparable](table map[K]*definition, key K) *definition {
	d := table[key]
	if d == nil {
		d = &definition{number: int64(len(table))}
		table[key] = d
	}
	return d
}

func (e *Encoder) useSource(name string) int64 {
	d := numbered(e.sources, name)
	if e.due(d) {
		e.define(defSource, d, []byte(name))
	}
	return d.number
}

func (e *Encoder) useSeries(s *message.Series) *seriesDefinition {
	var d *seriesDefinition
	if before := e.latest; before != nil && before.next != nil && before.next.of == s {
		d = before.next
	} else if d = e.lookUp(s); before != nil {
		before.next = d
	}
	e.latest = d
	if e.due(&d.definition) {
		template := numbered(e.templates, s.Template())
		if e.due(template) {
			e.define(defTemplate, template, appendTemplate(nil, s.Template()))
		}
		e.scratch = appendTag(binary.AppendUvarint(e.scratch[:0], uint64(template.number)), &s.Tag)
		e.define(defSeries, &d.definition, e.scratch)
	}
	return d
}

func (e *Encoder) lookUp(s *message.Series) *seriesDefinition {
	d := e.series[s]
	if d == nil {
		d = &seriesDefinition{definition: definition{number: int64(len(e.series))}, of: s}
		e.series[s] = d
		e.pool.share(s)
	}
	return d
}

// row holds the previous row's values, from which the next are predicted.
type row struct {
	source, received, readings int64
	series, time, form         int64
	state, span                int64
}

func (e *Encoder) encodeBody(messages []message.Message, note []byte) {
	c := &e.columns
	for i := range c {
		c[i] = columnWriter{data: c[i].data[:0]}
	}
	receivedUnit, timeUnit := 0, 0
	for i := range messages {
		receivedUnit = refine(receivedUnit, messages[i].Received)
		for j := range messages[i].Readings {
			timeUnit = refine(timeUnit, messages[i].Readings[j].Time)
		}
	}
	c[colUnits].add(int64(receivedUnit + len(timeUnits)*timeUnit))
	c[colNote].data = append(c[colNote].data, note...)

	last := row{series: -1}
	for i := range messages {
		m := &messages[i]
		c[colSource].addChange(&last.source, e.useSource(m.Source))
		c[colReceived].addChange(&last.received, m.Received/timeUnits[receivedUnit])
		c[colReadings].addChange(&last.readings, int64(len(m.Readings)))
		c[colQuads].add(int64(len(m.Quads)))
		for j := range m.Readings {
			e.encodeReading(&m.Readings[j], &last, m.Received, timeUnits[timeUnit])
		}
		for _, q := range m.Quads {
			terms := &c[colTerms].data
			*terms = appendTerm(appendTerm(appendTerm(appendTerm(*terms, q.Subject), q.Predicate), q.Object), q.Graph)
		}
	}
	e.body = e.body[:0]
	for number := range c {
		if data := c[number].data; len(data) > 0 {
			e.body = appendText(binary.AppendUvarint(e.body, uint64(number)), data)
		}
	}
}

func (e *Encoder) encodeReading(r *message.Reading, last *row, received, unit int64) {
	c := &e.columns
	series := e.useSeries(r.Series)
	last.series++
	c[colSeries].addChange(&last.series, series.number)
	c[colState].addChange(&last.state, int64(r.Flags)<<2|int64(r.Quality&3))
	c[colStatus].add(int64(r.Status))
	c[colSpan].addChange(&last.span, r.Span)
	if r.Flags&message.OnReceipt != 0 {
		c[colTime].add(r.Time/unit - received/unit)
	} else {
		c[colTime].addChange(&last.time, r.Time/unit)
	}

	previous := series.last.predict(e.frame, last.form)
	value := encodeValue(r.Value, previous.form)
	c[colForm].add(value.form - previous.form)
	c[colNumber].add(value.number - previous.base(value.form))
	series.last, last.form = history{value, e.frame}, value.form
	switch text := &c[colText].data; r.Value.Kind() {
	case tag.KindString, tag.KindBytes:
		*text = appendText(*text, r.Value.Text())
	case tag.KindTime:
		*text = binary.AppendUvarint(*text, uint64(r.Value.Time().Nanosecond()))
	}

	_, _, extras := r.Series.Template().Definition()
	for i := range extras {
		if terms := &c[colTerms].data; i < len(r.Extra) {
			*terms = appendTerm(*terms, r.Extra[i])
		} else {
			*terms = append(*terms, termNone)
		}
	}
}
