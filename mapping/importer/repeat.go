package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Repeat is a set of signals that several pieces of equipment have alike.
type Repeat struct {
	Equipment []string
	Signals   []string
}

// numberedPart splits a name after its last numbered folder, or else after its
// first number.
var numberedPart = regexp.MustCompile(`^(.*\d[^/]*)/(.+)$|^(\D+\d+)[-_. ]+(.+)$|^(.+)/(.+)$`)

// findRepeats groups tags by their names, and lists the largest groups first.
func findRepeats(records []*record, source string) (repeats []Repeat) {
	var order []string
	signals := map[string][]string{}
	for _, r := range records {
		m := numberedPart.FindStringSubmatch(strings.TrimPrefix(r.cell[colName], source+"/"))
		if m == nil {
			continue
		}
		equipment := m[1] + m[3] + m[5]
		if signals[equipment] == nil {
			order = append(order, equipment)
		}
		signals[equipment] = append(signals[equipment], m[2]+m[4]+m[6])
	}
	index := map[string]int{}
	for _, equipment := range order {
		slices.Sort(signals[equipment])
		key := strings.Join(signals[equipment], "\n")
		if _, known := index[key]; !known {
			index[key] = len(repeats)
			repeats = append(repeats, Repeat{Signals: signals[equipment]})
		}
		repeats[index[key]].Equipment = append(repeats[index[key]].Equipment, equipment)
	}
	repeats = slices.DeleteFunc(repeats, func(r Repeat) bool { return len(r.Equipment) < 2 || len(r.Signals) < 2 })
	slices.SortStableFunc(repeats, func(a, b Repeat) int {
		return cmp.Compare(len(b.Equipment)*len(b.Signals), len(a.Equipment)*len(a.Signals))
	})
	return repeats
}
