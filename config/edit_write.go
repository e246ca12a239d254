package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// maxInline is the length up to which a new list or mapping is put on one line.
const maxInline = 100

// keyOrder is the order in which people write keys. Others follow, by the alphabet.
const keyOrder = " version type url match source when site store web tags template prefixes equipment rules sources streams sinks" +
	" id base name label asset property unit username password from window size path set "

func rank(key string) int {
	if at := strings.Index(keyOrder, " "+key+" "); at >= 0 {
		return at
	}
	return len(keyOrder)
}

// orderedKeys returns the keys that have a value.
func orderedKeys(entries map[string]any) (keys []string) {
	for key, value := range entries {
		if value != nil {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
	return keys
}

var (
	// needsNoQuotes errs on the side of quotes.
	needsNoQuotes = regexp.MustCompile(`^(-?[\pL\pN_/°]|\.+/)([\pL\pN_/°.+=;@%-]|:[\pL\pN/]| [\pL\pN])*$`)
	meansNothing  = regexp.MustCompile(`^(?i:null)$`)
)

// scalarText writes text, in the given kind of quotes if they can hold it.
func scalarText(text string, quote byte, inFlow bool) string {
	printable := !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
	switch {
	case quote == '\'' && printable:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case quote != '"' && needsNoQuotes.MatchString(text) && !meansNothing.MatchString(text) && (!inFlow || !strings.Contains(text, ":")):
		return text
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case r == '\n':
			b.WriteString(`\n`)
		case unicode.IsPrint(r) || r > 0xFFFF:
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, `\u%04X`, r)
		}
	}
	return `"` + b.String() + `"`
}

func flowText(value any) string {
	var parts []string
	switch v := value.(type) {
	case string:
		return scalarText(v, 0, true)
	case []any:
		for _, item := range v {
			parts = append(parts, flowText(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range orderedKeys(v) {
			parts = append(parts, flowText(key)+": "+flowText(v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "null"
}

// fitsOnALine holds for a few plain values, unless they are a source, a sink or a rule.
func fitsOnALine(value any) bool {
	items, _ := value.([]any)
	entries, _ := value.(map[string]any)
	for _, key := range orderedKeys(entries) {
		items = append(items, entries[key])
	}
	nested := slices.ContainsFunc(items, func(item any) bool { _, isText := item.(string); return !isText })
	return !nested && entries["type"] == nil && entries["match"] == nil && len(flowText(value)) <= maxInline
}

func newLine(column int) string { return "\n" + strings.Repeat(" ", column) }

// blockText writes what follows a colon or a dash in the given column, with a
// comment on its first line.
func (e *editor) blockText(value any, column int, afterDash bool, comment string) string {
	if text, ok := value.(string); ok {
		return " " + scalarText(text, 0, false) + comment
	}
	if fitsOnALine(value) && (column >= 0 || flowText(value) == "{}") {
		return " " + flowText(value) + comment
	}
	switch {
	case column < 0:
		column = 0
	case afterDash:
		column += len("- ")
	default:
		column += e.step
	}
	var b strings.Builder
	items, _ := value.([]any)
	for _, item := range items {
		b.WriteString(newLine(column) + "-" + e.blockText(item, column, true, ""))
	}
	entries, _ := value.(map[string]any)
	for _, key := range orderedKeys(entries) {
		b.WriteString(newLine(column) + flowText(key) + ":" + e.blockText(entries[key], column, false, ""))
	}
	if afterDash && comment == "" {
		return " " + strings.TrimLeft(b.String(), "\n ")
	}
	return comment + b.String()
}
