package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/stream"
)

// step is the inputs merged up to some offsets, and then perhaps a tick. It is
// stored as JSON.
type step struct {
	Seq     int64             `json:"seq,omitempty"`
	Offsets map[string]uint64 `json:"at,omitempty"`
	Tick    int64             `json:"tick,omitempty"`
}

// note is stored with each message of results, as JSON.
type note struct {
	step
	// Stored is how many of the step's results for this stream are. Unfinished
	// says that more follow.
	Stored     int  `json:"n"`
	Unfinished bool `json:"more,omitempty"`
	// Earlier has the steps before it that may be noted nowhere else.
	Earlier []step `json:"earlier,omitempty"`
	// Writer is the derived stream, unless that is the one that holds the note.
	Writer string `json:"by,omitempty"`

	// Version 1 has these in place of Seq and Offsets.
	Input string `json:"in,omitempty"`
	To    uint64 `json:"to,omitempty"`
}

// writer stores the results of one step after another.
type writer struct {
	*derived
	packer  *packer
	outputs []*output

	ctx  context.Context // of the present step
	step step
	err  error
	// journal has the steps up to the present one whose notes may not be durable.
	journal []step
	durable atomic.Int64 // the last step that has a note on disk
	pending atomic.Int64 // counts the messages that are not yet there
	// extensible says that the next step may take the last one's place.
	extensible bool
}

// output is a stream that is written.
type output struct {
	log *store.Log
	// noted is the last note in it. Results up to there are not stored again.
	noted  note
	count  int // of the present step's results
	parcel parcel
}

func newWriter(d *derived) *writer {
	w := &writer{derived: d, packer: newPacker(d.plan)}
	w.durable.Store(math.MinInt64)
	for _, name := range d.plan.outputs() {
		w.outputs = append(w.outputs, &output{log: d.store.Log(name), noted: note{step: step{Seq: math.MinInt64}}})
	}
	return w
}

// begin starts a step, and gives it the next number if it has none. Its results
// are lifted by a plan.
func (w *writer) begin(ctx context.Context, s step, plan *streamPlan) {
	if plan != w.packer.plan {
		w.packer = newPacker(plan)
	}
	if s.Seq == 0 {
		s.Seq = max(w.step.Seq, 0) + 1
	}
	durable := w.durable.Load()
	w.journal = slices.DeleteFunc(w.journal, func(old step) bool { return old.Seq <= durable || w.extensible && old.Seq == w.step.Seq })
	w.ctx, w.step, w.journal = ctx, s, append(w.journal, s)
	w.extensible = len(w.plan.From) == 1 && s.Tick == 0
}

// take is what the engine yields to.
func (w *writer) take(r *stream.Result) {
	w.extensible = false
	w.fail(w.ctx.Err()) // A query may have been cut short.
	name := w.packer.destination(r)
	out := w.outputs[slices.IndexFunc(w.outputs, func(out *output) bool { return out.log.Name() == name })]
	if n := &out.noted; w.step.Seq < n.Seq || w.step.Seq == n.Seq && (out.count < n.Stored || !n.Unfinished) || w.err != nil {
		out.count++
		return
	}
	if !out.parcel.takes(r) {
		w.flush(out, true)
	}
	w.packer.add(&out.parcel, r)
	out.count++
}

// fail keeps all further results from being stored, unless err is nil.
func (w *writer) fail(err error) { w.err = cmp.Or(w.err, err) }

// finish stores the rest of the step's results. After an error, the engine is
// ahead of what is stored, and must be given up.
func (w *writer) finish() error {
	w.fail(w.ctx.Err())
	for _, out := range w.outputs {
		w.flush(out, false)
		out.count = 0
	}
	return w.err
}

// reach moves the stream's frontier, once all its results so far are durable.
func (w *writer) reach(frontier int64) error {
	move := func() { w.frontiers.set(w.name, frontier) }
	if w.pending.Load() == 0 {
		move()
		return nil
	}
	return w.outputs[0].log.Append(store.Entry{Durable: move})
}

func (w *writer) flush(out *output, unfinished bool) {
	m := out.parcel.Message
	defer func() { out.parcel = parcel{Message: message.Message{Readings: m.Readings[:0]}} }()
	if out.parcel.count == 0 || w.err != nil {
		return
	}
	if w.err = out.log.WaitForRoom(w.ctx, true); w.err != nil {
		return
	}
	n := note{step: w.step, Stored: out.count, Unfinished: unfinished}
	if out != w.outputs[0] {
		n.Writer = w.name
	}
	for _, s := range w.journal {
		if s.Seq > out.noted.Seq && s.Seq < n.Seq {
			n.Earlier = append(n.Earlier, s)
		}
	}
	text, _ := json.Marshal(n)
	w.pending.Add(1)
	durable := func() {
		w.durable.Store(n.Seq)
		w.pending.Add(-1)
	}
	if out.log.Name() == store.DeadLetters {
		w.err = w.store.AddDeadLetter(w.ctx, store.DeadLetter{
			Time: time.Unix(0, m.Received), Reason: out.parcel.invalid, Source: w.name, Message: out.parcel.from, Note: text,
		}, durable)
	} else {
		w.err = out.log.Append(store.Entry{Messages: []message.Message{m}, Note: text, Durable: durable})
	}
	if w.err == nil {
		out.noted = n
		w.count(out.log.Name(), &m)
	}
}

// count takes a message of quads for one result, unless the stream deals in readings.
func (w *writer) count(stream string, m *message.Message) {
	n := uint64(len(m.Readings))
	if w.plan.material != nil {
		n = max(n, 1)
	}
	switch stream {
	case w.plan.Late:
		w.late.Add(n)
	case w.plan.Invalid, w.plan.Reports:
	default:
		w.results.Add(n)
	}
}
