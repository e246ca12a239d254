package pipeline

import (
	"iter"

	"github.com/taglift/taglift/mapping"
)

// tagsPerLock is how many tags are copied while their source waits: some tens of
// microseconds' worth.
const tagsPerLock = 256

// Tags yields every running tag: those that Heard yields, and then those of the
// table that have had no value.
func (g *Gateway) Tags() iter.Seq[mapping.Tag] {
	return func(yield func(mapping.Tag) bool) {
		m, heard := g.Plan().Mapping, map[[3]string]bool{}
		for t := range g.Heard() {
			if heard[[3]string{t.Source, t.Address, t.Member}] = true; t.Name == "" {
				m.Complete(&t)
			}
			if !yield(t) {
				return
			}
		}
		for t := range m.Listed() {
			if !heard[[3]string{t.Source, t.Address, t.Member}] {
				if m.Complete(&t); !yield(t) {
					return
				}
			}
		}
	}
}

// Heard yields the tags that have had a value or a Stale mark, source by source
// and in the order of their first. It is much quicker than Tags, as it resolves
// nothing: a tag that has not been heard since the last reload has no Name, Asset,
// Property or Unit. No source waits for the caller.
func (g *Gateway) Heard() iter.Seq[mapping.Tag] {
	return func(yield func(mapping.Tag) bool) {
		sources, some := g.now.Load().sources, make([]mapping.Tag, tagsPerLock)
		for _, name := range sortedKeys(sources) {
			s := sources[name]
			for from, n := 0, len(some); n == len(some); from += n {
				s.mu.Lock()
				n = s.lifter.Heard(some, from)
				s.mu.Unlock()
				for i := range some[:n] {
					if some[i].Heard && !yield(some[i]) {
						return
					}
				}
			}
		}
	}
}

// Tag returns one tag as Tags would. Any address has one, heard or not.
func (g *Gateway) Tag(source, address, member string) mapping.Tag {
	now, t := g.now.Load(), mapping.Tag{Source: source, Address: address, Member: member}
	if s := now.sources[source]; s != nil {
		s.mu.Lock()
		t = s.lifter.Tag(address, member)
		s.mu.Unlock()
	}
	if t.Name == "" {
		now.plan.Mapping.Complete(&t)
	}
	return t
}
