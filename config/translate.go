package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/internal/sensitive"
	"github.com/taglift/taglift/internal/suggest"
)

// translator turns a statement into the keys of an ordinary source. Each key keeps
// the place that it came from, so that a connector's errors point there.
type translator struct {
	*Definition
	config *Config
	path   string
	report *Report
	root   *node
}

func (t *translator) errorf(at ddl.Position, format string, args ...any) {
	t.report.Errorf(t.path, at.Line, "column %d: %s", at.Column, fmt.Sprintf(format, args...))
}

// source layers the section of CONF_KEY, the other properties, and EXTRA.
func (t *translator) source() (s Source) {
	t.root = t.node(t.NameAt, t.Name, map[string]any{})
	section := t.section()
	t.root.merge(section)
	t.set("TYPE", t.Type(), "type")
	t.set("", t.Name, "to")
	if policy := t.Get("BUFFER_FULL_POLICY"); policy != "" {
		t.set("BUFFER_FULL_POLICY", strings.Replace(strings.ToLower(policy), "oldest", "_oldest", 1), "when_full")
	}
	extra := t.extra(section)
	settings := section.copyFrom("", "")
	settings.merge(extra.copyFrom("", ""))
	t.Settings = map[string]string{}
	settings.list("", t.Settings)
	t.translateFormat(extra)
	t.translateColumns()
	t.translateTime(extra)
	t.root.merge(extra)
	options := &Section{report: t.report, file: t.config.Rest.file, node: t.root}
	options.Decode(&s)
	s.Definition = t.Definition
	return s
}

// section returns a copy of what CONF_KEY names, or else of the type's default.
func (t *translator) section() *node {
	sections, name := t.config.SQL.Conf[t.Type()], cmp.Or(t.Get("CONF_KEY"), "default")
	if section, ok := sections[name]; ok && section.Options != nil {
		return section.Options.node.copyFrom(section.Options.file, section.Options.name)
	}
	if p, given := t.Properties["CONF_KEY"]; given {
		t.errorf(p.At, "CONF_KEY: the configuration has no section sql.conf.%s.%s%s", t.Type(), name, suggest.Hint(name, slices.Sorted(maps.Keys(sections))))
		t.root.failed = true
	}
	t.root.origin.missing = fmt.Sprintf("; give it in the configuration, under sql.conf.%s.%s", t.Type(), name)
	return &node{}
}

// extra returns the keys of EXTRA. As a statement is shown to whoever may look at
// the gateway, it can neither hold a secret nor send a section's elsewhere.
func (t *translator) extra(section *node) *node {
	keys, _ := t.Extra() // The parser has read it.
	at := t.Properties["EXTRA"].At
	extra := t.node(at, "EXTRA", keys)
	advice := "put it in a section under sql.conf." + t.Type() + " in the configuration, and name that in CONF_KEY"
	isSecret := func(n *node) bool { return sensitive.IsSecret(n.key) || sensitive.HasLogin(n.text) }
	switch {
	case extra.has(isSecret):
		t.errorf(at, "EXTRA cannot hold a secret; %s", advice)
	case extra.child("type") != nil || extra.child("to") != nil:
		t.errorf(at, "EXTRA cannot change type or to, which are the statement's TYPE and name")
	case extra.has(func(n *node) bool { return sensitive.IsAddress(n.key) }) && section.has(isSecret):
		t.errorf(at, "EXTRA cannot change the address of a section that has a login; %s", advice)
	default:
		return extra
	}
	t.root.failed = true
	return &node{}
}

func (t *translator) translateFormat(extra *node) {
	has := func(key string) bool { return t.root.child(key) != nil || extra.child(key) != nil }
	format := strings.ToLower(t.Get("FORMAT"))
	if format == "" && !slices.ContainsFunc([]string{"format", "delimited", "binary", "protobuf"}, has) {
		format = "json"
	}
	if format != "" {
		t.set("FORMAT", format, "format")
	}
	if format == "json" && !has("records") && !has("time") && extra.child("format") == nil {
		t.set("FORMAT", map[string]any{}, "records") // So that an array is a batch.
	}
	if format == "binary" && t.Columns == nil && !has("binary") && !has("schema") {
		t.set("FORMAT", []any{"self bytea"}, "schema")
	}
	if separator := t.Get("DELIMITER"); separator != "" {
		t.set("DELIMITER", separator, "delimited", "separator")
	}
	if name, message, ok := strings.Cut(t.Get("SCHEMAID"), "."); ok {
		file := t.config.SQL.SchemaFile(name)
		t.set("SCHEMAID", message, "protobuf", "message")
		if t.set("SCHEMAID", file, "protobuf", "file"); file == "" {
			t.errorf(t.Properties["SCHEMAID"].At, "SCHEMAID: there is no schema %q%s", name,
				cmp.Or(suggest.Hint(name, t.config.SQL.SchemaNames()), "; add its .proto file with `gateway schemas add`"))
			t.root.child("protobuf").child("file").failed = true
		}
	}
}

func (t *translator) translateColumns() {
	if t.Columns == nil {
		return
	}
	t.set("", []any{}, "schema")
	schema := t.root.child("schema")
	for i, c := range t.Columns {
		item := t.node(c.At, c.Name, c.String())
		item.key, schema.children = fmt.Sprint(i), append(schema.children, item)
		if c.Default != nil && !t.Is("STRICT_VALIDATION", "true") {
			t.report.Warnf(t.path, c.At.Line, `column %d: the DEFAULT of %s has no effect without STRICT_VALIDATION="true"`, c.At.Column, c.Name)
		}
	}
	if strict := t.Get("STRICT_VALIDATION"); strict != "" {
		t.set("STRICT_VALIDATION", strict, "strict")
	}
}

func (t *translator) translateTime(extra *node) {
	layout, _ := ddl.Layout(t.Get("TIMESTAMP_FORMAT")) // The parser has read it.
	if layout != "" && t.Columns != nil {
		t.set("TIMESTAMP_FORMAT", layout, "datetime", "layout")
	}
	name := t.Get("TIMESTAMP")
	if name == "" {
		return
	}
	path := []string{"time"}
	if t.root.child("records") != nil || extra.child("records") != nil {
		path = []string{"records", "time"}
	}
	t.set("TIMESTAMP", "/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(name), append(path, "path")...)
	c := ddl.Find(t.Columns, name)
	if c != nil && !slices.Contains([]ddl.Kind{ddl.Bigint, ddl.Float, ddl.Datetime, ddl.String}, c.Type.Kind) {
		t.errorf(t.Properties["TIMESTAMP"].At, "TIMESTAMP: the column %s has the type %s, which cannot be a time", name, c.Type.Kind)
	}
	isNumber := c != nil && (c.Type.Kind == ddl.Bigint || c.Type.Kind == ddl.Float)
	if layout != "" && (!isNumber || strings.HasPrefix(layout, "unix")) {
		t.set("TIMESTAMP_FORMAT", layout, append(path, "layout")...)
	}
}

// set gives the key at a path a value that comes from a property, or from the
// statement as a whole.
func (t *translator) set(property string, value any, path ...string) {
	at := t.NameAt
	if p, given := t.Properties[property]; given {
		at = p.At
	}
	for _, key := range slices.Backward(path) {
		value = map[string]any{key: value}
	}
	n := t.node(at, cmp.Or(property, t.Name), value)
	n.has(func(below *node) bool { below.origin = n.origin; return false })
	t.root.merge(n)
}

// node makes a value into nodes. Its text is never expanded.
func (t *translator) node(at ddl.Position, label string, value any) *node {
	n := &node{line: at.Line, origin: &origin{file: t.path, column: at.Column, label: label}}
	add := func(key string, value any) {
		child := t.node(at, label+"."+key, value)
		child.key, n.children = key, append(n.children, child)
	}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		n.shape = mapping
		for _, key := range slices.Sorted(maps.Keys(value)) {
			add(key, value[key])
		}
	case []any:
		n.shape = list
		for i, item := range value {
			add(fmt.Sprint(i), item)
		}
	default:
		n.shape, n.text = scalar, strings.ReplaceAll(fmt.Sprint(value), "${", "$${")
	}
	return n
}

// FillDatasource gives a statement's DATASOURCE to the key that its connector
// names. It replaces what CONF_KEY and EXTRA have there.
func (s Source) FillDatasource(key string) {
	root := s.Options.node
	t := translator{Definition: s.Definition, path: root.origin.file, report: s.Options.report, root: root}
	value, at := t.Get("DATASOURCE"), t.Properties["DATASOURCE"].At
	hasLogin := root.has(func(n *node) bool { return sensitive.IsSecret(n.key) })
	if sensitive.HasLogin(value) || sensitive.IsAddress(key) && hasLogin && (root.child(key) == nil || root.child(key).text != value) {
		t.errorf(at, "DATASOURCE can neither hold a login, nor change the address of a section that has one; give both in the section")
		value, root.failed = "", true
	}
	t.set("DATASOURCE", value, key)
	root.child(key).failed = value == ""
}

// copyFrom returns a copy that remembers where it stands.
func (n *node) copyFrom(file, label string) *node {
	c := &node{shape: n.shape, line: n.line, key: n.key, text: n.text, origin: &origin{file: file, label: label}}
	for _, child := range n.children {
		c.children = append(c.children, child.copyFrom(file, label+"."+child.key))
	}
	return c
}

// merge takes over another mapping's keys. Two mappings under one key are merged in turn.
func (n *node) merge(over *node) {
	for _, child := range over.children {
		switch old := n.child(child.key); {
		case old == nil:
			n.children = append(n.children, child)
		case old.shape == mapping && child.shape == mapping:
			old.merge(child)
		default:
			*old = *child
		}
	}
}

// list adds the values at and below a node, without the secrets.
func (n *node) list(key string, values map[string]string) {
	if sensitive.IsSecret(n.key) || sensitive.HasLogin(n.text) || sensitive.IsAddress(n.key) && strings.Contains(n.text, "@") {
		return
	}
	if n.shape == scalar {
		values[key] = n.text
	}
	for _, child := range n.children {
		child.list(joinKeys(key, child.key), values)
	}
}

// has reports whether something holds for a node, or for any below it.
func (n *node) has(holds func(*node) bool) bool {
	return holds(n) || slices.ContainsFunc(n.children, func(c *node) bool { return c.has(holds) })
}
