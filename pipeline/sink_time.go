package pipeline

import (
	"math"
	"time"

	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/stream"
)

// timeKeeper is a sink whose far side runs derived streams, and so must learn how
// the gateway's time passes. It is given a function that returns the steps of the
// clock, and a time of receipt up to which all has been delivered, or else 0.
type timeKeeper interface {
	KeepTime(func() (through int64, steps []stream.ClockStep))
}

// fitTimeKeeper has the sink sent one stream, and in batches unless it says how.
func (p *sinkPlan) fitTimeKeeper() {
	if len(p.From) > 1 {
		p.Options.Errorf("from", "this sink takes one stream; merge them in a derived stream that has only `from`, and name that")
	}
	if p.settings.Batch == nil {
		p.settings.Batch = &northbound.Batch{MaxMessages: 10_000, Wait: 5 * time.Second}
	}
}

// timeOf returns that function for a sink's only feed.
func (g *Gateway) timeOf(f *feed) func() (int64, []stream.ClockStep) {
	return func() (int64, []stream.ClockStep) {
		c := g.Plan().Config
		now, steps := g.steps.now()
		through := now.Add(-c.Store.CommitEvery - tickMargin).UnixNano()
		if writer := c.WriterOf(f.Name()); writer != "" {
			through = g.frontiers.least(through, []string{writer})
		}
		end, _ := f.End() // After the time, so that it covers all that was received by then.
		if offset, _ := f.Cursor(); offset < end || through == math.MinInt64 || g.store.Status().Blocked != "" {
			return 0, steps
		}
		return through, steps
	}
}
