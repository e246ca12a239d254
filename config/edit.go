package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const byteOrderMark = "\uFEFF"

// Get returns the value at a path of keys in YAML text: a map[string]any, an
// []any, a scalar's source text with ${...} unexpanded, or nil if there is none.
// The keys of a list are "0", "1" and so on.
func Get(text string, path ...string) (any, error) {
	var fault error
	n := parseTree(plainText(text), func(line int, format string, args ...any) {
		if fault == nil {
			fault = fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
		}
	})
	if fault != nil {
		return nil, fault
	}
	for _, key := range path {
		if n = n.child(key); n == nil {
			return nil, nil
		}
	}
	return n.value(), nil
}

func plainText(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n")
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
// removed for nil. The value is anything that encoding/json can write. The key
// after a list's last adds an item.
//
// Only what differs is rewritten, so comments, order, quotes and layout stay.
// Nothing else changes its value: an alias of what was edited is written out.
func Set(text string, value any, path ...string) (string, error) {
	if len(text) > maxFileSize {
		return "", fmt.Errorf("the file is larger than the limit of %d MiB", maxFileSize>>20)
	}
	old, err := Get(text)
	if err != nil {
		return "", err
	}
	if value, err = generic(value); err != nil {
		return "", err
	}
	want, err := with(old, value, path)
	if err != nil {
		return "", err
	}
	if same(old, want) {
		return text, nil
	}
	out := rewrite(plainText(text), old, want)
	if len(out) > maxFileSize {
		return "", fmt.Errorf("the file would be larger than the limit of %d MiB", maxFileSize>>20)
	}
	if got, err := Get(out); err != nil || !same(got, want) {
		return "", errors.New("this change cannot be made without disturbing the rest of the file; make it by hand")
	}
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		out = strings.ReplaceAll(out, "\n", "\r\n")
	}
	if strings.HasPrefix(text, byteOrderMark) {
		out = byteOrderMark + out
	}
	return out, nil
}

// generic returns a value in the form that Get gives.
func generic(value any) (out any, err error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	if err := d.Decode(&out); err != nil {
		return nil, err
	}
	return asText(out, 0)
}

func asText(value any, depth int) (_ any, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("the value has more than %d levels", maxDepth)
	}
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			if v[key], err = asText(v[key], depth+1); err != nil {
				return nil, err
			}
		}
	case []any:
		for i := range v {
			if v[i], err = asText(v[i], depth+1); err != nil {
				return nil, err
			}
		}
	case bool, json.Number:
		return fmt.Sprint(v), nil
	}
	return value, nil
}

// with returns a copy of old that has a value at a path.
func with(old, value any, path []string) (_ any, err error) {
	if len(path) == 0 {
		return value, nil
	}
	if items, ok := old.([]any); ok {
		i, err := strconv.Atoi(path[0])
		switch {
		case err != nil || i < 0 || i > len(items):
			return nil, fmt.Errorf("a list of %d has no item %q", len(items), path[0])
		case value == nil && i == len(items):
			return old, nil
		case value == nil && len(path) == 1:
			return slices.Delete(slices.Clone(items), i, i+1), nil
		}
		if items = slices.Clone(items); i == len(items) {
			items = append(items, nil)
		}
		items[i], err = with(items[i], value, path[1:])
		return items, err
	}
	before, _ := old.(map[string]any)
	if value == nil && before[path[0]] == nil {
		return old, nil
	}
	entries := map[string]any{}
	maps.Copy(entries, before)
	entries[path[0]], err = with(entries[path[0]], value, path[1:])
	return entries, err
}

// same takes a key without a value to be absent.
func same(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		for key := range a {
			ok = ok && same(a[key], b[key])
		}
		for key := range b {
			ok = ok && (a[key] != nil || b[key] == nil)
		}
		return ok
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, same)
	}
	return a == b
}
