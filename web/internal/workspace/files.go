package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taglift/taglift/fleet"
	"github.com/taglift/taglift/internal/fsutil"
)

// Texts returns the configuration, with its secrets, and the tag table, the
// templates, the statements and the schemas that it names, by their names.
func (d *Draft) Texts() (map[string]string, error) {
	texts := d.schemas()
	for _, n := range append(d.Named(), Named{Name: d.Main(), Use: Text}) {
		if n.Use == Text {
			text, err := d.read(d.folders.locate(n.Name))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", n.Name, err)
			}
			texts[n.Name] = text
		}
	}
	return texts, nil
}

// Revert makes the draft what Texts once returned. That was the gateway's own
// configuration, so it is not judged again.
func (d *Draft) Revert(texts map[string]string) error {
	d.Discard()
	for name, text := range texts {
		if err := d.put(name, text, false); err != nil {
			return err
		}
	}
	return nil
}

// Attachment is a file besides the texts that a gateway needs to run.
type Attachment struct {
	Name    string
	Data    []byte
	Private bool
}

// Attachments returns the certificates, keys and schemas that the configuration
// names, and says which it leaves out because they are elsewhere or unreadable.
func (d *Draft) Attachments() (all []Attachment, left []string) {
	private := map[string]bool{}
	for _, n := range d.Named() {
		switch n.Use {
		case Private, Value:
			private[n.Name] = true
		case Public:
			if !private[n.Name] {
				private[n.Name] = false
			}
		case Imports:
			if _, err := d.folders.confine(n.Name); err != nil {
				left = append(left, n.Name)
				continue
			}
			_ = fs.WalkDir(os.DirFS(d.folders.locate(n.Name)), ".", func(name string, _ fs.DirEntry, _ error) error {
				if hasExtension(name, ".proto") {
					private[filepath.Join(n.Name, name)] = false
				}
				return nil
			})
		}
	}
	for name := range d.schemas() {
		delete(private, name) // It is among the texts.
	}
	for _, name := range slices.Sorted(maps.Keys(private)) {
		path, err := d.folders.confine(name)
		var data []byte
		if err == nil {
			data, err = os.ReadFile(path)
		}
		if err == nil && len(data) <= MaxAttachment {
			all = append(all, Attachment{name, data, private[name] || strings.Contains(string(data), "PRIVATE KEY")})
		} else if !errors.Is(err, fs.ErrNotExist) {
			left = append(left, name)
		}
	}
	return all, left
}

// Attach adds a certificate, a key or a schema. One that replaces a file waits
// in the draft. A new one is saved by the returned function, since connectors
// read it from disk when the draft is checked; nothing running names it.
func (d *Draft) Attach(name string, data []byte) (save func() error, err error) {
	path, err := d.folders.confine(name)
	if err != nil {
		return nil, err
	}
	known := append(d.Named(), d.namedInMembership(fleet.RestoredFile)...)
	named := slices.ContainsFunc(known, func(n Named) bool { return n.Name == name && n.Use != Text && n.Use != Output })
	if !named && !hasExtension(path, ".proto") || hasExtension(path, textExtensions) || len(data) > MaxAttachment {
		return nil, fmt.Errorf("%q is not a certificate, key or schema of this configuration, of at most %d MiB", name, MaxAttachment>>20)
	}
	if _, err := schemaImports(name, data); err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return func() error { return fsutil.WriteFile(path, data, 0o600) }, nil
	}
	return func() error { return nil }, d.put(name, string(data), true)
}

// IdentityDir returns the folder of the gateway's OPC UA certificate and of the
// servers that it trusts.
func (d *Draft) IdentityDir() string { return filepath.Join(d.folders.store, "sources", "opcua") }

// AttachIdentity changes a file in IdentityDir.
func (d *Draft) AttachIdentity(name string, data []byte) error {
	path := realPath(filepath.Join(d.IdentityDir(), name))
	if !filepath.IsLocal(name) || below(d.IdentityDir(), path) == nil || len(data) > MaxAttachment {
		return fmt.Errorf("%q is not a certificate or key for OPC UA", name)
	}
	if rel, err := filepath.Rel(realPath(filepath.Dir(d.folders.main)), path); err == nil && filepath.IsLocal(rel) {
		path = rel
	}
	return d.put(path, string(data), true)
}
