package appliance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/taglift/taglift/internal/box"
)

const (
	updateFile = systemDir + "/update.json"
	bundleFile = systemDir + "/incoming.raucb"
	// confirmedMark calls off the restart that the initramfs has scheduled for a trial.
	confirmedMark = "/run/taglift-trial/confirmed"

	// provenAfter is how long a new root's gateway must have made progress, in one run. It is
	// longer than the gateway takes to notice that it hangs.
	provenAfter = 90 * time.Second
	trialPoll   = 10 * time.Second
	// spareRoom is what a bundle must leave of the data partition, for the store.
	spareRoom = 32 << 20
)

// attempt is the latest update, as the roots before and after it both know it.
type attempt struct {
	Version   string `json:"version"`
	Slot      string `json:"slot"`
	Confirmed bool   `json:"confirmed"`
	// Links were connected at the install, and the new root must have them too.
	Links []string `json:"links"`
}

// updater installs bundles, and confirms the running slot when it has proved itself.
type updater struct {
	*Machine

	mu    sync.Mutex
	state box.Update
}

func newUpdater(m *Machine) *updater {
	if err := m.remove(bundleFile); err != nil {
		m.Log.Warn("cannot remove a bundle that was left over", "error", err)
	}
	u := &updater{Machine: m}
	u.settle()
	if u.state.State == box.RolledBack {
		m.Log.Warn("the last update was rolled back", "version", u.state.Version)
	}
	return u
}

// settle takes the state from the disk.
func (u *updater) settle() {
	last, _ := load[attempt](u.Machine, updateFile) // It only informs.
	state := box.Update{Version: last.Version}
	switch slot, onTrial := u.bootedSlot(); {
	case onTrial:
		state = box.Update{State: box.OnTrial, Version: u.osRelease("IMAGE_VERSION")}
	case last.Slot == slot:
		state.State = box.Confirmed
	case last.Slot == "" || last.Confirmed:
		state = box.Update{State: box.NoUpdate}
	case u.readSlots().trial == last.Slot:
		state.State = box.Installed
	default:
		state.State = box.RolledBack
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.state = state
}

func (u *updater) status() box.Update {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.state
}

func (u *updater) begin() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch u.state.State {
	case box.Installing:
		return errors.New("another update is being installed")
	case box.OnTrial:
		return errors.New("the last update is still on trial, and the other slot is its way back; try again in a few minutes")
	}
	u.state = box.Update{State: box.Installing}
	return nil
}

func (u *updater) install(ctx context.Context, bundle io.Reader) error {
	if err := u.begin(); err != nil {
		return err
	}
	defer u.settle()
	defer func() { _ = u.remove(bundleFile) }() // The next start tries again.
	if err := u.receive(bundle); err != nil {
		return err
	}
	info, err := u.Run(ctx, "", "rauc", "info", "--output-format=json", u.path(bundleFile))
	if err != nil {
		return fmt.Errorf("the file is not an update signed with a key that this box trusts: %s", lastLine(err))
	}
	var manifest struct{ Version string }
	if err := json.Unmarshal([]byte(info), &manifest); err != nil {
		return fmt.Errorf("cannot read the bundle's version: %w", err)
	}
	next := attempt{Version: manifest.Version, Slot: "a"}
	if slot, _ := u.bootedSlot(); slot == "a" {
		next.Slot = "b"
	}
	for _, link := range u.Links() {
		if link.Connected {
			next.Links = append(next.Links, link.Name)
		}
	}
	// An earlier attempt is being overwritten, and this one counts only once it is whole.
	if err := u.remove(updateFile); err != nil {
		return err
	}
	u.Log.Info("installing an update", "version", next.Version, "slot", next.Slot)
	if _, err := u.Run(ctx, "", "rauc", "install", u.path(bundleFile)); err != nil {
		return fmt.Errorf("the update was not installed: %w", err)
	}
	return save(u.Machine, updateFile, next)
}

func lastLine(err error) string { return err.Error()[strings.LastIndexByte(err.Error(), '\n')+1:] }

// receive keeps a bundle on the data partition, as RAUC needs a file and memory is short.
func (u *updater) receive(bundle io.Reader) error {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(u.path(systemDir), &disk); err != nil {
		return err
	}
	room := max(0, int64(disk.Bavail)*int64(disk.Bsize)-spareRoom) //nolint:unconvert // It is an int32 on armv7.
	f, err := os.OpenFile(u.path(bundleFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	size, err := io.Copy(f, io.LimitReader(bundle, min(room, box.MaxBundle)+1))
	switch err := errors.Join(err, f.Close()); {
	case err != nil:
		return fmt.Errorf("the bundle did not arrive whole: %w", err)
	case size > box.MaxBundle:
		return fmt.Errorf("the file is larger than the limit of %d MiB", box.MaxBundle>>20)
	case size > room:
		return fmt.Errorf("the bundle does not fit the %d MiB that are free on the data partition; lower store.max_size", room>>20)
	}
	return nil
}

// watchTrial returns when the running slot is confirmed. It never gives up: the
// deadline is the initramfs's, which holds even if this process does not run.
func (u *updater) watchTrial(ctx context.Context) {
	for said := ""; u.status().State == box.OnTrial; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(trialPoll):
		}
		if err := u.confirm(ctx); err != nil && err.Error() != said {
			said = err.Error()
			u.Log.Info("the update is not confirmed yet", "because", err)
		}
	}
}

func (u *updater) confirm(ctx context.Context) error {
	last, _ := load[attempt](u.Machine, updateFile) // Without it, the gateway alone decides.
	if err := u.proven(ctx, last); err != nil {
		return err
	}
	slot, _ := u.bootedSlot()
	if err := u.writeSlots(slots{good: slot}); err != nil {
		return err
	}
	if err := u.write(confirmedMark, "", 0o600); err != nil {
		return err
	}
	defer u.settle()
	u.Log.Info("update confirmed", "version", u.osRelease("IMAGE_VERSION"), "slot", slot)
	last.Confirmed = true
	return save(u.Machine, updateFile, last)
}

// proven goes by the gateway's watchdog, which is fed only while the pipeline
// works. A source or sink that is down is not the update's fault.
func (u *updater) proven(ctx context.Context, last attempt) error {
	if u.has(volatileMark) {
		return errors.New("the data partition is not mounted")
	}
	links := u.Links()
	for _, name := range last.Links {
		if !slices.ContainsFunc(links, func(l box.Link) bool { return l.Name == name }) {
			return fmt.Errorf("the port %s is gone", name)
		}
	}
	unit, err := u.Run(ctx, "", "systemctl", "show", "taglift.service",
		"--property=ActiveState,ActiveEnterTimestampMonotonic,WatchdogTimestampMonotonic")
	if err != nil {
		return err
	}
	if state := valueOf(unit, "ActiveState"); state != "active" {
		return errors.New("the gateway is " + state)
	}
	started, _ := strconv.ParseInt(valueOf(unit, "ActiveEnterTimestampMonotonic"), 10, 64)
	fed, _ := strconv.ParseInt(valueOf(unit, "WatchdogTimestampMonotonic"), 10, 64)
	if fed-started < provenAfter.Microseconds() {
		return fmt.Errorf("the gateway has not yet worked for %v", provenAfter)
	}
	return nil
}
