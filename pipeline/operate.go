package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/store"
)

// ErrNotRunning is returned for what only a started gateway can do.
var ErrNotRunning = errors.New("the gateway is not running")

// Plan returns the plan that is in force.
func (g *Gateway) Plan() *Plan { return g.now.Load().plan }

// Log returns a stream's stored messages.
func (g *Gateway) Log(stream string) (*store.Log, error) {
	if known := g.Plan().Config.StreamNames(); !slices.Contains(known, stream) && !slices.Contains(g.store.Streams(), stream) {
		return nil, noStream(stream, known)
	}
	return g.store.Log(stream), nil
}

// Position is a place in a stream: the first message received at or after Time,
// or else Offset.
type Position struct {
	Time   time.Time `json:"time,omitzero"`
	Offset uint64    `json:"offset"`
}

// Replay has a sink sent a stream again from a position, or all its streams for
// "". It returns the offset that each now goes on from, which is never further
// on than the sink was, nor before the oldest message that is kept.
func (g *Gateway) Replay(name, stream string, from Position) (map[string]uint64, error) {
	g.changing.Lock()
	defer g.changing.Unlock()
	next := *g.now.Load()
	old := next.sinks[name]
	switch {
	case old == nil:
		return nil, fmt.Errorf("there is no sink %q%s", name, suggest.Hint(name, sortedKeys(next.sinks)))
	case stream != "" && !slices.Contains(old.plan.From, stream):
		return nil, fmt.Errorf("the sink does not read a stream %q%s", stream, suggest.Hint(stream, old.plan.From))
	case stream == "" && len(old.feeds) > 1 && from.Time.IsZero() && from.Offset > 0:
		return nil, fmt.Errorf("each stream has its own offsets, so name one%s", suggest.Hint("", old.plan.From))
	}
	offsets := map[string]uint64{}
	for _, f := range old.feeds {
		if cmp.Or(stream, f.Name()) != f.Name() {
			continue
		}
		offset := from.Offset
		if !from.Time.IsZero() {
			var err error
			if offset, err = f.OffsetAt(from.Time); err != nil {
				return nil, err
			}
		}
		offsets[f.Name()] = max(offset, f.First())
	}

	old.stop()
	for _, f := range old.feeds {
		if offset, ok := offsets[f.Name()]; ok {
			northbound.Rewind(f, offset)
			offsets[f.Name()], _ = f.Cursor()
		}
	}
	next.sinks = maps.Clone(next.sinks)
	if next.sinks[name] = g.newSink(name, old.plan); !next.started.IsZero() {
		next.sinks[name].start()
	}
	g.now.Store(&next)
	return offsets, g.store.Save()
}

// Forget gives up the backlog of a sink that was removed, and returns it.
func (g *Gateway) Forget(sink string) (forgotten []Orphan, err error) {
	g.changing.Lock()
	defer g.changing.Unlock()
	for _, c := range g.cursorsOf(sink) {
		if orphan, ok := orphanOf(g.now.Load().plan, c); ok {
			c.Remove()
			forgotten = append(forgotten, orphan)
			g.log.Warn("gave up the backlog of a removed sink", "sink", sink, "stream", orphan.Stream, "messages", orphan.Waiting)
		}
	}
	if forgotten == nil {
		return nil, fmt.Errorf("nothing is kept for a removed sink %q", sink)
	}
	return forgotten, g.store.Save()
}

// Context returns the series of every tag in the table, and of those that the
// sources have delivered since the start.
func (g *Gateway) Context() (series []*message.Series) {
	sources := g.now.Load().sources
	for _, name := range sortedKeys(sources) {
		s := sources[name]
		s.mu.Lock()
		series = append(series, s.lifter.Series()...)
		s.mu.Unlock()
	}
	return series
}

// Context returns the series of every tag in the table.
func (p *Plan) Context() (series []*message.Series) {
	names := mapping.NewNames(map[string][]byte{}, func(string, []byte) {})
	for _, name := range sortedKeys(p.sources) {
		series = append(series, mapping.NewLifter(name, p.Mapping, names, func(string, error) {}).Series()...)
	}
	return series
}

// DeadLetters yields the dead letters from a number on.
func (g *Gateway) DeadLetters(from uint64) iter.Seq2[store.DeadLetter, error] {
	return g.store.DeadLettersFrom(from)
}

// PurgeDeadLetters deletes the dead letters with the given numbers, or all for nil.
func (g *Gateway) PurgeDeadLetters(numbers []uint64) error {
	if numbers == nil {
		g.store.PurgeDeadLetters()
	}
	for _, number := range numbers {
		g.store.RemoveDeadLetter(number)
	}
	return g.store.Save()
}

// Retry offers a dead letter to its sink again, or has its source read it with
// the present options. If that succeeds, it is taken off the list.
func (g *Gateway) Retry(ctx context.Context, letter store.DeadLetter) (err error) {
	switch now := g.now.Load(); {
	case now.started.IsZero():
		return ErrNotRunning
	case letter.Sink == "" && now.streams[letter.Source] != nil:
		err = now.streams[letter.Source].retry(ctx, letter)
	case letter.Sink == "":
		err = g.reread(ctx, now.sources[letter.Source], letter)
	case now.sinks[letter.Sink] == nil:
		return fmt.Errorf("there is no longer a sink %s", letter.Sink)
	case letter.Message == nil:
		return errors.New("the message in it is damaged")
	default:
		err = now.sinks[letter.Sink].forwarder.Resend(ctx, letter.Message)
	}
	if err == nil {
		g.store.RemoveDeadLetter(letter.Number)
	}
	return err
}

func (g *Gateway) reread(ctx context.Context, s *source, letter store.DeadLetter) error {
	if s == nil {
		return fmt.Errorf("there is no longer a source %s", letter.Source)
	}
	reader, ok := s.plan.source.(southbound.Rereader)
	if !ok || letter.Address == "" {
		return errors.New("its source cannot read a payload apart from the stream that it came in")
	}
	if letter.Truncated {
		return errors.New("only the start of its payload was kept")
	}
	events, err := reader.Reread(letter.Address, letter.Payload)
	if err != nil {
		return err
	}
	for _, e := range events {
		for i := range e.Readings {
			e.Readings[i].Historical = true
		}
		e.Redelivered = true
		if err := s.emit(ctx, e, letter.Time); err != nil {
			return err
		}
	}
	return g.store.Sync(ctx)
}
