package pipeline

import (
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream"
)

// packer lifts the results of a stream, and gathers them into messages.
type packer struct {
	plan  *streamPlan
	lifts *mapping.Deriver
}

func newPacker(p *streamPlan) *packer { return &packer{p, p.derivation.NewDeriver()} }

// parcel is a message that is being filled.
type parcel struct {
	message.Message
	from  *message.Message // that its readings are copies from
	full  bool
	count int // of results
	// invalid says why from is a dead letter.
	invalid string
}

// destination returns the stream that a result is for.
func (p *packer) destination(r *stream.Result) string {
	switch {
	case r.Copy != nil && r.Copy.Late:
		return p.plan.Late
	case r.Copy != nil && r.Copy.Invalid != "":
		return p.plan.Invalid
	case r.IsReport:
		return p.plan.Reports
	case r.Copy != nil && r.Copy.Route != "":
		return r.Copy.Route
	}
	return p.plan.name
}

// takes reports whether a result may join a parcel. Copies stay with those of
// their own message, and a match or some quads are a message by themselves. Each result keeps its own
// time of receipt: readers merge by that, so it must not depend on where a commit ends.
func (b *parcel) takes(r *stream.Result) bool {
	var from *message.Message
	if r.Copy != nil {
		from = r.Copy.From
	}
	return b.count == 0 || !b.full && from == b.from && r.Received == b.Received
}

func (p *packer) add(b *parcel, r *stream.Result) {
	b.Source, b.Received = p.plan.name, r.Received
	switch c := r.Copy; {
	case r.Quads != nil:
		b.Quads = r.Quads
	case c == nil:
		b.Readings = append(b.Readings, p.lifts.Result(mapping.Derived{Of: r.Of, Grouped: r.Grouped, Function: r.Function, Detail: r.Detail}, message.Reading{
			Value: r.Value, Quality: r.Quality, Time: r.End, Span: r.Span,
		}, r.Causes))
	case c.Reading == nil:
		b.from, b.Source, b.Quads, b.invalid = c.From, c.From.Source, c.From.Quads, c.Invalid
		b.Readings = append(b.Readings, c.From.Readings...)
	default:
		if b.Readings = append(b.Readings, p.lifts.Copy(r.Of, *c.Reading, c.Check)); c.From != nil {
			b.from, b.Source = c.From, c.From.Source
		}
	}
	b.count++
	b.full = b.count == message.MaxReadings || r.Of == nil || len(r.Causes) > 0 || len(r.Value.Text()) > 4<<10
}
