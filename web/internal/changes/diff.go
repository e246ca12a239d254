package changes

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/taglift/taglift/internal/secret"
)

// The bounds of what a diff shows of one file. Its counts cover the whole.
const (
	maxDiffLines = 400
	maxLineSize  = 1000
	contextLines = 3
	// exactLines is how long a stretch may be for the shortest diff to be sought.
	exactLines = 2000
)

// FileDiff is how a file differs.
type FileDiff struct {
	Name    string     `json:"name"`
	Added   int        `json:"added"`
	Removed int        `json:"removed"`
	Lines   []DiffLine `json:"lines"`
	// Omitted counts the added and removed lines beyond those given.
	Omitted int `json:"omitted,omitempty"`
	// Hidden marks a key or a certificate, or a change within masked text.
	Hidden bool `json:"hidden,omitempty"`
}

// DiffLine is a line that is added, removed, or near one that is.
type DiffLine struct {
	// Old and New are its numbers in the two files; 0 in the one that lacks it.
	Old  int    `json:"old"`
	New  int    `json:"new"`
	Text string `json:"text"`
}

func diffAll(main string, before, after map[string]string) []FileDiff {
	all := []FileDiff{}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] != after[name] {
			all = append(all, diffFile(main, name, before[name], after[name]))
		}
	}
	return all
}

func diffFile(main, name, before, after string) FileDiff {
	if name == main {
		before, after = secret.HideText(before), secret.HideChanges(before, after)
	}
	before, after = secret.HideFile(name, before), secret.HideFile(name, after)
	d := differ{FileDiff: FileDiff{Name: name, Lines: []DiffLine{}, Hidden: before == after}}
	d.compare(slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after)))
	return d.FileDiff
}

// differ takes the lines of a diff in order, and keeps the first few.
type differ struct {
	FileDiff
	old, now int        // the lines passed in each file
	lead     []DiffLine // the unchanged ones that a change would show above it
	trail    int        // how many more to show after the last change
}

func shortened(line string) string {
	if line = strings.TrimSuffix(line, "\n"); len(line) <= maxLineSize {
		return line
	}
	end := maxLineSize
	for !utf8.RuneStart(line[end]) {
		end--
	}
	return line[:end] + "…"
}

func (d *differ) same(line string) {
	d.old, d.now = d.old+1, d.now+1
	if l := (DiffLine{d.old, d.now, shortened(line)}); d.trail > 0 {
		d.Lines, d.trail = append(d.Lines, l), d.trail-1
	} else {
		d.lead = append(d.lead[max(len(d.lead)+1-contextLines, 0):], l)
	}
}

func (d *differ) changed(line string, added bool) {
	l := DiffLine{Text: shortened(line)}
	if added {
		d.now, d.Added, l.New = d.now+1, d.Added+1, d.now+1
	} else {
		d.old, d.Removed, l.Old = d.old+1, d.Removed+1, d.old+1
	}
	if len(d.Lines) >= maxDiffLines {
		d.Omitted, d.trail = d.Omitted+1, 0
		return
	}
	d.Lines, d.lead, d.trail = append(append(d.Lines, d.lead...), l), nil, contextLines
}

// compare takes time in proportion to the files' length. In a long one, which is
// a table, it pairs equal lines greedily: a row that was moved may then show as
// more changes than it needs to.
func (d *differ) compare(a, b []string) {
	if len(a)+len(b) <= exactLines {
		d.exactly(a, b)
		return
	}
	inA, inB := positions(a), positions(b)
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch {
		case i < len(a) && j < len(b) && a[i] == b[j]:
			d.same(a[i])
			i, j = i+1, j+1
		case i < len(a) && (j == len(b) || dropFirst(ahead(inB[a[i]], j), ahead(inA[b[j]], i), i <= j)):
			d.changed(a[i], false)
			i++
		default:
			d.changed(b[j], true)
			j++
		}
	}
}

// dropFirst decides between removing the old line and adding the new, by how far
// ahead each is in the other file, or -1. Edited rows take turns.
func dropFirst(oldAhead, newAhead int, turn bool) bool {
	if oldAhead < 0 && newAhead < 0 {
		return turn
	}
	return oldAhead < 0 || newAhead >= 0 && newAhead <= oldAhead
}

func positions(lines []string) map[string][]int {
	all := make(map[string][]int, len(lines))
	for i, line := range lines {
		all[line] = append(all[line], i)
	}
	return all
}

func ahead(positions []int, from int) int {
	if at, _ := slices.BinarySearch(positions, from); at < len(positions) {
		return positions[at] - from
	}
	return -1
}

func (d *differ) exactly(a, b []string) {
	before, done := strings.Join(a, ""), 0
	for _, edit := range append(udiff.Lines(before, strings.Join(b, "")), udiff.Edit{Start: len(before), End: len(before)}) {
		for line := range strings.Lines(before[done:edit.Start]) {
			d.same(line)
		}
		for line := range strings.Lines(before[edit.Start:edit.End]) {
			d.changed(line, false)
		}
		for line := range strings.Lines(edit.New) {
			d.changed(line, true)
		}
		done = edit.End
	}
}
