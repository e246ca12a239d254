package fleet

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet/internal/member"
	"github.com/taglift/taglift/fleet/internal/release"
	"github.com/taglift/taglift/pipeline"
)

// The files beside a box's configuration.
const (
	// MembershipFile says which fleet the box is in, and whom it trusts.
	MembershipFile = release.Membership
	// RestoredFile is a backup's membership. It has no effect until someone on the
	// box puts it in force, since whoever holds a trusted key controls the gateway.
	RestoredFile = MembershipFile + ".restored"
)

// Box is a gateway's folder, as its fleet concerns it.
type Box struct {
	// Config is the path of the configuration, and Site the ID that it gives.
	Config, Site string
}

// Check says what is wrong with the box's membership, if it has one.
func (b Box) Check() error {
	if _, err := member.Load(b.Config, b.Site, nil); !errors.Is(err, pipeline.ErrNoFleet) {
		return asFaults(err)
	}
	return nil
}

// CheckText says what would be wrong with a membership.
func (b Box) CheckText(text string) error {
	_, err := member.Load(b.Config, b.Site, config.Overlay{filepath.Clean(member.Path(b.Config)): text})
	return asFaults(err)
}

// Status returns how each site of the box's fleet is doing, if its login may ask.
// For a box that is in none, it returns pipeline.ErrNoFleet.
func (b Box) Status(ctx context.Context) ([]Site, error) {
	m, err := member.Load(b.Config, b.Site, nil)
	if err != nil {
		return nil, err
	}
	h, err := m.Hub.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	return survey(ctx, h)
}

// Recover takes back a release that was on trial when the gateway stopped. Call it
// before loading the configuration. running says whether another process still has
// the trial in hand.
func Recover(configPath string, running func() bool) error {
	if !member.Interrupted(configPath) || running() {
		return nil
	}
	return member.Recover(configPath)
}

// Follow keeps a gateway in step with its fleet, whenever it has one, until ctx
// ends. build is the program's version, for the heartbeats.
func Follow(ctx context.Context, g *pipeline.Gateway, loader pipeline.Loader, build string) {
	member.Run(ctx, g, loader, build)
}
