package config

import (
	"path/filepath"

	"github.com/taglift/taglift/internal/textfile"
)

// Overlay holds text files, by their cleaned paths, that are read in place of
// those on disk. With one, a change can be checked before it is saved.
type Overlay map[string]string

// Read returns a text file of at most limit bytes. An error does not repeat the path.
func (o Overlay) Read(path string, limit int64) (string, error) {
	if text, ok := o[filepath.Clean(path)]; ok {
		return textfile.Decode([]byte(text), limit)
	}
	return textfile.Read(path, limit)
}
