// Package release is the signed list of files that a fleet gives one site.
package release

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"
)

const (
	format = 1
	// signedPrefix keeps a signature from being good for anything else.
	signedPrefix = "taglift release 1\n"

	maxFiles = 1000
	// MaxSize bounds all the files of a release together.
	MaxSize = 64 << 20
)

// The names that have a meaning in a box's folder.
const (
	// Main is the configuration, whatever a box calls its own.
	Main = "gateway.yaml"
	// Membership says which fleet a box is in. No release may have it.
	Membership = "membership.yaml"
)

// Release is one version of a site's files.
type Release struct {
	Fleet   string `json:"fleet"`
	Site    string `json:"site"`
	Version uint64 `json:"version"`
	// Overwrite lets it replace what was edited on the box.
	Overwrite bool `json:"overwrite,omitempty"`
	// Files has the IDs of each file's pieces, by its name.
	Files map[string][]string `json:"files"`
}

type envelope struct {
	Format    int             `json:"format"`
	Signature []byte          `json:"signature"`
	Release   json.RawMessage `json:"release"`
}

// Sign returns the release as it is published.
func (r Release) Sign(key ed25519.PrivateKey) []byte {
	body, _ := json.Marshal(r) // It is only text and numbers.
	signed, _ := json.Marshal(envelope{format, ed25519.Sign(key, append([]byte(signedPrefix), body...)), body})
	return signed
}

// Open returns a release if a trusted key has signed it for this fleet and site.
// With an error it returns only the version that the data claims.
func Open(signed []byte, trusted []PublicKey, fleet, site string) (Release, error) {
	var e envelope
	var r Release
	if json.Unmarshal(signed, &e) != nil || e.Format == 0 {
		return r, errors.New("it is not a release")
	}
	unreadable := json.Unmarshal(e.Release, &r)
	message := append([]byte(signedPrefix), e.Release...)
	var err error
	switch {
	case e.Format != format:
		err = fmt.Errorf("it has format %d, and this gateway reads format %d", e.Format, format)
	case !slices.ContainsFunc(trusted, func(key PublicKey) bool { return ed25519.Verify(key[:], message, e.Signature) }):
		err = errors.New("it is not signed by a key that this gateway trusts")
	case unreadable != nil:
		err = fmt.Errorf("it cannot be read: %w", unreadable)
	case r.Fleet != fleet || r.Site != site:
		err = fmt.Errorf("it is for the site %q of the fleet %q", r.Site, r.Fleet)
	case r.Version == 0 || r.Files[Main] == nil:
		err = errors.New("it lacks a version or " + Main)
	default:
		err = CheckNames(slices.Sorted(maps.Keys(r.Files)))
	}
	if err != nil {
		return Release{Version: r.Version}, err
	}
	return r, nil
}

// CheckNames says why a release may not have these files.
func CheckNames(names []string) error {
	if len(names) > maxFiles {
		return fmt.Errorf("there are more than the limit of %d files", maxFiles)
	}
	for _, name := range names {
		switch {
		case !fs.ValidPath(name) || len(name) > 200 || strings.Contains(name, `\`) || strings.ContainsFunc(name, unicode.IsControl):
			return fmt.Errorf("%q is not a name of at most 200 bytes within the configuration's folder", name)
		case strings.Contains("/"+name, "/."):
			return fmt.Errorf("%q is a hidden file", name)
		case strings.HasPrefix(strings.ToLower(name), Membership):
			return fmt.Errorf("%q belongs to the box, and no release may change it", name)
		}
	}
	return nil
}

// OwnSettings returns the keys of the configuration that belong to a box. They
// need a restart, or could lock its users out, so no release gives them.
func OwnSettings() [][]string { return [][]string{{"store", "dir"}, {"web"}} }
