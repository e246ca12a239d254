package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/stream"
)

const (
	cascadeVersion = 1
	maxSources     = 1000 // that a cascade remembers
)

// Cascade runs all of a plan's derived streams over one site's messages, which
// stand for the stream "plant". It has no store and reads no clock, so the same
// steps always give the same results. It is not safe for concurrent use.
type Cascade struct {
	site    string
	outside stream.Outside
	stages  []*stage // each after those that it reads
	state   cascadeState
	// Discarded says which streams could not go on from the snapshot, and why.
	Discarded error
}

// cascadeState is stored in gob, so its fields' names are part of the format.
type cascadeState struct {
	Version int
	Hash    string // of all definitions
	// Epoch and Offsets make the results' IDs. An edit draws a new epoch.
	Epoch   uint64
	Offsets map[string]uint64
	// Sources are those that have had a message, sorted.
	Sources []string
	// Base is that of the site's latest readings. Queries are read against it.
	Base    string
	Steps   []stream.ClockStep
	Engines map[string][]byte
}

type stage struct {
	*packer
	engine  *stream.Engine
	earlier stream.Counts      // of its former engines
	parcels []*parcel          // of the present step
	open    map[string]*parcel // the last for each stream
}

// Result is a message of a derived stream, or a dead letter.
type Result struct {
	message.Message
	// Invalid says why it fails its stream's shapes.
	Invalid string
}

// Cascade returns one that goes on from a snapshot, which may be nil. It may have drawn
// an epoch, so keep a snapshot of it before any result. ctx bounds its queries: once
// that has ended, a step's results must not be used.
func (p *Plan) Cascade(ctx context.Context, site string, snapshot []byte) (*Cascade, error) {
	c := &Cascade{site: site, outside: stream.Outside{Context: ctx, Service: p.services}, state: cascadeState{
		Version: cascadeVersion, Offsets: map[string]uint64{}, Base: p.Config.Site.Base + site + "/",
	}}
	if snapshot != nil {
		if err := gob.NewDecoder(bytes.NewReader(snapshot)).Decode(&c.state); err != nil {
			return nil, err
		} else if c.state.Version != cascadeVersion {
			return nil, errors.New("it was saved by a later release")
		}
	}
	for _, plan := range p.streamsInOrder() {
		s := &stage{packer: newPacker(plan), open: map[string]*parcel{}}
		if err := c.startEngine(s, c.state.Engines[plan.name]); err != nil {
			c.Discarded = errors.Join(c.Discarded, fmt.Errorf("%s: %w", plan.name, err))
		}
		c.stages = append(c.stages, s)
	}
	if hash := p.StreamsHash(); hash != c.state.Hash {
		c.state.Hash, c.state.Epoch = hash, rand.Uint64()
	}
	c.state.Engines = nil
	return c, nil
}

// startEngine gives a stage an engine even if it cannot go on from what was saved.
func (c *Cascade) startEngine(s *stage, saved []byte) error {
	definition := s.plan.definition
	if s.plan.material != nil {
		m := *s.plan.material
		m.Base = c.state.Base
		if own, mistakes := definition.Compile(&m, func(string) bool { return true }); len(mistakes) == 0 {
			definition = own
		}
	}
	s.engine = stream.New(definition, s.take)
	s.engine.SetOutside(c.outside)
	s.engine.SetClockSteps(c.state.Steps)
	if saved == nil {
		return nil
	}
	return s.engine.Restore(saved)
}

// followBase has the queries mean what they would at the site, whose readings say its base.
func (c *Cascade) followBase(messages []message.Message) {
	i := slices.IndexFunc(messages, func(m message.Message) bool { return len(m.Readings) > 0 })
	if i < 0 || messages[i].Readings[0].Series.Base == c.state.Base {
		return
	}
	c.state.Base = messages[i].Readings[0].Series.Base
	for _, s := range c.stages {
		if s.plan.material != nil {
			saved, _ := s.engine.Snapshot()
			s.earlier = s.counts()
			_ = c.startEngine(s, saved) // What cannot be kept is about other IRIs.
		}
	}
}

// StreamsHash is the same for two plans whose derived streams, with their queries and shapes, are.
func (p *Plan) StreamsHash() string {
	h := sha256.New()
	for _, name := range sortedKeys(p.streams) {
		fmt.Fprintln(h, name, p.streams[name].hash(), string(p.streams[name].saved))
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}

// streamsInOrder puts each stream after those that write its inputs.
func (p *Plan) streamsInOrder() (ordered []*streamPlan) {
	names := sortedKeys(p.streams)
	var visit func(*streamPlan)
	visit = func(s *streamPlan) {
		if slices.Contains(ordered, s) {
			return
		}
		for _, name := range names {
			if slices.ContainsFunc(p.streams[name].outputs(), func(out string) bool { return slices.Contains(s.From, out) }) {
				visit(p.streams[name])
			}
		}
		ordered = append(ordered, s)
	}
	for _, name := range names {
		visit(p.streams[name])
	}
	return ordered
}

func (s *stage) take(r *stream.Result) {
	name := s.destination(r)
	b := s.open[name]
	if b == nil || !b.takes(r) {
		b = &parcel{Message: message.Message{ID: message.ID{Stream: name}}}
		s.open[name], s.parcels = b, append(s.parcels, b)
	}
	s.add(b, r)
}

// Epoch is that of the results' IDs. It differs after an edit of the streams.
func (c *Cascade) Epoch() uint64 { return c.state.Epoch }

// SetClockSteps says when the site's gateway was down or its clock was set forward.
func (c *Cascade) SetClockSteps(steps []stream.ClockStep) {
	c.state.Steps = steps
	for _, s := range c.stages {
		s.engine.SetClockSteps(steps)
	}
}

// Gaps returns messages which say, for each source, that some of those received between
// two times are lost. Given to Step, they make the windows beside them Uncertain.
func (c *Cascade) Gaps(from, to int64, reason string) (gaps []message.Message) {
	for _, source := range c.state.Sources {
		quads := describeGap(c.site, source, southbound.Gap{From: time.Unix(0, from), To: time.Unix(0, to), Reason: reason})
		gaps = append(gaps, message.Message{Source: source, Received: to, Quads: quads})
	}
	return gaps
}

// Step takes the site's next messages, and returns all that they bring about. tick
// says that nothing more was received up to that time, unless it is 0.
func (c *Cascade) Step(messages []message.Message, tick int64) (results []Result) {
	c.followBase(messages)
	for i := range messages {
		if at, known := slices.BinarySearch(c.state.Sources, messages[i].Source); !known && len(c.state.Sources) < maxSources {
			c.state.Sources = slices.Insert(c.state.Sources, at, messages[i].Source)
		}
	}
	fresh := map[string][]message.Message{config.DefaultStream: messages}
	for _, s := range c.stages {
		for m := range byReceipt(fresh, s.plan.From) {
			s.engine.Add(m)
		}
		if tick != 0 {
			s.engine.Tick(tick)
		}
		for _, b := range s.parcels {
			name := b.ID.Stream
			b.ID = message.ID{Site: c.site, Stream: name, Epoch: c.state.Epoch, Offset: c.state.Offsets[name]}
			c.state.Offsets[name]++
			for i := range b.Readings {
				b.Readings[i].Index = uint16(i)
			}
			fresh[name], results = append(fresh[name], b.Message), append(results, Result{b.Message, b.invalid})
		}
		s.parcels = nil
		clear(s.open)
	}
	return results
}

// byReceipt merges some streams' messages, and keeps the order of each.
func byReceipt(all map[string][]message.Message, streams []string) iter.Seq[*message.Message] {
	return func(yield func(*message.Message) bool) {
		var queues [][]message.Message
		for _, name := range streams {
			queues = append(queues, all[name])
		}
		for {
			first := -1
			for i, q := range queues {
				if len(q) > 0 && (first < 0 || q[0].Received < queues[first][0].Received) {
					first = i
				}
			}
			if first < 0 || !yield(&queues[first][0]) {
				return
			}
			queues[first] = queues[first][1:]
		}
	}
}

// Counts returns the late readings and the errors of all streams since the cascade was made.
func (c *Cascade) Counts() (sum stream.Counts) {
	for _, s := range c.stages {
		n := s.counts()
		if n.LastError != "" {
			n.LastError = s.plan.name + ": " + n.LastError
		}
		sum = addCounts(sum, n)
	}
	return sum
}

func (s *stage) counts() stream.Counts { return addCounts(s.earlier, s.engine.Counts()) }

func addCounts(a, b stream.Counts) stream.Counts {
	return stream.Counts{Late: a.Late + b.Late, Errors: a.Errors + b.Errors, LastError: cmp.Or(b.LastError, a.LastError)}
}

// Snapshot returns all that a cascade needs to go on from here.
func (c *Cascade) Snapshot() (_ []byte, err error) {
	state := c.state
	state.Engines = map[string][]byte{}
	for _, s := range c.stages {
		if state.Engines[s.plan.name], err = s.engine.Snapshot(); err != nil {
			return nil, err
		}
	}
	var out bytes.Buffer
	err = gob.NewEncoder(&out).Encode(state)
	return out.Bytes(), err
}
