// Package workspace holds the draft: changes to a gateway's files that have not
// been applied. There is one, which all editors share. It is also the guard of
// those files: it gives out no secret, and takes no path that leads elsewhere.
package workspace

import (
	"errors"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/blobs"
)

// ErrConflict refuses a change that was made without seeing an earlier one.
var ErrConflict = errors.New("someone else has changed the draft or its files; look at their change, and make yours again")

// Workspace is safe for concurrent use.
type Workspace struct {
	mu    sync.Mutex
	draft *Draft
	saved blobs.Folder
}

// Open returns the workspace of the configuration that loader reads, with the
// draft that an earlier run left in the store's folder.
func Open(loader pipeline.Loader) *Workspace {
	f := folders{main: filepath.Clean(loader.Path), store: filepath.Join(filepath.Dir(loader.Path), "data")}
	if c := config.Load(loader.Path, new(config.Report)); c != nil {
		f.store = c.Store.Dir
	}
	empty := &Draft{loader: loader, folders: f, disk: &disk{seen: map[string]fs.FileInfo{}, parsed: map[string]any{}}}
	empty.disk.watch(f.main)
	w := &Workspace{draft: empty.OnDisk(), saved: blobs.Folder(filepath.Join(f.store, "web", "draft"))}
	if err := w.recall(); err != nil {
		loader.Log.Warn("the saved draft cannot be read; starting without it", "error", err)
	}
	return w
}

// Draft returns the present draft, which must not be edited; see Draft.Fork.
func (w *Workspace) Draft() *Draft {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.refresh()
	return w.draft
}

// refresh gives the draft a new revision if a file on disk has changed.
func (w *Workspace) refresh() (moved bool) {
	if !w.draft.disk.moved() {
		return false
	}
	w.draft = w.draft.Fork()
	w.dropSettled()
	return true
}

// dropSettled forgets the changes that are now on disk.
func (w *Workspace) dropSettled() {
	before := len(w.draft.files)
	for path, o := range w.draft.origins {
		if now, err := w.draft.disk.read(path, o.opaque); err == nil && now == w.draft.files[path] {
			w.draft.drop(path)
		}
	}
	if len(w.draft.files) < before {
		w.save()
	}
}

func (w *Workspace) expect(revision string) error {
	if w.refresh(); revision != "*" && revision != w.draft.revision {
		return ErrConflict
	}
	return nil
}

// Change edits the draft, all or nothing, if it still has the revision that the
// editor saw. The revision "*" stands for any.
func (w *Workspace) Change(revision string, edit func(*Draft) error) (*Draft, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.expect(revision); err != nil {
		return nil, err
	}
	next := w.draft.Fork()
	if err := edit(next); err != nil {
		return nil, err
	}
	if w.refresh() { // The edit may have built on what is no longer there.
		return nil, ErrConflict
	}
	w.draft = next.Fork()
	w.save()
	return w.draft, nil
}

// Discard drops every change of a draft that is being edited.
func (d *Draft) Discard() {
	clear(d.files)
	clear(d.origins)
}
