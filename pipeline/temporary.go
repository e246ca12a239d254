package pipeline

import (
	"maps"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/ddl"
)

// WithTemporary returns a plan that lacks some temporary streams and has others.
// All else stays as it was loaded, whatever the files say by now. Its warnings are
// only those about the added streams.
func (p *Plan) WithTemporary(drop []string, add []*ddl.Statement) (*Plan, error) {
	var report config.Report
	next := *p
	next.Config, next.sources = p.Config.WithTemporary(drop, add, &report), maps.Clone(p.sources)
	for _, name := range drop {
		delete(next.sources, name)
	}
	for name := range next.Config.Sources {
		if next.sources[name] == nil {
			p.loader.planSource(&next, name, &report)
		}
	}
	if err := report.Err(); err != nil {
		return nil, err
	}
	next.Warnings = report.Warnings()
	return &next, nil
}

// ChangeTemporary drops some temporary streams, and starts others.
func (g *Gateway) ChangeTemporary(drop []string, add []*ddl.Statement) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	now := g.now.Load()
	if now.started.IsZero() {
		return ErrNotRunning
	}
	plan, err := now.plan.WithTemporary(drop, add)
	if err != nil {
		return err
	}
	g.apply(now, plan)
	next := *g.now.Load()
	next.refused = now.refused
	g.now.Store(&next)
	return nil
}

// keepTemporary adds to a newly loaded plan the running streams that are in no
// file. One that no longer fits gives way.
func (g *Gateway) keepTemporary(old, plan *Plan) *Plan {
	for _, name := range sortedKeys(old.Config.Sources) {
		if d := old.Config.Sources[name].Definition; d != nil && d.File == "" {
			if next, err := plan.WithTemporary(nil, []*ddl.Statement{d.Statement}); err == nil {
				next.Warnings, plan = plan.Warnings, next
			} else {
				g.log.Warn("dropped a temporary stream that does not fit the new configuration", "stream", name, "error", err)
			}
		}
	}
	return plan
}
