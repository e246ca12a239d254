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
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/pipeline"
)

const maxFileSize = 128 << 20

// Draft is the gateway's files with some changes. Files are named relative to
// the configuration's folder.
type Draft struct {
	loader   pipeline.Loader
	revision string
	files    config.Overlay

	checked sync.Once
	plan    *pipeline.Plan
	err     error
}

// Revision changes whenever the draft does.
func (d *Draft) Revision() string { return d.revision }

// Changed returns the changed files by their paths.
func (d *Draft) Changed() config.Overlay { return d.files }

// Fork returns a copy to edit, as for trying something out.
func (d *Draft) Fork() *Draft {
	files := config.Overlay{}
	maps.Copy(files, d.files)
	return &Draft{loader: d.loader, revision: rand.Text(), files: files}
}

func (d *Draft) path(name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q is not within the configuration's folder", name)
	}
	return filepath.Join(filepath.Dir(d.loader.Path), name), nil
}

// Read returns a text file.
func (d *Draft) Read(name string) (string, error) {
	path, err := d.path(name)
	if err != nil {
		return "", err
	}
	return d.files.Read(path, maxFileSize)
}

// Write replaces a text file.
func (d *Draft) Write(name, text string) error {
	path, err := d.path(name)
	if err == nil {
		d.files[path] = text
	}
	return err
}

// Get returns a part of the configuration; see config.Get. Secrets are masked.
func (d *Draft) Get(path ...string) (any, error) {
	text, err := d.Read(filepath.Base(d.loader.Path))
	if err != nil {
		return nil, err
	}
	return config.Get(text, path...)
}

// Set changes a part of the configuration, or removes it for nil. A secret that
// is still masked keeps its value.
func (d *Draft) Set(value any, path ...string) error {
	name := filepath.Base(d.loader.Path)
	text, err := d.Read(name)
	if err == nil {
		text, err = config.Set(text, value, path...)
	}
	if err != nil {
		return err
	}
	return d.Write(name, text)
}

// tableName returns "" if the configuration names no tag table.
func (d *Draft) tableName() (string, error) {
	value, err := d.Get("tags")
	name, _ := value.(string)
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
	if err != nil {
		return err
	}
	return d.Write(name, t.String())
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
	loader := d.loader
	loader.Overlay, loader.Probe, loader.Log = d.files, true, slog.New(slog.DiscardHandler)
	return loader.Load()
}
