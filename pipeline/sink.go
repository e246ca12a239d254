package pipeline

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/store"
)

// finishTimeout is how long sinks that are being stopped get to catch up.
const finishTimeout = 3 * time.Second

// The names of cursors start with what they belong to.
const (
	sinkCursors   = "sink:"
	streamCursors = "stream:"
)

// sink is a connector, its forwarder and its cursors.
type sink struct {
	plan      *sinkPlan
	feeds     []*feed
	forwarder *northbound.Forwarder
	calls     *timedSink
	task      *task
}

func (g *Gateway) newSink(name string, p *sinkPlan) *sink {
	s := &sink{plan: p}
	log := g.log.With("sink", name)
	var feeds []northbound.Feed
	for _, stream := range p.From {
		f := g.newFeed(name, p, g.store.Log(stream), log)
		s.feeds, feeds = append(s.feeds, f), append(feeds, f)
	}
	if keeper, ok := p.sink.(timeKeeper); ok {
		keeper.KeepTime(g.timeOf(s.feeds[0]))
	}
	s.calls = &timedSink{Sink: p.sink, log: log}
	s.forwarder = northbound.NewForwarder(s.calls.withAbilities(), p.settings, feeds, log)
	return s
}

func (g *Gateway) newFeed(name string, p *sinkPlan, l *store.Log, log *slog.Logger) *feed {
	cursor, isNew := l.Cursor(sinkCursors+name, p.Hold == nil || *p.Hold)
	f := &feed{Log: l, cursor: cursor, store: g.store, sink: name, plan: g.Plan}
	at, timeErr := time.Parse(time.RFC3339, p.Start)
	switch old := g.cursorsOf(p.RenamedFrom)[l.Name()]; {
	case old != nil:
		// Also if the sink has run without it: to repeat is better than to skip.
		cursor.Advance(old.Position())
		old.Remove()
	case !isNew:
	case p.Start == "latest":
		end, _ := l.End()
		cursor.Advance(end, nil)
	case timeErr == nil:
		if offset, err := l.OffsetAt(at); err != nil {
			log.Warn("cannot find the time to start at; starting at the earliest message", "error", err)
		} else {
			cursor.Advance(offset, nil)
		}
	}
	return f
}

// cursorsOf returns a sink's cursors by stream.
func (g *Gateway) cursorsOf(sink string) map[string]*store.Cursor {
	cursors := map[string]*store.Cursor{}
	for _, c := range g.store.Cursors() {
		if c.Name() == sinkCursors+sink {
			cursors[c.Log().Name()] = c
		}
	}
	return cursors
}

func (s *sink) start() {
	if s.task == nil {
		s.task = start(s.forwarder.Run)
	}
}

// finish waits for a sink that is up to take what is stored at this moment.
func (s *sink) finish(ctx context.Context) {
	for _, f := range s.feeds {
		f.finishAt, _ = f.End()
	}
	behind := func(f *feed) bool { offset, _ := f.Cursor(); return offset < f.finishAt }
	for s.task != nil && slices.ContainsFunc(s.feeds, behind) && s.forwarder.Status().Up {
		if backoff.Sleep(ctx, 10*time.Millisecond) != nil {
			return
		}
	}
}

func (s *sink) stop() { s.task.stop() }

// Orphan is the backlog of a sink that the configuration no longer has, or that
// no longer reads the stream. It is kept until someone decides about it.
type Orphan struct {
	Sink    string `json:"sink"`
	Stream  string `json:"stream"`
	Waiting uint64 `json:"waiting"`
}

// releaseCursors removes the cursors that the plan has no use for, except those
// that keep a backlog.
func (g *Gateway) releaseCursors(plan *Plan, stopped map[string]*sink) {
	for _, c := range g.store.Cursors() {
		if name, ok := strings.CutPrefix(c.Name(), streamCursors); ok {
			if p := plan.streams[name]; p == nil || c.Log().Name() != name && !slices.Contains(p.From, c.Log().Name()) {
				c.Remove()
			}
		} else if orphan, ok := orphanOf(plan, c); ok {
			if orphan.Waiting == 0 || !c.Holds() || stopped[orphan.Sink].caughtUp(c) {
				c.Remove()
			} else {
				g.log.Warn(orphan.problem().String())
			}
		}
	}
}

// caughtUp reports whether a stopped sink took all that was stored before it
// was told to finish.
func (s *sink) caughtUp(c *store.Cursor) bool {
	offset, _ := c.Position()
	return s != nil && slices.ContainsFunc(s.feeds, func(f *feed) bool { return f.cursor == c && offset >= f.finishAt })
}

func orphanOf(plan *Plan, c *store.Cursor) (Orphan, bool) {
	name, isSink := strings.CutPrefix(c.Name(), sinkCursors)
	if p := plan.sinks[name]; !isSink || p != nil && slices.Contains(p.From, c.Log().Name()) {
		return Orphan{}, false
	}
	offset, _ := c.Position()
	end, _ := c.Log().End()
	return Orphan{name, c.Log().Name(), end - max(offset, c.Log().First())}, true
}

// feed is a northbound.Feed on the store.
type feed struct {
	*store.Log
	cursor   *store.Cursor
	store    *store.Store
	sink     string
	finishAt uint64

	plan     func() *Plan
	profiled *Plan // the plan that profile is from
	profile  string
}

func (f *feed) Open(from uint64) northbound.Reader  { return f.Read(from) }
func (f *feed) Cursor() (uint64, []byte)            { return f.cursor.Position() }
func (f *feed) Advance(offset uint64, state []byte) { f.cursor.Advance(offset, state) }

func (f *feed) DeadLetter(ctx context.Context, m *message.Message, reason error) error {
	if f.Name() == store.DeadLetters {
		return nil // It is one already, and another would be sent here in turn.
	}
	letter := store.DeadLetter{Time: time.Now(), Source: m.Source, Sink: f.sink, Reason: reason.Error(), Message: m}
	if err := f.store.AddDeadLetter(ctx, letter, nil); err != nil {
		return err
	}
	return f.store.Sync(ctx)
}
