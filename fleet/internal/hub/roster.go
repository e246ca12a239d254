package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

const (
	rosterKey    = "roster"
	rosterFormat = 1
)

// Roster lists what has been pushed.
type Roster struct {
	Format int `json:"format"`
	// Version is the highest that any site was given.
	Version uint64            `json:"version"`
	Sites   map[string]Listed `json:"sites"`

	revision uint64
}

// Listed is a site's latest release.
type Listed struct {
	Version uint64 `json:"version"`
	Base    string `json:"base"`
}

// Roster returns the fleet's, which is empty before the first push.
func (h *Hub) Roster(ctx context.Context) (*Roster, error) {
	data, revision, err := h.read(ctx, rosterKey)
	if err != nil {
		return nil, err
	}
	r := &Roster{Format: rosterFormat, Sites: map[string]Listed{}, revision: revision}
	if data != nil && (json.Unmarshal(data, r) != nil || r.Format != rosterFormat || r.Sites == nil) {
		return nil, fmt.Errorf("the key %s of %s is damaged, or was written by a later version of the gateway", rosterKey, h.releasesBucket())
	}
	return r, nil
}

// SaveRoster fails if the roster has changed since it was read or last saved.
func (h *Hub) SaveRoster(ctx context.Context, r *Roster) error {
	data, _ := json.Marshal(r) // It is only text and numbers.
	err := h.ask(ctx, "writing the roster", func(ctx context.Context) (err error) {
		r.revision, err = h.releases.Update(ctx, rosterKey, data, r.revision)
		return err
	})
	if isConflict(err) {
		return errors.New("someone else has changed the fleet meanwhile; look at `gateway fleet status`, and try again")
	}
	return err
}

// Retire removes a site's releases, its heartbeat and its place in the roster.
func (h *Hub) Retire(ctx context.Context, site string) error {
	r, err := h.Roster(ctx)
	if err != nil {
		return err
	}
	delete(r.Sites, site)
	if err := h.SaveRoster(ctx, r); err != nil {
		return err
	}
	return errors.Join(h.purge(ctx, h.releases, Token(site)+".>"), h.purge(ctx, h.status, Token(site)))
}
