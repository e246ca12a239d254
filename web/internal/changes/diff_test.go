package changes

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func rows(n int) (all []string) {
	for i := range n {
		all = append(all, fmt.Sprintf("meter,hr:%d,meter/value %d\n", i, i))
	}
	return all
}

func TestDiffsCountAllAndShowLittle(t *testing.T) {
	for _, n := range []int{600, 100_000} {
		before := strings.Join(rows(n), "")
		edited := slices.Insert(slices.Delete(rows(n), 100, 110), 300, "new\n")
		edited[500] = "edited\n"
		for after, want := range map[string][2]int{strings.Join(edited, ""): {2, 11}, strings.ReplaceAll(before, "\n", ",V\n"): {n, n}, "": {0, n}} {
			d := diffFile("gateway.yaml", "tags.csv", before, after)
			shown, old, now := 0, strings.Split(before, "\n"), strings.Split(after, "\n")
			for _, l := range d.Lines {
				if l.Old == 0 || l.New == 0 {
					shown++
				}
				if l.Old > 0 && old[l.Old-1] != l.Text || l.New > 0 && now[l.New-1] != l.Text {
					t.Fatalf("%d rows: %+v is not in its place", n, l)
				}
			}
			if [2]int{d.Added, d.Removed} != want || shown+d.Omitted != want[0]+want[1] || len(d.Lines) > maxDiffLines+2*contextLines {
				t.Errorf("%d rows: +%d -%d, %d lines, %d omitted; want %v", n, d.Added, d.Removed, len(d.Lines), d.Omitted, want)
			}
		}
	}
}

func BenchmarkDiffOf100000EditedRows(b *testing.B) {
	before := strings.Join(rows(100_000), "")
	after := strings.ReplaceAll(before, "\n", ",V\n")
	for b.Loop() {
		diffFile("gateway.yaml", "tags.csv", before, after)
	}
}
