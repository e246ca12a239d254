package pipeline

import (
	"math"
	"sync"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store"
)

// input is a stream that is read.
type input struct {
	log    *store.Log
	reader *store.Reader
	ahead  []message.Message // read, and not yet taken
}

// offset returns that of the next message to be taken.
func (in *input) offset() uint64 { return in.reader.Offset() - uint64(len(in.ahead)) }

// fill reads on if nothing is ahead, as long as there is something before an offset.
func (in *input) fill(before uint64) error {
	for len(in.ahead) == 0 && in.reader.Offset() < before {
		batch, err := in.reader.Next()
		if err != nil || batch.IsEmpty() {
			return err
		}
		in.ahead = batch.Messages
	}
	return nil
}

// merger reads several streams in the order of receipt.
type merger struct {
	inputs []*input
	last   int64 // the time of receipt of the message that was taken last
}

func newMerger(s *store.Store, streams []string, from func(*store.Log) uint64) *merger {
	m := &merger{last: math.MinInt64}
	for _, name := range streams {
		l := s.Log(name)
		m.inputs = append(m.inputs, &input{log: l, reader: l.Read(from(l))})
	}
	return m
}

func (m *merger) close() {
	for _, in := range m.inputs {
		in.reader.Close()
	}
}

func (m *merger) offsets() map[string]uint64 {
	offsets := map[string]uint64{}
	for _, in := range m.inputs {
		offsets[in.log.Name()] = in.offset()
	}
	return offsets
}

// first returns the input whose message is next, of those that are ahead and, if
// there are bounds, before them. If the clock was set back, all from before that
// comes first.
func (m *merger) first(bounds map[string]uint64) (first *input) {
	isSetBack := func(in *input) bool { return in.ahead[0].Received+int64(time.Minute) < m.last }
	for _, in := range m.inputs {
		switch {
		case len(in.ahead) == 0 || bounds != nil && in.offset() >= bounds[in.log.Name()]:
		case first == nil:
			first = in
		case isSetBack(in) != isSetBack(first):
			if isSetBack(first) {
				first = in
			}
		case in.ahead[0].Received < first.ahead[0].Received:
			first = in
		}
	}
	return first
}

func (m *merger) take(in *input) *message.Message {
	next := &in.ahead[0]
	in.ahead, m.last = in.ahead[1:], next.Received
	return next
}

// next takes the next message that is before the bounds, or returns nil.
func (m *merger) next(bounds map[string]uint64) (*message.Message, error) {
	for _, in := range m.inputs {
		if err := in.fill(bounds[in.log.Name()]); err != nil {
			return nil, err
		}
	}
	if in := m.first(bounds); in != nil {
		return m.take(in), nil
	}
	return nil, nil
}

// gather takes what is stored, up to the end of one commit. While some input has
// nothing, a message waits until isRipe says that no earlier one can be on its way
// there. So live data is merged as a backlog is. held says that one is waiting.
func (m *merger) gather(isRipe func(received int64) bool) (messages []*message.Message, held bool, err error) {
	incomplete := false
	for _, in := range m.inputs {
		end, _ := in.log.End()
		if err := in.fill(end); err != nil {
			return nil, false, err
		}
		incomplete = incomplete || len(in.ahead) == 0
	}
	for in := m.first(nil); in != nil; in = m.first(nil) {
		if incomplete && !isRipe(in.ahead[0].Received) {
			return messages, true, nil
		}
		if messages = append(messages, m.take(in)); len(in.ahead) == 0 {
			break
		}
	}
	return messages, false, nil
}

// frontiers says how far each derived stream has come: all its results up to that
// time of receipt are durable. A stream that reads it goes no further, and so
// does not take a backlog that is still being worked off for silence.
type frontiers struct{ byStream sync.Map }

func (f *frontiers) set(stream string, at int64) { f.byStream.Store(stream, at) }

// least returns the least of a time and of some streams' frontiers.
func (f *frontiers) least(at int64, streams []string) int64 {
	for _, name := range streams {
		frontier, started := f.byStream.Load(name)
		if !started {
			return math.MinInt64
		}
		at = min(at, frontier.(int64))
	}
	return at
}
