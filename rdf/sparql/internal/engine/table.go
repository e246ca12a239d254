package engine

import (
	"encoding/binary"
	"slices"

	"github.com/taglift/taglift/rdf/internal/budget"
	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
)

// tuples numbers distinct rows of IDs, in the order in which they first come.
type tuples struct {
	numbers map[string]int
	key     []byte
}

func (t *tuples) find(values []index.ID) (number int, ok bool) {
	t.key = t.key[:0]
	for _, id := range values {
		t.key = binary.LittleEndian.AppendUint32(t.key, uint32(id))
	}
	number, ok = t.numbers[string(t.key)]
	return number, ok
}

func (t *tuples) add(values []index.ID, lease *budget.Lease) (number int, isNew bool) {
	if number, ok := t.find(values); ok {
		return number, false
	}
	if t.numbers == nil {
		t.numbers = map[string]int{}
	}
	lease.Hold(48 + len(t.key))
	number = len(t.numbers)
	t.numbers[string(t.key)] = number
	return number, true
}

// table holds solutions to join with.
type table struct {
	columns []int
	cells   []index.ID
	rows    int
	gaps    []bool // for each column, whether some row leaves it unbound
	hashes  []*hashing
	epoch   int
	lease   budget.Lease
}

// hashing finds the rows of a table by some of its columns.
type hashing struct {
	columns []int // their places in the table
	keys    tuples
	rows    [][]int32
}

// tableKey tells tables apart. One from a SERVICE has an endpoint, and no view.
type tableKey struct {
	pattern  *algebra.Pattern
	view     *index.View
	endpoint index.ID
}

func (t *table) add(values []index.ID) {
	t.lease.Hold(1 + 8*len(values))
	for i, id := range values {
		t.gaps[i] = t.gaps[i] || id == 0
	}
	t.cells = append(t.cells, values...)
	t.rows++
}

func (t *table) row(n int) []index.ID { return t.cells[n*len(t.columns):][:len(t.columns)] }

// each yields the rows that may agree with the current solution.
func (t *table) each(r *run, yield func([]index.ID) bool) bool {
	var columns []int
	var key []index.ID
	for i, v := range t.columns {
		if t.rows > 8 && r.row[v] != 0 && !t.gaps[i] {
			columns, key = append(columns, i), append(key, r.row[v])
		}
	}
	if columns == nil {
		for n := range t.rows {
			if !yield(t.row(n)) {
				return false
			}
		}
		return true
	}
	h := t.hashing(r, columns)
	number, ok := h.keys.find(key)
	return !ok || !slices.ContainsFunc(h.rows[number], func(n int32) bool { return !yield(t.row(int(n))) })
}

func (t *table) hashing(r *run, columns []int) *hashing {
	r.meter.Step(len(t.hashes))
	if i := slices.IndexFunc(t.hashes, func(h *hashing) bool { return slices.Equal(h.columns, columns) }); i >= 0 {
		return t.hashes[i]
	}
	h, key := &hashing{columns: columns}, make([]index.ID, len(columns))
	for n := range t.rows {
		r.meter.Step(1 + len(columns))
		for i, column := range columns {
			key[i] = t.row(n)[column]
		}
		number, isNew := h.keys.add(key, &t.lease)
		if t.lease.Hold(8); isNew {
			t.lease.Hold(24)
			h.rows = append(h.rows, nil)
		}
		h.rows[number] = append(h.rows[number], int32(n))
	}
	t.hashes = append(t.hashes, h)
	return h
}

// cached returns the table for a key, and fills it if this epoch has not.
func (r *run) cached(key tableKey, epoch int, columns []int, fill func(*table)) *table {
	t := r.tables[key]
	if t != nil && t.epoch == epoch {
		return t
	}
	if t != nil {
		t.lease.Release()
	}
	t = &table{columns: columns, gaps: make([]bool, len(columns)), epoch: epoch, lease: r.meter.Lease()}
	t.lease.Hold(192 + len(columns))
	if fill(t); r.tables == nil {
		r.tables = map[tableKey]*table{}
	}
	r.tables[key] = t
	return t
}

// table returns the solutions of an operator that is evaluated by itself.
func (r *run) table(p *algebra.Pattern) *table {
	switch op := p.Op.(type) {
	case *algebra.Values:
		return r.cached(tableKey{pattern: p}, 0, op.Columns, func(t *table) {
			values := make([]index.ID, len(op.Columns))
			for n := range op.Rows {
				for i := range values {
					values[i] = r.value(op.Cells[n*len(values)+i])
				}
				t.add(values)
			}
		})
	case *algebra.Select:
		return r.cached(tableKey{pattern: p, view: r.view}, 0, op.Columns, func(t *table) {
			row, fixed, epoch := r.row, r.fixed, r.epoch
			r.row, r.fixed, r.epoch = make([]index.ID, len(row)), make([]index.ID, len(row)), -1
			r.solve(op, func(values []index.ID) bool { t.add(values); return true })
			r.row, r.fixed, r.epoch = row, fixed, epoch
		})
	case *algebra.Service:
		key := tableKey{pattern: p, endpoint: r.value(op.Endpoint)}
		return r.cached(key, 0, p.Possible, func(t *table) { r.service(op, t) })
	}
	return r.stored(p.Op.(*algebra.Stored).Inner, p.Possible)
}

// stored returns some columns of a pattern's solutions, given only what is fixed.
func (r *run) stored(p *algebra.Pattern, columns []int) *table {
	epoch := 0
	if slices.ContainsFunc(p.Mentioned, func(v int) bool { return r.fixed[v] != 0 }) {
		epoch = r.epoch + 2 // never zero
	}
	r.meter.Step(len(p.Mentioned) / 8)
	return r.cached(tableKey{pattern: p, view: r.view}, epoch, columns, func(t *table) {
		row := r.row
		r.row = slices.Clone(r.fixed)
		var values []index.ID
		r.eval(p, func() bool {
			values = r.pick(values[:0], columns)
			t.add(values)
			return true
		})
		r.row = row
	})
}
