package workspace

import (
	"os"
	"strings"

	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/internal/textfile"
)

// Scrubber returns a function that masks, in any text, the secrets of the draft
// and of the files on disk, with what their ${...} stand for, and any others given.
func (d *Draft) Scrubber(values ...string) func(string) string {
	for _, tree := range d.guard().trees {
		values = append(values, secret.Values(tree)...)
		secret.Walk(tree, func(path []string, text string) {
			for _, ref := range secret.References(text) {
				value := os.Getenv(ref)
				if name, ok := strings.CutPrefix(ref, "file:"); ok {
					value, _ = textfile.Read(d.folders.locate(name), MaxAttachment) // What cannot be read cannot leak.
				}
				if secret.IsKey(path) || strings.Contains(text, "${"+ref+"}@") {
					values = append(values, strings.TrimSpace(value))
				}
			}
		})
	}
	return secret.Scrubber(values)
}
