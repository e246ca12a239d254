package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// Limits on a YAML file. Nodes are counted with every alias expanded.
const (
	maxFileSize = 4 << 20
	maxNodes    = 1 << 20
	maxDepth    = 32

	tooBigFormat = "the file has more than %d values or %d levels"
)

type shape int

const (
	empty shape = iota
	scalar
	list
	mapping
)

// node is a YAML value with aliases and merges resolved. A scalar keeps its
// source text, so that "010" is never taken for 8.
type node struct {
	shape    shape
	line     int    // of its key, if it has one
	key      string // within a mapping
	text     string
	expanded string   // text after ${...}, once decoded
	secrets  []secret // that went into expanded
	children []*node
	failed   bool // an error about it has been reported
	origin   *origin
}

// origin is where a node came from that does not stand where its section does.
type origin struct {
	file   string
	column int // 0 if it is not known
	label  string
	// missing is added to an error about a key that the node lacks.
	missing string
}

func (n *node) child(key string) *node {
	for _, c := range n.children {
		if c.key == key {
			return c
		}
	}
	return nil
}

// treeBuilder turns the YAML library's syntax tree into nodes.
type treeBuilder struct {
	errorf  func(line int, format string, args ...any)
	anchors map[string]*node
	nodes   int
	tooBig  bool
}

// parseTree returns nil if the text cannot be read as YAML.
func parseTree(text string, errorf func(line int, format string, args ...any)) *node {
	tokens := lexer.Tokenize(text)
	if nesting(tokens) > maxDepth {
		errorf(1, tooBigFormat, maxNodes, maxDepth)
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		line, cause := 1, err.Error()
		if yamlErr, ok := errors.AsType[yaml.Error](err); ok && yamlErr.GetToken() != nil {
			line, cause = yamlErr.GetToken().Position.Line, yamlErr.GetMessage()
		}
		advice := "indent with spaces, and put text that holds any of { } [ ] : # in quotes"
		if before, _, ok := strings.Cut(text, "\u00A0"); ok {
			advice = fmt.Sprintf("line %d has a no-break space, as text from a web page may; retype it", strings.Count(before, "\n")+1)
		}
		errorf(line, "this is not valid YAML: %s; %s", cause, advice)
		return nil
	}
	b := treeBuilder{errorf: errorf, anchors: map[string]*node{}}
	root := &node{line: 1}
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if root.shape != empty {
			errorf(doc.Body.GetToken().Position.Line, `a second document starts here; remove the "---" above it`)
			break
		}
		root = b.build(doc.Body, 0)
	}
	if b.tooBig {
		errorf(1, tooBigFormat, maxNodes, maxDepth)
		return nil
	}
	return root
}

// nesting returns the greatest depth of brackets, or of dashes in a row. It is
// checked first, as the parser's memory grows with its square.
func nesting(tokens token.Tokens) (deepest int) {
	var brackets, dashes int
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		}
		if t.Type == token.SequenceEntryType && t.Prev != nil && t.Prev.Position.Line == t.Position.Line {
			dashes++
		} else {
			dashes = 0
		}
		deepest = max(deepest, brackets, dashes)
	}
	return deepest
}

// admit counts a node, and reports whether the tree is still within its limits.
func (b *treeBuilder) admit(depth int) bool {
	b.nodes++
	b.tooBig = b.tooBig || b.nodes > maxNodes || depth > maxDepth
	return !b.tooBig
}

// clone gives each use of an anchor its own nodes, as decoding marks them.
func (b *treeBuilder) clone(from *node, depth int) *node {
	n := *from
	n.children = nil
	if b.admit(depth) {
		for _, child := range from.children {
			n.children = append(n.children, b.clone(child, depth+1))
		}
	}
	return &n
}

func (b *treeBuilder) build(from ast.Node, depth int) *node {
	if !b.admit(depth) || from == nil {
		return &node{}
	}
	n := &node{line: from.GetToken().Position.Line}
	switch from := from.(type) {
	case *ast.NullNode, *ast.CommentGroupNode:
	case *ast.AnchorNode:
		n = b.build(from.Value, depth)
		b.anchors[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if target, ok := b.anchors[name]; ok {
			return b.clone(target, depth)
		}
		b.errorf(n.line, "*%s names no anchor; put text that starts with * in quotes", name)
		n.failed = true
	case *ast.TagNode:
		if !strings.HasPrefix(from.Start.Value, "!!") {
			b.errorf(n.line, "put text that starts with ! in quotes")
		}
		return b.build(from.Value, depth)
	case *ast.LiteralNode:
		n.shape, n.text = scalar, from.Value.Value
	case *ast.SequenceNode:
		n.shape = list
		for i, item := range from.Values {
			child := b.build(item, depth+1)
			child.key = fmt.Sprint(i)
			n.children = append(n.children, child)
		}
	case *ast.MappingNode:
		b.fill(n, from.Values, depth)
	case *ast.MappingValueNode:
		b.fill(n, []*ast.MappingValueNode{from}, depth)
	default:
		n.shape, n.text = scalar, from.GetToken().Value
	}
	return n
}

func (b *treeBuilder) fill(n *node, pairs []*ast.MappingValueNode, depth int) {
	n.shape = mapping
	seen := map[string]int{}
	var merged []*node
	for _, pair := range pairs {
		child := b.build(pair.Value, depth+1)
		if pair.Key.IsMergeKey() {
			if child.shape != list {
				child = &node{children: []*node{child}}
			}
			for _, source := range child.children {
				if source.shape != mapping && !source.failed {
					b.errorf(pair.Key.GetToken().Position.Line, "<< takes keys with values, as in <<: *defaults")
					continue
				}
				merged = append(merged, source.children...)
			}
			continue
		}
		child.key, child.line = pair.Key.GetToken().Value, pair.Key.GetToken().Position.Line
		if line, ok := seen[child.key]; ok {
			b.errorf(child.line, "%q is already given on line %d", child.key, line)
			continue
		}
		seen[child.key] = child.line
		n.children = append(n.children, child)
	}
	for _, child := range merged {
		if _, ok := seen[child.key]; !ok {
			seen[child.key] = child.line
			n.children = append(n.children, child)
		}
	}
}
