package config

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
)

// decode fills v from the section. option is what follows the name in the tag.
func (s *Section) decode(v reflect.Value, option string) {
	n := s.node
	if n.shape == empty && v.Kind() != reflect.Struct {
		return
	}
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = v.Elem()
	}
	_, isText := v.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case isText && n.shape == scalar:
		s.decodeScalar(v, option)
	case v.Kind() == reflect.Struct:
		s.decodeStruct(v)
	case v.Kind() == reflect.Map:
		s.decodeMap(v)
	case v.Kind() == reflect.Slice:
		s.decodeSlice(v, option)
	case n.shape == mapping:
		s.fail("expected one value, but found keys; put text that holds { } or : in quotes")
	case n.shape == list:
		s.fail("expected one value, but found a list")
	default:
		s.decodeScalar(v, option)
	}
}

type field struct {
	value  reflect.Value
	option string
}

// fieldsOf returns a struct's tagged fields. Under the name "" is its *Section,
// if it wants one: with the option "rest", unknown keys are left to that.
func fieldsOf(v reflect.Value) map[string]field {
	fields := map[string]field{}
	for _, f := range reflect.VisibleFields(v.Type()) {
		if tag, ok := f.Tag.Lookup("yaml"); ok {
			name, option, _ := strings.Cut(tag, ",")
			fields[name] = field{v.FieldByIndex(f.Index), option}
		}
	}
	return fields
}

func (s *Section) decodeStruct(v reflect.Value) {
	fields := fieldsOf(v)
	own := fields[""]
	delete(fields, "")
	known := slices.AppendSeq(slices.Clone(s.taken), maps.Keys(fields))
	if own.value.IsValid() {
		rest := *s
		rest.taken = known
		own.value.Set(reflect.ValueOf(&rest))
	}
	if s.node.shape != mapping && s.node.shape != empty {
		s.fail("expected keys with values, such as %s", strings.Join(slices.Sorted(slices.Values(known)), ", "))
		return
	}
	for _, child := range s.node.children {
		if f, ok := fields[child.key]; ok {
			s.below(child).decode(f.value, f.option)
		} else if own.option != "rest" && !slices.Contains(s.taken, child.key) {
			s.unknownKey(child, known)
		}
	}
}

// CheckKeys reports the keys that Decode would not know, and looks at no value.
func (s *Section) CheckKeys(of any) {
	known := slices.AppendSeq(slices.Clone(s.taken), maps.Keys(fieldsOf(reflect.ValueOf(of).Elem())))
	for _, child := range s.node.children {
		if !slices.Contains(known, child.key) {
			s.unknownKey(child, known)
		}
	}
}

// unknownKey lets a statement keep the keys of the system that it was written for.
func (s *Section) unknownKey(n *node, known []string) {
	if _, misspelt := suggest.Closest(n.key, known); n.origin != nil && !misspelt {
		s.tell(s.report.Warnf, "", n, "the source has no such key, so it is ignored")
	} else {
		s.tell(s.report.Errorf, "", n, fmt.Sprintf("unknown key %q%s", n.key, suggest.Hint(n.key, known)))
	}
}

func (s *Section) decodeMap(v reflect.Value) {
	if s.node.shape != mapping {
		s.fail("expected names, each followed by a colon and its value")
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, child := range s.node.children {
		item := reflect.New(v.Type().Elem()).Elem()
		s.below(child).decode(item, "")
		v.SetMapIndex(reflect.ValueOf(child.key), item)
	}
}

func (s *Section) decodeSlice(v reflect.Value, option string) {
	items := []*Section{s}
	if s.node.shape == list {
		items = items[:0]
		for _, child := range s.node.children {
			items = append(items, s.below(child))
		}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		item.decode(v.Index(i), option)
	}
}
