// Package backup puts a gateway's files into one archive, and from that into a draft.
package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/taglift/taglift/fleet"
	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/web/internal/workspace"
)

const (
	version       = 1
	manifestName  = "backup.json"
	sealedName    = "secrets.enc"
	minPassphrase = 12
)

// The kinds of file in a backup.
const (
	configuration = "configuration"
	text          = "text"
	membership    = "membership"
	attachment    = "attachment"
	identity      = "opcua"
)

type manifest struct {
	Version int       `json:"version"`
	Site    string    `json:"site"`
	Made    time.Time `json:"made"`
	Files   []member  `json:"files"`
	// LeftOut says in words what the archive lacks.
	LeftOut []string `json:"left_out"`
}

type member struct {
	Kind string `json:"kind"`
	Name string `json:"name"` // as the configuration names it
	In   string `json:"in"`   // its name in the archive
}

// writer fills the open part of a backup, and the part that is sealed or left out.
type writer struct {
	manifest
	open, private Archive
}

func (w *writer) add(kind, name string, data []byte, private bool) {
	in := path.Join("config", filepath.ToSlash(name))
	if kind == identity {
		in = path.Join(identity, name)
	} else if !filepath.IsLocal(name) {
		in = fmt.Sprintf("elsewhere/%d-%s", len(w.Files), filepath.Base(name))
	}
	if w.Files = append(w.Files, member{kind, name, in}); private {
		w.private[in] = data
	} else {
		w.open[in] = data
	}
}

// Make returns a backup of a draft's files. Secrets and private keys are in it
// only if there is a passphrase, and then encrypted.
func Make(d *workspace.Draft, site, passphrase string) ([]byte, error) {
	if passphrase != "" && utf8.RuneCountInString(passphrase) < minPassphrase {
		return nil, fmt.Errorf("the passphrase must have at least %d characters", minPassphrase)
	}
	texts, err := d.Texts()
	if err != nil {
		return nil, err
	}
	masked := secret.HideText(texts[d.Main()])
	if masked == secret.Unreadable {
		return nil, fmt.Errorf("%s is not valid YAML; mend it first", d.Main())
	}
	w := writer{manifest{version, site, time.Now().UTC(), nil, []string{"stored messages, users, API tokens and the history"}}, Archive{}, Archive{}}
	w.add(configuration, d.Main(), []byte(masked), false)
	w.private[w.Files[0].In] = []byte(texts[d.Main()])
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if name != d.Main() {
			masked := secret.HideFile(name, texts[name])
			if w.add(text, name, []byte(masked), false); masked != texts[name] {
				w.private[w.Files[len(w.Files)-1].In] = []byte(texts[name])
			}
		}
	}
	if err := w.addMembership(d); err != nil { // It comes before the files that it names.
		return nil, err
	}
	attachments, left := d.Attachments()
	for _, a := range attachments {
		w.add(attachment, a.Name, a.Data, a.Private)
	}
	for _, name := range left {
		w.LeftOut = append(w.LeftOut, name+", which is outside the gateway's folders or cannot be read")
	}
	if err := w.addIdentity(os.DirFS(d.IdentityDir())); err != nil {
		return nil, err
	}
	if passphrase == "" {
		w.LeftOut = append(w.LeftOut, "passwords, tokens, private keys and the gateway's own OPC UA certificate, as no passphrase was given")
	} else {
		private, err := w.private.Pack()
		if err != nil {
			return nil, err
		}
		w.open[sealedName] = seal(private, passphrase)
	}
	if w.open[manifestName], err = json.MarshalIndent(w.manifest, "", "  "); err != nil {
		return nil, err
	}
	data, err := w.open.Pack()
	if err == nil {
		_, err = unpack(data) // One beyond the limits would only fail when it is needed.
	}
	return data, err
}

func (w *writer) addMembership(d *workspace.Draft) error {
	text, err := d.Membership()
	if text == "" {
		return err
	}
	masked := secret.HideText(text)
	if masked == secret.Unreadable {
		return fmt.Errorf("%s is not valid YAML; mend it first", fleet.MembershipFile)
	}
	w.add(membership, fleet.MembershipFile, []byte(masked), false)
	w.private[w.Files[len(w.Files)-1].In] = []byte(text)
	return nil
}

// isIdentity holds for the gateway's own certificate and key, and the servers' that it trusts.
func isIdentity(name string) bool {
	own, _ := path.Match("own/[^.]*", name)
	trusted, _ := path.Match("servers/*/trusted/[^.]*", name)
	return own || trusted
}

// addIdentity keeps the gateway's certificate with its key, as one is no use without the other.
func (w *writer) addIdentity(dir fs.FS) error {
	err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !isIdentity(name) {
			return err
		}
		data, err := fs.ReadFile(dir, name)
		w.add(identity, name, data, strings.HasPrefix(name, "own/") || strings.Contains(string(data), "PRIVATE KEY"))
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
