package pipeline

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/taglift/taglift/pipeline/internal/clock"
	"github.com/taglift/taglift/southbound"
)

// returnWithin is how long after a start the tags of the run before have to come
// back. It spares them a Stale mark at each boot, while the network comes up.
const returnWithin = 30 * time.Second

// vitals is what a gateway knows of its own condition.
type vitals struct {
	clock        *clock.Clock
	skipped      chan southbound.Gap // times that the clock has skipped
	clockWas     ClockStatus         // the watcher's
	certificates certificates
	changeSeen   busySince // when Stalled first found a change under way
}

// watch stores what no source can know of: the times for which the store blocked
// them all or that the clock skipped, and the tags that were lost while the gateway
// was not running. What it stores fails only at shutdown.
func (g *Gateway) watch(ctx context.Context) {
	if ns, n := binary.Varint(g.store.Recall(blockedKey)[""]); n > 0 {
		g.blockedAt = time.Unix(0, ns)
	}
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		select {
		case gap := <-g.blocked:
			g.reportBlockage(ctx, gap)
		case gap := <-g.skipped:
			_ = g.gapForAll(ctx, gap)
		case now := <-tick.C:
			g.checkClock()
			g.noteBlockage(ctx, now)
			g.missTags(ctx, now)
		case <-ctx.Done():
			return
		}
	}
}

// unblocked is only called by the store's one goroutine, so once it has made
// room in the channel, it can send.
func (g *Gateway) unblocked(from, to time.Time, reason string) {
	select {
	case untold := <-g.blocked:
		from = untold.From // One long gap stands for both.
	default:
	}
	g.blocked <- southbound.Gap{From: from, To: to, Reason: reason}
}

// noteBlockage keeps the start of a blockage, in case that a restart comes before
// its end, and reports one that the restart has ended.
func (g *Gateway) noteBlockage(ctx context.Context, now time.Time) {
	status := g.store.Status()
	switch {
	case status.Blocked != "" && g.blockedAt.IsZero():
		g.blockedAt = status.BlockedSince
		g.store.Remember(blockedKey, binary.AppendVarint(nil, g.blockedAt.UnixNano()))
	case status.Blocked == "" && !g.blockedAt.IsZero() && len(g.blocked) == 0:
		g.reportBlockage(ctx, southbound.Gap{From: now, To: now, Reason: "the store was full or could not be written"})
	}
}

func (g *Gateway) reportBlockage(ctx context.Context, gap southbound.Gap) {
	if !g.blockedAt.IsZero() && g.blockedAt.Before(gap.From) {
		gap.From = g.blockedAt
	}
	if g.gapForAll(ctx, gap) == nil {
		g.blockedAt = time.Time{}
		g.store.Remember(blockedKey, nil)
	}
}

func (g *Gateway) gapForAll(ctx context.Context, gap southbound.Gap) error {
	sources := g.now.Load().sources
	for _, name := range sortedKeys(sources) {
		if err := sources[name].Gap(ctx, gap); err != nil {
			return err
		}
	}
	return nil
}

// missTags marks the tags of the run before that have not come back. A source
// that only listens cannot ask for them, so its tags are missed only once it is down.
func (g *Gateway) missTags(ctx context.Context, now time.Time) {
	parts := g.now.Load()
	if now.Sub(parts.started) < returnWithin || g.store.Status().Blocked != "" {
		return
	}
	for _, s := range parts.sources {
		if !s.plan.listens || !s.supervisor.Status().Up {
			_ = s.staleRecalled(ctx)
		}
	}
}
