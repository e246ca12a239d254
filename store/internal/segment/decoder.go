package segment

import (
	"bytes"
	"errors"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

// ErrUndefined means that a frame refers to a definition that no frame so far
// has given. A later frame may hold a copy.
var ErrUndefined = errors.New("a definition that the frame needs is damaged")

// Decoder turns the frames of one segment back into messages.
type Decoder struct {
	// Room may be nil.
	Room *Room

	epoch uint64
	pool  *Pool
	frame uint64 // counts decoded frames, from 1

	// definitions are kept as bytes until they are used.
	definitions [defKinds]map[int64][]byte
	series      map[int64]*knownSeries
	latest      *knownSeries
	scratch     []byte
}

type knownSeries struct {
	*message.Series
	number int64
	extras int
	last   history
	next   *knownSeries // as in seriesDefinition
}

// NewDecoder returns a decoder that knows no definitions yet.
func NewDecoder(h Header, pool *Pool) *Decoder {
	d := &Decoder{epoch: h.Epoch, pool: pool, series: map[int64]*knownSeries{}}
	for kind := range d.definitions {
		d.definitions[kind] = map[int64][]byte{}
	}
	return d
}

// Learn takes note of a frame's definitions. It must see every frame up to one
// that is decoded. Definitions that cannot be read are simply missing.
func (d *Decoder) Learn(f Frame) {
	data, _ := f.definitions.open(&d.scratch)
	for in := (input{rest: data}); len(in.rest) > 0; {
		kind, number, content := in.uint(), int64(in.uint()), in.bytes()
		if !in.bad && kind < defKinds && (kind != defSeries || d.series[number] == nil) {
			d.definitions[kind][number] = bytes.Clone(content)
		}
	}
}

// Origin returns what the IDs of the segment's messages have in common, once a
// frame has told it.
func (d *Decoder) Origin() (message.ID, bool) {
	in := input{rest: d.definitions[defOrigin][0]}
	id := message.ID{Site: in.text(), Stream: in.text(), Epoch: d.epoch}
	return id, !in.bad
}

func (d *Decoder) seriesOf(number int64) (_ *knownSeries, err error) {
	before := d.latest
	if before != nil && before.next != nil && before.next.number == number {
		d.latest = before.next
	} else if d.latest, err = d.lookUp(number); before != nil {
		before.next = d.latest
	}
	return d.latest, err
}

func (d *Decoder) lookUp(number int64) (*knownSeries, error) {
	if s := d.series[number]; s != nil {
		return s, nil
	}
	in := input{rest: d.definitions[defSeries][number]}
	content, ok := d.definitions[defTemplate][int64(in.uint())]
	if in.bad || !ok {
		return nil, ErrUndefined
	}
	template, err := d.pool.template(content)
	if err != nil {
		return nil, err
	}
	series := d.pool.seriesOf(template, in.rest)
	if series == nil {
		return nil, ErrUndefined
	}
	_, _, extras := template.Definition()
	s := &knownSeries{Series: series, number: number, extras: len(extras)}
	d.series[number] = s
	delete(d.definitions[defSeries], number)
	return s, nil
}

// body is a frame's columns, as they are being read.
type body struct {
	columns                [columnCount]columnReader
	receivedUnit, timeUnit int64
	last                   row
	terms                  int64 // so far
}

// expectTerms reports whether the frame can hold n more terms.
func (b *body) expectTerms(n int64) bool {
	b.terms += n
	return n <= int64(len(b.columns[colTerms].rest)) && b.terms <= maxTerms
}

// Decode returns a frame's messages and note, which the caller may keep.
func (d *Decoder) Decode(f Frame) (messages []message.Message, note []byte, err error) {
	id, ok := d.Origin()
	if !ok {
		return nil, nil, ErrUndefined
	}
	b, err := d.openBody(f)
	if err != nil {
		return nil, nil, err
	}
	readings, err := b.allocateReadings(f.Count, d.Room)
	if err != nil {
		return nil, nil, err
	}
	d.frame++
	c := &b.columns
	messages = make([]message.Message, f.Count)
	source := ""
	for i := range messages {
		name, ok := d.definitions[defSource][c[colSource].nextChange(&b.last.source)]
		if !ok {
			return nil, nil, ErrUndefined
		}
		if string(name) != source {
			source = string(name)
		}
		id.Offset = f.First + uint64(i)
		m := &messages[i]
		m.ID, m.Source, m.Received = id, source, c[colReceived].nextChange(&b.last.received)*b.receivedUnit
		if n := c[colReadings].nextChange(&b.last.readings); n > 0 {
			m.Readings, readings = readings[:n:n], readings[n:]
		}
		if err := d.decodeContent(b, m); err != nil {
			return nil, nil, err
		}
	}
	for i := range c {
		if c[i].bad {
			return nil, nil, errMalformed
		}
	}
	return messages, bytes.Clone(c[colNote].rest), nil
}

func (d *Decoder) openBody(f Frame) (*body, error) {
	data, err := f.body.open(&d.scratch)
	if err != nil {
		return nil, err
	}
	b := &body{last: row{series: -1}}
	in := input{rest: data}
	for len(in.rest) > 0 {
		if number, content := in.uint(), in.bytes(); number < columnCount {
			b.columns[number].rest = content
		}
	}
	units := uint64(b.columns[colUnits].next())
	const n = uint64(len(timeUnits))
	if in.bad || units >= n*n {
		return nil, errMalformed
	}
	b.receivedUnit, b.timeUnit = timeUnits[units%n], timeUnits[units/n]
	return b, nil
}

// allocateReadings makes room for the readings of all messages at once.
func (b *body) allocateReadings(messages uint64, room *Room) ([]message.Reading, error) {
	counts := b.columns[colReadings]
	var n, total int64
	for range messages {
		if total += counts.nextChange(&n); n < 0 || n > maxRows || total > maxRows {
			return nil, errMalformed
		}
	}
	return room.take(int(total)), nil
}

func (d *Decoder) decodeContent(b *body, m *message.Message) error {
	for i := range m.Readings {
		m.Readings[i].Index = uint16(i)
		if err := d.decodeReading(b, &m.Readings[i], m.Received); err != nil {
			return err
		}
	}
	terms := &b.columns[colTerms].input
	quads := b.columns[colQuads].next()
	if quads < 0 || quads > maxTerms || !b.expectTerms(4*quads) {
		return errMalformed
	}
	for range quads {
		m.Quads = append(m.Quads, rdf.Quad{Subject: terms.term(0), Predicate: terms.term(0), Object: terms.term(0), Graph: terms.term(0)})
	}
	return nil
}

func (d *Decoder) decodeReading(b *body, r *message.Reading, received int64) error {
	c, last := &b.columns, &b.last
	last.series++
	series, err := d.seriesOf(c[colSeries].nextChange(&last.series))
	if err != nil {
		return err
	}
	state := c[colState].nextChange(&last.state)
	r.Series, r.Flags, r.Quality = series.Series, message.Flags(state>>2), tag.Quality(state&3)
	r.Status, r.Span = uint32(c[colStatus].next()), c[colSpan].nextChange(&last.span)
	if r.Flags&message.OnReceipt != 0 {
		r.Time = (received/b.timeUnit + c[colTime].next()) * b.timeUnit
	} else {
		r.Time = c[colTime].nextChange(&last.time) * b.timeUnit
	}

	previous := series.last.predict(d.frame, last.form)
	value := stored{form: previous.form + c[colForm].next()}
	value.number = previous.base(value.form) + c[colNumber].next()
	series.last, last.form = history{value, d.frame}, value.form
	r.Value = value.decode(&c[colText].input)

	if series.extras > 0 {
		if !b.expectTerms(int64(series.extras)) {
			return errMalformed
		}
		r.Extra = make([]rdf.Term, series.extras)
		for i := range r.Extra {
			r.Extra[i] = c[colTerms].term(0)
		}
	}
	return nil
}
