package workspace

import (
	"io/fs"
	"os"
	"sync"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/textfile"
)

const (
	maxWatched = 2000
	maxParsed  = 4
)

// disk notices when a file that a draft has used is edited by someone else. All
// drafts of a workspace share it.
type disk struct {
	mu     sync.Mutex
	seen   map[string]fs.FileInfo // nil for a file that is missing
	parsed map[string]any
}

func (k *disk) watch(path string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, ok := k.seen[path]; !ok {
		if info, _ := os.Stat(path); info != nil || len(k.seen) < maxWatched {
			k.seen[path] = info
		}
	}
}

// moved reports whether any file has changed since the last call.
func (k *disk) moved() (moved bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for path, was := range k.seen {
		now, _ := os.Stat(path)
		if (was == nil) != (now == nil) || now != nil && (!os.SameFile(was, now) || was.Size() != now.Size() || !was.ModTime().Equal(now.ModTime())) {
			k.seen[path], moved = now, true
		}
	}
	return moved
}

// read returns a text file as UTF-8, and an opaque one as it is.
func (k *disk) read(path string, opaque bool) (string, error) {
	k.watch(path)
	if opaque {
		data, err := os.ReadFile(path)
		return string(data), err
	}
	return textfile.Read(path, MaxFileSize)
}

// parse is config.Get with a memory. The result must not be changed.
func (k *disk) parse(text string) (any, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if tree, ok := k.parsed[text]; ok {
		return tree, nil
	}
	tree, err := config.Get(text)
	if len(k.parsed) >= maxParsed {
		clear(k.parsed)
	}
	if err == nil {
		k.parsed[text] = tree
	}
	return tree, err
}
