package api

import (
	"encoding"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"time"
)

// object is a part of the OpenAPI document.
type object = map[string]any

// schemas says in JSON Schema what encoding/json does with Go types.
type schemas struct {
	byName object
	names  map[typeUse]string
}

// typeUse tells a struct that is sent from one that is received: an answer has all
// its members, but a request may leave any out and add none.
type typeUse struct {
	reflect.Type
	input bool
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

type enum interface{ Enum() []string }

func (s *schemas) of(t reflect.Type, input bool) object {
	switch {
	case t.Kind() == reflect.Pointer:
		return object{"anyOf": []object{s.of(t.Elem(), input), {"type": "null"}}}
	case t == reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case t == reflect.TypeFor[time.Duration]():
		return object{"type": "integer", "description": "Nanoseconds"}
	case t == reflect.TypeFor[json.Number]():
		return object{"type": "number"}
	case implements[enum](t):
		return object{"type": "string", "enum": reflect.New(t).Interface().(enum).Enum()}
	case input && implements[json.Unmarshaler](t), !input && implements[json.Marshaler](t):
		return object{}
	case input && implements[encoding.TextUnmarshaler](t), !input && implements[encoding.TextMarshaler](t):
		return object{"type": "string"}
	}
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return object{"type": "integer"}
	case zero.CanUint():
		return object{"type": "integer", "minimum": 0}
	case zero.CanFloat():
		return object{"type": "number"}
	}
	switch t.Kind() {
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.String:
		return object{"type": "string"}
	case reflect.Array:
		return object{"type": "array", "items": s.of(t.Elem(), input), "minItems": t.Len(), "maxItems": t.Len()}
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 && !implements[encoding.TextMarshaler](t.Elem()) {
			return object{"type": []string{"string", "null"}, "contentEncoding": "base64"}
		}
		return object{"type": []string{"array", "null"}, "items": s.of(t.Elem(), input)}
	case reflect.Map:
		return object{"type": []string{"object", "null"}, "additionalProperties": s.of(t.Elem(), input)}
	case reflect.Struct:
		return s.refer(typeUse{t, input})
	}
	return object{}
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9.]+`)

// refer describes a named struct once, which also lets it contain itself.
func (s *schemas) refer(t typeUse) object {
	if t.Name() == "" {
		return s.members(t)
	}
	name, known := s.names[t]
	if !known {
		base := notInName.ReplaceAllString(path.Base(t.PkgPath())+"."+t.Name(), "_")
		if t.input {
			base += ".in"
		}
		name = base
		for n := 2; s.byName[name] != nil; n++ {
			name = fmt.Sprint(base, n)
		}
		s.names[t], s.byName[name] = name, object{}
		s.byName[name] = s.members(t)
	}
	return object{"$ref": "#/components/schemas/" + name}
}

func (s *schemas) members(t typeUse) object {
	properties, required := object{}, []string{}
	for _, f := range bodyFields(t.Type) {
		if f.quoted {
			f.typ = reflect.TypeFor[string]()
		}
		properties[f.name] = s.of(f.typ, t.input)
		if !f.optional {
			required = append(required, f.name)
		}
	}
	if t.input {
		return object{"type": "object", "properties": properties, "additionalProperties": false}
	}
	return object{"type": "object", "properties": properties, "required": required}
}
