package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"path/filepath"
	"sync"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/pipeline"
)

// MaxFileSize bounds a text file.
const MaxFileSize = 128 << 20

// Draft is the gateway's files with some changes. Files are named as in the
// configuration: relative to its folder, unless a person wrote otherwise.
type Draft struct {
	loader   pipeline.Loader
	folders  folders
	disk     *disk
	revision string
	files    config.Overlay
	origins  map[string]origin // by the paths of files

	checked sync.Once
	plan    *pipeline.Plan
	err     error

	compared  sync.Once
	conflicts []string
}

// origin is what a changed file was made from.
type origin struct {
	name string
	base string // its content on disk, as read gives it
	// opaque marks a key or a certificate, which is kept byte for byte and never shown.
	opaque bool
}

// Revision changes whenever the draft does, or a file on disk.
func (d *Draft) Revision() string { return d.revision }

// Changed returns the changed files by their paths. They hold secrets.
func (d *Draft) Changed() config.Overlay { return d.files }

// Main returns the name of the configuration file.
func (d *Draft) Main() string { return filepath.Base(d.loader.Path) }

// Fork returns a copy to edit, as for trying something out.
func (d *Draft) Fork() *Draft {
	fork := d.OnDisk()
	maps.Copy(fork.files, d.files)
	maps.Copy(fork.origins, d.origins)
	return fork
}

// OnDisk returns a draft without changes.
func (d *Draft) OnDisk() *Draft {
	return &Draft{loader: d.loader, folders: d.folders, disk: d.disk, revision: rand.Text(), files: config.Overlay{}, origins: map[string]origin{}}
}

func (d *Draft) read(path string) (string, error) {
	d.disk.watch(path)
	return d.files.Read(path, MaxFileSize)
}

// put changes a file. One that is as on disk again is no longer a change.
func (d *Draft) put(name, content string, opaque bool) error {
	path := d.folders.locate(name)
	now, err := d.disk.read(path, opaque)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", name, err)
	}
	if err == nil && now == content {
		d.drop(path)
		return nil
	}
	if _, changed := d.files[path]; !changed {
		d.origins[path] = origin{name, now, opaque}
	}
	d.files[path] = content
	return nil
}

func (d *Draft) drop(path string) {
	delete(d.files, path)
	delete(d.origins, path)
}

// Read returns a tag table, a template or a query, or the configuration with its
// secrets masked.
func (d *Draft) Read(name string) (string, error) {
	if name == d.Main() {
		text, err := d.read(d.folders.main)
		return secret.HideText(text), err
	}
	path, err := d.textPath(name)
	if err != nil {
		return "", err
	}
	text, err := d.read(path)
	return secret.HideFile(name, text), err
}

// Write replaces a file that Read can return.
func (d *Draft) Write(name, text string) error {
	text, err := textfile.Decode([]byte(text), MaxFileSize)
	if err != nil {
		return err
	}
	if name == d.Main() {
		lost, err := d.SetText(text)
		return errors.Join(err, lostError(lost))
	}
	if _, err := d.textPath(name); err != nil {
		return err
	}
	if _, err := schemaImports(name, []byte(text)); err != nil {
		return err
	}
	return d.put(name, text, false)
}

// tableName returns "" if the configuration names no tag table.
func (d *Draft) tableName() (string, error) {
	tree, err := d.tree()
	name, _ := secret.At(tree, "tags").(string)
	if secret.References(name) != nil {
		return "", fmt.Errorf("the tag table is given as %s, so it can only be edited by hand", name)
	}
	return name, err
}

// Table returns a copy of the tag table, which is empty if there is none yet.
func (d *Draft) Table() (*mapping.Table, error) {
	var text string
	name, err := d.tableName()
	if name != "" {
		text, err = d.Read(name)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return mapping.ParseTable(text)
}

// SetTable replaces the tag table.
func (d *Draft) SetTable(t *mapping.Table) error {
	name, err := d.tableName()
	if name == "" && err == nil {
		name = "tags.csv"
		err = d.Set(name, "tags")
	}
	text := t.String()
	if err == nil {
		err = d.checkTable(text)
	}
	if err != nil {
		return err
	}
	return d.Write(name, text)
}

// Plan checks the draft in full, once; do not edit it afterwards. The plan is
// shared, so its sources and sinks are not to be run; see Probe.
func (d *Draft) Plan() (*pipeline.Plan, error) {
	d.checked.Do(func() { d.plan, d.err = d.Probe() })
	return d.plan, d.err
}

// Probe checks the draft, and returns a plan of the caller's own whose sources
// may be run beside the gateway's.
func (d *Draft) Probe() (*pipeline.Plan, error) {
	tree, _ := d.tree() // Loading says what is wrong, here and below.
	for _, n := range namedIn(tree) {
		if n.Use != Output {
			d.disk.watch(d.folders.locate(n.Name))
		}
	}
	if name, _ := d.tableName(); name != "" && len(d.files) > 0 {
		table, _ := d.read(d.folders.locate(name))
		if err := d.checkTable(table); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if len(d.files) > 0 {
		if err := d.checkDefinitions(); err != nil {
			return nil, err
		}
	}
	loader := d.Loader()
	loader.Probe, loader.Log = true, slog.New(slog.DiscardHandler)
	plan, err := loader.Load()
	scrub := d.Scrubber()
	if err != nil {
		return nil, errors.New(scrub(err.Error()))
	}
	for i, warning := range plan.Warnings {
		plan.Warnings[i] = scrub(warning)
	}
	return plan, nil
}
