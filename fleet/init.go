package fleet

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/taglift/taglift/fleet/internal/folder"
	"github.com/taglift/taglift/fleet/internal/release"
	"github.com/taglift/taglift/internal/fsutil"
)

// KeyFile is where a fleet's folder has its signing key, unless it is kept elsewhere.
const KeyFile = "signing.key"

const (
	firstSettings = `# Where the fleet is. This file, shared/ and sites/ belong in Git; signing.key does not.
version: 1
url: %q
# username: operator
# password: "${TAGLIFT_FLEET_PASSWORD}"

# The sites that must pass each release before the others get it.
first: []
`
	firstShared = `# What every site gets, with the other files in this folder. Each sites/ID.yaml is
# merged over it. Write secrets as "${NAME}" or "${file:PATH}", for each box to fill in.
version: 1

sources:
  health: {type: health}
`
	firstSite = `# The site's ID is the name of this file. Files of its own go in sites/site1/.
site:
  base: "https://plant.example/site1/"
`
)

// Init starts a fleet's folder, with one site and a signing key that Git ignores.
// It leaves alone the files that are already there.
func Init(dir, url string) error {
	if _, err := os.Lstat(filepath.Join(dir, folder.SettingsFile)); err == nil {
		return fmt.Errorf("%s exists already, and was left as it is", filepath.Join(dir, folder.SettingsFile))
	}
	ignore := filepath.Join(dir, ".gitignore")
	ignored, err := os.ReadFile(ignore)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := fsutil.WriteFile(ignore, append([]byte("*.key\n"), ignored...), 0o644); err != nil {
		return err
	}
	return errors.Join(
		create(filepath.Join(dir, KeyFile), release.NewKey(), 0o600),
		create(filepath.Join(dir, folder.SharedDir, release.Main), []byte(firstShared), 0o644),
		create(filepath.Join(dir, folder.SitesDir, "site1.yaml"), []byte(firstSite), 0o644),
		create(filepath.Join(dir, folder.SettingsFile), fmt.Appendf(nil, firstSettings, url), 0o644),
	)
}

func create(path string, data []byte, mode fs.FileMode) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return fsutil.WriteFile(path, data, mode)
}

// NewKey makes a signing key. It never replaces one.
func NewKey(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already, and was left as it is", path)
	}
	return create(path, release.NewKey(), 0o600)
}

// PublicKey returns what a box needs to trust a signing key.
func PublicKey(path string) (string, error) {
	key, err := readKey(path)
	if err != nil {
		return "", err
	}
	return release.Public(key).String(), nil
}

func readKey(path string) (ed25519.PrivateKey, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the signing key cannot be read: %w; name it with --key", err)
	}
	key, err := release.ParseKey(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}
