package appliance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/taglift/taglift/internal/fsutil"
)

const (
	appliedFile = setupDir + "/taglift.applied.yaml"
	errorsFile  = setupDir + "/taglift.errors.txt"
	// erasingDir holds files between their being applied and their being gone.
	erasingDir = setupDir + "/taglift.erasing"

	hostKeyFile        = systemDir + "/ssh/host_key"
	authorizedKeysFile = systemDir + "/ssh/authorized_keys"
)

// provision applies what is on the set-up partition and then erases it from
// there. After a mistake it changes nothing, so that the files can be corrected.
// After a power cut it is simply done again.
func (m *Machine) provision(ctx context.Context) error {
	if err := m.finishErasing(); err != nil {
		return err
	}
	s, err := m.readSetup(ctx)
	if s != nil {
		err = m.applySetup(ctx, s)
	}
	if err != nil {
		text := fmt.Sprintf("%v\n\nCorrect this and start the box again. Until then, the files here keep any secrets that they hold.\n", err)
		return errors.Join(err, m.write(errorsFile, forNotepad(text), 0o600))
	}
	if s != nil {
		m.Log.Info("set up from the FAT partition", "files", s.consumed)
		err = errors.Join(m.writeApplied(s), m.erase(s.consumed))
	}
	return errors.Join(err, m.remove(errorsFile))
}

func forNotepad(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

// applySetup starts with the two steps that may still find a mistake.
func (m *Machine) applySetup(ctx context.Context, s *setup) error {
	if s.carried["gateway.yaml"] == nil {
		if err := m.ensureConfig(ctx, s.settings.Hostname); err != nil {
			return err
		}
	}
	undo, err := m.placeConfig(ctx, s.carried)
	if err == nil && s.AdminPassword != "" {
		if s.admin, err = m.setAdminPassword(ctx, s.AdminPassword); err != nil {
			err = fmt.Errorf("taglift.yaml: admin_password: %s", strings.TrimPrefix(err.Error(), "gateway: "))
		}
	}
	if err != nil {
		return errors.Join(err, undo())
	}
	if s.section.Has("ssh_keys") {
		if err := m.allowSSH(ctx, s.SSHKeys); err != nil {
			return err
		}
	}
	return save(m, settingsFile, s.settings)
}

// placeConfig puts files into the configuration's folder, and has the gateway check them there.
func (m *Machine) placeConfig(ctx context.Context, files map[string][]byte) (undo func() error, err error) {
	before := map[string][]byte{} // nil for a file that was not there
	undo = func() (err error) {
		for name, data := range before {
			if data == nil {
				err = errors.Join(err, m.remove(filepath.Join(configDir, name)))
			} else {
				err = errors.Join(err, m.writeConfig(name, data))
			}
		}
		return err
	}
	if len(files) == 0 {
		return undo, nil
	}
	for name, data := range files {
		if before[name], err = os.ReadFile(m.path(configDir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			delete(before, name)
			return undo, err
		}
		if err := m.writeConfig(name, data); err != nil {
			return undo, err
		}
	}
	if files["gateway.yaml"] != nil {
		if err := m.ensureWeb(); err != nil {
			return undo, err
		}
	}
	if _, err := m.gateway(ctx, "", "check"); err != nil {
		return undo, errors.New(strings.ReplaceAll(err.Error(), m.path(configDir)+"/", ""))
	}
	return undo, nil
}

// writeConfig writes a file that the gateway may change in turn.
func (m *Machine) writeConfig(name string, data []byte) error {
	err := fsutil.WriteFile(m.path(configDir, name), data, 0o640)
	for ; err == nil && name != "."; name = filepath.Dir(name) {
		err = os.Lchown(m.path(configDir, name), m.GatewayUID, m.GatewayGID)
	}
	return err
}

// allowSSH turns SSH on for some keys, or off for none.
func (m *Machine) allowSSH(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return m.remove(authorizedKeysFile)
	}
	if !m.has(hostKeyFile) {
		// ssh-keygen does not fsync, so its file is only a draft.
		const draft = "/run/taglift-appliance/host_key"
		defer func() { _ = errors.Join(m.remove(draft), m.remove(draft+".pub")) }() // They are in memory.
		if _, err := m.Run(ctx, "y\n", "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", m.path(draft)); err != nil {
			return err
		}
		if err := errors.Join(m.write(hostKeyFile+".pub", m.read(draft+".pub"), 0o644), m.write(hostKeyFile, m.read(draft), 0o600)); err != nil {
			return err
		}
	}
	return m.write(authorizedKeysFile, strings.Join(keys, "\n")+"\n", 0o600)
}

// writeApplied leaves a receipt. It is written afresh, since a comment may hold a secret too.
func (m *Machine) writeApplied(s *setup) error {
	text, err := yaml.Marshal(s.settings.Redacted())
	if err != nil {
		return err
	}
	head := "# The box was set up like this, and does not read this file.\n# Applied and erased: " + strings.Join(s.consumed, ", ") + "\n"
	if s.admin != "" {
		head += "# The password of " + s.admin + " was set.\n"
	}
	if m.has(authorizedKeysFile) {
		head += "# SSH is on, with the host key " + strings.TrimSpace(m.read(hostKeyFile+".pub")) + "\n"
	}
	return m.write(appliedFile, forNotepad(head+string(text)), 0o600)
}

// erase first moves files away, so that a half-erased one is never taken for input.
func (m *Machine) erase(names []string) error {
	if err := fsutil.MkdirAll(m.path(erasingDir)); err != nil {
		return err
	}
	for i, name := range names {
		from := m.path(setupDir, name)
		if err := errors.Join(os.Rename(from, m.path(erasingDir, fmt.Sprint(i))), fsutil.SyncDir(filepath.Dir(from))); err != nil {
			return err
		}
	}
	return m.finishErasing()
}

// finishErasing overwrites files before removing them, as FAT only forgets a name.
func (m *Machine) finishErasing() error {
	files, err := os.ReadDir(m.path(erasingDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, file := range files {
		path := filepath.Join(erasingDir, file.Name())
		err = errors.Join(err, m.overwrite(path, make([]byte, len(m.read(path)))), m.remove(path))
	}
	return errors.Join(err, m.remove(erasingDir))
}
