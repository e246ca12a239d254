package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/taglift/taglift/internal/textfile"
)

// Apply saves the draft's files, if it still has the revision that was reviewed,
// and calls activate to put them to work. If that fails, the files are put back
// and the draft stays. activate must not use the workspace.
func (w *Workspace) Apply(revision string, activate func(applied *Draft) error) (*Draft, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.expect(revision); err != nil {
		return nil, err
	}
	d := w.draft
	if _, err := d.Plan(); err != nil {
		return nil, err
	}
	if names := d.findConflicts(); names != nil {
		return nil, fmt.Errorf("%s changed on disk since the draft was begun; choose which to keep", strings.Join(names, " and "))
	}
	before, after := map[string][]byte{}, map[string][]byte{}
	for path, content := range d.files {
		old, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if before[path], after[path] = old, []byte(content); !d.origins[path].opaque {
			after[path] = textfile.EncodeLike(old, content)
		}
	}
	mode := func(path string) fs.FileMode {
		if d.origins[path].opaque {
			return 0o600
		}
		return 0o640
	}
	if len(after) > 0 {
		if err := textfile.Replace(d.folders.main, after, mode); err != nil {
			return nil, fmt.Errorf("the files cannot be saved: %w", err)
		}
	}
	if err := activate(d.OnDisk()); err != nil {
		err = fmt.Errorf("the gateway refused the changes, and runs on as before: %s", d.Scrubber()(err.Error()))
		if len(before) > 0 {
			err = errors.Join(err, textfile.Replace(d.folders.main, before, mode))
		}
		d.disk.moved()
		return nil, err
	}
	d.disk.moved()
	w.draft = d.OnDisk()
	w.save()
	return w.draft, nil
}
