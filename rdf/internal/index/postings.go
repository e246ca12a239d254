package index

import (
	"cmp"
	"slices"
	"sort"
)

// row is a quad, as slots of its layer.
type row [4]uint32

// The columns of a row.
const (
	subject = iota
	predicate
	object
	graph
)

// shortList is the most rows that are quicker to scan than to search.
const shortList = 24

// postings lists, for each slot, the rows that have it in one column.
type postings struct{ start, rows []uint32 }

// group builds postings by counting, in linear time. Each list is in the order
// of the rows.
func group(rows []row, column, slots int) postings {
	all := make([]uint32, slots+2+len(rows))
	start, sorted := all[:slots+2], all[slots+2:]
	for i := range rows {
		start[rows[i][column]+2]++
	}
	for i := 2; i < len(start); i++ {
		start[i] += start[i-1]
	}
	for i := range rows {
		next := &start[rows[i][column]+1]
		sorted[*next] = uint32(i)
		*next++
	}
	return postings{start[:slots+1], sorted}
}

func (p *postings) of(slot uint32) []uint32 { return p.rows[p.start[slot]:p.start[slot+1]] }

// sortLong puts each list that is not short in the order of its predicates.
func (p *postings) sortLong(rows []row) {
	for slot := range len(p.start) - 1 {
		if list := p.of(uint32(slot)); len(list) > shortList {
			slices.SortFunc(list, func(a, b uint32) int {
				return cmp.Or(cmp.Compare(rows[a][predicate], rows[b][predicate]), cmp.Compare(a, b))
			})
		}
	}
}

// narrow returns the part of a list from sortLong that may have a predicate.
func narrow(list []uint32, rows []row, slot uint32) []uint32 {
	if len(list) <= shortList {
		return list
	}
	list = list[sort.Search(len(list), func(i int) bool { return rows[list[i]][predicate] >= slot }):]
	return list[:sort.Search(len(list), func(i int) bool { return rows[list[i]][predicate] > slot })]
}
