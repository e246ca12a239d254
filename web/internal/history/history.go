// Package history keeps the versions of a gateway's files that it has run with.
package history

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/taglift/taglift/web/internal/blobs"
)

// The oldest versions go once there are more, or they take more room, than this.
const (
	maxVersions = 200
	maxSize     = 64 << 20
)

// Version says how a set of files came to be.
type Version struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	// User applied it. It is empty for files that were edited on disk.
	User string `json:"user,omitempty"`
	Note string `json:"note,omitempty"`
	// Changed names the files that differ from the version before.
	Changed []string `json:"changed"`
}

type entry struct {
	Version
	Files map[string]string `json:"files"` // digests by name
}

// History is safe for concurrent use.
type History struct {
	mu      sync.Mutex
	folder  blobs.Folder
	entries []entry
	// unread keeps a history that this release cannot read from being replaced.
	unread error
}

// Open reads the history in a folder, which need not exist.
func Open(dir string) *History {
	h := &History{folder: blobs.Folder(dir)}
	if err := h.folder.Index(&h.entries); err != nil {
		h.entries, h.unread = nil, fmt.Errorf("the history cannot be read: %w; remove its folder and restart to begin a new one", err)
	}
	return h
}

// Record adds a version, unless the files are those of the last.
func (h *History) Record(texts map[string]string, user, note string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.unread != nil || h.isLatest(texts) {
		return h.unread
	}
	var last entry
	if len(h.entries) > 0 {
		last = h.entries[len(h.entries)-1]
	}
	batch := h.folder.Begin()
	next := entry{Version{last.Number + 1, time.Now().UTC(), user, note, []string{}}, map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if next.Files[name] = batch.Put(texts[name]); next.Files[name] != last.Files[name] {
			next.Changed = append(next.Changed, name)
		}
	}
	entries := h.bounded(append(slices.Clone(h.entries), next))
	for _, e := range entries {
		for _, digest := range e.Files {
			batch.Keep(digest)
		}
	}
	if err := batch.Commit(entries); err != nil {
		return err
	}
	h.entries = entries
	return nil
}

// bounded keeps the last two whatever their size, so that a change can be undone.
func (h *History) bounded(entries []entry) []entry {
	var size int64
	counted := map[string]bool{}
	for i, e := range slices.Backward(entries) {
		for _, digest := range e.Files {
			if !counted[digest] {
				counted[digest], size = true, size+h.folder.Size(digest)
			}
		}
		if n := len(entries) - i; n > maxVersions || n > 2 && size > maxSize {
			return entries[i+1:]
		}
	}
	return entries
}

// IsLatest reports whether some files are those of the last version.
func (h *History) IsLatest(texts map[string]string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.isLatest(texts)
}

func (h *History) isLatest(texts map[string]string) bool {
	return len(h.entries) > 0 &&
		maps.EqualFunc(h.entries[len(h.entries)-1].Files, texts, func(digest, text string) bool { return digest == blobs.Digest(text) })
}

// Versions returns those that are kept, the latest first.
func (h *History) Versions() ([]Version, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := []Version{}
	for _, e := range slices.Backward(h.entries) {
		all = append(all, e.Version)
	}
	return all, h.unread
}

// Texts returns a version's files, with their secrets, or nil if it is not kept.
func (h *History) Texts(number int) (texts map[string]string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	at := slices.IndexFunc(h.entries, func(e entry) bool { return e.Number == number })
	if at < 0 {
		return nil, nil
	}
	texts = map[string]string{}
	for name, digest := range h.entries[at].Files {
		if texts[name], err = h.folder.Get(digest); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// Each returns the contents that a file has had, as far as they can be read.
func (h *History) Each(name string) (texts []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	seen := map[string]bool{}
	for _, e := range h.entries {
		if digest := e.Files[name]; !seen[digest] {
			seen[digest] = true
			if text, err := h.folder.Get(digest); err == nil {
				texts = append(texts, text)
			}
		}
	}
	return texts
}
