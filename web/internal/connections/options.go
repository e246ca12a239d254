package connections

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/internal/secret"
)

// options stands in for a connector's part of the configuration, to learn its
// keys and their defaults from the struct that it has decoded.
type options struct{ fields []Field }

func (o *options) Decode(into any) {
	o.fields = append(o.fields, fieldsOf(reflect.ValueOf(into).Elem(), "")...)
}
func (*options) Has(string) bool               { return false }
func (*options) Errorf(string, string, ...any) {}
func (*options) Warnf(string, string, ...any)  {}
func (*options) Path(path string) string       { return path }

// maxNesting ends the search in a struct that holds itself.
const maxNesting = 4

func fieldsOf(v reflect.Value, prefix string) (fields []Field) {
	if v.Kind() != reflect.Struct || strings.Count(prefix, ".") > maxNesting {
		return nil
	}
	for _, f := range reflect.VisibleFields(v.Type()) {
		name, option, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		if name == "" {
			continue
		}
		value := v.FieldByIndex(f.Index)
		if value.Kind() == reflect.Pointer && value.IsNil() {
			value = reflect.New(f.Type.Elem())
		}
		value = reflect.Indirect(value)
		if below := fieldsOf(value, prefix+name+"."); len(below) > 0 {
			fields = append(fields, below...)
			continue
		}
		field := Field{Key: prefix + name, Kind: "text"}
		switch {
		case value.Kind() == reflect.Bool:
			field.Kind, field.Default = "boolean", fmt.Sprint(value.Bool())
		case value.Kind() == reflect.Map:
			field.Kind = "map"
		case value.Kind() == reflect.Slice:
			field.Kind = "list"
			for _, column := range fieldsOf(reflect.New(value.Type().Elem()).Elem(), field.Key+".") {
				field.Kind, field.Columns = "rows", append(field.Columns, strings.TrimPrefix(column.Key, field.Key+"."))
			}
		case secret.IsKey([]string{name}):
			field.Kind = "secret"
		case !value.IsZero():
			field.Default = spell(value, option)
		}
		fields = append(fields, field)
	}
	return fields
}

// spell writes a value as the configuration would.
func spell(v reflect.Value, option string) string {
	if option == "size" && v.CanInt() {
		return strings.ReplaceAll(quantity.Size(v.Int()), " ", "")
	}
	if d, ok := reflect.TypeAssert[time.Duration](v); ok {
		return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
	}
	return fmt.Sprint(v)
}
