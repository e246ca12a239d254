package payload

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/taglift/taglift/internal/protofile"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

type protobufOptions struct {
	File    string   `yaml:"file"`
	Message string   `yaml:"message"`
	Imports []string `yaml:"imports"`
}

// protobufFormat is one type of message from the user's schema.
type protobufFormat struct {
	message protoreflect.MessageDescriptor // nil if the options are wrong
	enums   map[protoreflect.EnumDescriptor]*tag.Meta
}

func (o *protobufOptions) format(s southbound.Setup) format {
	f := &protobufFormat{enums: map[protoreflect.EnumDescriptor]*tag.Meta{}}
	if o.File == "" {
		s.Options.Errorf("protobuf.file", "is required: the path of a .proto file")
		return f
	}
	var folders []string
	for _, folder := range o.Imports {
		folders = append(folders, s.Options.Path(folder))
	}
	file, err := protofile.Compile(s.Options.Path(o.File), folders, s.Read)
	if err != nil {
		s.Options.Errorf("protobuf.file", "%v", err)
	} else if f.message = file.Message(o.Message); f.message == nil {
		s.Options.Errorf("protobuf.message", "must name one of the file's messages: %s", strings.Join(file.Names(), ", "))
	}
	return f
}

func (f *protobufFormat) check(p pointer) error {
	if f.message == nil {
		return nil
	}
	if len(p) == 0 {
		return errors.New("a Protobuf message is addressed by its fields, as in /name")
	}
	for m := f.message; len(p) > 0; {
		if m == nil || m.FullName() == protofile.Timestamp {
			return fmt.Errorf("there is nothing called %q within a single value", p[0])
		}
		field := m.Fields().ByName(protoreflect.Name(p[0]))
		if field == nil {
			var names []string
			for i := range m.Fields().Len() {
				names = append(names, string(m.Fields().Get(i).Name()))
			}
			return fmt.Errorf("the message %s has no field %q%s", m.FullName(), p[0], suggest.Hint(p[0], names))
		}
		if p = p[1:]; len(p) > 0 && field.IsMap() {
			p, field = p[1:], field.MapValue()
		} else if len(p) > 0 && field.IsList() {
			if _, err := strconv.Atoi(p[0]); err == nil {
				p = p[1:]
			}
		}
		m = field.Message()
	}
	return nil
}

func (f *protobufFormat) parse(d *Decoder, payload []byte) error {
	var s survey
	if err := s.message(f.message, payload, 0, 0); err != nil {
		return err
	}
	if len(payload) > 0 && s.values == 0 {
		return fmt.Errorf("the payload has none of the fields of %s", f.message.FullName())
	}
	m := dynamicpb.NewMessage(f.message)
	if err := proto.Unmarshal(payload, m); err != nil {
		return err
	}
	if f.addMessage(&d.tree, span{}, m); len(d.nodes) > maxNodes {
		return errTooMany
	}
	return nil
}

// addMessage gives a field without presence its default, as the sender left it
// out for having that value. Other fields that are not set yield nothing.
func (f *protobufFormat) addMessage(t *tree, key span, m protoreflect.Message) {
	fields := m.Descriptor().Fields()
	if m.Descriptor().FullName() == protofile.Timestamp {
		t.addTyped(key, tag.Time(time.Unix(m.Get(fields.ByNumber(1)).Int(), m.Get(fields.ByNumber(2)).Int())), nil)
		return
	}
	n := t.add(kindObject, key, span{})
	for i := 0; i < fields.Len() && len(t.nodes) <= maxNodes; i++ {
		if field := fields.Get(i); m.Has(field) || !field.HasPresence() {
			f.addField(t, keep(t, string(field.Name())), field, m.Get(field))
		}
	}
	t.close(n)
}

func (f *protobufFormat) addField(t *tree, key span, field protoreflect.FieldDescriptor, v protoreflect.Value) {
	switch {
	case field.IsList():
		defer t.close(t.add(kindArray, key, span{}))
		for i := range v.List().Len() {
			f.addValue(t, span{}, field, v.List().Get(i))
		}
	case field.IsMap():
		defer t.close(t.add(kindObject, key, span{}))
		var keys []protoreflect.MapKey
		for k := range v.Map().Range {
			keys = append(keys, k)
		}
		slices.SortFunc(keys, func(a, b protoreflect.MapKey) int { return strings.Compare(a.String(), b.String()) })
		for _, k := range keys {
			f.addValue(t, keep(t, strings.ToValidUTF8(k.String(), "\uFFFD")), field.MapValue(), v.Map().Get(k))
		}
	default:
		f.addValue(t, key, field, v)
	}
}

func (f *protobufFormat) addValue(t *tree, key span, field protoreflect.FieldDescriptor, v protoreflect.Value) {
	switch x := v.Interface().(type) {
	case protoreflect.Message:
		f.addMessage(t, key, x)
	case protoreflect.EnumNumber:
		t.addTyped(key, tag.Int(int64(x)), f.states(field.Enum()))
	case bool:
		t.addTyped(key, tag.Bool(x), nil)
	case int32, int64:
		t.addTyped(key, tag.Int(v.Int()), nil)
	case uint32, uint64:
		t.addTyped(key, tag.Uint(v.Uint()), nil)
	case float32:
		t.addTyped(key, tag.Float32(x), nil)
	case float64:
		t.addTyped(key, tag.Float64(x), nil)
	case string:
		t.addTyped(key, tag.String(strings.ToValidUTF8(x, "\uFFFD")), nil)
	case []byte:
		t.addTyped(key, tag.Bytes(x), nil)
	}
}

func (f *protobufFormat) states(enum protoreflect.EnumDescriptor) *tag.Meta {
	if f.enums[enum] == nil {
		states := map[int64]string{}
		for i := enum.Values().Len() - 1; i >= 0; i-- { // Of aliases, the first wins.
			states[int64(enum.Values().Get(i).Number())] = string(enum.Values().Get(i).Name())
		}
		f.enums[enum] = &tag.Meta{States: states}
	}
	return f.enums[enum]
}
