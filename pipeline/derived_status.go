package pipeline

import "time"

// failureShown is for how long a failed run is a problem, once others succeed.
const failureShown = 10 * time.Minute

// describe adds what only a derived stream has.
func (d *derived) describe(s *StreamStatus) {
	s.Derived, s.Results, s.Late = true, d.results.Load(), d.late.Load()
	counts := d.counts.Load()
	s.Faults, s.LastFault, s.Dropped = counts.Errors, counts.LastError, counts.Dropped
	s.FailedRuns, s.Invalid = counts.FailedRuns, counts.Invalid
	if at := d.failedAt.Load(); counts.Failing || at != nil && time.Since(*at) < failureShown {
		s.Failing = true
	}
	if failure := d.failure.Load(); failure != nil {
		s.Error = *failure
	}
}

// publishCounts logs a flood of problems ever more rarely.
func (d *derived) publishCounts() {
	counts, old := d.engine.Counts(), d.counts.Load()
	if counts == *old {
		return
	}
	if counts.FailedRuns > old.FailedRuns {
		d.failedAt.Store(new(time.Now()))
	}
	if d.counts.Store(&counts); counts.Errors^old.Errors > old.Errors {
		d.log.Warn("the stream has a problem", "error", counts.LastError, "so_far", counts.Errors)
	}
	if counts.Dropped^old.Dropped > old.Dropped {
		d.log.Warn("dropped the oldest partial matches; raise max_partial", "so_far", counts.Dropped)
	}
	if counts.Invalid^old.Invalid > old.Invalid {
		d.log.Warn("data fails the shapes; see the stream "+d.plan.Reports, "so_far", counts.Invalid)
	}
}

// renew moves the moment to now, if there is one.
func (b *busySince) renew() {
	if at := b.at.Load(); at != nil && time.Since(*at) > time.Second {
		b.at.CompareAndSwap(at, new(time.Now()))
	}
}
