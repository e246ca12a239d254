package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// Limits on a YAML file. Nodes are counted with every alias expanded.
const (
	maxFileSize = 4 << 20
	maxNodes    = 1 << 20
	maxDepth    = 32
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
	expanded string // text after ${...}, once decoded
	children []*node
	failed   bool // an error about it has been reported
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
	anchors map[string]ast.Node
	nodes   int
	tooBig  bool
}

// parseTree returns nil if the text cannot be read as YAML.
func parseTree(text string, errorf func(line int, format string, args ...any)) *node {
	file, err := parser.ParseBytes([]byte(text), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		line, cause := 1, err.Error()
		if yamlErr, ok := errors.AsType[yaml.Error](err); ok && yamlErr.GetToken() != nil {
			line, cause = yamlErr.GetToken().Position.Line, yamlErr.GetMessage()
		}
		errorf(line, "this is not valid YAML: %s; indent with spaces, and put text that holds any of { } [ ] : # in quotes", cause)
		return nil
	}
	b := treeBuilder{errorf: errorf, anchors: map[string]ast.Node{}}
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
		errorf(1, "the file has more than %d values or %d levels", maxNodes, maxDepth)
		return nil
	}
	return root
}

func (b *treeBuilder) build(from ast.Node, depth int) *node {
	b.nodes++
	b.tooBig = b.tooBig || b.nodes > maxNodes || depth > maxDepth
	if from == nil || b.tooBig {
		return &node{}
	}
	n := &node{line: from.GetToken().Position.Line}
	switch from := from.(type) {
	case *ast.NullNode, *ast.CommentGroupNode:
	case *ast.AnchorNode:
		b.anchors[from.Name.GetToken().Value] = from.Value
		return b.build(from.Value, depth)
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if target, ok := b.anchors[name]; ok {
			return b.build(target, depth+1)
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
