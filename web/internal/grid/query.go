package grid

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/api"
)

const maxWords = 20

// Match says which tags are meant. What is empty matches all.
type Match struct {
	// Q has words that must all be among a tag's cells, in any case.
	Q string `query:"q" json:"-"`
	// Filter is unmapped, bad, stale, silent, suggested or errors.
	Filter string `query:"filter" json:"-"`
	Source string `query:"source" json:"-"`
}

// Query is a Match with an order.
type Query struct {
	Match
	// Sort is a column, or value, quality or age. Without it, the order is the table's.
	Sort       string `query:"sort" json:"-"`
	Descending bool   `query:"descending" json:"-"`
}

// List is the tags that match a Query.
type List struct {
	Revision string   `json:"revision"`
	IDs      []string `json:"ids"`
	// Digest is the same for the same IDs, in any order.
	Digest string `json:"digest"`
	// Columns are those that the table may have, and Used those that it has.
	Columns []string `json:"columns"`
	Used    []string `json:"used"`
	Sources []string `json:"sources"`
}

// Counts says how many tags there would be with another filter, or another source.
type Counts struct {
	Total   int            `json:"total"`
	Filters map[string]int `json:"filters"`
	Sources map[string]int `json:"sources"`
	// Digest is that of the List that the same Match would give now.
	Digest string `json:"digest"`
	// Checking says that errors and inherited cells are still those of an earlier draft.
	Checking bool `json:"checking"`
	// Problems are the draft's first errors that belong to no row.
	Problems []string `json:"problems,omitempty"`
}

type filter func(*entry) bool

func (x *index) filters() map[string]filter {
	return map[string]filter{
		"all":       func(*entry) bool { return true },
		"unmapped":  func(e *entry) bool { return x.judge(e).unmapped },
		"suggested": func(e *entry) bool { return x.judge(e).suggested },
		"bad":       func(e *entry) bool { return e.quality == tag.Bad },
		"stale":     func(e *entry) bool { return e.quality == tag.Stale },
		"silent":    func(e *entry) bool { return !e.heard && (e.row < 0 || !x.isInstance(e.row)) },
		"errors":    func(e *entry) bool { return x.check.errors[e.key] != nil },
	}
}

// compile returns the three tests of a Match.
func (x *index) compile(m Match) (found, passes, isOfSource filter, err error) {
	words := strings.Fields(strings.ToLower(m.Q))
	if len(words) > maxWords {
		return nil, nil, nil, api.Errorf(http.StatusBadRequest, "q: search for at most %d words", maxWords)
	}
	if passes = x.filters()[cmp.Or(m.Filter, "all")]; passes == nil {
		return nil, nil, nil, api.Errorf(http.StatusBadRequest, "there is no filter %q%s", m.Filter, suggest.Hint(m.Filter, slices.Sorted(maps.Keys(x.filters()))))
	}
	found = func(e *entry) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(x.wordsOf(e), word) })
	}
	return found, passes, func(e *entry) bool { return m.Source == "" || e.source == m.Source }, nil
}

func (x *index) query(q Query) (entries []*entry, err error) {
	found, passes, isOfSource, err := x.compile(q.Match)
	if err != nil {
		return nil, err
	}
	for _, e := range x.entries {
		if isOfSource(e) && passes(e) && found(e) {
			entries = append(entries, e)
		}
	}
	if q.Sort != "" {
		x.sort(entries, q.Sort, q.Descending)
	}
	return entries, nil
}

// digest sums up IDs.
type digest uint64

func (d *digest) add(id string) { *d += 1<<40 + digest(crc32.ChecksumIEEE([]byte(id))) }

func (d digest) String() string { return fmt.Sprintf("%x", uint64(d)) }

func (s *service) list(_ *api.Request, q Query) (out List, err error) {
	err = s.with(false, func(x *index) error {
		x.hear(s.Gateway.Heard())
		entries, err := x.query(q)
		out = List{Revision: x.version.revision, IDs: make([]string, len(entries)), Columns: mapping.Columns(), Sources: append([]string{}, x.sources...)}
		var sum digest
		for i, e := range entries {
			out.IDs[i] = e.String()
			sum.add(out.IDs[i])
		}
		out.Digest = sum.String()
		for _, column := range x.table.Columns {
			if column != "" {
				out.Used = append(out.Used, column)
			}
			if column != "" && !slices.Contains(out.Columns, column) {
				out.Columns = append(out.Columns, column)
			}
		}
		return err
	})
	return out, err
}

func (s *service) counts(_ *api.Request, m Match) (out Counts, err error) {
	err = s.with(true, func(x *index) error {
		x.hear(s.Gateway.Heard())
		found, passes, isOfSource, err := x.compile(m)
		if err != nil {
			return err
		}
		out = Counts{Total: len(x.entries), Filters: map[string]int{}, Sources: map[string]int{}, Checking: !x.isChecked(), Problems: x.check.problems}
		var sum digest
		var candidates []*entry
		for _, e := range x.entries {
			if !found(e) {
				continue
			}
			if isOfSource(e) {
				candidates = append(candidates, e)
			}
			if passes(e) {
				if out.Sources[e.source]++; isOfSource(e) {
					sum.add(e.String())
				}
			}
		}
		for name, passes := range x.filters() {
			n := 0
			for _, e := range candidates {
				if passes(e) {
					n++
				}
			}
			out.Filters[name] = n
		}
		out.Digest = sum.String()
		return nil
	})
	return out, err
}
