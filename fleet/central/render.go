package central

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
)

// headerReason says why a message is a dead letter.
const headerReason = "Taglift-Reason"

// described remembers the context that has gone ahead of the results. It is part of
// the checkpoint, so that a takeover repeats none.
type described struct {
	// Day is that of the site's clock. Each starts afresh, for a reader that comes
	// after the stream has deleted the last context.
	Day int64
	// Series has the start of a series' key, by a hash of its stream and name.
	Series map[uint64]uint64
}

// missing returns the series of a result that have not been described, and notes them.
func (d *described) missing(m *message.Message) (series []*message.Series) {
	if day := m.Received / int64(24*time.Hour); day > d.Day || day < d.Day-1 || d.Series == nil {
		d.Day, d.Series = day, map[uint64]uint64{}
	}
	for i := range m.Readings {
		s, h := m.Readings[i].Series, fnv.New64a()
		h.Write([]byte(m.ID.Stream + " "))
		h.Write([]byte(s.Name))
		if key := s.Key(); d.Series[h.Sum64()] != binary.BigEndian.Uint64(key[:]) {
			d.Series[h.Sum64()], series = binary.BigEndian.Uint64(key[:]), append(series, s)
		}
	}
	return series
}

// renderer turns results into broker messages.
type renderer struct {
	*message.Renderer
	format  message.Format
	maxBody int
	context *described
	fault   func(error)
	scratch []byte
	made    []*nats.Msg
}

// render returns a result's context, if that is due, and then the result, each in as
// many parts as it takes to fit. What cannot be made to fit is a fault.
func (r *renderer) render(result *pipeline.Result) []*nats.Msg {
	r.made = nil
	id := result.ID
	halve(r.context.missing(&result.Message), func(series []*message.Series) bool {
		m := message.Context(series...)
		return len(m.Quads) == 0 || r.add(&m, fmt.Sprintf(":%s:%016x:%d", id.Stream, id.Epoch, id.Offset), len(series) > 1)
	})
	if m := result.Message; !r.add(&m, "", len(m.Readings) > 1) {
		halve(m.Readings, func(readings []message.Reading) bool {
			part := m
			part.Readings, part.ID.Part = readings, m.ID.Part+1
			if !r.add(&part, "", len(readings) > 1) {
				return false
			}
			m.Quads, m.ID.Part = nil, part.ID.Part
			return true
		})
	}
	if result.Invalid != "" && len(r.made) > 0 {
		r.made[len(r.made)-1].Header.Set(headerReason, strconv.QuoteToASCII(fmt.Sprintf("%.500s", result.Invalid)))
	}
	return r.made
}

// halve offers items to take, and its halves in turn where it declines.
func halve[T any](items []T, take func([]T) bool) {
	if len(items) > 0 && !take(items) {
		halve(items[:len(items)/2], take)
		halve(items[len(items)/2:], take)
	}
}

// add declines a message that is too large and can be divided. occasion keeps the
// stream from taking a context for a repeat.
func (r *renderer) add(m *message.Message, occasion string, divisible bool) bool {
	body, err := r.AppendDocument(r.scratch[:0], m)
	if r.scratch = body; err == nil && len(body) > r.maxBody {
		if divisible {
			return false
		}
		err = fmt.Errorf("it has %d bytes, and the server's max_payload leaves room for %d", len(body), r.maxBody)
	}
	if err != nil {
		r.fault(fmt.Errorf("the result %s is left out: %w", m.ID, err))
		return true
	}
	r.made = append(r.made, &nats.Msg{Data: bytes.Clone(body), Header: nats.Header{
		jetstream.MsgIDHeader: {m.ID.String() + occasion}, "Content-Type": {r.format.MediaType()},
	}})
	return true
}
