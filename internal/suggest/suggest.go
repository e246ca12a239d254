// Package suggest finds the word that a user probably meant.
package suggest

import (
	"fmt"
	"slices"
	"strings"
)

// Closest returns the known word of which word looks like a misspelling.
func Closest(word string, known []string) (string, bool) {
	word = strings.ToLower(word)
	best, limit := "", min(len(word)/6+1, 3)
	for _, k := range slices.Sorted(slices.Values(known)) {
		if d := distance(word, strings.ToLower(k)); d <= limit {
			best, limit = k, d-1
		}
	}
	return best, best != ""
}

// Hint ends an error about an unknown word, with a guess or with the choices.
func Hint(word string, known []string) string {
	if best, ok := Closest(word, known); ok {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	if len(known) == 0 {
		return ""
	}
	return "; the choices are " + strings.Join(slices.Sorted(slices.Values(known)), ", ")
}

// distance counts the insertions, deletions, changes and swaps between a and b.
func distance(a, b string) int {
	if len(a) > len(b)+3 || len(b) > len(a)+3 {
		return max(len(a), len(b))
	}
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			change := d[i-1][j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			d[i][j] = min(change, d[i-1][j]+1, d[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
