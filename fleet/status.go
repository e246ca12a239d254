package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/taglift/taglift/fleet/internal/hub"
)

// The states that are not a site's own word.
const (
	stateCurrent  = "current"
	stateBehind   = "behind"
	stateDrifted  = "drifted"
	stateUnlisted = "unlisted"
)

// The kinds of health.
const (
	healthy    = "ok"
	troubled   = "problems"
	silent     = "silent"
	neverHeard = "never heard"
)

// Site is how one site is doing. Its texts are short, and safe to print.
type Site struct {
	ID string `json:"id"`
	// Version is the last release to pass its trial there, and Wanted the last that was pushed.
	Version uint64 `json:"version"`
	Wanted  uint64 `json:"wanted"`
	// State is current, behind, fetching, trying, rolled back, held, refused, drifted or unlisted.
	State string `json:"state"`
	// Health is ok, problems, silent or never heard.
	Health   string `json:"health"`
	Problems uint32 `json:"problems"`
	// Notes say in words what is wrong.
	Notes []string `json:"notes,omitempty"`
	// Backlog counts the messages that wait for sinks.
	Backlog   uint64 `json:"backlog"`
	StaleTags uint32 `json:"stale_tags"`
	// ClockOffset is how far the site's clock is ahead of the server's, less the
	// time that the heartbeat took to arrive.
	ClockOffset time.Duration `json:"clock_offset_ns"`
	// CertificateExpiry is that of the first certificate to expire, or zero.
	CertificateExpiry time.Time `json:"certificate_expiry,omitzero"`
	// LastContact and Silence, the time since, go by the server's clock.
	LastContact time.Time     `json:"last_contact,omitzero"`
	Silence     time.Duration `json:"silence_ns"`
	// Build is the version of the site's program.
	Build string `json:"build,omitempty"`

	offer hub.Offer
}

// survey returns the sites that were pushed to or heard from, in order.
func survey(ctx context.Context, h *hub.Hub) ([]Site, error) {
	roster, err := h.Roster(ctx)
	if err != nil {
		return nil, err
	}
	heard, err := h.Heartbeats(ctx)
	if err != nil {
		return nil, err
	}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(roster.Sites)), maps.Keys(heard))
	slices.Sort(ids)
	sites := []Site{}
	for _, id := range slices.Compact(ids) {
		if hub.IsSite(id) {
			sites = append(sites, describe(id, roster.Sites[id].Version, heard[id]))
		}
	}
	return sites, nil
}

func describe(id string, wanted uint64, b hub.Heard) Site {
	if b.At.IsZero() {
		return Site{ID: id, Wanted: wanted, State: stateBehind, Health: neverHeard}
	}
	s := Site{
		ID: id, Version: b.Version, Wanted: wanted, State: cmp.Or(b.Offer.State, stateOf(wanted, b)), Health: healthy,
		Problems: b.Problems, Notes: notesOn(b), Backlog: b.Backlog, StaleTags: b.Stale, Build: b.Build, offer: b.Offer,
		ClockOffset: time.UnixMilli(b.Sent).Sub(b.At).Round(time.Millisecond), LastContact: b.At, Silence: b.Age,
	}
	if b.Expires != 0 {
		s.CertificateExpiry = time.Unix(b.Expires, 0).UTC()
	}
	if b.Twin {
		s.Problems++
	}
	// Three heartbeats are missing, and a request has had time to fail.
	if every := min(time.Duration(b.Every)*time.Second, time.Hour); b.Age > 3*every+10*time.Second {
		s.Health = silent
	} else if s.Problems > 0 {
		s.Health = troubled
	}
	return s
}

func stateOf(wanted uint64, b hub.Heard) string {
	switch {
	case wanted == 0:
		return stateUnlisted
	case b.Drift != "":
		return stateDrifted
	case b.Version != wanted:
		return stateBehind
	}
	return stateCurrent
}

func notesOn(b hub.Heard) (notes []string) {
	if b.Offer.Reason != "" {
		notes = append(notes, outcome(b.Offer))
	}
	if b.Drift != "" && b.Offer.State != hub.Held {
		notes = append(notes, "edited on the box: "+b.Drift)
	}
	if b.Twin {
		notes = append(notes, "two boxes are running under this ID")
	}
	if b.Problems > 1 {
		notes = append(notes, fmt.Sprintf("%s (and %d more)", b.Problem, b.Problems-1))
	} else if b.Problems == 1 {
		notes = append(notes, b.Problem)
	}
	return notes
}

func outcome(o hub.Offer) string {
	return fmt.Sprintf("release %d %s: %s", o.Version, o.State, o.Reason)
}

func (s Site) inContact() bool { return s.Health != silent && s.Health != neverHeard }
