package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store/internal/disk"
	"github.com/taglift/taglift/store/internal/segment"
)

// patience is how often in a row a read may fail before the sectors that the
// disk calls bad count as damage. A passing fault must not cost messages.
const patience = 10

// Reader reads a log in order. Its memory does not depend on the log's length.
// It is not safe for concurrent use.
type Reader struct {
	log      *Log
	offset   uint64
	note     []byte
	failures int
	onDamage func(Damage)
	room     segment.Room

	segment string // the name of file
	file    disk.File
	scanner *segment.Scanner
	decoder *segment.Decoder
	scouted int64 // the size up to which the decoder knows every definition
}

// Read returns a reader of the messages from an offset on.
func (l *Log) Read(from uint64) *Reader {
	return &Reader{log: l, offset: from, onDamage: l.store.setDamageAside}
}

// Offset returns the offset that Next goes on from.
func (r *Reader) Offset() uint64 { return r.offset }

// Note returns the Entry.Notes that were committed with the last batch.
func (r *Reader) Note() []byte { return r.note }

// Recycle says that no batch but the latest is in use, so that their memory may be
// used again. A caller that keeps batches never calls it, and any other keeps calling.
func (r *Reader) Recycle() { r.room.Reclaim() }

// Close releases the open file. The reader may still be used.
func (r *Reader) Close() error {
	if r.file != nil {
		r.file.Close()
	}
	r.segment, r.file, r.scanner, r.decoder, r.scouted = "", nil, nil, nil, 0
	return nil
}

// Next returns the messages of the next commit, without waiting: at the end of
// the log the batch is empty. After an error it may be called again.
func (r *Reader) Next() (message.Batch, error) {
	r.note = nil
	seg, end, ok := r.log.locate(r.offset)
	switch {
	case r.offset >= end:
		return message.Batch{}, nil
	case !ok:
		r.Close()
		return message.Batch{Dropped: r.skipTo(end)}, nil
	}
	batch, err := r.nextIn(seg, end)
	if errors.Is(err, fs.ErrNotExist) {
		if r.log.First() > r.offset {
			return r.Next() // It was deleted for room just now.
		}
		if r.log.store.inspected {
			return message.Batch{Dropped: r.skipTo(end)}, nil
		}
		return message.Batch{Damaged: r.lose(end, Damage{Segment: seg.file, Cause: "the file is missing"})}, nil
	}
	if err != nil {
		r.failures++
		r.Close()
		return batch, fmt.Errorf("%s: %w", seg.file, err)
	}
	r.failures = 0
	return batch, nil
}

// insist is Next for a caller that cannot wait for a fault to pass.
func (r *Reader) insist() (message.Batch, error) {
	for {
		if batch, err := r.Next(); err == nil || r.failures > patience {
			return batch, err
		}
	}
}

// locate returns the segment that holds an offset, and the offset after its
// last. Without one, that is the log's first offset.
func (l *Log) locate(offset uint64) (seg segmentFile, end uint64, ok bool) {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	i := l.indexOf(offset)
	if i < 0 {
		return segmentFile{}, l.first(), false
	}
	return l.segments[i], l.endOf(i), true
}

func (r *Reader) open(seg segmentFile) error {
	if r.segment == seg.file {
		return nil
	}
	r.Close()
	file, err := r.log.store.folder.Open(seg.file)
	if err != nil {
		return err
	}
	var content io.ReaderAt = file
	if r.file = file; r.failures >= patience {
		content = disk.SkipBadSectors{File: file}
	}
	if r.scanner, err = segment.NewScanner(content, seg.Header); err != nil {
		return err
	}
	r.segment, r.decoder = seg.file, segment.NewDecoder(r.scanner.Header, &r.log.store.pool)
	r.decoder.Room = &r.room
	if r.scanner.HeaderDamaged {
		r.lose(r.offset, Damage{Segment: seg.file, Bytes: min(seg.size, segment.HeaderSize), Cause: "the header is damaged"})
	}
	return nil
}

func (r *Reader) nextIn(seg segmentFile, end uint64) (batch message.Batch, err error) {
	if err := r.open(seg); err != nil {
		return batch, err
	}
	var f segment.Frame
	for f.First+f.Count <= r.offset {
		from := r.scanner.Position()
		f, err = r.scanner.Next(seg.size)
		if errors.Is(err, io.EOF) || err == nil && f.First >= end {
			batch.Damaged = r.lose(end, Damage{Segment: seg.file, At: from, Bytes: max(seg.size-from, 0), Cause: "the segment's end is damaged or missing"})
			return batch, r.Close() // The log may yet grow to take in that frame.
		}
		if err != nil {
			return batch, err
		}
		r.decoder.Learn(f)
	}
	messages, note, err := r.decoder.Decode(f)
	if errors.Is(err, segment.ErrUndefined) && r.scouted < seg.size {
		if err := r.scout(seg.size); err != nil {
			return batch, err
		}
		messages, note, err = r.decoder.Decode(f)
	}
	if f.First > r.offset {
		batch.Damaged = r.lose(f.First, Damage{Segment: seg.file, At: f.Start - f.Skipped, Bytes: f.Skipped, Cause: "a checksum fails"})
	}
	end = min(end, f.First+f.Count)
	if err != nil {
		batch.Damaged += r.lose(end, Damage{Segment: seg.file, At: f.Start, Bytes: f.End - f.Start, Cause: err.Error()})
		return batch, nil
	}
	batch.Messages = messages[r.offset-f.First : end-f.First]
	r.offset, r.note = end, note
	return batch, nil
}

// scout learns the definitions in the rest of the segment.
func (r *Reader) scout(size int64) error {
	for ahead := r.scanner.Fork(); ; {
		f, err := ahead.Next(size)
		if errors.Is(err, io.EOF) {
			r.scouted = size
			return nil
		}
		if err != nil {
			return err
		}
		r.decoder.Learn(f)
	}
}

func (r *Reader) skipTo(offset uint64) (skipped uint64) {
	skipped, r.offset = offset-r.offset, offset
	return skipped
}

// lose reports the messages before an offset as damaged, and returns how many.
func (r *Reader) lose(until uint64, d Damage) uint64 {
	d.Stream, d.First, d.Messages = r.log.name, r.offset, until-r.offset
	r.onDamage(d)
	return r.skipTo(until)
}

// Messages yields the readable messages from an offset up to the present end,
// or until it yields an error.
func (l *Log) Messages(from uint64) iter.Seq2[*message.Message, error] {
	return func(yield func(*message.Message, error) bool) {
		r := l.Read(from)
		defer r.Close()
		for end, _ := l.End(); r.offset < end; {
			batch, err := r.insist()
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range batch.Messages {
				if !yield(&batch.Messages[i], nil) {
					return
				}
			}
		}
	}
}

// OffsetAt returns the offset of the first message that was received at or after
// t, or else the log's end. It reads from the newest segment that starts before t.
func (l *Log) OffsetAt(t time.Time) (uint64, error) {
	end, _ := l.End()
	isLate := func(m *message.Message) bool { return !time.Unix(0, m.Received).Before(t) }
	from := end
	for before := false; !before && from > l.First(); {
		seg, _, _ := l.locate(from - 1)
		from = seg.Base
		for m, err := range l.Messages(from) {
			before = err != nil || !isLate(m)
			break
		}
	}
	for m, err := range l.Messages(from) {
		if err != nil {
			return 0, err
		}
		if isLate(m) {
			return m.ID.Offset, nil
		}
	}
	return end, nil
}
