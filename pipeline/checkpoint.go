package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/taglift/taglift/stream"
)

// A derived stream neither repeats nor skips a result across a crash, although
// its state is saved only now and then:
//
//   - A checkpoint holds each input's position and open windows. It is the state
//     of a cursor on the stream's own log, at the end of the results so far.
//   - Each later result is committed with a note of the step that yielded it.
//   - To resume, the steps are taken again from the checkpoint, and their
//     results thrown away. A step without a note had stored nothing.

// checkpoint is stored as JSON, by input.
type checkpoint struct {
	Version int                   `json:"version"`
	Inputs  map[string]savedInput `json:"inputs"`
}

type savedInput struct {
	Offset   uint64 `json:"offset"`
	Operator []byte `json:"operator"`
}

// step is one input read up to an offset, and then perhaps a tick. It is stored
// as JSON.
type step struct {
	Input string `json:"in"`
	To    uint64 `json:"to"`
	Tick  int64  `json:"tick,omitempty"`
	// Stored is how many of its results are; Unfinished says that more follow.
	Stored     int  `json:"n"`
	Unfinished bool `json:"more,omitempty"`
}

// checkpointIsDue reports whether the checkpoint keeps a segment from being
// deleted. That also bounds the work of resuming to about one segment.
func (d *derived) checkpointIsDue(idle bool) bool {
	from, _ := d.checkpoint.Position()
	end, _ := d.out.End()
	due, moved := !d.out.SameSegment(from, end), from != end
	for _, in := range d.inputs {
		from, _ := in.cursor.Position()
		due = due || !in.log.SameSegment(from, in.reader.Offset())
		moved = moved || from != in.reader.Offset()
	}
	return due || idle && moved && d.store.Status().Blocked != ""
}

func (d *derived) saveCheckpoint(ctx context.Context) error {
	saved := checkpoint{Version: 1, Inputs: map[string]savedInput{}}
	for _, in := range d.inputs {
		snapshot, err := in.operator.Snapshot()
		if err != nil {
			return err
		}
		saved.Inputs[in.log.Name()] = savedInput{in.reader.Offset(), snapshot}
	}
	state, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	if err := d.store.Sync(ctx); err != nil {
		return err
	}
	end, _ := d.out.End()
	d.checkpoint.Advance(end, state)
	for _, in := range d.inputs {
		in.cursor.Advance(in.reader.Offset(), nil)
	}
	return nil
}

// resume brings the operators to where they were when the last result was stored.
func (d *derived) resume(ctx context.Context) error {
	from, state := d.checkpoint.Position()
	var saved checkpoint
	_ = json.Unmarshal(state, &saved) // A new stream has none.
	for _, in := range d.inputs {
		offset, _ := in.cursor.Position()
		in.operator = stream.NewTumbling(d.plan.definition)
		if s, ok := saved.Inputs[in.log.Name()]; ok {
			offset = s.Offset
			if err := in.operator.Restore(s.Operator); err != nil {
				d.log.Warn("the windows that were open are discarded", "reason", err)
			}
		}
		in.reader = in.log.Read(offset)
	}
	if err := d.store.Sync(ctx); err != nil { // for the notes of an earlier attempt
		return err
	}
	if err := d.replay(ctx, from); err != nil {
		return err
	}
	for _, in := range d.inputs {
		in.late = in.operator.Late()
	}
	return d.saveCheckpoint(ctx)
}

func (d *derived) replay(ctx context.Context, from uint64) error {
	notes := d.out.Read(from)
	defer notes.Close()
	var last step
	var results []stream.Result
	var received int64
	for end, _ := d.out.End(); notes.Offset() < end; {
		if _, err := notes.Next(); err != nil {
			return err
		}
		for decoder := json.NewDecoder(bytes.NewReader(notes.Note())); ; {
			var s step
			if decoder.Decode(&s) != nil {
				break
			}
			i := slices.IndexFunc(d.inputs, func(in *input) bool { return in.log.Name() == s.Input })
			if continues := last.Unfinished && s.Input == last.Input && s.To == last.To && s.Tick == last.Tick; !continues {
				results = nil
			}
			if last = s; results == nil && i >= 0 {
				var err error
				if results, received, err = d.inputs[i].advance(&s); err != nil {
					return err
				}
			}
		}
	}
	if !last.Unfinished {
		return nil
	}
	return d.emit(ctx, last, results, received)
}
