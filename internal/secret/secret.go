// Package secret keeps a configuration's passwords, tokens and keys out of answers
// and releases. It works on the trees that config.Get gives.
package secret

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/internal/sensitive"
)

// Mask stands for a secret.
const Mask = "********"

const keyWords = sensitive.Words

var (
	reference     = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}`)
	onlyReference = regexp.MustCompile(`^\$\{[^}]*\}$`)
	urlStart      = regexp.MustCompile(`(?:^|[\s,])[A-Za-z][A-Za-z0-9.+-]*://`)
	inQuery       = regexp.MustCompile(`(?i)[?&][\w-]*(?:` + keyWords + `|key|sig)=([^&\s]+)`)
)

// Map returns a copy of a tree with each scalar replaced. The path is only valid during the call.
func Map(tree any, replace func(path []string, text string) any) any {
	return mapAt(tree, nil, replace)
}

func mapAt(tree any, path []string, replace func([]string, string) any) any {
	switch v := tree.(type) {
	case string:
		return replace(path, v)
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = mapAt(item, append(path, strconv.Itoa(i)), replace)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			out[key] = mapAt(v[key], append(path, key), replace)
		}
		return out
	}
	return tree
}

// Walk visits each scalar of a tree.
func Walk(tree any, visit func(path []string, text string)) {
	Map(tree, func(path []string, text string) any { visit(path, text); return nil })
}

// At returns the part of a tree at a path, or nil.
func At(tree any, path ...string) any {
	for _, key := range path {
		switch v := tree.(type) {
		case map[string]any:
			tree = v[key]
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i < 0 || i >= len(v) {
				return nil
			}
			tree = v[i]
		default:
			return nil
		}
	}
	return tree
}

// Keys returns a path without the positions in lists.
func Keys(path []string) []string {
	return slices.DeleteFunc(slices.Clone(path), func(key string) bool { return strings.Trim(key, "0123456789") == "" })
}

// sectionDepth is that of a section for CONF_KEY: sql.conf.TYPE.NAME.
const sectionDepth = 4

// inConnection reports whether a path is within a source or a sink.
func inConnection(path []string) bool {
	return len(path) > 2 && (path[0] == "sources" || path[0] == "sinks")
}

// IsKey reports whether the whole value at a path is a secret. It goes by the
// key's name, so that it also holds for connectors that others add.
func IsKey(path []string) bool {
	switch {
	case len(path) == 0 || slices.Contains([]string{"rules", "equipment", "prefixes", "streams"}, path[0]):
		return false
	case path[0] == "sources" || path[0] == "sinks":
		path = path[min(len(path), 2):]
		if at := slices.Index(path, "headers"); at >= 0 && at < len(path)-1 { // A key to an API may have any name.
			return true
		}
	case path[0] == "sql":
		path = path[min(len(path), sectionDepth):]
	}
	return slices.ContainsFunc(path, sensitive.IsSecret)
}

func isAddress(path []string) bool {
	keys := Keys(path)
	return len(keys) > 0 && sensitive.IsAddress(keys[len(keys)-1])
}

// parts returns where the secrets in a value start and end. A reference only
// says where a secret is, and is none itself.
func parts(path []string, text string) (found [][2]int) {
	add := func(from, to int) {
		if from < to && !onlyReference.MatchString(text[from:to]) && (len(found) == 0 || found[len(found)-1][1] <= from) {
			found = append(found, [2]int{from, to})
		}
	}
	if IsKey(path) {
		add(0, len(text))
		return found
	}
	address, starts := isAddress(path), urlStart.FindAllStringIndex(text, -1)
	if address && (len(starts) == 0 || starts[0][0] > 0) {
		starts = slices.Insert(starts, 0, []int{0, 0})
	}
	for i, start := range starts {
		from, to := start[1], len(text)
		if i+1 < len(starts) {
			to = starts[i+1][0]
		}
		login := text[from:to]
		// In an address, people also write passwords with characters that a URL forbids.
		if end := strings.IndexAny(login, "/ "); end >= 0 && !address {
			login = login[:end]
		}
		if at := strings.LastIndexByte(login, '@'); at >= 0 && !onlyReference.MatchString(login[:at]) {
			add(from+strings.IndexByte(login[:at], ':')+1, from+at)
		}
		for _, m := range inQuery.FindAllStringSubmatchIndex(text[from:to], -1) {
			add(from+m[2], from+m[3])
		}
	}
	return found
}

// replaceParts rewrites each secret in a value.
func replaceParts(path []string, text string, replace func(i int, secret string) string) string {
	var b strings.Builder
	done := 0
	for i, p := range parts(path, text) {
		b.WriteString(text[done:p[0]] + replace(i, text[p[0]:p[1]]))
		done = p[1]
	}
	return b.String() + text[done:]
}

func hide(path []string, text string) string {
	return replaceParts(path, text, func(int, string) string { return Mask })
}

// Hide returns a configuration with its secrets masked.
func Hide(tree any) any {
	return Map(tree, func(path []string, text string) any { return hide(path, text) })
}

// Values returns the secrets that a configuration holds.
func Values(tree any) (values []string) {
	Walk(tree, func(path []string, text string) {
		for _, p := range parts(path, text) {
			values = append(values, text[p[0]:p[1]])
		}
	})
	return values
}

// References returns what stands within each ${...} of a value.
func References(text string) (names []string) {
	for _, ref := range reference.FindAllString(text, -1) {
		if ref != "$${" {
			names = append(names, ref[2:len(ref)-1])
		}
	}
	return names
}
