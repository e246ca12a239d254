package workspace

import (
	"fmt"
	"maps"
	"slices"

	"github.com/taglift/taglift/internal/textfile"
)

// Conflicts names the changed files that someone has also edited on disk. Like
// Plan, it looks once.
func (d *Draft) Conflicts() []string {
	d.compared.Do(func() { d.conflicts = d.findConflicts() })
	return d.conflicts
}

func (d *Draft) findConflicts() (names []string) {
	for path, o := range d.origins {
		if now, _ := d.disk.read(path, o.opaque); now != o.base { // One that is gone counts as empty.
			names = append(names, o.name)
		}
	}
	slices.Sort(names)
	return names
}

// Resolve settles a conflict. keep is "disk", "draft", or "both" if they changed
// different lines.
func (d *Draft) Resolve(name, keep string) error {
	path := d.folders.locate(name)
	o, changed := d.origins[path]
	if !changed {
		return fmt.Errorf("the draft has no change to %q", name)
	}
	content := d.files[path]
	d.drop(path)
	switch keep {
	case "disk":
		return nil
	case "draft":
		return d.put(o.name, content, o.opaque)
	case "both":
		now, _ := d.disk.read(path, o.opaque)
		if merged, ok := textfile.Merge(o.base, now, content); ok && !o.opaque {
			return d.putMerged(o.name, merged, content)
		}
		return fmt.Errorf("both changed the same lines of %s; keep one or the other", name)
	}
	return fmt.Errorf("keep: %q is not disk, draft or both", keep)
}

// putMerged judges a merged configuration anew, as it may pair an address from
// the draft with a secret from the disk.
func (d *Draft) putMerged(name, merged, own string) error {
	if name == d.Main() {
		if err := d.put(name, own, false); err != nil {
			return err
		}
		tree, err := d.disk.parse(merged)
		if err != nil {
			return fmt.Errorf("the two changes to %s do not fit together (%w); keep one or the other", name, err)
		}
		if err := d.guard().checkMerged(tree); err != nil {
			return err
		}
	}
	return d.put(name, merged, false)
}

// File is a file of a draft.
type File struct {
	Name    string
	Content string // with its secrets
	// Opaque marks a key or a certificate, which is never shown.
	Opaque bool
}

// Change is a changed file, and what is on disk in its place.
type Change struct {
	File
	OnDisk string
}

// Changes returns the changed files, in the order of their paths.
func (d *Draft) Changes() (all []Change) {
	for _, path := range slices.Sorted(maps.Keys(d.files)) {
		o := d.origins[path]
		now, _ := d.disk.read(path, o.opaque) // One that is missing counts as empty.
		all = append(all, Change{File{o.name, d.files[path], o.opaque}, now})
	}
	return all
}

// ChangedNames returns the names of the changed files.
func (d *Draft) ChangedNames() (names []string) {
	for _, o := range d.origins {
		names = append(names, o.name)
	}
	slices.Sort(names)
	return names
}
