package appliance

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/taglift/taglift/internal/box"
)

const (
	settingsFile = systemDir + "/network.json"
	// confirmWithin leaves time to move a cable, change a laptop's address and log in again.
	confirmWithin = 5 * time.Minute
)

// network holds the settings. A change is tried first, and saved only when it
// is confirmed, so that nobody is locked out by one.
type network struct {
	*Machine

	mu    sync.Mutex
	saved box.Settings
	trial *networkTrial
	// problem is why the settings are not what someone last asked for.
	problem string
}

type networkTrial struct {
	settings box.Settings
	ends     time.Time
	timer    *time.Timer
}

// startNetwork puts the saved settings in force, or else the defaults.
func startNetwork(ctx context.Context, m *Machine) *network {
	saved, err := load[box.Settings](m, settingsFile)
	n := &network{Machine: m, saved: saved}
	if err := errors.Join(err, m.applyNetwork(ctx, saved), m.applyProxy(ctx, saved)); err != nil {
		m.Log.Error("cannot apply the network settings", "error", err)
		n.problem = "The network settings could not be applied: " + err.Error()
	}
	return n
}

func (n *network) current() box.Settings {
	if n.trial != nil {
		return n.trial.settings
	}
	return n.saved
}

func (n *network) describe(status *box.Status) {
	n.mu.Lock()
	defer n.mu.Unlock()
	status.Settings = n.current().Redacted()
	if n.trial != nil {
		status.ConfirmWithin = max(1, int(math.Ceil(time.Until(n.trial.ends).Seconds())))
	}
	if n.problem != "" {
		status.Problems = append(status.Problems, n.problem)
	}
}

func (n *network) try(ctx context.Context, s box.Settings) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if s.Proxy == n.current().Redacted().Proxy {
		s.Proxy = n.current().Proxy
	}
	s, mistakes := resolve(s, n.Links())
	if mistakes != nil {
		return mistakes
	}
	n.endTrial()
	if err := n.applyNetwork(ctx, s); err != nil {
		return errors.Join(err, n.applyNetwork(ctx, n.saved))
	}
	trial := &networkTrial{settings: s, ends: time.Now().Add(confirmWithin)}
	trial.timer = time.AfterFunc(confirmWithin, func() { n.expire(ctx, trial) })
	n.trial, n.problem = trial, ""
	n.Log.Info("trying new network settings", "for", confirmWithin)
	return nil
}

func (n *network) endTrial() {
	if n.trial != nil {
		n.trial.timer.Stop()
		n.trial = nil
	}
}

func (n *network) expire(ctx context.Context, trial *networkTrial) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.trial != trial {
		return
	}
	n.trial, n.problem = nil, "The last change of the network settings was taken back, as nobody confirmed it."
	n.Log.Warn("nobody confirmed the network settings; taking them back")
	if err := n.applyNetwork(ctx, n.saved); err != nil {
		// A restart is the other way back, and the box may be out of reach until then.
		n.Log.Error("cannot take the settings back; restarting", "error", errors.Join(err, n.systemctl(ctx, "reboot")))
	}
}

func (n *network) takeBack(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if err := n.applyNetwork(ctx, n.saved); err != nil {
		return err
	}
	n.endTrial()
	return nil
}

// confirm also applies the proxy, which waits until now because it restarts the gateway.
func (n *network) confirm(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.trial == nil {
		return errors.New("no change is waiting to be confirmed; it may have been taken back already")
	}
	if err := save(n.Machine, settingsFile, n.trial.settings); err != nil {
		return err
	}
	n.saved = n.trial.settings
	n.endTrial()
	n.Log.Info("network settings confirmed")
	return n.applyProxy(ctx, n.saved)
}
