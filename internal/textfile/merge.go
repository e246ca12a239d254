package textfile

import "github.com/aymanbagabas/go-udiff"

// Merge returns a text with the changes of two edits of it, unless they changed
// the same lines.
func Merge(base, one, other string) (string, bool) {
	edits, ok := udiff.Merge(udiff.Lines(base, one), udiff.Lines(base, other))
	merged, err := udiff.Apply(base, edits)
	return merged, ok && err == nil
}
