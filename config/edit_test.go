package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestSetTouchesOnlyWhatDiffers(t *testing.T) {
	for _, c := range []struct{ name, text, path, value, want string }{
		{"scalar", "# top\na: 1   # one\nb: 010\n", "a", `2`, "# top\na: 2   # one\nb: 010\n"},
		{"quotes", "a: 'x'\nb: \"y\"\nc: \"${C}\"\n", "", `{"a":"it's","b":"z","c":"${C}"}`, "a: 'it''s'\nb: \"z\"\nc: \"${C}\"\n"},
		{"needs quotes", "a: x\n", "a", `"p/#: {q}"`, "a: \"p/#: {q}\"\n"},
		{"flow", "s: { id: a, base: \"b\" } # c\n", "s/x", `true`, "s: { id: a, base: \"b\", x: true } # c\n"},
		{"flow removal", "s: [a, b, c]\n", "s/0", `null`, "s: [b, c]\n"},
		{"flow lines", "s: [\n  a, # A\n  b  # B\n]\n", "s/2", `"c"`, "s: [\n  a, # A\n  b,  # B\n  c\n]\n"},
		{"first source", "sources: {} # none\n", "sources/m", `{"every":"1s","url":"tcp://h:502","type":"modbus"}`,
			"sources: # none\n  m:\n    type: modbus\n    url: tcp://h:502\n    every: 1s\n"},
		{"last source", "sources:\n  # why\n  m: {type: x}\nb: 1\n", "sources/m", `null`, "sources: {}\n  # why\nb: 1\n"},
		{"natural place", "version: 1\n\n# in\nsources: {}\n", "tags", `"t.csv"`, "version: 1\ntags: t.csv\n\n# in\nsources: {}\n"},
		{"indentation", "a:\n    b: 1\n", "a/c", `{"type":"x"}`, "a:\n    b: 1\n    c:\n        type: x\n"},
		{"moved rule", "r:\n# A\n- match: a # a\n  n: 1\n# B\n- match: b\n  n: 2\n", "r", `[{"match":"b","n":2},{"match":"a","n":3}]`,
			"r:\n# B\n- match: b\n  n: 2\n# A\n- match: a # a\n  n: 3\n"},
		{"new rule", "r:\n  - match: a\n", "r/1", `{"set":{"unit":"°C","name":"{n}"},"match":"b"}`, "r:\n  - match: a\n  - match: b\n    set: {name: \"{n}\", unit: °C}\n"},
		{"anchor", "a: &x {p: 1}\nb: *x\n", "a/p", `2`, "a: &x {p: 2}\nb: {p: 1}\n"},
		{"merge", "a: &x {p: 1, q: 1}\nb:\n  <<: *x\n", "b/p", `2`, "a: &x {p: 1, q: 1}\nb:\n  <<: *x\n  p: 2\n"},
		{"merged removal", "a: &x {p: 1, q: 1}\nb:\n  <<: *x\n", "b/p", `null`, "a: &x {p: 1, q: 1}\nb:\n  q: 1\n"},
		{"Windows", "\uFEFFa: 1\r\n# c\r\n", "b", `2`, "\uFEFFa: 1\r\nb: 2\r\n# c\r\n"},
		{"only comments", "# c", "a/b", `1`, "# c\na: {b: 1}\n"},
		{"absent", "a: 1", "b/c", `null`, "a: 1"},
	} {
		var value any
		if err := json.Unmarshal([]byte(c.value), &value); err != nil {
			t.Fatal(err)
		}
		if got, err := Set(c.text, value, strings.Fields(strings.ReplaceAll(c.path, "/", " "))...); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestSetRefuses(t *testing.T) {
	for text, want := range map[string]string{"a: [1]": "no item", "a: [": "line 1", "a: 1\na: 2": "already given"} {
		if _, err := Set(text, "x", "a", "5"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

const awkwardYAML = `# head
---
version: 1  # one
site: { id: 010, "base": 'https://x/#' }
shared: &shared
    url: mqtt://h:1883 # broker
    tls: &tls {ca: ca.pem}
# above rules
rules:
-   match: "a/{b}#c"
    # inner
    set: {name: "${N}", unit: °C}

# second
- {match: b, when: x > 1}
- - nested
  - list
text: |
    two # lines
    of text
folded: one
  two
sources:
    a:
        <<: *shared
        topics: [
          x,  # first
          "y"
        ]
    b: {<<: [*shared], tls: *tls}
    c:
# tail
`

var awkwardTexts = []string{
	"", "a", "010", "null", "~", "true", "-1", "- a", "a: b", "a #b", "#", "{x}", "[", "a,b", "*a", "&a", "!a", "%RH", "@", "it's", `"q"`, `a\b`, `\`,
	" a", "a ", "a\nb", "a\tb", "\x01", "°C", "温度", "😀", "\u00A0", "${A}", "${file:a b}", "|", ">", "---", "a:", "?", "1e3", "0x1F", "tcp://h:1/p", "12:30",
}

func randomValue(r *rand.Rand, depth int) any {
	switch kind := r.IntN(6); {
	case depth > 0 && kind == 0:
		items := []any{}
		for range r.IntN(4) {
			items = append(items, randomValue(r, depth-1))
		}
		return items
	case depth > 0 && kind == 1:
		entries := map[string]any{}
		for range r.IntN(4) {
			entries[randomKey(r)] = randomValue(r, depth-1)
		}
		return entries
	}
	return awkwardTexts[r.IntN(len(awkwardTexts))]
}

func randomKey(r *rand.Rand) string {
	keys := []string{"type", "url", "match", "k", "a b", "a: b", "#", "1", "ü"}
	return keys[r.IntN(len(keys))]
}

// randomEdit is the model: it edits a tree, and returns the same edit for Set.
func randomEdit(r *rand.Rand, tree any, top bool) (after, value any, path []string) {
	switch v := tree.(type) {
	case map[string]any:
		if top || r.IntN(6) > 0 {
			keys := append(slices.Sorted(maps.Keys(v)), randomKey(r))
			key := keys[r.IntN(len(keys))]
			v[key], value, path = randomEdit(r, v[key], false)
			return v, value, append([]string{key}, path...)
		}
	case []any:
		if len(v) > 0 && r.IntN(4) == 0 {
			r.Shuffle(len(v), func(i, j int) { v[i], v[j] = v[j], v[i] })
			return v, v, nil
		}
		i := r.IntN(len(v) + 1)
		if i == len(v) {
			value = randomValue(r, 2)
			return append(v, value), value, []string{strconv.Itoa(i)}
		}
		if v[i], value, path = randomEdit(r, v[i], false); v[i] == nil {
			v = slices.Delete(v, i, i+1)
		}
		return v, value, append([]string{strconv.Itoa(i)}, path...)
	}
	if r.IntN(4) > 0 {
		value = randomValue(r, 3)
	}
	return value, value, nil
}

func withoutNulls(tree any) any {
	switch v := tree.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(_ string, value any) bool { return withoutNulls(value) == nil })
	case []any:
		for _, item := range v {
			withoutNulls(item)
		}
	}
	return tree
}

func TestSetAgreesWithAModel(t *testing.T) {
	plant, err := os.ReadFile("../configs/plant.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 1))
		text := []string{awkwardYAML, awkwardYAML, string(plant)}[seed%3]
		model, _ := Get(text)
		for range 8 {
			var value any
			var path []string
			model, value, path = randomEdit(r, model, true)
			edit := fmt.Sprintf("seed %d: setting %q to %#v in\n%s", seed, path, value, text)
			out, err := Set(text, value, path...)
			if err != nil {
				old, _ := Get(text)
				t.Fatalf("%s\n%v\n%s", edit, err, rewrite(text, old, model))
			}
			if got, _ := Get(out); !reflect.DeepEqual(withoutNulls(got), withoutNulls(model)) {
				t.Fatalf("%s\ngave\n%s", edit, out)
			}
			for line := range strings.Lines(text) {
				if strings.HasPrefix(line, "#") && !strings.Contains(out, line) {
					t.Fatalf("%s\nlost %q:\n%s", edit, line, out)
				}
			}
			// Another top-level entry changes only if it refers to an anchor.
			for _, top := range (scanner{"\n" + text}).document().entries {
				if was := text[top.start-1 : top.to-1]; top.key != path[0] && !strings.Contains(was, "*") && !strings.Contains(out, was) {
					t.Fatalf("%s\ndisturbed %s:\n%s", edit, top.key, out)
				}
			}
			text = out
		}
	}
}
