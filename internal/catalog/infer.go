package catalog

import (
	"strings"

	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/tag"
)

// What a schema is inferred from, and how large it may get.
const (
	sampleMessages = 1000
	maxInferred    = 1000 // columns, at all levels together
)

// infer returns the columns of a stream's latest messages, and how many of those
// had readings. A JSON Pointer in an address gives the structure.
func infer(log *store.Log) (columns []ddl.Column, sampled int, err error) {
	end, _ := log.End()
	record, room := ddl.Type{Kind: ddl.Struct}, maxInferred
	for m, err := range log.Messages(max(log.First(), end-min(end, sampleMessages))) {
		if err != nil {
			return nil, 0, err
		}
		if len(m.Readings) > 0 {
			sampled++
		}
		for i := range m.Readings {
			r := &m.Readings[i]
			steps := []string{r.Series.Name}
			if _, pointer, ok := strings.Cut(r.Series.Address, "#/"); ok && r.Series.Procedure == "" {
				steps = strings.Split(pointer, "/")
			}
			widenField(&record, steps, kindOf(r.Value), &room)
		}
	}
	settle(&record)
	return record.Fields, sampled, nil
}

// kindOf is "" for no value, which says nothing of the type.
func kindOf(v tag.Value) ddl.Kind {
	return [...]ddl.Kind{
		tag.KindBool: ddl.Boolean, tag.KindInt: ddl.Bigint, tag.KindUint: ddl.Bigint, tag.KindFloat32: ddl.Float,
		tag.KindFloat64: ddl.Float, tag.KindString: ddl.String, tag.KindBytes: ddl.Bytea, tag.KindTime: ddl.Datetime,
	}[v.Kind()]
}

func widenField(t *ddl.Type, steps []string, kind ddl.Kind, room *int) {
	name := strings.ReplaceAll(strings.ReplaceAll(steps[0], "~1", "/"), "~0", "~")
	if ddl.Find(t.Fields, name) == nil && *room > 0 {
		t.Fields, *room = append(t.Fields, ddl.Column{Name: name}), *room-1
	}
	if field := ddl.Find(t.Fields, name); field != nil {
		widen(&field.Type, steps[1:], kind, room)
	}
}

// widen makes a type take a value of some kind, at some steps below it.
func widen(t *ddl.Type, steps []string, kind ddl.Kind, room *int) {
	here := kind
	if len(steps) > 0 {
		if here = ddl.Struct; steps[0] != "" && strings.Trim(steps[0], "0123456789") == "" && t.Kind != ddl.Struct {
			here = ddl.Array
		}
	}
	switch {
	case here == "" || here == t.Kind:
	case t.Kind == "":
		*t = ddl.Type{Kind: here, Element: new(ddl.Type)}
	case here == ddl.Bigint && t.Kind == ddl.Float, here == ddl.Float && t.Kind == ddl.Bigint:
		t.Kind = ddl.Float
	default:
		*t = ddl.Type{Kind: ddl.Any}
	}
	if len(steps) > 0 && t.Kind == ddl.Array {
		widen(t.Element, steps[1:], kind, room)
	} else if len(steps) > 0 && t.Kind == ddl.Struct {
		widenField(t, steps, kind, room)
	}
}

// settle gives the type Any to what has never had a value.
func settle(t *ddl.Type) {
	switch t.Kind {
	case "":
		t.Kind = ddl.Any
	case ddl.Array:
		settle(t.Element)
	}
	for i := range t.Fields {
		settle(&t.Fields[i].Type)
	}
}
