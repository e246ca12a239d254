package config

import (
	"github.com/goccy/go-yaml"
)

// Get returns the value at a path of keys in YAML text: a map[string]any, an
// []any, a scalar's source text with ${...} unexpanded, or nil if there is none.
func Get(text string, path ...string) (any, error) {
	var report Report
	root := Parse("", text, &report)
	if root == nil {
		return nil, report.Err()
	}
	n := root.node
	for _, key := range path {
		if n = n.child(key); n == nil {
			return nil, nil
		}
	}
	return n.value(), nil
}

func (n *node) value() any {
	switch n.shape {
	case scalar:
		return n.text
	case list:
		items := []any{}
		for _, child := range n.children {
			items = append(items, child.value())
		}
		return items
	case mapping:
		entries := map[string]any{}
		for _, child := range n.children {
			entries[child.key] = child.value()
		}
		return entries
	}
	return nil
}

// Set returns YAML text in which a path of keys has the given value, or is
// removed for nil.
func Set(text string, value any, path ...string) (string, error) {
	root, err := Get(text)
	if err != nil {
		return "", err
	}
	out, err := yaml.Marshal(with(root, value, path))
	return string(out), err
}

func with(old, value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	entries, _ := old.(map[string]any)
	if entries == nil {
		entries = map[string]any{}
	}
	if entries[path[0]] = with(entries[path[0]], value, path[1:]); entries[path[0]] == nil {
		delete(entries, path[0])
	}
	return entries
}
