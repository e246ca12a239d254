package pipeline

import (
	"maps"
	"time"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/store"
)

// Status is how a gateway is doing. Counts are since it started, except the books.
type Status struct {
	Site string `json:"site"`
	// Started is zero for a gateway that is not running.
	Started time.Time               `json:"started,omitzero"`
	Store   store.Status            `json:"store"`
	Sources map[string]SourceStatus `json:"sources"`
	Streams map[string]StreamStatus `json:"streams"`
	Sinks   map[string]SinkStatus   `json:"sinks"`
	Orphans []Orphan                `json:"orphans,omitempty"`
	Clock   ClockStatus             `json:"clock"`
	// Certificates are those that the gateway depends on.
	Certificates []Certificate `json:"certificates,omitempty"`
	// ReloadError says why the last reload was refused.
	ReloadError string `json:"reload_error,omitempty"`
	// Fleet is nil unless the gateway is in one.
	Fleet *FleetStatus `json:"fleet,omitempty"`
}

// SourceStatus is how a source is doing. Its Warnings include the mapping's.
type SourceStatus struct {
	Type string `json:"type"`
	southbound.Status
	Lifted      mapping.Counts `json:"lifted"`
	Messages    uint64         `json:"messages"`
	Gaps        uint64         `json:"gaps"`
	DeadLetters uint64         `json:"dead_letters"`
}

// WorstClockOffset returns the offset of the device whose clock is furthest out.
func (s *SourceStatus) WorstClockOffset() (worst time.Duration, measured bool) {
	for _, offset := range s.ClockOffsets {
		if offset.Abs() > worst.Abs() {
			worst = offset
		}
	}
	return worst, len(s.ClockOffsets) > 0
}

// StreamStatus is how a stream is doing.
type StreamStatus struct {
	// First and End bound the offsets that are kept.
	First uint64 `json:"first"`
	End   uint64 `json:"end"`
	// These are for a derived stream.
	Derived bool   `json:"derived,omitempty"`
	Results uint64 `json:"results,omitempty"`
	Late    uint64 `json:"late,omitempty"`
	Error   string `json:"error,omitempty"`
	// Faults counts what went wrong without stopping it, such as an expression that
	// failed, and Dropped the partial matches that it had no room for.
	Faults    uint64 `json:"faults,omitempty"`
	LastFault string `json:"last_fault,omitempty"`
	Dropped   uint64 `json:"dropped,omitempty"`
	// FailedRuns are the Faults of queries and validations, and Failing says that
	// there was one lately. Invalid counts what has failed its shapes.
	FailedRuns uint64 `json:"failed_runs,omitempty"`
	Failing    bool   `json:"failing,omitempty"`
	Invalid    uint64 `json:"invalid,omitempty"`
}

// SinkStatus is how a sink is doing.
type SinkStatus struct {
	Type string `json:"type"`
	northbound.Status
}

// Status returns how the gateway is doing.
func (g *Gateway) Status() Status {
	now := g.now.Load()
	status := Status{
		Site: now.plan.Config.Site.ID, Started: now.started, Store: g.store.Status(), ReloadError: now.refused,
		Sources: map[string]SourceStatus{}, Streams: map[string]StreamStatus{}, Sinks: map[string]SinkStatus{},
		Clock: g.clockStatus(), Certificates: g.certificates.list(now.plan), Fleet: g.fleetStatus(),
	}
	if status.Fleet != nil {
		status.Certificates = append(status.Certificates, status.Fleet.Certificates...)
	}
	for name, s := range now.sources {
		lifted, problems := s.status()
		own := s.supervisor.Status()
		maps.Copy(own.Warnings, problems)
		status.Sources[name] = SourceStatus{s.plan.Type, own, lifted, s.messages.Load(), s.gaps.Load(), s.rejects.Load()}
	}
	for _, name := range now.plan.Config.StreamNames() {
		l := g.store.Log(name)
		s := StreamStatus{First: l.First()}
		s.End, _ = l.End()
		if d := now.streams[name]; d != nil {
			d.describe(&s)
		}
		status.Streams[name] = s
	}
	for name, s := range now.sinks {
		status.Sinks[name] = SinkStatus{s.plan.Type, s.forwarder.Status()}
	}
	for _, c := range g.store.Cursors() {
		if orphan, ok := orphanOf(now.plan, c); ok && orphan.Waiting > 0 {
			status.Orphans = append(status.Orphans, orphan)
		}
	}
	return status
}

// NotReady returns what keeps the gateway from collecting everything. A sink
// that is down is not among that, as its messages wait in the store.
func (s *Status) NotReady() (reasons []string) {
	if s.Started.IsZero() {
		return []string{"the gateway is not running"}
	}
	if s.Store.Blocked != "" {
		reasons = append(reasons, "the store is full or cannot be written")
	}
	for _, name := range sortedKeys(s.Sources) {
		if !s.Sources[name].Up {
			reasons = append(reasons, "the source "+name+" is down")
		}
	}
	return reasons
}
