package textfile

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Merge returns a text with the changes of two edits of it, unless they changed
// the same lines. Where both add lines at one place, the more indented come first,
// as they belong to what is above.
func Merge(base, one, other string) (string, bool) {
	first, second := udiff.Lines(base, one), udiff.Lines(base, other)
	for i, a := range first {
		for j, b := range second {
			if a.Start == a.End && b.Start == b.End && a.Start == b.Start && indent(b.New) > indent(a.New) {
				first[i], second[j] = b, a
			}
		}
	}
	edits, ok := udiff.Merge(first, second)
	merged, err := udiff.Apply(base, edits)
	return merged, ok && err == nil
}

// indent returns that of the first line that is not empty.
func indent(lines string) int {
	lines = strings.TrimLeft(lines, "\r\n")
	return len(lines) - len(strings.TrimLeft(lines, " "))
}
