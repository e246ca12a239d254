package stream

import (
	"bytes"
	"encoding/gob"
	"errors"
	"math"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

// ErrRedefined means that a snapshot is of windows that were defined otherwise.
var ErrRedefined = errors.New("the window's definition has changed")

// snapshot is an operator's state as it is stored, in gob. The names of these
// types' fields are part of the format.
type snapshot struct {
	Version        int
	Size, Lateness int64
	Tags           []savedTag
}

const snapshotVersion = 1

type savedTag struct {
	Fields                         []string
	Own                            [][2]string
	Windows                        []savedWindow
	Watermark, Previous, LateSince int64
	Interrupted                    bool
}

type savedWindow struct {
	Start, Deadline         int64
	Count, Numbers, Singles int64
	Sum, Rounding           float64
	Min, Max                savedNumber
	Doubtful                bool
}

type savedNumber struct {
	Kind tag.Kind
	Bits uint64
}

// Snapshot returns the open windows, and all else that Restore needs.
func (w *Tumbling) Snapshot() ([]byte, error) {
	s := snapshot{Version: snapshotVersion, Size: w.size, Lateness: w.lateness}
	for _, t := range w.order {
		saved := savedTag{Watermark: t.watermark, Previous: t.previous, LateSince: t.lateSince, Interrupted: t.interrupted}
		for _, field := range t.tag.Fields() {
			saved.Fields = append(saved.Fields, *field)
		}
		for _, own := range t.tag.Own {
			saved.Own = append(saved.Own, [2]string{own.Variable, own.Term.Value()})
		}
		for _, win := range t.windows {
			saved.Windows = append(saved.Windows, savedWindow{
				win.start, win.deadline, win.count, win.numbers, win.singles, win.sum, win.rounding,
				savedNumber{win.min.Kind(), win.min.Uint()}, savedNumber{win.max.Kind(), win.max.Uint()}, win.doubtful,
			})
		}
		s.Tags = append(s.Tags, saved)
	}
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(s)
	return out.Bytes(), err
}

// Restore gives a new operator the state of a Snapshot. After an error it is
// still new.
func (w *Tumbling) Restore(data []byte) error {
	var s snapshot
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&s); err != nil {
		return err
	}
	if s.Version != snapshotVersion {
		return errors.New("the open windows were saved by a later release")
	}
	if s.Size != w.size || s.Lateness != w.lateness {
		return ErrRedefined
	}
	for _, saved := range s.Tags {
		t := &tagWindows{tag: new(message.Tag), watermark: saved.Watermark, previous: saved.Previous, lateSince: saved.LateSince, interrupted: saved.Interrupted}
		for i, field := range t.tag.Fields() {
			if i < len(saved.Fields) {
				*field = saved.Fields[i]
			}
		}
		for _, own := range saved.Own {
			t.tag.Own = append(t.tag.Own, message.Binding{Variable: own[0], Term: rdf.String(own[1])})
		}
		for _, win := range saved.Windows {
			t.windows = append(t.windows, window{win.Start, win.Deadline, summary{
				win.Count, win.Numbers, win.Singles, win.Sum, win.Rounding, win.Min.value(), win.Max.value(), win.Doubtful,
			}})
			w.nextDue = min(w.nextDue, win.Deadline)
		}
		w.addTag(t)
	}
	return nil
}

func (n savedNumber) value() tag.Value {
	switch n.Kind {
	case tag.KindBool:
		return tag.Bool(n.Bits != 0)
	case tag.KindInt:
		return tag.Int(int64(n.Bits))
	case tag.KindUint:
		return tag.Uint(n.Bits)
	case tag.KindFloat32:
		return tag.Float32(math.Float32frombits(uint32(n.Bits)))
	case tag.KindFloat64:
		return tag.Float64(math.Float64frombits(n.Bits))
	}
	return tag.Value{}
}
