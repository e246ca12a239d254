package index

import "github.com/taglift/taglift/rdf/internal/budget"

// View is the merge of some graphs of a dataset, read at a cost.
type View struct {
	Data   *Dataset
	Graphs []Graph
	Meter  *budget.Meter
}

// Each yields the triples that match a pattern, and reports whether it got to
// the end.
func (v *View) Each(pattern Triple, yield func(Triple) bool) bool {
	for i, g := range v.Graphs {
		c := Cursor{next: v.Data, graph: g, pattern: pattern}
		for c.Next() {
			v.Meter.Step(c.Read)
			c.Read = 0
			if (i == 0 || !v.has(v.Graphs[:i], c.Triple)) && !yield(c.Triple) {
				return false
			}
		}
		v.Meter.Step(1 + c.Read)
	}
	return true
}

// Has reports whether any triple matches a pattern.
func (v *View) Has(pattern Triple) bool { return v.has(v.Graphs, pattern) }

func (v *View) has(graphs []Graph, pattern Triple) bool {
	for _, g := range graphs {
		c := v.Data.Match(g, pattern)
		found := c.Next()
		if v.Meter.Step(1 + c.Read); found {
			return true
		}
	}
	return false
}

// Estimate returns about how many triples match a pattern. It counts them only
// if they are few.
func (v *View) Estimate(pattern Triple) int {
	n := 0
	for _, g := range v.Graphs {
		v.Meter.Step(1)
		n += v.Data.Estimate(g, pattern)
	}
	if n > 0 && n <= 2*shortList {
		n = 0
		v.Each(pattern, func(Triple) bool { n++; return true })
	}
	return n
}

// Set is a set of IDs that keeps their order. The zero value is empty.
type Set struct {
	List []ID
	seen map[ID]struct{} // once List is too long to scan
}

// SetBytes is about what a Set needs for each member.
const SetBytes = 24

// Has reports whether id is a member.
func (s *Set) Has(id ID) bool {
	if s.seen != nil {
		_, ok := s.seen[id]
		return ok
	}
	for _, member := range s.List {
		if member == id {
			return true
		}
	}
	return false
}

// Add adds id, and reports whether it is new.
func (s *Set) Add(id ID) bool {
	if s.Has(id) {
		return false
	}
	s.List = append(s.List, id)
	if s.seen == nil && len(s.List) > shortList {
		s.seen = map[ID]struct{}{}
		for _, member := range s.List {
			s.seen[member] = struct{}{}
		}
	} else if s.seen != nil {
		s.seen[id] = struct{}{}
	}
	return true
}
