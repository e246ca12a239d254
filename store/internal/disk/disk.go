// Package disk is the narrow view of a filesystem that the log needs, so that
// tests can put one in its place that loses power.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/taglift/taglift/internal/fsutil"
)

// Folder is one flat folder of files that are only ever appended to.
type Folder interface {
	// List returns the size of each file, by name.
	List() (map[string]int64, error)
	// Create makes a new file. Its name is not durable until Sync.
	Create(name string) (File, error)
	// Open opens a file to read or to sync it.
	Open(name string) (File, error)
	Remove(name string) error
	// Sync makes the folder's names durable.
	Sync() error
}

// File is an open file. What is written is not durable until Sync.
type File interface {
	io.ReaderAt
	io.WriteCloser
	Sync() error
	// DropCache makes later reads of what is synced come from the disk.
	DropCache()
}

type osFile struct{ *os.File }

// Dir is a Folder on the real disk. It is made when it is first written to.
type Dir string

// List implements Folder.
func (d Dir) List() (map[string]int64, error) {
	entries, err := os.ReadDir(string(d))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	sizes := map[string]int64{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			sizes[entry.Name()] = info.Size()
		}
	}
	return sizes, nil
}

// Create implements Folder.
func (d Dir) Create(name string) (File, error) {
	if err := fsutil.MkdirAll(string(d)); err != nil {
		return nil, err
	}
	return d.open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
}

// Open implements Folder.
func (d Dir) Open(name string) (File, error) { return d.open(name, os.O_RDONLY) }

func (d Dir) open(name string, flags int) (File, error) {
	f, err := os.OpenFile(filepath.Join(string(d), name), flags, 0o640)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

// Remove implements Folder.
func (d Dir) Remove(name string) error { return os.Remove(filepath.Join(string(d), name)) }

// Sync implements Folder.
func (d Dir) Sync() error {
	if err := fsutil.SyncDir(string(d)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
