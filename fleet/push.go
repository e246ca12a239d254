package fleet

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet/internal/folder"
	"github.com/taglift/taglift/fleet/internal/hub"
	"github.com/taglift/taglift/fleet/internal/release"
	"github.com/taglift/taglift/internal/backoff"
)

// lookEvery is how often a push reads the heartbeats while it waits.
const lookEvery = 500 * time.Millisecond

// PushOptions say how a release goes out.
type PushOptions struct {
	// Key is the path of the signing key.
	Key string
	// First, unless it is empty, takes the place of the folder's list.
	First []string
	// Overwrite are the sites at which the release may replace local edits.
	Overwrite []string
	// MinVersion is for a server that has lost count.
	MinVersion uint64
	// Wait bounds the wait for the first sites, and then that for the rest.
	Wait time.Duration
	// Progress gets a line for each step.
	Progress io.Writer
}

// push is one rollout.
type push struct {
	PushOptions
	key     ed25519.PrivateKey
	address hub.Address
	hub     *hub.Hub
	roster  *hub.Roster
	version uint64
}

// Push publishes a new version for the first sites, waits until it has passed its
// trial at all of them, and then does the same for the rest. Of those it waits only
// for the ones that are in contact. It fails if any site turns the release down.
func (c *Checked) Push(ctx context.Context, options PushOptions) (err error) {
	p, settings := &push{PushOptions: options}, c.folder.settings
	if len(p.First) == 0 {
		p.First = settings.First
	}
	for _, id := range slices.Concat(p.First, p.Overwrite) {
		if err := c.folder.files.Known(id); err != nil {
			return err
		}
	}
	if p.key, err = readKey(p.Key); err != nil {
		return err
	}
	address, err := settings.Hub()
	if err != nil {
		return asFaults(err)
	}
	if p.hub, err = address.Create(ctx, settings.Replicas); err != nil {
		return err
	}
	defer func() { p.hub.Close() }()
	if p.roster, err = p.hub.Roster(ctx); err != nil {
		return err
	}
	var report config.Report
	if folder.CheckBases(c.sites, p.roster.Sites, &report); report.Err() != nil {
		return asFaults(report.Err())
	}
	p.address, p.version = address, max(p.roster.Version+1, p.MinVersion)
	return p.run(ctx, c.sites)
}

func (p *push) run(ctx context.Context, sites []*folder.Site) error {
	var first, rest []*folder.Site
	for _, s := range sites {
		if was := p.roster.Sites[s.ID].Base; was != "" && was != s.Base {
			p.say("%s: its base changes from %q, so all its tags get new IRIs", s.ID, was)
		}
		if slices.Contains(p.First, s.ID) {
			first = append(first, s)
		} else {
			rest = append(rest, s)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.roster.Sites)) {
		if !slices.ContainsFunc(sites, func(s *folder.Site) bool { return s.ID == id }) {
			p.say("%s: it has no file any more, and keeps what it has; `gateway fleet retire %[1]s` removes it", id)
		}
	}
	if err := p.stage(ctx, first, true); err != nil {
		return fmt.Errorf("%w; the rollout stops, and the other sites keep what they have", err)
	}
	return p.stage(ctx, rest, false)
}

func (p *push) say(format string, args ...any) { fmt.Fprintf(p.Progress, format+"\n", args...) }

// stage publishes to some sites and waits for them. If all must pass, it also waits
// for those that are out of contact.
func (p *push) stage(ctx context.Context, sites []*folder.Site, allMustPass bool) error {
	if len(sites) == 0 {
		return nil
	}
	var ids []string
	for _, s := range sites {
		ids, p.roster.Sites[s.ID] = append(ids, s.ID), hub.Listed{Version: p.version, Base: s.Base}
	}
	p.roster.Version = p.version
	if err := p.hub.SaveRoster(ctx, p.roster); err != nil {
		return err
	}
	for _, s := range sites {
		r := release.Release{Fleet: p.address.Name, Site: s.ID, Version: p.version, Overwrite: slices.Contains(p.Overwrite, s.ID), Files: map[string][]string{}}
		pieces := release.Pieces{}
		for name, file := range s.Files {
			r.Files[name] = pieces.Add(file.Data)
		}
		if err := p.hub.Publish(ctx, s.ID, r.Sign(p.key), pieces); err != nil {
			return fmt.Errorf("publishing for %s: %w", s.ID, err)
		}
	}
	p.say("Published version %d for %s.", p.version, some(ids))
	return p.await(ctx, ids, allMustPass)
}

// survey connects again until a deadline, as a cluster may lose a server in a long wait.
func (p *push) survey(ctx context.Context, deadline time.Time) ([]Site, error) {
	for pause := new(backoff.Backoff); ; {
		sites, err := survey(ctx, p.hub)
		if err == nil || time.Now().After(deadline) || pause.Wait(ctx) != nil {
			return sites, err
		}
		p.say("Trying again: %v", err)
		if fresh, err := p.address.Connect(ctx); err == nil {
			p.hub.Close()
			p.hub = fresh
		}
	}
}

func (p *push) await(ctx context.Context, waiting []string, allMustPass bool) (err error) {
	var failed []string
	for deadline, first := time.Now().Add(p.Wait), true; ; first = false {
		sites, err := p.survey(ctx, deadline)
		if err != nil {
			return err
		}
		for _, s := range sites {
			i := slices.Index(waiting, s.ID)
			switch {
			case i < 0:
				continue
			case s.Wanted != p.version:
				return errors.New("someone else has pushed meanwhile")
			case s.offer.Version == p.version && s.offer.TurnedDown():
				p.say("%s: %s", s.ID, outcome(s.offer))
				failed = append(failed, s.ID)
			case s.Version == p.version && s.offer.State == "":
				p.say("%s: running version %d", s.ID, p.version)
			case !s.inContact() && !allMustPass:
				p.say("%s: %s; it will catch up when it makes contact", s.ID, s.Health)
			default:
				if first && !s.inContact() {
					p.say("%s: %s; waiting for it, as it goes first", s.ID, s.Health)
				}
				continue
			}
			waiting = slices.Delete(waiting, i, i+1)
		}
		if len(waiting) == 0 || allMustPass && failed != nil || time.Now().After(deadline) {
			break
		}
		if err := backoff.Sleep(ctx, lookEvery); err != nil {
			return fmt.Errorf("interrupted; version %d stays published for %s", p.version, some(waiting))
		}
	}
	switch {
	case failed != nil:
		return fmt.Errorf("version %d was turned down by %s", p.version, some(failed))
	case len(waiting) > 0 && allMustPass:
		return fmt.Errorf("version %d has not passed at %s within %v", p.version, some(waiting), p.Wait)
	case len(waiting) > 0:
		p.say("No longer waiting for %s; `gateway fleet status` shows how it goes on.", some(waiting))
	}
	return nil
}
