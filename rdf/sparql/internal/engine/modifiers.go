package engine

import (
	"cmp"
	"slices"

	"github.com/taglift/taglift/rdf/internal/index"
	"github.com/taglift/taglift/rdf/internal/xsd"
	"github.com/taglift/taglift/rdf/sparql/internal/algebra"
)

// solve yields the rows of a query: sorted, projected, distinct and sliced. It
// reports whether yield always asked for more. A row is valid only in the call.
func (r *run) solve(s *algebra.Select, yield func([]index.ID) bool) bool {
	if s.Limit == 0 {
		return true
	}
	var seen tuples
	lease := r.meter.Lease()
	defer lease.Release()
	count, wanted := int64(0), true
	emit := func(values []index.ID) bool {
		if r.meter.Step(1 + len(values)/4); s.Distinct {
			if _, isNew := seen.add(values, &lease); !isNew {
				return true
			}
		}
		if count++; count > s.Offset {
			wanted = yield(values)
		}
		return wanted && (s.Limit < 0 || count < s.Offset+s.Limit)
	}
	if s.Order != nil {
		r.sorted(s, emit)
		return wanted
	}
	values := make([]index.ID, 0, len(s.Columns))
	r.eval(s.Pattern, func() bool { return emit(r.pick(values, s.Columns)) })
	return wanted
}

// sortRow is a solution that waits to be sorted.
type sortRow struct {
	keys    []xsd.Value
	values  []index.ID
	arrival int
	bytes   int
}

// sorted yields the projected solutions in order, and ties as they came. With
// a LIMIT, it keeps only about as many as can be wanted.
func (r *run) sorted(s *algebra.Select, yield func([]index.ID) bool) {
	var rows []*sortRow
	lease := r.meter.Lease()
	defer lease.Release()
	compare := func(a, b *sortRow) int {
		for i, o := range s.Order {
			r.meter.Step(a.keys[i].Cost())
			if order := xsd.Order(&a.keys[i], &b.keys[i]); order != 0 && o.Descending {
				return -order
			} else if order != 0 {
				return order
			}
		}
		return cmp.Compare(a.arrival, b.arrival)
	}
	arrivals, keep := 0, s.Offset+s.Limit
	r.eval(s.Pattern, func() bool {
		arrivals++
		r.env.NextSolution()
		row := &sortRow{keys: make([]xsd.Value, len(s.Order)), values: r.pick(nil, s.Columns), arrival: arrivals, bytes: 72 + 4*len(s.Columns)}
		for i, o := range s.Order {
			row.keys[i] = o.Expr.Eval(&r.env)
			if row.bytes += xsd.Bytes; !o.Expr.IsVariable {
				row.bytes += 16 * row.keys[i].Cost()
			}
		}
		lease.Hold(row.bytes)
		if rows = append(rows, row); s.Limit > 0 && !s.Distinct && int64(len(rows)) > 2*keep+64 {
			slices.SortFunc(rows, compare)
			rows = slices.Delete(rows, int(keep), len(rows))
			lease.Release()
			for _, row := range rows {
				lease.Hold(row.bytes)
			}
		}
		return true
	})
	slices.SortFunc(rows, compare)
	for _, row := range rows {
		if !yield(row.values) {
			return
		}
	}
}
