package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/stream"
)

// A derived stream neither repeats nor skips a result across a crash, although
// its state is saved only now and then, and although it may write several logs:
//
//   - A checkpoint holds the engine's state, and the position in each input and
//     output. It is the state of a cursor on the stream's own log.
//   - Each later result is committed with a note of the step that yielded it, and
//     of the earlier steps that may be noted nowhere else. So the notes that
//     survive a crash, in all outputs together, leave out no step before their last.
//   - To resume, those steps are taken again from the checkpoint. Each output is
//     given only the results after its own last note.
//
// derived_outside.go says how a query sees the same again.

const (
	checkpointVersion = 2
	// maxJournal bounds the steps without a result that a note may have to list.
	maxJournal = 4096
)

// checkpoint is stored as JSON.
type checkpoint struct {
	Version int                   `json:"version"`
	Hash    string                `json:"hash"`
	Seq     int64                 `json:"seq"`      // of the last step
	Last    int64                 `json:"received"` // of the last message
	Inputs  map[string]savedInput `json:"inputs"`
	Outputs map[string]uint64     `json:"outputs"` // but for the stream's own
	Engine  []byte                `json:"engine"`
}

type savedInput struct {
	Offset uint64 `json:"offset"`
	// Operator is of version 1, which has an engine for each input.
	Operator []byte `json:"operator,omitempty"`
}

// checkpointIsDue reports whether the checkpoint keeps a segment from being
// deleted. That also bounds the work of resuming to about one segment.
func (d *derived) checkpointIsDue(idle bool) bool {
	due, moved := len(d.writer.journal) >= maxJournal, false
	for name, offset := range d.positions() {
		from, _ := d.cursors[name].Position()
		due, moved = due || !d.cursors[name].Log().SameSegment(from, offset), moved || from != offset
	}
	return due || idle && moved && d.store.Status().Blocked != ""
}

func (d *derived) positions() map[string]uint64 {
	positions := d.merger.offsets()
	for _, out := range d.writer.outputs {
		positions[out.log.Name()], _ = out.log.End()
	}
	return positions
}

func (d *derived) saveCheckpoint(ctx context.Context) error {
	snapshot, err := d.engine.Snapshot()
	if err != nil {
		return err
	}
	if err := d.store.Sync(ctx); err != nil {
		return err
	}
	positions := d.positions()
	saved := checkpoint{
		Version: checkpointVersion, Hash: d.plan.hash(), Seq: max(d.writer.step.Seq, 0), Last: d.merger.last, Engine: snapshot,
		Inputs: map[string]savedInput{}, Outputs: map[string]uint64{},
	}
	for _, name := range d.plan.From {
		saved.Inputs[name] = savedInput{Offset: positions[name]}
	}
	for _, name := range d.plan.outputs()[1:] {
		saved.Outputs[name] = positions[name]
	}
	state, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	for _, name := range d.plan.logs() { // Its own is first, so no other is saved before it.
		d.cursors[name].Advance(positions[name], state)
		state = nil
	}
	if len(d.writer.journal) < maxJournal {
		return nil
	}
	d.writer.journal = nil
	return d.store.Save()
}

// resume brings the engine to where it was when the last result was stored.
func (d *derived) resume(ctx context.Context) error {
	_, state := d.cursors[d.name].Position()
	saved := checkpoint{Last: math.MinInt64}
	_ = json.Unmarshal(state, &saved) // A new stream has none.
	d.merger = newMerger(d.store, d.plan.From, func(l *store.Log) uint64 {
		if s, ok := saved.Inputs[l.Name()]; ok {
			return s.Offset
		}
		offset, _ := d.cursors[l.Name()].Position()
		return offset
	})
	d.merger.last, d.writer = saved.Last, newWriter(d)
	d.writer.step.Seq, d.answers = saved.Seq, newAnswers(d)
	if err := d.store.Sync(ctx); err != nil { // for the notes of an earlier attempt
		return err
	}
	steps, err := d.readNotes(&saved)
	if err != nil {
		return err
	}
	// What another definition left unfinished cannot be finished by this one.
	isEdited := saved.Hash != "" && saved.Hash != d.plan.hash()
	if isEdited && len(steps) > 0 {
		for _, out := range d.writer.outputs {
			out.noted = note{step: steps[len(steps)-1]}
		}
	}
	definition := d.plan.definition
	if !isEdited && len(steps) > 0 {
		definition = d.formerDefinition()
	}
	d.restore(ctx, definition, &saved)
	for _, s := range steps {
		if err := d.replay(ctx, s); err != nil {
			return err
		}
	}
	if definition != d.plan.definition {
		snapshot, err := d.engine.Snapshot()
		if err != nil {
			return err
		}
		d.restore(ctx, d.plan.definition, &checkpoint{Engine: snapshot})
	}
	switch err := d.saveCheckpoint(ctx); {
	case err != nil:
		return err
	case d.plan.material != nil:
		return d.startAfresh()
	case saved.Hash != d.plan.hash():
		_ = d.store.Save() // so that no later note is taken for one of another definition
	}
	return nil
}

func (d *derived) restore(ctx context.Context, definition *stream.Definition, saved *checkpoint) {
	d.engine = stream.New(definition, d.writer.take)
	d.engine.SetOutside(stream.Outside{Context: ctx, Service: d.answers, Progress: d.busy.renew})
	_, steps := d.clock.now()
	d.engine.SetClockSteps(steps)
	snapshots := [][]byte{saved.Engine}
	for _, name := range d.plan.From {
		snapshots = append(snapshots, saved.Inputs[name].Operator)
	}
	for _, snapshot := range snapshots {
		if len(snapshot) == 0 {
			continue
		}
		if err := d.engine.Restore(snapshot); err != nil {
			d.log.Warn("the windows and partial matches that were open are discarded", "reason", err)
		}
	}
}

// readNotes gives each output its last note, and returns the steps since a
// checkpoint, in order.
func (d *derived) readNotes(saved *checkpoint) ([]step, error) {
	steps := map[int64]step{}
	for i, out := range d.writer.outputs {
		from, _ := d.cursors[out.log.Name()].Position()
		writer := ""
		if offset, known := saved.Outputs[out.log.Name()]; i > 0 {
			if writer = d.name; known {
				from = offset
			}
		}
		// Version 1 does not number its steps. They come before all that are numbered.
		old := note{step: step{Seq: math.MinInt64 / 2}}
		err := eachNote(out.log, from, func(n note) {
			if n.Input != "" {
				if n.Seq = old.Seq; !old.Unfinished || n.Input != old.Input || n.To != old.To || n.Tick != old.Tick {
					n.Seq++
				}
				n.Offsets, old = map[string]uint64{n.Input: n.To}, n
			}
			if n.Writer != writer {
				return
			}
			out.noted = n
			for _, s := range append(n.Earlier, n.step) {
				if s.Seq > saved.Seq || saved.Version < checkpointVersion {
					steps[s.Seq] = s
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	var ordered []step
	for _, seq := range slices.Sorted(maps.Keys(steps)) {
		ordered = append(ordered, steps[seq])
	}
	return ordered, nil
}

func eachNote(l *store.Log, from uint64, take func(note)) error {
	reader := l.Read(from)
	defer reader.Close()
	for end, _ := l.End(); reader.Offset() < end; {
		if _, err := reader.Next(); err != nil {
			return err
		}
		for decoder := json.NewDecoder(bytes.NewReader(reader.Note())); ; {
			var n note
			if decoder.Decode(&n) != nil {
				break
			}
			take(n)
		}
	}
	return nil
}

func (d *derived) replay(ctx context.Context, s step) error {
	d.writer.begin(ctx, s, d.current.Load().streams[d.name])
	for {
		m, err := d.merger.next(s.Offsets)
		if err != nil {
			return err
		}
		if m == nil {
			break
		}
		d.engine.Add(m)
	}
	if s.Tick != 0 {
		d.engine.Tick(s.Tick)
	}
	d.writer.journal = nil // It is noted, or it would not be replayed.
	return d.writer.finish()
}
