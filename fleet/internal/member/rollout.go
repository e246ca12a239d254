package member

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/fleet/internal/hub"
	"github.com/taglift/taglift/fleet/internal/release"
	"github.com/taglift/taglift/internal/backoff"
)

// rollout decides what becomes of each release. Only its goroutine writes files.
type rollout struct {
	*member
	state state
	// own is the last configuration that could be parsed, for the box's own settings.
	own map[string]any
	// fetched keeps a release's pieces through a lost link, and while it is held.
	fetched release.Pieces
	// disturbed is when the gateway's parts were last made to connect afresh.
	disturbed time.Time
}

func newRollout(m *member) *rollout {
	r := &rollout{member: m, fetched: release.Pieces{}, disturbed: time.Now()}
	var err error
	if r.state, err = m.disk.loadState(); err != nil {
		m.log.Error("the fleet's state is lost; the next release is held back unless the files match it", "error", err)
	}
	r.readOwn()
	m.shared.running, m.shared.offer = r.state.Running, r.state.Failed
	return r
}

func (r *rollout) readOwn() {
	data, _ := readFile(r.disk.main) // Installing will say why it cannot be read.
	if tree := settings(data); tree != nil {
		r.own = tree
	}
}

// run looks at the files and the release whenever it is woken, and once a heartbeat.
func (r *rollout) run(ctx context.Context) {
	if r.state.Trial == nil && r.state.Strays != nil {
		r.restore() // Recover has put the files back.
	}
	for ctx.Err() == nil {
		var again <-chan time.Time
		if s := r.now(); s.membership != nil {
			if offer, drift := r.step(ctx, s); ctx.Err() == nil {
				r.tell(offer, drift)
			}
			again = time.After(s.membership.Heartbeat)
		}
		select {
		case <-r.work:
		case <-again:
		case <-ctx.Done():
		}
	}
}

// tell passes on how things stand. A change goes to the log, and to the fleet at once.
func (r *rollout) tell(offer hub.Offer, drift []string) {
	if drift == nil && r.state.Trial == nil {
		drift = r.disk.edits(r.state.Running, nil)
	}
	was := r.now()
	r.update(func(s *shared) { s.running, s.offer, s.drift = r.state.Running, offer, drift })
	if offer != was.offer && offer.TurnedDown() {
		r.log.Error("the fleet's release is "+offer.State, "version", offer.Version, "reason", offer.Reason)
	}
	drifted := !slices.Equal(drift, was.drift)
	if drifted && drift != nil {
		r.log.Warn("files on this box differ from the fleet's release", "files", strings.Join(drift, ", "))
	}
	if drifted || offer != was.offer || r.state.Running.Version != was.running.Version {
		r.news.raise()
	}
}

// step takes the fleet's release if it is due, and returns what became of it. For
// one that is held back, it also returns the files that are in its way.
func (r *rollout) step(ctx context.Context, s shared) (hub.Offer, []string) {
	if r.state.Trial != nil {
		return r.rollBack(), nil // The last attempt could not write.
	}
	if s.signed == nil {
		return r.state.Failed, nil
	}
	next, err := release.Open(s.signed, s.membership.Keys, s.membership.Hub.Name, r.site)
	if err == nil {
		err = r.see(next)
	}
	outcome := func(state string, reason any) hub.Offer {
		return hub.Offer{Version: next.Version, State: state, Reason: fmt.Sprint(reason)}
	}
	switch {
	case err != nil:
		return outcome(hub.Refused, err), nil
	case next.Version == r.state.Failed.Version, next.Version == r.state.Running.Version && !s.accepted:
		return r.state.Failed, nil
	}
	files, err := r.fetch(ctx, s.hub, next)
	if err != nil {
		return outcome(hub.Fetching, err), nil
	}
	r.readOwn()
	if files[release.Main], err = keepOwn(files[release.Main], r.own); err == nil {
		r.state.Running.Files = maps.Clone(r.state.Running.Files) // The status may be reading it.
		err = r.disk.allow(files, r.state.Running, s.membership, r.gateway.Plan().Config.Store.Dir)
	}
	if err != nil {
		return outcome(hub.Refused, err), nil
	}
	// A part that is only slow to connect must not pass for one that is down.
	before, err := settle(ctx, r.gateway.Status, nil, r.disturbed.Add(s.membership.Trial))
	if err != nil {
		return hub.Offer{}, nil
	}
	edits := r.disk.edits(r.state.Running, files)
	if edits != nil && !next.Overwrite && !s.accepted {
		return outcome(hub.Held, "it would replace what was edited on the box, in "+strings.Join(edits, ", ")), edits
	} else if edits != nil {
		r.log.Warn("the fleet's release replaces local edits, as was asked", "files", strings.Join(edits, ", "), "kept_in", r.disk.previous(""))
	}
	r.update(func(s *shared) { s.accepted = false })
	prepared := r.state
	prepared.Strays = sinksOf(files, r.gateway.Status().Orphans)
	installed, err := r.disk.install(prepared, next.Version, files)
	if err != nil {
		return outcome(hub.Refused, fmt.Errorf("its files cannot be written: %w", err)), nil
	}
	r.state, r.fetched = installed, release.Pieces{}
	return r.try(ctx, s.membership.Trial, before), nil
}

// see notes a release's version, and refuses a replay.
func (r *rollout) see(next release.Release) error {
	s := r.state
	if s.Fleet != next.Fleet { // Each fleet counts its own versions.
		s = state{Fleet: next.Fleet, Running: installed{Files: s.Running.Files}}
	}
	if next.Version < s.Seen {
		return fmt.Errorf("it is older than version %d, which this gateway has seen", s.Seen)
	} else if next.Version == s.Seen {
		return nil
	}
	s.Seen, s.Failed, s.Interruptions = next.Version, hub.Offer{}, 0
	if err := r.disk.save(s, nil); err != nil {
		return fmt.Errorf("the fleet's state cannot be written: %w", err)
	}
	r.state, r.fetched = s, release.Pieces{}
	return nil
}

// fetch returns a release's files. It asks the hub, which may be nil, only for
// the pieces that the files on disk lack.
func (r *rollout) fetch(ctx context.Context, h *hub.Hub, next release.Release) (map[string][]byte, error) {
	files, size := map[string][]byte{}, 0
	for name, ids := range next.Files {
		pieces := maps.Clone(r.fetched)
		local, _ := readFile(r.disk.path(name)) // Installing will say why it cannot be read.
		pieces.Add(local)
		files[name] = []byte{}
		for _, id := range ids {
			if pieces[id] == nil {
				if h == nil {
					return nil, errors.New("the fleet cannot be reached")
				}
				piece, err := h.Piece(ctx, r.site, id)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", name, err)
				}
				pieces[id], r.fetched[id] = piece, piece
			}
			if size += len(pieces[id]); size > release.MaxSize {
				return nil, fmt.Errorf("it is larger than the limit of %d MiB", release.MaxSize>>20)
			}
			files[name] = append(files[name], pieces[id]...)
		}
	}
	return files, nil
}

// try runs the release that was just installed, and keeps it unless something
// fails that did not before. If ctx ends first, the next start takes it back.
func (r *rollout) try(ctx context.Context, period time.Duration, before faults) hub.Offer {
	candidate := r.state.Trial.installed
	if maps.Equal(candidate.Files, r.state.Running.Files) && r.now().drift == nil {
		period = 0 // Only its number is new.
	}
	r.log.Info("trying the fleet's release", "version", candidate.Version)
	r.tell(hub.Offer{Version: candidate.Version, State: hub.Trying}, nil)
	err := r.gateway.Reload(r.loader)
	if err == nil {
		err = r.watch(ctx, period, before)
	}
	if ctx.Err() != nil {
		return hub.Offer{}
	}
	if err == nil {
		passed := r.state
		passed.Running, passed.Trial, passed.Strays = candidate, nil, nil
		if err = r.disk.save(passed, nil); err == nil {
			r.state = passed
			r.log.Info("the fleet's release has passed its trial", "version", candidate.Version)
			return hub.Offer{}
		}
	}
	r.state.Failed = hub.Offer{Version: candidate.Version, State: hub.RolledBack, Reason: err.Error()}
	return r.rollBack()
}

func (r *rollout) watch(ctx context.Context, period time.Duration, before faults) error {
	if err := backoff.Sleep(ctx, period); err != nil {
		return err
	}
	fresh, err := settle(ctx, r.gateway.Status, before, time.Now())
	if len(fresh) > 0 {
		return errors.New(fresh.String())
	}
	return err
}

func (r *rollout) rollBack() hub.Offer {
	version := r.state.Trial.Version
	back, err := r.disk.rollBack(r.state)
	if err != nil {
		reason := fmt.Sprintf("%s; the earlier files cannot be put back yet: %v", r.state.Failed.Reason, err)
		return hub.Offer{Version: version, State: hub.RolledBack, Reason: strings.TrimPrefix(reason, "; ")}
	}
	r.state, r.disturbed = back, time.Now()
	r.restore()
	return r.state.Failed
}
