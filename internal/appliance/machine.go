// Package appliance is what runs as root on the flashed image: set-up from the
// FAT partition, network settings, updates and the console. The files that it
// works with are laid out by build/arm.
package appliance

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/box"
	"github.com/taglift/taglift/internal/fsutil"
)

// The image's layout.
const (
	setupDir   = "/setup"
	configDir  = "/etc/taglift"
	configFile = configDir + "/gateway.yaml"
	systemDir  = "/data/system"
	socketFile = "/run/taglift-appliance/socket"
	// volatileMark is there if the data partition could not be mounted.
	volatileMark = "/data/volatile"
)

// Machine is all that the package touches, so that tests can give it a folder.
type Machine struct {
	Root string // put before every path
	// Run runs a program on some input, and returns its output.
	Run func(ctx context.Context, input string, args ...string) (string, error)
	// Links returns the Ethernet ports, in the order of their names.
	Links func() []box.Link
	// GatewayUID and GatewayGID are whose the configuration is.
	GatewayUID, GatewayGID int
	Log                    *slog.Logger
}

// ThisMachine returns the machine that the process runs on, or box.ErrNoBox.
func ThisMachine(log *slog.Logger) (*Machine, error) {
	m := &Machine{Root: "/", Run: run, Links: links, GatewayUID: 900, GatewayGID: 900, Log: log}
	if m.osRelease("IMAGE_ID") != "taglift" {
		return nil, box.ErrNoBox
	}
	return m, nil
}

func run(ctx context.Context, input string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = errors.New(cmp.Or(strings.TrimSpace(stderr.String()), args[0]+": "+err.Error()))
	}
	return string(out), err
}

func links() (found []box.Link) {
	interfaces, _ := net.Interfaces() // None are shown.
	for _, i := range interfaces {
		if _, err := os.Stat("/sys/class/net/" + i.Name + "/device"); err != nil || len(i.HardwareAddr) != 6 {
			continue
		}
		link := box.Link{Name: i.Name, MAC: i.HardwareAddr.String(), Connected: i.Flags&net.FlagRunning != 0, Addresses: []string{}}
		addrs, _ := i.Addrs()
		for _, addr := range addrs {
			link.Addresses = append(link.Addresses, addr.String())
		}
		found = append(found, link)
	}
	slices.SortFunc(found, func(a, b box.Link) int { return strings.Compare(a.Name, b.Name) })
	return found
}

func (m *Machine) path(parts ...string) string { return filepath.Join(m.Root, filepath.Join(parts...)) }

// read returns "" for a file that cannot be read.
func (m *Machine) read(path string) string {
	data, _ := os.ReadFile(m.path(path))
	return string(data)
}

func (m *Machine) has(path string) bool {
	_, err := os.Stat(m.path(path))
	return err == nil
}

func (m *Machine) write(path, text string, perm fs.FileMode) error {
	return fsutil.WriteFile(m.path(path), []byte(text), perm)
}

// remove removes a file durably, if it is there.
func (m *Machine) remove(path string) error {
	if !m.has(path) {
		return nil
	}
	return errors.Join(os.Remove(m.path(path)), fsutil.SyncDir(filepath.Dir(m.path(path))))
}

// overwrite writes over the start of a file, where it lies on the disk.
func (m *Machine) overwrite(path string, data []byte) error {
	f, err := os.OpenFile(m.path(path), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Sync(), f.Close())
}

func (m *Machine) systemctl(ctx context.Context, args ...string) error {
	_, err := m.Run(ctx, "", append([]string{"systemctl", "--no-block"}, args...)...)
	return err
}

func (m *Machine) osRelease(key string) string { return valueOf(m.read("/usr/lib/os-release"), key) }

// valueOf finds "key=value" among words or lines.
func valueOf(text, key string) string {
	for word := range strings.FieldsSeq(text) {
		if value, ok := strings.CutPrefix(word, key+"="); ok {
			return value
		}
	}
	return ""
}

// record is a file that both slots' releases read. Unknown keys are ignored, so
// the version changes only when an older release would misread the rest.
type record[T any] struct {
	Version int `json:"version"`
	Value   T   `json:"value"`
}

func save[T any](m *Machine, path string, value T) error {
	data, err := json.MarshalIndent(record[T]{1, value}, "", "  ")
	if err != nil {
		return err
	}
	return m.write(path, string(data)+"\n", 0o600)
}

// load returns the zero value for a file that is not there.
func load[T any](m *Machine, path string) (none T, err error) {
	if !m.has(path) {
		return none, nil
	}
	var r record[T]
	if err := json.Unmarshal([]byte(m.read(path)), &r); err != nil {
		return none, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if r.Version != 1 {
		return none, fmt.Errorf("%s has version %d, which this release cannot read", path, r.Version)
	}
	return r.Value, nil
}
