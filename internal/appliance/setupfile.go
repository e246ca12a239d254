package appliance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/box"
	"github.com/taglift/taglift/internal/textfile"
)

const (
	maxSetupFile = 1 << 20
	// maxCarried bounds the files that go to the configuration's folder, together.
	maxCarried = 32 << 20
)

// setupFile is taglift.yaml.
type setupFile struct {
	Version string `yaml:"version"`
	box.Settings
	AdminPassword string   `yaml:"admin_password"`
	SSHKeys       []string `yaml:"ssh_keys"`
	Files         []string `yaml:"files"`
}

// setup is what the set-up partition asks for, checked.
type setup struct {
	setupFile
	section *config.Section
	// settings are the saved ones, with those of the file in their places.
	settings box.Settings
	// carried has the files for the configuration's folder, by their names there.
	carried map[string][]byte
	// admin is the user who got the password.
	admin string
	// consumed are the files to erase, with the set-up file last.
	consumed []string
}

// findSetup returns the name under which a file was saved, or "". Notepad adds ".txt" unasked.
func (m *Machine) findSetup(name string) string {
	short := strings.Replace(name, ".yaml", ".yml", 1)
	for _, candidate := range []string{name, name + ".txt", short, short + ".txt"} {
		if m.has(filepath.Join(setupDir, candidate)) {
			return candidate
		}
	}
	return ""
}

// readSetup returns nil if the partition asks for nothing. Errors read FILE:LINE: cause.
func (m *Machine) readSetup(ctx context.Context) (*setup, error) {
	name, text := m.findSetup("taglift.yaml"), ""
	if name != "" {
		var err error
		if text, err = textfile.Read(m.path(setupDir, name), maxSetupFile); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	} else if m.findSetup("gateway.yaml") == "" && m.findSetup("tags.csv") == "" {
		return nil, nil
	}
	var report config.Report
	s := &setup{section: config.Parse(name, text, &report), carried: map[string][]byte{}}
	if s.section != nil {
		s.section.Decode(&s.setupFile)
		if s.Version != "" && s.Version != "1" {
			s.section.Errorf("version", "must be 1")
		}
		if strings.Contains(s.AdminPassword, "\n") {
			s.section.Errorf("admin_password", "must be one line")
		}
		m.checkSettings(ctx, s)
		m.checkKeys(ctx, s)
		m.readCarried(s)
	}
	if err := report.Err(); err != nil {
		return nil, withoutPassword(err, name, text)
	}
	if name != "" {
		s.consumed = append(s.consumed, name)
	}
	return s, nil
}

// withoutPassword rewords the errors about a password's line, which may quote it.
func withoutPassword(err error, name, text string) error {
	errs := strings.Split(err.Error(), "\n")
	for i, line := range strings.Split(text, "\n") {
		at := fmt.Sprintf("%s:%d: ", name, i+1)
		for j, e := range errs {
			if strings.HasPrefix(e, at) && strings.Contains(line, "admin_password:") {
				errs[j] = at + `admin_password: write it at the start of a line, with the password in single quotes; in it, write ' as '' and ${ as $${`
			}
		}
	}
	return errors.New(strings.Join(slices.Compact(errs), "\n"))
}

func (m *Machine) checkSettings(ctx context.Context, s *setup) {
	s.settings, _ = load[box.Settings](m, settingsFile) // Damaged ones are replaced.
	replace(s.section, "hostname", &s.settings.Hostname, s.Hostname)
	replace(s.section, "plant", &s.settings.Plant, s.Plant)
	replace(s.section, "uplink", &s.settings.Uplink, s.Uplink)
	replace(s.section, "time_servers", &s.settings.TimeServers, s.TimeServers)
	replace(s.section, "proxy", &s.settings.Proxy, s.Proxy)
	replace(s.section, "no_proxy", &s.settings.NoProxy, s.NoProxy)

	mistakes := s.settings.Check()
	if s.Plant != nil || s.Uplink != nil {
		// This early, ports may still be appearing and getting their names.
		if _, err := m.Run(ctx, "", "udevadm", "settle"); err != nil {
			m.Log.Warn("some ports may not be there yet", "error", err)
		}
		s.settings, mistakes = resolve(s.settings, m.Links())
	}
	for _, mistake := range mistakes {
		s.section.Errorf(mistake.Key, "%s", mistake.Text)
	}
}

func replace[T any](section *config.Section, key string, saved *T, given T) {
	if section.Has(key) {
		*saved = given
	}
}

var publicKey = regexp.MustCompile(`^(ssh|ecdsa|sk)-\S+ +[A-Za-z0-9+/=]+( .*)?$`)

func (m *Machine) checkKeys(ctx context.Context, s *setup) {
	for i, key := range s.SSHKeys {
		s.SSHKeys[i] = strings.TrimSpace(key)
		if publicKey.MatchString(s.SSHKeys[i]) {
			if _, err := m.Run(ctx, s.SSHKeys[i], "ssh-keygen", "-l", "-f", "-"); err == nil {
				continue
			}
		}
		s.section.Errorf(fmt.Sprint("ssh_keys.", i), `this is not a whole public key; give the one line of a .pub file, such as "ssh-ed25519 AAAA..."`)
	}
}

func (m *Machine) readCarried(s *setup) {
	room := maxCarried
	carry := func(key, from, to string) {
		if s.carried[to] != nil {
			return
		}
		f, err := os.Open(m.path(setupDir, from))
		if errors.Is(err, os.ErrNotExist) && m.has(filepath.Join(configDir, to)) {
			return // A power cut came while the files were being erased.
		}
		var data []byte
		if err == nil {
			defer f.Close()
			data, err = io.ReadAll(io.LimitReader(f, int64(room)+1))
		}
		if err != nil {
			s.section.Errorf(key, "cannot read %s: %v", from, errors.Unwrap(err))
		} else if room -= len(data); room < 0 {
			s.section.Errorf(key, "with %s, the files are larger than the limit of %d MiB", from, maxCarried>>20)
		}
		s.carried[to], s.consumed = data, append(s.consumed, from)
	}
	for _, name := range []string{"gateway.yaml", "tags.csv"} {
		if found := m.findSetup(name); found != "" {
			carry("", found, name)
		}
	}
	for i, name := range s.Files {
		key := fmt.Sprint("files.", i)
		if name = filepath.Clean(strings.ReplaceAll(name, `\`, "/")); !filepath.IsLocal(name) || strings.HasPrefix(strings.ToLower(name), "taglift.") {
			s.section.Errorf(key, "%q must be the name of another file on this partition, such as ca.pem or templates/oven.rq", name)
		} else {
			carry(key, name, name)
		}
	}
}
