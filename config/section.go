package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// Section is a part of a YAML file. It decodes itself, and places errors at
// their lines. A connector gets its options as one.
type Section struct {
	report *Report
	file   string
	name   string // such as "sources.press"
	node   *node
	taken  []string // keys that the section's owner has already decoded
}

// Parse reads YAML text that stands in the given file. It returns nil if the
// text is not YAML. All errors, then and later, go to the report.
func Parse(file, text string, report *Report) *Section {
	root := parseTree(text, func(line int, format string, args ...any) { report.Errorf(file, line, format, args...) })
	if root == nil {
		return nil
	}
	return &Section{report: report, file: file, node: root}
}

// Decode fills the struct that into points to, by its fields' `yaml` tags.
// Fields that the section does not give keep their values, which are thus the
// defaults. A key that the struct lacks is an error.
//
// Fields may be strings, Booleans, numbers, time.Duration, structs, pointers,
// maps with string keys, and slices, for which one item may stand alone.
// A field tagged "name,size" is a number of bytes such as 4GiB. The fields of
// an embedded struct count as the outer one's. An encoding.TextUnmarshaler
// takes a scalar, and a mapping too if it is a struct with tagged fields.
func (s *Section) Decode(into any) { s.decode(reflect.ValueOf(into).Elem(), "") }

// Errorf records an error about a key, which may be a path such as "tls.ca" or
// "topics.0", or "" for the section. If the key is absent, the error is placed
// at what should hold it. A value that could not be decoded gets no more errors.
// What a ${...} at or below the key stood for is kept out of the text.
func (s *Section) Errorf(key, format string, args ...any) {
	if at, _ := s.find(key); !at.node.failed {
		s.tell(s.report.Errorf, key, at.node, fmt.Sprintf(format, args...))
	}
}

// tell records a text about a key, at a node.
func (s *Section) tell(record func(string, int, string, ...any), key string, n *node, text string) {
	file, label := s.file, s.label(key)
	if p := n.origin; p != nil {
		if file, label = p.file, p.label+": "; p.column > 0 {
			label = fmt.Sprintf("column %d: %s", p.column, label)
		}
		if _, found := s.find(key); !found && n.shape == mapping {
			label, text = label+key+": ", text+p.missing
		}
	}
	record(file, n.line, "%s", label+n.redact(text))
}

// Warnf is like Errorf, for what does not keep the gateway from running.
func (s *Section) Warnf(key, format string, args ...any) {
	at, _ := s.find(key)
	s.tell(s.report.Warnf, key, at.node, fmt.Sprintf(format, args...))
}

// Has reports whether the section gives a key.
func (s *Section) Has(key string) bool {
	at, ok := s.find(key)
	return ok && at.node.shape != empty
}

// Line returns the line of a key, and whether the section gives it. If not, it is
// the line of what should hold it.
func (s *Section) Line(key string) (line int, given bool) {
	at, ok := s.find(key)
	return at.node.line, ok
}

// Text returns the one value that a key of a decoded section gives, or "".
func (s *Section) Text(key string) string {
	if at, ok := s.find(key); ok {
		return cmp.Or(at.node.expanded, at.node.text)
	}
	return ""
}

// Path resolves a path that the file gives, relative to that file.
func (s *Section) Path(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(s.file), path)
}

// Equal reports whether two decoded sections say the same, whatever their
// layout, comments and order of keys.
func (s *Section) Equal(other *Section) bool { return s.node.equal(other.node) }

func (n *node) equal(other *node) bool {
	return other != nil && n.shape == other.shape && n.text == other.text && n.expanded == other.expanded &&
		len(n.children) == len(other.children) &&
		!slices.ContainsFunc(n.children, func(c *node) bool { return !c.equal(other.child(c.key)) })
}

// find returns the section at a path, or else the nearest one above it.
func (s *Section) find(path string) (at *Section, found bool) {
	if path == "" {
		return s, true
	}
	for _, child := range s.node.children {
		if rest, ok := strings.CutPrefix(path+".", child.key+"."); ok {
			return s.below(child).find(strings.TrimSuffix(rest, "."))
		}
	}
	return s, false
}

func (s *Section) below(child *node) *Section {
	return &Section{report: s.report, file: s.file, name: joinKeys(s.name, child.key), node: child}
}

func (s *Section) label(key string) string {
	if name := joinKeys(s.name, key); name != "" {
		return name + ": "
	}
	return ""
}

func joinKeys(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "." + b
}

// fail reports that the section's own value cannot be decoded.
func (s *Section) fail(format string, args ...any) {
	s.Errorf("", format, args...)
	s.node.failed = true
}
