package payload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/southbound"
)

// Body is a payload as a broker's message, a request or a file carries it.
type Body struct {
	// Address is the topic, subject or path. It starts each reading's address,
	// with any "#" in it written "%23".
	Address string
	Data    []byte // borrowed
	// Omitted is how many bytes were cut from Data for being over MaxPayload.
	Omitted int
	// ContentType, ContentEncoding and ID are the sender's headers, or "".
	ContentType, ContentEncoding, ID string
	// Time is when the broker took it, if the broker says. It stands in for a
	// time that the payload lacks, so that a backlog does not pass for news.
	Time time.Time
}

// SetHeader takes the content type, the encoding or the ID from a header of that
// name, in any case, and ignores any other.
func (b *Body) SetHeader(name, value string) {
	switch {
	case strings.EqualFold(name, broker.HeaderContentType):
		b.ContentType = value
	case strings.EqualFold(name, broker.HeaderContentEncoding):
		b.ContentEncoding = value
	case strings.EqualFold(name, broker.HeaderID):
		b.ID = value
	}
}

// Output is what a Reader needs of a *southbound.Output.
type Output interface {
	Emit(ctx context.Context, e southbound.Event) error
	Reject(ctx context.Context, r southbound.Reject) error
	Count(name string, n int)
}

// Reader turns the bodies of one source into events: readings in the payload
// formats, and quads in those of package message. Only Reread may be called
// beside another method.
type Reader struct {
	decoder    *Decoder
	syntax     *message.Format // the RDF format that the options name, if they do
	automatic  bool            // no option describes the payloads
	binary     bool            // so they may start like compressed ones by chance
	maxPayload int
	probe      bool
	inflater   inflater
	copies     copies

	spare     *Reader // for dead letters
	rereading sync.Mutex
}

// Reader checks the options, and reports all that is wrong through s.Options,
// after which the result is only fit for Check and CheckTag.
func (o Options) Reader(s southbound.Setup) *Reader {
	if s.Options.Has("max_payload") && (o.MaxPayload < 1 || o.MaxPayload > maxInflated) {
		s.Options.Errorf("max_payload", "must be from 1 byte to %s", quantity.Size(maxInflated))
	}
	syntax, automatic := o.syntax(s.Options)
	if syntax != nil {
		o = Options{MaxPayload: o.MaxPayload}
	}
	with := func(d *Decoder) *Reader {
		return &Reader{
			decoder: d, syntax: syntax, automatic: automatic, maxPayload: cmp.Or(o.MaxPayload, 4<<20), probe: s.Probe,
			binary: o.Format == "binary" || o.Format == "protobuf" || s.Options.Has("binary") || s.Options.Has("protobuf"),
		}
	}
	r := with(o.Decoder(s))
	r.spare = with(r.decoder.Clone())
	return r
}

// MaxPayload is the size of the largest body that is read, in bytes.
func (r *Reader) MaxPayload() int { return r.maxPayload }

// Check is like Decoder.Check.
func (r *Reader) Check(pointer string) error {
	if r.syntax != nil {
		return fmt.Errorf("payloads in the format %s are stored as they are, and have no tags", r.syntax)
	}
	return r.decoder.Check(pointer)
}

// CheckTag reports a row of the tag table whose part after "#" could never get a
// value. It returns the part before, for the source to check.
func (r *Reader) CheckTag(t southbound.Tag) (topic string) {
	topic, pointer, hasPointer := strings.Cut(t.Address, "#")
	if hasPointer && pointer == "" {
		t.Errorf("address %q: a bare value's address is the topic alone, without #", t.Address)
	} else if err := r.Check(pointer); err != nil {
		t.Errorf("address %q: %v", t.Address, err)
	}
	if t.Member != "" {
		t.Errorf("member %q: for this source it belongs in the address, as in %s#%s/%s", t.Member, topic, pointer, strings.ReplaceAll(t.Member, ".", "/"))
	}
	return topic
}

// Deliver hands out what a body holds: one event of readings, or one for each
// RDF Message. Each is like e, whose Ack follows the last. If the body cannot be
// read in full, what can be read flows and the whole is a dead letter besides.
// Deliver fails only if out does.
//
// RDF with the same ID and bytes as one of the last 16,384 such bodies is
// acknowledged, counted, and not handed out again.
func (r *Reader) Deliver(ctx context.Context, out Output, b Body, e southbound.Event) error {
	b.Address = strings.ReplaceAll(b.Address, "#", "%23")
	ack := e.Ack
	if e.Ack = nil; r.probe {
		e.Topic, e.Payload = b.Address, b.Data
	}
	_, _, isRDF := r.syntaxOf(b.ContentType)
	var mark digest
	if isRDF && b.ID != "" {
		if mark = digestOf(b); r.copies.has(mark) {
			out.Count("copies", 1)
			return out.Emit(ctx, southbound.Event{Ack: ack})
		}
	}
	var stored int
	var failure error
	problem := r.read(&b, func(read southbound.Event) bool {
		e.Readings, e.Quads, e.Empty = read.Readings, read.Quads, read.Empty
		stored += max(len(e.Readings), 1)
		failure = out.Emit(ctx, e)
		e.Payload = nil // A probe shows it once.
		return failure == nil
	})
	switch {
	case failure != nil:
		return failure
	case problem != nil:
		return out.Reject(ctx, r.reject(b, problem, stored, ack))
	case stored == 0:
		out.Count("empty_payloads", 1)
	case mark != digest{}:
		r.copies.add(mark)
	}
	e.Readings, e.Quads, e.Empty, e.Ack = nil, nil, false, ack
	if stored > 0 {
		e = southbound.Event{Ack: ack}
	}
	return out.Emit(ctx, e)
}

// reject makes a dead letter. Its address ends in "#" and the content type if
// that is what made it RDF, so that Reread takes it for the same.
func (r *Reader) reject(b Body, problem error, stored int, ack func()) southbound.Reject {
	unit := "readings"
	if _, _, isRDF := r.syntaxOf(b.ContentType); isRDF {
		unit = "messages"
	}
	if _, _, named := namedSyntax(b.ContentType); named && unit == "messages" {
		b.Address += "#" + b.ContentType
	}
	if stored > 0 {
		problem = fmt.Errorf("%w; %s stored from it: %d", problem, unit, stored)
	}
	kept := b.Data[:min(len(b.Data), r.maxPayload)]
	return southbound.Reject{Address: b.Address, Payload: kept, Truncated: len(kept) < len(b.Data)+b.Omitted, Reason: problem, Ack: ack}
}

// read yields a body's events, and returns why the rest cannot be read.
func (r *Reader) read(b *Body, yield func(southbound.Event) bool) (err error) {
	if size := len(b.Data) + b.Omitted; size > r.maxPayload {
		return fmt.Errorf("the payload has %d bytes, which is more than max_payload (%s)", size, quantity.Size(int64(r.maxPayload)))
	}
	format, version, isRDF := r.syntaxOf(b.ContentType)
	limit := r.maxPayload
	if isRDF {
		limit = maxInflated
	}
	data, err := r.inflater.inflate(b.Data, b.ContentEncoding, !r.binary, limit)
	switch {
	case err != nil:
		return err
	case isRDF:
		return readRDF(data, format, version, yield)
	case r.binary:
		b.Data = data // A dead letter has no header to say that it is compressed.
	}
	readings, err := r.decoder.Decode(b.Address, data)
	for i := range readings {
		if readings[i].Time.IsZero() {
			readings[i].Time = b.Time
		}
	}
	if len(readings) > 0 {
		yield(southbound.Event{Readings: readings})
	}
	return err
}

// Reread implements southbound.Rereader for a source that embeds the Reader.
func (r *Reader) Reread(address string, payload []byte) (events []southbound.Event, err error) {
	r.rereading.Lock()
	defer r.rereading.Unlock()
	b := Body{Data: payload}
	b.Address, b.ContentType, _ = strings.Cut(address, "#")
	quads := 0
	err = r.spare.read(&b, func(e southbound.Event) bool {
		e.Readings = slices.Clone(e.Readings)
		events, quads = append(events, e), quads+len(e.Quads)+1
		return quads <= maxRereadQuads
	})
	if quads > maxRereadQuads {
		return nil, fmt.Errorf("it has more than %d statements, which is too many to retry at once", maxRereadQuads)
	}
	return events, err
}
