package textfile

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/taglift/taglift/internal/fsutil"
)

// journal lists files that are written in full, and only need to be renamed.
type journal struct {
	Version int      `json:"version"`
	Files   []staged `json:"files"`
}

type staged struct {
	Path   string `json:"path"`
	Before string `json:"before"` // the digest of what it replaces
	Remove bool   `json:"remove,omitempty"`
}

func hidden(path, suffix string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+suffix)
}

func digest(path string) string {
	data, _ := os.ReadFile(path) // One that is missing counts as empty.
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// Replace writes several files, and removes those whose content is nil. Modes and
// symbolic links are kept; a new file gets the given mode. Once Finish has run
// after a power cut, all of the files are new or none is. main is the one of the
// set that is always read first, whether or not it changes.
func Replace(main string, files map[string][]byte, mode func(path string) fs.FileMode) error {
	if err := Finish(main); err != nil {
		return err
	}
	j, err := stage(files, mode)
	if err == nil {
		data, _ := json.Marshal(j) // It is only text.
		err = fsutil.WriteFile(hidden(main, ".journal"), data, 0o640)
	}
	if err != nil {
		for _, f := range j.Files {
			_ = os.Remove(hidden(f.Path, ".new")) // The first error says more.
		}
		return err
	}
	return Finish(main)
}

func stage(files map[string][]byte, mode func(string) fs.FileMode) (journal, error) {
	j := journal{Version: 1}
	for name, data := range files {
		path, err := filepath.Abs(name)
		if err != nil {
			return j, err
		}
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		j.Files = append(j.Files, staged{path, digest(path), data == nil})
		perm := mode(name)
		old, statErr := os.Stat(path)
		if statErr == nil {
			perm = old.Mode().Perm()
		}
		if err := fsutil.WriteFile(hidden(path, ".new"), data, perm); err != nil {
			return j, err
		}
		if statErr == nil {
			keepOwner(hidden(path, ".new"), old)
		}
	}
	return j, nil
}

// Finish completes a Replace that was interrupted, if there is one. It leaves
// alone a file that someone has edited since.
func Finish(main string) error {
	data, err := os.ReadFile(hidden(main, ".journal"))
	if err != nil {
		return nil // There is none, or reading main itself will say what is wrong.
	}
	var j journal
	if err := json.Unmarshal(data, &j); err != nil || j.Version != 1 {
		return fmt.Errorf("%s is damaged or of a later version; check the files that it names, and remove it", hidden(main, ".journal"))
	}
	for _, f := range j.Files {
		fresh := hidden(f.Path, ".new")
		switch {
		case digest(f.Path) != f.Before:
			err = os.Remove(fresh)
		case f.Remove:
			err = errors.Join(os.Remove(f.Path), os.Remove(fresh))
		default:
			err = os.Rename(fresh, f.Path)
		}
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			err = fsutil.SyncDir(filepath.Dir(f.Path))
		}
		if err != nil {
			return err
		}
	}
	if err := os.Remove(hidden(main, ".journal")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return fsutil.SyncDir(filepath.Dir(main))
}
