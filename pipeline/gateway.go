package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/pipeline/internal/clock"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/store"
)

// The keys under which the store remembers facts for the pipeline.
const (
	nameKeys   = "name/"
	aliveKeys  = "alive/"
	blockedKey = "blocked"
)

// Gateway is a Plan at work on its store. It is safe for concurrent use.
type Gateway struct {
	log       *slog.Logger
	store     *store.Store
	names     *mapping.Names
	blocked   chan southbound.Gap // times for which the sources were blocked
	steps     *clockWatch
	frontiers frontiers
	profiles  profiles
	queries   turnstile
	member    atomic.Pointer[FleetMember]
	watcher   *task
	blockedAt time.Time // the watcher's: the start of a blockage that has no gap yet
	vitals

	// changing is held while parts are started or stopped. What is running is
	// published as a whole, so that Status never waits for that.
	changing sync.Mutex
	now      atomic.Pointer[parts]
	reloaded []func()
}

// parts is what a gateway consists of at one time. It is replaced, not changed.
type parts struct {
	plan    *Plan
	started time.Time // zero while the gateway is only open
	sources map[string]*source
	streams map[string]*derived
	sinks   map[string]*sink
	// refused says why the last reload was.
	refused string
}

// Open locks and recovers a plan's store. Until Start, the gateway connects to
// nothing, and can be inspected.
func Open(plan *Plan, log *slog.Logger) (*Gateway, error) {
	g := &Gateway{log: log, blocked: make(chan southbound.Gap, 1)}
	var err error
	g.store, err = store.Open(store.Options{
		Dir: plan.Config.Store.Dir, Site: plan.Config.Site.ID, Limits: limitsOf(plan), Log: log, Unblocked: g.unblocked,
	})
	if err != nil {
		return nil, err
	}
	g.names = g.recallNames(plan)
	g.useClock(plan, clock.Host())
	next := &parts{plan: plan, sinks: map[string]*sink{}}
	for name, p := range plan.sinks {
		next.sinks[name] = g.newSink(name, p)
	}
	g.now.Store(next)
	return g, nil
}

func limitsOf(plan *Plan) store.Limits {
	s := plan.Config.Store
	return store.Limits{MaxSize: s.MaxSize, DropOldest: s.WhenFull == "drop_oldest", CommitEvery: s.CommitEvery}
}

// recallNames starts afresh if tags that came and went have left too many claims.
func (g *Gateway) recallNames(plan *Plan) *mapping.Names {
	claims := g.store.Recall(nameKeys)
	if len(claims) > 2*plan.Mapping.MaxTags()*len(plan.sources) {
		for name := range claims {
			g.store.Remember(nameKeys+name, nil)
		}
		clear(claims)
	}
	return mapping.NewNames(claims, func(name string, claim []byte) { g.store.Remember(nameKeys+name, claim) })
}

// Start starts collecting and forwarding. It does not wait for any connection.
func (g *Gateway) Start() {
	g.changing.Lock()
	defer g.changing.Unlock()
	now := g.now.Load()
	g.steps.noteDowntime(now.plan.Config.StreamNames(), g.clock.Now())
	g.apply(&parts{plan: now.plan, started: time.Now(), sinks: now.sinks}, now.plan)
	g.store.Start()
	g.watcher = start(g.watch)
}

// Reload puts a newly loaded configuration to work, and restarts only what has
// changed. If it is refused, the old one runs on.
func (g *Gateway) Reload(loader Loader) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	now := g.now.Load()
	if now.started.IsZero() {
		return ErrNotRunning
	}
	plan, err := loader.Load()
	if err == nil {
		err = errors.Join(needsRestart(loader.Path, now.plan, plan), g.takesNames(now.plan, plan))
	}
	if err != nil {
		next := *now
		next.refused = err.Error()
		g.now.Store(&next)
		g.log.Error("the changed configuration is refused; the old one runs on", "error", err)
		return err
	}
	g.store.SetLimits(limitsOf(plan))
	g.apply(now, g.keepTemporary(now.plan, plan))
	g.log.Info("configuration reloaded")
	for _, tell := range g.reloaded {
		tell()
	}
	return nil
}

// OnReload has tell called after each reload that is accepted. It must not reload.
func (g *Gateway) OnReload(tell func()) {
	g.changing.Lock()
	defer g.changing.Unlock()
	g.reloaded = append(g.reloaded, tell)
}

// takesNames refuses a new derived stream that would rename tags which are flowing,
// as the names that start with its own are its results'.
func (g *Gateway) takesNames(old, plan *Plan) error {
	if !slices.ContainsFunc(sortedKeys(plan.streams), func(name string) bool { return old.streams[name] == nil }) {
		return nil
	}
	for t := range g.Heard() {
		first, _, nested := strings.Cut(t.Name, "/")
		if !nested || plan.streams[first] == nil {
			continue
		}
		if d := plan.Mapping.Define(t); plan.sources[t.Source] != nil && (d.Name == t.Name || d.Cell("name").Text == t.Name) {
			return fmt.Errorf("streams.%s: the tag %s would lose its name, as those that start with %[1]s/ are the stream's; call the stream something else", first, t.Name)
		}
	}
	return nil
}

func needsRestart(path string, old, plan *Plan) (err error) {
	for _, fixed := range [][3]string{
		{"site.id", old.Config.Site.ID, plan.Config.Site.ID},
		{"store.dir", old.Config.Store.Dir, plan.Config.Store.Dir},
		{"web.listen", old.Config.Web.Listen, plan.Config.Web.Listen},
	} {
		if fixed[1] != fixed[2] {
			err = errors.Join(err, fmt.Errorf("%s: %s can only be changed by a restart", path, fixed[0]))
		}
	}
	return err
}

// apply stops what the plan no longer has in the same form, and starts the rest.
// Every cursor is in place before a source can write.
func (g *Gateway) apply(now *parts, plan *Plan) {
	for _, warning := range plan.Warnings {
		g.log.Warn(warning)
	}
	next := &parts{plan: plan, started: now.started}
	var gone parts
	next.sources, gone.sources = partition(now.sources, func(name string, s *source) bool { return s.isAsPlanned(plan.sources[name]) })
	next.streams, gone.streams = partition(now.streams, func(name string, d *derived) bool { return d.isAsPlanned(plan.streams[name]) })
	next.sinks, gone.sinks = partition(now.sinks, func(name string, s *sink) bool { return s.isAsPlanned(plan.sinks[name]) })
	g.stop(&gone)

	for name, p := range plan.sinks {
		if next.sinks[name] == nil {
			next.sinks[name] = g.newSink(name, p)
		}
		next.sinks[name].start()
	}
	for name, p := range plan.streams {
		if next.streams[name] == nil {
			next.streams[name] = g.newDerived(name, p)
		}
		next.streams[name].start(plan)
	}
	g.releaseCursors(plan, gone.sinks)
	g.forgetStreams(plan)
	_ = g.store.Save() // It logs a failure, and tries again.

	g.prepareSources(next, gone.sources)
	g.now.Store(next)
	for _, s := range next.sources {
		s.start()
	}
}

func partition[T any](all map[string]T, keep func(string, T) bool) (kept, gone map[string]T) {
	kept, gone = map[string]T{}, map[string]T{}
	for name, item := range all {
		if keep(name, item) {
			kept[name] = item
		} else {
			gone[name] = item
		}
	}
	return kept, gone
}

// stop ends parts from the sources onwards, so that what was read gets out.
func (g *Gateway) stop(p *parts) {
	together(p.sources, (*source).stop)
	ctx, cancel := context.WithTimeout(context.Background(), finishTimeout)
	defer cancel()
	if len(p.sources) > 0 {
		_ = g.store.Sync(ctx) // What is not durable was not acknowledged.
	}
	together(p.streams, (*derived).stop)
	together(p.sinks, func(s *sink) {
		s.finish(ctx)
		s.stop()
	})
}

// Close stops everything cleanly, and unlocks the store.
func (g *Gateway) Close() error {
	g.changing.Lock()
	defer g.changing.Unlock()
	now := *g.now.Load()
	g.watcher.stop()
	g.stop(&now)
	now.started = time.Time{}
	g.now.Store(&now)
	return g.store.Close()
}
