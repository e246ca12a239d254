package folder

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// unfold writes a configuration with one key on each line, and returns those keys
// by their lines, from 1. So an error's line tells which key it is about.
func unfold(tree map[string]any, value func(at []string, text string) string) (text string, keys []string) {
	var b strings.Builder
	keys = []string{""}
	var write func(at []string, head string, v any)
	write = func(at []string, head string, v any) {
		b.WriteString(strings.Repeat("  ", len(at)-1) + head)
		keys = append(keys, strings.Join(at, "."))
		switch v := v.(type) {
		case string:
			b.WriteString(" " + quote(value(at, v)) + "\n")
		case []any:
			b.WriteString(ifEmpty(len(v), " []") + "\n")
			for i, item := range v {
				write(append(at, strconv.Itoa(i)), "-", item)
			}
		case map[string]any:
			b.WriteString(ifEmpty(len(v), " {}") + "\n")
			for _, key := range slices.Sorted(maps.Keys(v)) {
				write(append(at, key), quote(key)+":", v[key])
			}
		default:
			b.WriteString(" null\n")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(tree)) {
		write([]string{key}, quote(key)+":", tree[key])
	}
	return b.String(), keys
}

func ifEmpty(n int, text string) string {
	if n == 0 {
		return text
	}
	return ""
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // Any string can be written, and JSON is YAML.
	return string(quoted)
}
