package config

import (
	"maps"
	"slices"
	"strings"
)

const mergeKey = "<<"

// editor writes a text anew, from the top, and copies all that still holds.
type editor struct {
	scanner
	step    int            // of indentation
	anchors map[string]any // the values that those written so far now have
}

// place is what a value stands in.
type place struct {
	column       int // of its key or dash; -1 for the document
	inFlow, item bool
}

// rewrite returns a text, which says old, changed to say want.
func rewrite(text string, old, want any) string {
	e := &editor{scanner: scanner{"\n" + strings.TrimSuffix(text, "\n") + "\n"}, step: 2, anchors: map[string]any{}}
	root := e.document()
	if root.shape == empty {
		return strings.TrimLeft(strings.TrimRight(e.text, "\n")+e.blockText(want, -1, false, ""), " \n") + "\n"
	}
	for _, top := range root.entries {
		if top.shape == mapping && top.column > root.column {
			e.step = top.column - root.column
			break
		}
	}
	return (e.text[:root.from] + e.value(root, old, want, place{column: -1}) + e.text[root.to:])[1:]
}

// value returns the text in place of v.from to v.to.
func (e *editor) value(v *span, old, want any, at place) string {
	if v.anchor != "" {
		defer func() { e.anchors[v.anchor] = want }()
	}
	if v.alias != "" {
		old = e.anchors[v.alias]
	}
	before, after := e.text[v.from:v.start], e.text[v.end:v.to]
	text, isText := want.(string)
	items, _ := want.([]any)
	entries, _ := want.(map[string]any)
	switch {
	case len(v.entries) > 0 && v.shape == list && len(items) > 0:
		oldItems, _ := old.([]any)
		return e.join(v, e.items(v, oldItems, items))
	case len(v.entries) > 0 && v.shape == mapping && len(orderedKeys(entries)) > 0:
		oldEntries, _ := old.(map[string]any)
		return e.join(v, e.pairs(v, oldEntries, entries))
	case same(old, want) && (v.alias == "" || old != nil):
		return e.text[v.from:v.to]
	case isText && v.shape == scalar && v.alias == "" && !strings.Contains(e.text[v.start:v.end], "\n"):
		return before + scalarText(text, e.text[v.start], at.inFlow) + after
	}
	anchor := ""
	if v.anchor != "" {
		anchor = " &" + v.anchor
	}
	switch {
	case at.inFlow && at.item:
		return strings.TrimSpace(anchor + " " + flowText(want))
	case at.inFlow:
		return anchor + " " + flowText(want)
	}
	return anchor + e.blockText(want, at.column, at.item && anchor == "", v.comment) + e.commentsWithin(v)
}

// commentsWithin returns the lines of comment between a block's entries.
func (e *editor) commentsWithin(v *span) (lines string) {
	if !v.flow {
		for i := range v.entries {
			lines += commentLines(e.gap(v, i))
		}
	}
	return lines
}

// piece is an entry as it is to be written.
type piece struct {
	index int // among the old entries, or -1
	key   string
	text  string
}

func (e *editor) kept(v *span, i int, old, want any) piece {
	own := v.entries[i]
	return piece{i, own.key, e.text[own.start:own.from] + e.value(own.span, old, want, place{v.column, v.flow, v.shape == list})}
}

func (e *editor) items(v *span, old, want []any) (pieces []piece) {
	for i, from := range pairUp(old[:min(len(old), len(v.entries))], want) {
		switch {
		case from >= 0:
			pieces = append(pieces, e.kept(v, from, old[from], want[i]))
		case v.flow:
			pieces = append(pieces, piece{index: -1, text: flowText(want[i])})
		default:
			pieces = append(pieces, piece{index: -1, text: "-" + e.blockText(want[i], v.column, true, "")})
		}
	}
	return pieces
}

// maxComparisons bounds the search for the items that edited ones came from.
const maxComparisons = 1 << 20

// pairUp returns for each wanted item the old one that it comes from, or -1: an
// equal one, else the most alike, else the one in its place.
func pairUp(old, want []any) []int {
	from, taken := make([]int, len(want)), make([]bool, len(old))
	equal := map[string][]int{}
	for j, item := range old {
		text := flowText(item)
		equal[text] = append(equal[text], j)
	}
	for i, item := range want {
		from[i] = -1
		if text := flowText(item); len(equal[text]) > 0 {
			from[i], equal[text] = equal[text][0], equal[text][1:]
			taken[from[i]] = true
		}
	}
	budget := maxComparisons
	for i, item := range want {
		if from[i] >= 0 {
			continue
		}
		best := 0
		for j := 0; j < len(old) && budget > 0; j, budget = j+1, budget-1 {
			if score := likeness(old[j], item); !taken[j] && score > best {
				from[i], best = j, score
			}
		}
		if from[i] >= 0 {
			taken[from[i]] = true
		}
	}
	for i := range min(len(old), len(want)) {
		if from[i] < 0 && !taken[i] {
			from[i] = i
		}
	}
	return from
}

// likeness counts the values that two mappings share.
func likeness(a, b any) (shared int) {
	these, _ := a.(map[string]any)
	those, _ := b.(map[string]any)
	for key, value := range these {
		if same(value, those[key]) {
			shared++
		} else {
			shared += likeness(value, those[key])
		}
	}
	return shared
}

func (e *editor) pairs(v *span, old, want map[string]any) (pieces []piece) {
	given := map[string]any{}
	for i, own := range v.entries {
		switch {
		case own.key == mergeKey:
			if merged, ok := e.merged(own.span, want); ok {
				pieces = append(pieces, piece{i, mergeKey, e.text[own.start:own.to]})
				maps.Copy(merged, given)
				given = merged
			}
		case want[own.key] != nil || old[own.key] == nil:
			pieces = append(pieces, e.kept(v, i, old[own.key], want[own.key]))
			given[own.key] = want[own.key]
		}
	}
	for _, key := range orderedKeys(want) {
		if same(given[key], want[key]) {
			continue
		}
		added := piece{-1, key, flowText(key) + ": " + flowText(want[key])}
		if !v.flow {
			added.text = flowText(key) + ":" + e.blockText(want[key], v.column, false, "")
		}
		at := len(pieces)
		for at > 0 && rank(pieces[at-1].key) > rank(key) && pieces[at-1].key != mergeKey {
			at--
		}
		pieces = slices.Insert(pieces, at, added)
	}
	return pieces
}

// merged returns the keys that "<<" brings in, and whether it can stay: it
// cannot if it brings one that is not wanted.
func (e *editor) merged(v *span, want map[string]any) (_ map[string]any, ok bool) {
	all := map[string]any{}
	if v.shape == list {
		for _, item := range slices.Backward(v.entries) {
			some, ok := e.merged(item.span, want)
			if !ok {
				return nil, false
			}
			maps.Copy(all, some)
		}
		return all, true
	}
	value := e.anchors[v.alias]
	if v.alias == "" {
		value, _ = Get(e.text[v.start:v.end]) // If it cannot stand alone, it is written out.
	}
	entries, ok := value.(map[string]any)
	if !ok || slices.ContainsFunc(orderedKeys(entries), func(key string) bool { return want[key] == nil }) {
		return nil, false
	}
	if v.anchor != "" {
		e.anchors[v.anchor] = entries
	}
	maps.Copy(all, entries)
	return all, true
}
