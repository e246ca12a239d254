package stream

import (
	"bytes"
	"encoding/gob"
	"errors"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/stream/internal/check"
	"github.com/taglift/taglift/stream/internal/timeline"
)

// ErrRedefined means that a snapshot's open windows, inputs or partial matches
// were defined otherwise.
var ErrRedefined = errors.New("the stream's definition has changed")

const snapshotVersion = 2

// snapshot is an engine's state as it is stored, in gob; its operator's follows.
// The names of these types' fields are part of the format.
type snapshot struct {
	Version int
	Hash    string
	Clock   timeline.Clock
	Seq     uint64
	Tags    []savedTag
	Groups  []savedTag

	// Size and Lateness are of version 1.
	Size, Lateness int64
}

type savedTag struct {
	Fields    []string
	Own       [][2]string
	Checks    check.State
	Discarded bool

	// The rest is of version 1.
	Windows                        []windowV1
	Watermark, Previous, LateSince int64
	Interrupted                    bool
}

func saveTag(t *message.Tag) (saved savedTag) {
	for _, field := range t.Fields() {
		saved.Fields = append(saved.Fields, *field)
	}
	for _, own := range t.Own {
		saved.Own = append(saved.Own, [2]string{own.Variable, own.Term.Value()})
	}
	return saved
}

func (saved *savedTag) tag() *message.Tag {
	t := new(message.Tag)
	for i, field := range t.Fields() {
		if i < len(saved.Fields) {
			*field = saved.Fields[i]
		}
	}
	for _, own := range saved.Own {
		t.Own = append(t.Own, message.Binding{Variable: own[0], Term: rdf.String(own[1])})
	}
	return t
}

// stateful is the part of an engine that has something open.
type stateful interface {
	Save(to *gob.Encoder) error
	Load(from *gob.Decoder) error
}

func (e *Engine) operator() stateful {
	if e.graphs != nil {
		return e.graphs
	}
	return e.runner
}

// Snapshot returns all that is open, and all else that Restore needs.
func (e *Engine) Snapshot() ([]byte, error) {
	s := snapshot{Version: snapshotVersion, Hash: e.definition.stateHash(), Clock: e.clock, Seq: e.seq}
	for _, t := range e.tags {
		if e.runner == nil && len(e.definition.Checks) == 0 {
			break // A filter remembers nothing of its tags.
		}
		saved := saveTag(t.tag)
		saved.Checks, saved.Discarded = t.state, t.discarded
		s.Tags = append(s.Tags, saved)
	}
	for _, g := range e.groups {
		if e.definition.grouping.Tag {
			g = &message.Tag{Name: g.Name, Unit: g.Unit} // The rest is among the tags.
		}
		s.Groups = append(s.Groups, saveTag(g))
	}
	var out bytes.Buffer
	encoder := gob.NewEncoder(&out)
	err := encoder.Encode(s)
	if operator := e.operator(); err == nil && operator != nil {
		err = operator.Save(encoder)
	}
	return out.Bytes(), err
}

// Restore gives a new engine the state of a Snapshot. After ErrRedefined it has
// only what the checks remember, and after another error it is still new.
//
// Version 1 has a snapshot for each input. Those may be restored one after another.
func (e *Engine) Restore(data []byte) error {
	var s snapshot
	decoder := gob.NewDecoder(bytes.NewReader(data))
	switch err := decoder.Decode(&s); {
	case err != nil:
		return err
	case s.Version == 1:
		return e.restoreV1(&s)
	case s.Version != snapshotVersion:
		return errors.New("what was open was saved by a later release")
	}
	var err error
	if s.Hash != e.definition.stateHash() {
		err = ErrRedefined
	} else if operator := e.operator(); operator != nil {
		if err := operator.Load(decoder); err != nil {
			e.reset()
			return err
		}
		for i := range s.Groups {
			e.addGroup(s.Groups[i].tag())
		}
	}
	e.clock, e.seq = s.Clock, s.Seq
	for i := range s.Tags {
		t := e.addTag(s.Tags[i].tag())
		t.discarded = s.Tags[i].Discarded || err != nil
		if id, found := e.groupIDs[identity{t.tag.Name, t.tag.Unit}]; found && e.definition.grouping.Tag {
			e.groups[id] = t.tag // also if it is no longer selected
		}
		if t.state = s.Tags[i].Checks; e.bind(t.tag) != nil && t.state.SilentAt != 0 {
			e.silences.Wake(t.id, t.state.SilentAt)
		}
	}
	return err
}
