// Package blobs keeps an index and the contents that it refers to in a folder.
// Each content is stored once, compressed, under its SHA-256.
package blobs

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"

	"github.com/taglift/taglift/internal/fsutil"
)

const (
	version   = 1
	indexName = "index.json"
	suffix    = ".gz"
)

// Folder is the path of such a folder, which need not exist yet. One writer at a time may use it.
type Folder string

type index struct {
	Version int             `json:"version"`
	Entries json.RawMessage `json:"entries"`
}

// Digest returns the name of a content.
func Digest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func (f Folder) path(name string) string { return filepath.Join(string(f), filepath.Base(name)) }

// Index decodes what was last committed, if anything was.
func (f Folder) Index(into any) error {
	data, err := os.ReadFile(f.path(indexName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var x index
	if err := json.Unmarshal(data, &x); err != nil {
		return fmt.Errorf("%s is damaged: %w", f.path(indexName), err)
	}
	if x.Version != version {
		return fmt.Errorf("%s has version %d, and this gateway reads version %d", f.path(indexName), x.Version, version)
	}
	return json.Unmarshal(x.Entries, into)
}

// Get returns a content.
func (f Folder) Get(digest string) (string, error) {
	file, err := os.Open(f.path(digest + suffix))
	if err != nil {
		return "", err
	}
	defer file.Close()
	var data []byte
	r, err := gzip.NewReader(file)
	if err == nil {
		data, err = io.ReadAll(r)
	}
	if err != nil {
		return "", fmt.Errorf("%s is damaged: %w", file.Name(), err)
	}
	return string(data), nil
}

// Size returns the room that a content takes, or 0 if it is not there.
func (f Folder) Size(digest string) int64 {
	if info, err := os.Stat(f.path(digest + suffix)); err == nil {
		return info.Size()
	}
	return 0
}

// Batch is a new state of a folder. Commit reports the first error of any method.
type Batch struct {
	folder Folder
	kept   map[string]bool
	err    error
}

// Begin starts a state that has no contents.
func (f Folder) Begin() *Batch { return &Batch{folder: f, kept: map[string]bool{indexName: true}} }

// Keep carries a content over.
func (b *Batch) Keep(digest string) { b.kept[digest+suffix] = true }

// Put adds a content, and returns its digest.
func (b *Batch) Put(content string) string {
	digest := Digest(content)
	if b.Keep(digest); b.folder.Size(digest) == 0 {
		var packed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid.
		_, err := io.WriteString(w, content)
		b.err = cmp.Or(b.err, err, w.Close(), fsutil.WriteFile(b.folder.path(digest+suffix), packed.Bytes(), 0o600))
	}
	return digest
}

// Commit saves the index, and then removes the contents that were not put or kept.
func (b *Batch) Commit(entries any) error {
	raw, err := json.Marshal(entries)
	if err = cmp.Or(b.err, err); err != nil {
		return err
	}
	data, _ := json.Marshal(index{version, raw}) // raw is valid.
	if err := fsutil.WriteFile(b.folder.path(indexName), data, 0o600); err != nil {
		return err
	}
	files, err := os.ReadDir(string(b.folder))
	for _, file := range files {
		if !b.kept[file.Name()] {
			err = cmp.Or(err, os.Remove(b.folder.path(file.Name())))
		}
	}
	return err
}
