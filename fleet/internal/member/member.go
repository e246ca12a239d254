// Package member is a gateway's side of a fleet. One goroutine keeps the link and
// sends heartbeats. Another takes releases, and needs no link to roll one back.
package member

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/taglift/taglift/fleet/internal/hub"
	"github.com/taglift/taglift/fleet/internal/release"
	"github.com/taglift/taglift/pipeline"
)

// signal wakes a goroutine. Any number of calls while it is busy wake it once.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

type member struct {
	gateway *pipeline.Gateway
	loader  pipeline.Loader
	log     *slog.Logger
	disk    disk
	site    string
	build   string

	// reloaded and news wake the link, and work wakes the rollout.
	reloaded, news, work signal

	mu     sync.Mutex
	shared shared
}

// shared is what the goroutines tell each other, and the gateway's status.
type shared struct {
	// From the link.
	membership *Membership // nil while the box is in no fleet
	invalid    error       // why the membership's file is not in force
	hub        *hub.Hub    // nil while there is no connection
	lost       error       // why
	twin       bool
	signed     []byte // the release that the hub has, unchecked

	// From the rollout.
	running installed
	offer   hub.Offer
	drift   []string

	// accepted says that someone has let the release replace the local edits.
	accepted bool
}

// Run keeps a gateway in step with its fleet, whenever it has one, until ctx ends.
// build is the program's version.
func Run(ctx context.Context, g *pipeline.Gateway, loader pipeline.Loader, build string) {
	m := &member{
		gateway: g, loader: loader, log: loader.Log, disk: disk{loader.Path}, site: g.Plan().Config.Site.ID, build: build,
		reloaded: make(signal, 1), news: make(signal, 1), work: make(signal, 1),
	}
	r := newRollout(m)
	g.OnReload(m.reloaded.raise)
	m.reread()
	g.SetFleetMember(m)
	var both sync.WaitGroup
	both.Go(func() { m.keepLink(ctx) })
	both.Go(func() { r.run(ctx) })
	both.Wait()
}

func (m *member) now() shared {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.shared
}

func (m *member) update(change func(*shared)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.shared)
}

// reread loads the membership, and reports whether it has changed. If the file is
// wrong, the one in force stays.
func (m *member) reread() (changed bool) {
	defer m.work.raise()
	next, err := Load(m.loader.Path, m.site, nil)
	if err != nil && !errors.Is(err, pipeline.ErrNoFleet) {
		m.log.Error("the fleet membership is refused", "error", err)
		m.update(func(s *shared) { s.invalid = err })
		return false
	}
	m.update(func(s *shared) {
		changed = s.membership == nil || next == nil || !s.membership.section.Equal(next.section)
		if s.membership, s.invalid = next, nil; changed {
			s.signed, s.lost = nil, nil
		}
	})
	return changed
}

// Accept implements pipeline.FleetMember.
func (m *member) Accept() ([]string, error) {
	s := m.now()
	edits := s.drift
	if s.offer.State != hub.Held {
		edits = m.disk.edits(s.running, nil)
	}
	switch {
	case s.offer.State == hub.Trying:
		return nil, fmt.Errorf("release %d is on trial; wait for its end", s.offer.Version)
	case len(edits) == 0:
		return nil, errors.New("nothing was edited on this box, so there is nothing to replace")
	case s.offer.State == hub.Refused || s.offer.State == hub.RolledBack:
		return nil, fmt.Errorf("the fleet's latest release was %s, so there is none to take; push another", s.offer.State)
	case s.offer.State != hub.Held && (s.hub == nil || s.signed == nil):
		return nil, errors.New("the fleet's release cannot be fetched now; try again when the fleet can be reached")
	}
	m.update(func(s *shared) { s.accepted = true })
	m.work.raise()
	return edits, nil
}

// Status implements pipeline.FleetMember.
func (m *member) Status() *pipeline.FleetStatus {
	s := m.now()
	if s.membership == nil && s.invalid == nil {
		return nil
	}
	status := &pipeline.FleetStatus{Version: s.running.Version}
	add := func(remedy, format string, args ...any) {
		status.Problems = append(status.Problems, pipeline.Problem{About: "fleet", Cause: fmt.Sprintf(format, args...), Remedy: remedy})
	}
	if s.invalid != nil {
		add("mend it, and reload", "%s is refused:\n%v", release.Membership, s.invalid)
	}
	if s.membership == nil {
		return status
	}
	status.Name, status.Certificates = s.membership.Hub.Name, s.membership.certificates
	const decide = "copy the edit to the fleet's folder and push, or give it up with `gateway fleet accept`"
	switch o := s.offer; o.State {
	case hub.Trying:
		status.Trying = o.Version
	case hub.Held:
		add(decide, "the fleet's release %d is held back: %s", o.Version, o.Reason)
	case hub.Refused, hub.RolledBack:
		add("mend the cause, and push again", "the fleet's release %d was %s: %s", o.Version, o.State, o.Reason)
	case hub.Fetching:
		if o.Reason != "" {
			add("it is tried again; if this lasts, push again", "the fleet's release %d cannot be fetched: %s", o.Version, o.Reason)
		}
	}
	if len(s.drift) > 0 && s.offer.State != hub.Held {
		add(decide, "an edit on this box has drifted from the fleet's release, in %s", strings.Join(s.drift, ", "))
	}
	if s.twin {
		add("stop one of them, or give it a site.id and a base of its own", "another box in the fleet also says that it is %s", m.site)
	}
	if s.lost != nil {
		add("the gateway runs on unchanged; check the uplink and "+release.Membership, "the fleet cannot be reached: %v", s.lost)
	}
	return status
}
