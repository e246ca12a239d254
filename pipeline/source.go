package pipeline

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/tag"
)

// recallBytes is how much of a stream's end is read at a start, to know copies
// of what was stored just before it.
const recallBytes = 4 << 20

// source is a connector, its supervisor and its intake.
type source struct {
	*intake
	plan       *sourcePlan
	supervisor *southbound.Supervisor
	task       *task
}

func (s *source) isAsPlanned(p *sourcePlan) bool {
	return p != nil && p.Options.Equal(s.plan.Options) && slices.Equal(p.requests, s.plan.requests) &&
		slices.Equal(p.certificates, s.plan.certificates) && maps.Equal(p.files, s.plan.files) && p.Temporary() == s.plan.Temporary()
}

// prepareSources adds the plan's missing sources to next. One that replaces a
// stopped source goes on with what that knew of its tags.
func (g *Gateway) prepareSources(next *parts, stopped map[string]*source) {
	for _, s := range stopped {
		s.stream.SetWhenFull(store.AsTheStore)
	}
	fresh := map[string]*intake{}
	for name, p := range next.plan.sources {
		if next.sources[name] != nil {
			continue
		}
		s := &source{plan: p}
		if old := stopped[name]; old != nil && old.plan.To == p.To && !old.plan.Temporary() && !p.Temporary() {
			s.intake = old.intake
		} else {
			s.intake = newIntake(g, name, p.Source, next.plan.Mapping)
			fresh[name] = s.intake
		}
		next.sources[name] = s
	}
	lastStored := g.recall(fresh)
	remembered := g.store.Recall(aliveKeys)
	for name, s := range next.sources {
		s.plan.mapping.Store(next.plan.Mapping)
		s.stream.SetWhenFull(map[string]store.WhenFull{"block": store.Block, "drop_oldest": store.DropOldest}[s.plan.WhenFull])
		s.configure(next.plan, s.plan.Timestamps == "receipt")
		if s.supervisor != nil {
			continue
		}
		var lastAlive time.Time
		if saved, _ := binary.Varint(remembered[name]); (saved != 0 || lastStored[name] != 0) && !s.plan.Temporary() {
			lastAlive = time.Unix(0, max(saved, lastStored[name]))
		}
		s.supervisor = southbound.NewSupervisor(s.plan.source, s.intake, lastAlive, s.log)
	}
}

// recall shows intakes the end of their streams, and returns when each source's
// last readings there were received.
func (g *Gateway) recall(intakes map[string]*intake) map[string]int64 {
	last, read := map[string]int64{}, map[string]bool{}
	for _, in := range intakes {
		if read[in.stream.Name()] {
			continue
		}
		read[in.stream.Name()] = true
		for m, err := range in.stream.Messages(in.stream.Tail(recallBytes)) {
			if err != nil {
				g.log.Warn("cannot read the latest messages; copies of them may be stored again", "error", err)
			} else if from := intakes[m.Source]; from != nil && from.stream == in.stream {
				for i := range m.Readings {
					// A Stale mark is the gateway's word, and no sign of the source's life.
					if from.lifter.Recall(&m.Readings[i]); m.Readings[i].Quality != tag.Stale {
						last[m.Source] = m.Received
					}
				}
			}
		}
	}
	return last
}

func (s *source) start() {
	if s.task == nil {
		s.task = start(func(ctx context.Context) {
			s.supervisor.Run(ctx)
			s.rememberAlive(s.supervisor.LastAlive())
		})
	}
}

func (s *source) stop() {
	if s.task.stop(); s.plan.Temporary() {
		s.gateway.store.Release(s.plan.To)
	}
}

// rememberAlive keeps the time at which a gap after the next start begins, for a
// source whose last message is not found at the end of its stream.
func (in *intake) rememberAlive(t time.Time) {
	if !t.IsZero() {
		in.store.Remember(aliveKeys+in.name, binary.AppendVarint(nil, t.UnixNano()))
	}
}
