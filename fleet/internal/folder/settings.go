package folder

import (
	"fmt"
	"path/filepath"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet/internal/hub"
	"github.com/taglift/taglift/internal/textfile"
)

// Settings are those of fleet.yaml.
type Settings struct {
	Version string `yaml:"version"`
	// First are the sites that must pass a release before the others get it.
	First    []string `yaml:"first"`
	Replicas int      `yaml:"replicas"`
	// Login has the keys that say where the fleet is. Only Hub decodes them, so
	// that a check needs no secret.
	Login *config.Section `yaml:",rest"`

	report *config.Report
}

// Settings reads fleet.yaml.
func (f *Folder) Settings() (*Settings, error) {
	s := &Settings{Replicas: 1, report: new(config.Report)}
	path := filepath.Join(f.Dir, SettingsFile)
	text, err := textfile.Read(path, 1<<20)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	root := config.Parse(path, text, s.report)
	if root == nil {
		return nil, s.report.Err()
	}
	if root.Decode(s); s.Version != "1" {
		root.Errorf("version", "must be 1")
	}
	if s.Replicas < 1 || s.Replicas > 5 {
		root.Errorf("replicas", "must be from 1 to 5")
	}
	s.Login.CheckKeys(new(hub.Options))
	for i, id := range s.First {
		if err := f.Known(id); err != nil {
			root.Errorf(fmt.Sprint("first.", i), "%v", err)
		}
	}
	tree, _ := config.Get(text) // It has just been parsed.
	for _, key := range literalSecrets(tree) {
		root.Errorf(key, "%s", literalSecret)
	}
	return s, s.report.Err()
}

// Hub returns where the fleet is, with the operator's login.
func (s *Settings) Hub() (hub.Address, error) {
	var options hub.Options
	s.Login.Decode(&options)
	return options.Address(s.Login, "taglift fleet"), s.report.Err()
}
