package store

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/taglift/taglift/message"
)

// violation is the panic with which the model reports a broken promise.
type violation struct{ error }

func require(ok bool, format string, args ...any) {
	if !ok {
		panic(violation{fmt.Errorf(format, args...)})
	}
}

// world is one store's history on a fakeDisk, and what must be true of it. It
// takes the place of the store's goroutine, so that a seed decides everything.
//
// Each message holds a serial number, from 1, in the order of appending.
type world struct {
	*fakeDisk
	limits  Limits
	streams []*modelStream
	serial  uint64
	ids     map[message.ID]uint64
	seen    map[string]int // how often each kind of event has happened

	store   *Store
	audited bool // since it was opened
}

type modelStream struct {
	name    string
	readers []*modelReader
	// promised has the serial at each offset that was acknowledged or read.
	promised map[uint64]uint64
	acked    map[uint64]bool // by serial
	released uint64          // the offset before which the store chose to delete
	rotten   map[uint64]bool // the offsets in segments that the model has damaged
	excused  map[uint64]bool // their serials

	log     *Log
	waiting []uint64 // the serials that are appended and not yet acknowledged
}

// modelReader is a sink.
type modelReader struct {
	name      string
	hold      bool
	reached   uint64          // it has gone over every offset before this
	delivered map[uint64]bool // by serial

	cursor *Cursor
	reader *Reader
	down   bool
}

func newWorld(seed uint64, seen map[string]int) *world {
	w := &world{fakeDisk: newFakeDisk(rand.New(rand.NewPCG(seed, 0))), ids: map[message.ID]uint64{}, seen: seen}
	w.limits = Limits{MaxSize: 2000 << w.IntN(5), DropOldest: seed%2 == 1, CommitEvery: DefaultCommitEvery}
	w.onRemove = w.checkRemoval
	for i := range 1 + w.IntN(3) {
		s := &modelStream{name: fmt.Sprint("stream", i), promised: map[uint64]uint64{}, acked: map[uint64]bool{}, rotten: map[uint64]bool{}, excused: map[uint64]bool{}}
		for j := range 1 + w.IntN(3) {
			s.readers = append(s.readers, &modelReader{name: fmt.Sprint("sink", j), hold: !w.oneIn(4), delivered: map[uint64]bool{}})
		}
		w.streams = append(w.streams, s)
	}
	return w
}

func cursorState(offset uint64) []byte { return fmt.Append(nil, "at ", offset) }

func (w *world) open(db fakeDB) {
	var err error
	w.audited = false
	w.store, err = open(Options{Site: "site"}, w.fakeDisk, db, 0)
	require(err == nil, "cannot open the store: %v", err)
	w.store.limits = w.limits // They are below MinSize.
	for _, s := range w.streams {
		s.log, s.waiting = w.store.Log(s.name), nil
		for _, r := range s.readers {
			r.cursor, _ = s.log.Cursor(r.name, r.hold)
			offset, state := r.cursor.Position()
			if len(state) == 0 {
				require(offset <= s.log.First(), "a new cursor on %s skips to %d", s.name, offset)
				r.reached = max(r.reached, offset)
			} else {
				require(offset <= r.reached && bytes.Equal(state, cursorState(offset)), "a cursor on %s that reached %d is at %d, with %q", s.name, r.reached, offset, state)
			}
			r.reader, r.down = s.log.Read(offset), w.oneIn(3)
		}
	}
	if w.store.writer.unsettled {
		w.seen["recoveries that could not sync"]++
	}
	w.audit()
	w.store.reclaim()
}

// audit checks, once recovery is over, that all that was promised is there.
func (w *world) audit() {
	if w.audited || w.store.writer.unsettled {
		return
	}
	for _, s := range w.streams {
		end, _ := s.log.End()
		for offset, serial := range s.promised {
			if offset >= end {
				require(offset < s.released, "%s ends at %d, and has lost message %d at %d", s.name, end, serial, offset)
				delete(s.promised, offset)
			}
		}
		// If all segments were deleted and the end not saved, offsets come round again.
		s.released = min(s.released, end)
		for _, r := range s.readers {
			r.reached = min(r.reached, end)
		}
		for r := s.log.Read(0); r.Offset() < end; {
			w.next(s, r)
		}
	}
	w.audited = true
}

func (w *world) checkRemoval(file string) {
	for _, s := range w.streams {
		if l := s.log; len(l.segments) > 0 && l.segments[0].file == file && l.first() < l.endOf(0) {
			for _, r := range s.readers {
				require(w.limits.DropOldest || !r.hold || r.reached >= l.endOf(0), "deleted %s, which %s still needs", file, r.name)
			}
			s.released = max(s.released, l.endOf(0))
			w.seen["deletions"]++
		}
	}
}

func (w *world) promise(s *modelStream, offset, serial uint64) {
	before, here, after := s.promised[offset-1], s.promised[offset], s.promised[offset+1]
	require(here == 0 || here == serial, "offset %d of %s held message %d, and now %d", offset, s.name, here, serial)
	require(before < serial && (after == 0 || serial < after), "%s has the order %d, %d, %d", s.name, before, serial, after)
	s.promised[offset] = serial
}

// next reads a batch, and checks that it accounts for each offset that it passes.
func (w *world) next(s *modelStream, r *Reader) message.Batch {
	offset := r.Offset()
	batch, err := r.Next()
	require(err == nil, "cannot read %s: %v", s.name, err)
	offset += batch.Dropped
	require(batch.Dropped == 0 || offset <= s.released, "%s has lost what was before %d", s.name, offset)
	for range batch.Damaged {
		require(s.rotten[offset], "offset %d of %s is damaged", offset, s.name)
		offset++
	}
	var notes []byte
	for i := range batch.Messages {
		m := &batch.Messages[i]
		serial := numberOf(m)
		require(m.ID.Offset == offset && m.ID.Stream == s.name, "got %s at offset %d of %s", m.ID, offset, s.name)
		require(m.Readings[1].Value == w.message(serial).Readings[1].Value, "message %d has changed", serial)
		require(w.ids[m.ID] == 0 || w.ids[m.ID] == serial, "%s names both %d and %d", m.ID, w.ids[m.ID], serial)
		w.promise(s, offset, serial)
		w.ids[m.ID], notes, offset = serial, fmt.Appendln(notes, serial), offset+1
	}
	end, _ := s.log.End()
	require(r.Offset() == offset && (offset >= end || !batch.IsEmpty()), "a reader of %s is at %d, and its books at %d of %d", s.name, r.Offset(), offset, end)
	require(bytes.HasSuffix(r.Note(), notes), "messages %q have the note %q", notes, r.Note())
	return batch
}

func (*world) message(serial uint64) message.Message { return numbered(serial, int(serial%40)) }

func (w *world) append(s *modelStream) {
	e := Entry{Durable: w.acknowledge}
	for range 1 + w.IntN(3) {
		w.serial++
		e.Messages, e.Note = append(e.Messages, w.message(w.serial)), fmt.Appendln(e.Note, w.serial)
		s.waiting = append(s.waiting, w.serial)
	}
	require(s.log.Append(e) == nil, "cannot append")
}

// acknowledge covers all that waits, as nothing is appended during a commit here.
func (w *world) acknowledge() {
	for _, s := range w.streams {
		end, _ := s.log.End()
		for i, serial := range s.waiting {
			w.promise(s, end-uint64(len(s.waiting)-i), serial)
			s.acked[serial] = true
			w.seen["acknowledged messages"]++
		}
		s.waiting = nil
	}
}

func (w *world) deliver(s *modelStream, r *modelReader) (more bool) {
	batch := w.next(s, r.reader)
	for i := range batch.Messages {
		r.delivered[numberOf(&batch.Messages[i])] = true
	}
	w.seen["dropped messages"] += int(batch.Dropped)
	w.seen["damaged messages"] += int(batch.Damaged)
	r.reached = max(r.reached, r.reader.Offset())
	r.cursor.Advance(r.reader.Offset(), cursorState(r.reader.Offset()))
	return !batch.IsEmpty()
}

func (w *world) commit() {
	if w.store.commit(); w.store.writer.failure != nil {
		w.seen["failed commits"]++
	}
	w.audit()
	w.store.reclaim()
}

func (w *world) step() {
	s := w.streams[w.IntN(len(w.streams))]
	r := s.readers[w.IntN(len(s.readers))]
	switch n := w.IntN(100); {
	case n < 35 && w.store.Status().Blocked != "":
		w.seen["blocked appends"]++
	case n < 35:
		w.append(s)
	case n < 65:
		w.commit()
	case n < 90:
		for !r.down && w.deliver(s, r) && !w.oneIn(8) {
			w.store.reclaim()
		}
	case n < 91: // a replay
		r.reader = s.log.Read(w.Uint64N(r.reader.Offset() + 1))
		r.cursor.Advance(r.reader.Offset(), cursorState(r.reader.Offset()))
	case n < 95:
		_ = w.store.Save()
	default:
		w.changeHealth()
	}
}

func (w *world) changeHealth() {
	w.health = []health{healthy, healthy, healthy, healthy, flaky, flaky, full, readOnly}[w.IntN(8)]
	w.capacity = w.used() + w.IntN(300)
}

// rot flips a bit in a segment that is not the last of its stream.
func (w *world) rot() {
	s := w.streams[w.IntN(len(w.streams))]
	if len(s.log.segments) < 3 { // The last may be gone.
		return
	}
	i := w.IntN(len(s.log.segments) - 2)
	if f := w.cached[s.log.segments[i].file]; f != nil && len(f.stored) > 0 && s.log.endOf(i) < s.log.endOf(i+1) {
		f.stored[w.IntN(len(f.stored))] ^= 1 << w.IntN(8)
		f.cache = bytes.Clone(f.stored)
		for offset := s.log.segments[i].Base; offset < s.log.endOf(i); offset++ {
			s.rotten[offset], s.excused[s.promised[offset]] = true, true
		}
	}
}

// live runs a process until it crashes, and then decides what kind of crash it was.
func (w *world) live() {
	opened := false
	defer func() {
		if p := recover(); p != nil && p != (crash{}) {
			panic(p)
		}
		if !opened {
			w.seen["crashes during recovery"]++
		}
		if w.oneIn(2) {
			w.seen["kills"]++
			return
		}
		w.seen["power cuts"]++
		if w.cutPower(); opened && w.oneIn(10) {
			w.rot()
		}
	}()
	if w.oneIn(20) {
		clear(w.facts)
		w.seen["lost cursors"]++
	}
	w.changeHealth()
	w.fuse = 1 + w.IntN(4<<(2*w.IntN(4)))
	w.open(fakeDB{disk: w.fakeDisk, damaged: w.oneIn(20)})
	opened = true
	for range w.IntN(4 << (2 * w.IntN(4))) {
		w.step()
	}
}

// finish mends the disk, after which the store must take messages again, and
// each sink that may lose nothing must get all that was ever acknowledged.
func (w *world) finish() {
	w.health, w.fuse = healthy, 0
	w.open(fakeDB{disk: w.fakeDisk})
	for _, s := range w.streams {
		for _, r := range s.readers {
			for more := true; more; {
				more = w.deliver(s, r)
			}
			for _, serial := range slices.Sorted(maps.Keys(s.acked)) {
				require(r.delivered[serial] || s.excused[serial] || !r.hold || w.limits.DropOldest, "%s never got message %d of %s", r.name, serial, s.name)
			}
		}
	}
	w.append(w.streams[0])
	w.commit()
	require(w.streams[0].acked[w.serial] && w.store.Status().Blocked == "", "the store is stuck: %+v", w.store.Status())
}

// run returns the first promise that is broken in some number of crashes.
func (w *world) run(crashes int) (err error) {
	defer func() {
		p := recover()
		if v, ok := p.(violation); ok {
			err = v.error
		} else if p != nil {
			panic(p)
		}
	}()
	for range crashes {
		w.live()
	}
	w.finish()
	return nil
}
