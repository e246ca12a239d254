package member

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet/internal/hub"
	"github.com/taglift/taglift/fleet/internal/release"
	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/pipeline"
)

// Membership says which fleet a box is in, and whom it trusts.
type Membership struct {
	hub.Options
	Version   string              `yaml:"version"`
	Keys      []release.PublicKey `yaml:"keys"`
	Heartbeat time.Duration       `yaml:"heartbeat"`
	Trial     time.Duration       `yaml:"trial"`

	Hub          hub.Address
	section      *config.Section
	certificates []pipeline.Certificate
	// files are the paths of itself and of what it logs in with.
	files []string
}

// Path returns that of the membership file beside a configuration.
func Path(configPath string) string {
	return filepath.Join(filepath.Dir(configPath), release.Membership)
}

// Load reads the membership beside a configuration, or returns pipeline.ErrNoFleet.
// Any other error lists all that is wrong, one "FILE:LINE: cause" a line.
func Load(configPath, site string, overlay config.Overlay) (*Membership, error) {
	var report config.Report
	path := Path(configPath)
	text, err := overlay.Read(path, 1<<20)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, pipeline.ErrNoFleet
	} else if err != nil {
		report.Errorf(path, 0, "%v", err)
		return nil, report.Err()
	}
	m := &Membership{Heartbeat: time.Minute, Trial: time.Minute, section: config.Parse(path, text, &report)}
	if m.section != nil {
		m.section.Decode(m)
		m.check(site)
	}
	if err := report.Err(); err != nil {
		return nil, err
	}
	m.files, m.certificates = append(m.loginFiles(text), path), pipeline.FleetCertificates(m.Hub.Name, m.section)
	return m, nil
}

func (m *Membership) check(site string) {
	if m.Version != "1" {
		m.section.Errorf("version", "must be 1")
	}
	if len(m.Keys) == 0 {
		m.section.Errorf("keys", "is required: the public key that `gateway fleet key` prints in the fleet's folder")
	}
	for key, d := range map[string]time.Duration{"heartbeat": m.Heartbeat, "trial": m.Trial} {
		if d < time.Second || d > time.Hour {
			m.section.Errorf(key, "must be from 1s to 1h")
		}
	}
	m.InboxPrefix = cmp.Or(m.InboxPrefix, "_INBOX."+hub.Token(site))
	m.Hub = m.Address(m.section, "taglift fleet "+site)
}

func (m *Membership) loginFiles(text string) (paths []string) {
	for _, key := range []string{"credentials", "tls.ca", "tls.cert", "tls.key"} {
		if path := m.section.File(key); path != "" {
			paths = append(paths, path)
		}
	}
	tree, _ := config.Get(text) // It has just been parsed.
	secret.Walk(tree, func(_ []string, value string) {
		for _, ref := range secret.References(value) {
			if name, ok := strings.CutPrefix(ref, "file:"); ok {
				paths = append(paths, m.section.Path(name))
			}
		}
	})
	return paths
}
