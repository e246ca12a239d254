package payload

import (
	"iter"
	"strconv"

	"github.com/taglift/taglift/tag"
)

// tree is a parsed payload. Its nodes lie in one slice, each parent before its
// children, and its memory is reused for the next payload.
type tree struct {
	nodes []node
	buf   []byte // what the spans point into
	typed []typedValue
}

// ref is the index of a node.
type ref int32

const (
	none ref = -1
	root ref = 0
)

type kind uint8

const (
	kindNull kind = iota
	kindBool
	kindNumber // in JSON's syntax
	kindString
	kindLoose // text whose looks decide its type
	kindTyped // a value that the format has decoded
	kindObject
	kindArray
)

type node struct {
	key   span // within an object
	text  span
	end   ref   // the first node after this one's descendants
	index int32 // into typed; or the line, for a line of delimited text
	kind  kind
	used  bool // as a time, a name or a quality, and so not a tag
}

type span struct{ from, to int32 }

type typedValue struct {
	value tag.Value
	meta  *tag.Meta
}

func (t *tree) reset() {
	clear(t.typed)
	t.nodes, t.buf, t.typed = t.nodes[:0], t.buf[:0], t.typed[:0]
}

// add appends a node. A parent must be closed after its last descendant.
func (t *tree) add(k kind, key, text span) ref {
	n := ref(len(t.nodes))
	t.nodes = append(t.nodes, node{})
	added := &t.nodes[n] // Filling it in place is much faster than copying it there.
	added.kind, added.key, added.text, added.end = k, key, text, n+1
	return n
}

func (t *tree) close(n ref) { t.nodes[n].end = ref(len(t.nodes)) }

func (t *tree) addTyped(key span, value tag.Value, meta *tag.Meta) {
	t.setTyped(t.add(kindTyped, key, span{}), value, meta)
}

func (t *tree) setTyped(n ref, value tag.Value, meta *tag.Meta) {
	t.nodes[n].kind, t.nodes[n].index = kindTyped, int32(len(t.typed))
	t.typed = append(t.typed, typedValue{value, meta})
}

// keep copies text into the tree.
func keep[T string | []byte](t *tree, text T) span {
	from := len(t.buf)
	t.buf = append(t.buf, text...)
	return span{int32(from), int32(len(t.buf))}
}

func (t *tree) key(n ref) []byte { return t.buf[t.nodes[n].key.from:t.nodes[n].key.to] }

// kind is kindNull for none, so that absent and null are alike.
func (t *tree) kind(n ref) kind {
	if n == none {
		return kindNull
	}
	return t.nodes[n].kind
}

// text returns a scalar as it was written, and nothing for other nodes.
func (t *tree) text(n ref) []byte {
	switch t.kind(n) {
	case kindNull:
		return nil
	case kindTyped:
		return t.typed[t.nodes[n].index].value.Append(nil)
	}
	return t.buf[t.nodes[n].text.from:t.nodes[n].text.to]
}

func (t *tree) meta(n ref) *tag.Meta {
	if t.kind(n) != kindTyped {
		return nil
	}
	return t.typed[t.nodes[n].index].meta
}

func (t *tree) children(n ref) iter.Seq[ref] {
	return func(yield func(ref) bool) {
		for child := n + 1; child < t.nodes[n].end && yield(child); {
			child = t.nodes[child].end
		}
	}
}

// child returns an object's member or an array's element, or none.
func (t *tree) child(n ref, step string) ref {
	switch t.kind(n) {
	case kindObject:
		for child, end := n+1, t.nodes[n].end; child < end; child = t.nodes[child].end {
			if key := t.nodes[child].key; int(key.to-key.from) == len(step) && (step == "" || t.buf[key.from] == step[0]) && string(t.buf[key.from:key.to]) == step {
				return child
			}
		}
	case kindArray:
		if index, err := strconv.Atoi(step); err == nil {
			for child := range t.children(n) {
				if index--; index == -1 {
					return child
				}
			}
		}
	}
	return none
}

func (t *tree) find(n ref, p pointer) ref {
	for _, step := range p {
		n = t.child(n, step)
	}
	return n
}

// take finds a node that has a meaning of its own, and so is no tag. A nil
// pointer finds none.
func (t *tree) take(n ref, p pointer) ref {
	if p == nil {
		return none
	}
	if n = t.find(n, p); n != none {
		t.nodes[n].used = true
	}
	return n
}
