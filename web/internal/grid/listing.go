package grid

import (
	"fmt"
	"maps"
	"slices"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/web/internal/workspace"
)

// listing is a draft's table, unchecked, with a key for each row.
type listing struct {
	version version
	draft   *workspace.Draft
	table   *mapping.Table
	sources []string
	types   map[string]any // of equipment

	keys []key
	rows map[key]int
}

func read(d *workspace.Draft) (*listing, error) {
	table, err := d.Table()
	if err != nil {
		return nil, fmt.Errorf("the tag table cannot be read: %w", err)
	}
	l := &listing{draft: d, table: table, sources: slices.Sorted(maps.Keys(d.SourceTypes())), types: namesIn(d, "equipment")}
	l.number()
	return l, nil
}

// number gives the rows their keys.
func (l *listing) number() {
	l.keys, l.rows = make([]key, len(l.table.Rows)), make(map[key]int, len(l.table.Rows))
	repeats := map[key]int{}
	for row := range l.keys {
		k := key{l.table.Get(row, "source"), l.table.Get(row, "address"), l.table.Get(row, "member"), 0}
		if _, taken := l.rows[k]; taken || l.isInstance(row) {
			repeats[k]++
			k.n = repeats[k]
		}
		l.keys[row], l.rows[k] = k, row
	}
}

func (l *listing) isInstance(row int) bool {
	_, isType := l.types[l.table.Get(row, "equipment")]
	return isType
}

// cells returns a row's filled cells.
func (l *listing) cells(row int) Cells {
	cells := Cells{}
	for i, text := range l.table.Rows[row] {
		if column := l.table.Columns[i]; text != "" && column != "" {
			cells[column] = text
		}
	}
	return cells
}

// lines says which row was on which line of a table's file.
type lines struct {
	numbers []int
	keys    []key
}

func (l *listing) lines() lines {
	numbers := make([]int, len(l.keys))
	for row := range numbers {
		numbers[row] = l.table.Line(row)
	}
	return lines{numbers, l.keys}
}

func (l lines) at(number int) (key, bool) {
	if row, ok := slices.BinarySearch(l.numbers, number); ok {
		return l.keys[row], true
	}
	return key{n: -1}, false
}
