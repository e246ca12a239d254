package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/pipeline"
)

const maxConfig = 4 << 20

// Request is what a command asks for: statements, or else a change to a schema.
type Request struct {
	Statements string
	Schema     string
	Text       *string // nil removes the schema
}

// Do carries out a request on the files themselves, for someone who could also
// edit them by hand, and has the gateway reload them unless that is nil. If any
// of it fails, nothing has changed.
func Do(loader pipeline.Loader, g *pipeline.Gateway, r Request) (results []Result, err error) {
	files := &diskFiles{loader}
	files.loader.Overlay, files.loader.Probe, files.loader.Log = config.Overlay{}, true, slog.New(slog.DiscardHandler)
	c := &Catalog{Files: files, Gateway: g}
	switch {
	case r.Schema == "":
		var statements []*ddl.Statement
		if statements, _, err = c.Parse(r.Statements); err == nil {
			results, err = c.Run(statements)
		}
	case r.Text == nil:
		results, err = []Result{{Message: fmt.Sprintf("Removed the schema %s. Its file stays.", r.Schema)}}, c.RemoveSchema(r.Schema)
	default:
		var added ProtoFile
		added, err = c.SetSchema(r.Schema, *r.Text)
		results = []Result{{Schemas: []ProtoFile{added}}}
	}
	if err != nil {
		return nil, err
	}
	undo, err := files.save()
	if err != nil {
		return nil, fmt.Errorf("the files cannot be saved: %w", err)
	}
	if g != nil && len(files.loader.Overlay) > 0 {
		if err := g.Reload(loader); err != nil {
			return nil, errors.Join(err, undo())
		}
	}
	return results, c.Commit()
}

// diskFiles keeps its changes in the loader's overlay.
type diskFiles struct{ loader pipeline.Loader }

func (f *diskFiles) Loader() pipeline.Loader        { return f.loader }
func (f *diskFiles) Probe() (*pipeline.Plan, error) { return f.loader.Load() }
func (*diskFiles) Admit(*ddl.Statement) error       { return nil }

func (f *diskFiles) Write(name, text string) error {
	if !filepath.IsAbs(name) {
		name = filepath.Join(filepath.Dir(f.loader.Path), name)
	}
	f.loader.Overlay[filepath.Clean(name)] = text
	return nil
}

func (f *diskFiles) Set(value any, path ...string) error {
	text, err := f.loader.Overlay.Read(f.loader.Path, maxConfig)
	if err == nil {
		text, err = config.Set(text, value, path...)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.loader.Path, err)
	}
	return f.Write(filepath.Base(f.loader.Path), text)
}

// save writes the changed files, all or none, each in the encoding that it had.
func (f *diskFiles) save() (undo func() error, err error) {
	before, after := map[string][]byte{}, map[string][]byte{}
	for path, text := range f.loader.Overlay {
		if before[path], err = os.ReadFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		after[path] = textfile.EncodeLike(before[path], text)
	}
	replace := func(files map[string][]byte) error {
		if len(files) == 0 {
			return nil
		}
		return textfile.Replace(f.loader.Path, files, func(string) fs.FileMode { return 0o640 })
	}
	return func() error { return replace(before) }, replace(after)
}
