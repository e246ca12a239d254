package api

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
)

// maxBody bounds a JSON body. It is enough for a paste of 100,000 rows.
const maxBody = 32 << 20

// decode fills a struct from a request's JSON body, if it has one, and then the
// fields tagged `path` or `query` from its URL.
func decode(r *Request, into any) error {
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		d := json.NewDecoder(http.MaxBytesReader(r.Reply, r.Body, maxBody))
		d.DisallowUnknownFields()
		d.UseNumber()
		if err := d.Decode(into); err != nil && !errors.Is(err, io.EOF) {
			if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
				return Errorf(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d MiB", maxBody>>20)
			}
			return Errorf(http.StatusBadRequest, "the body cannot be read: %v", err)
		}
	} else if r.ContentLength != 0 && len(bodyFields(reflect.TypeOf(into).Elem())) > 0 {
		// To go on without the body would be to act on empty values.
		return Errorf(http.StatusUnsupportedMediaType, "send the body as JSON, with Content-Type: application/json")
	}
	v, query := reflect.ValueOf(into).Elem(), r.URL.Query()
	for _, f := range reflect.VisibleFields(v.Type()) {
		name, texts := f.Tag.Get("query"), query[f.Tag.Get("query")]
		if inPath := f.Tag.Get("path"); inPath != "" {
			name, texts = inPath, []string{r.PathValue(inPath)}
		}
		for _, text := range texts {
			if name != "" && text != "" && !parse(v.FieldByIndex(f.Index), text) {
				return Errorf(http.StatusBadRequest, "%s: %q is not a valid value", name, text)
			}
		}
	}
	return nil
}

// parse sets a parameter, or adds to it if it is a slice.
func parse(v reflect.Value, text string) bool {
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return u.UnmarshalText([]byte(text)) == nil
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
		return true
	case reflect.Slice:
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		return parse(v.Index(v.Len()-1), text)
	}
	return json.Unmarshal([]byte(text), v.Addr().Interface()) == nil
}

// field is a member of a struct's JSON.
type field struct {
	name     string
	typ      reflect.Type
	optional bool // it may be left out
	quoted   bool
}

// bodyFields returns the members that encoding/json gives a struct, without those
// that come from the URL.
func bodyFields(t reflect.Type) (fields []field) {
	var promoted []field
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case tag == "-", tag == "" && f.Tag.Get("path")+f.Tag.Get("query") != "":
		case f.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			for _, p := range bodyFields(inner) {
				p.optional = p.optional || inner != f.Type
				promoted = append(promoted, p)
			}
		case f.IsExported():
			fields = append(fields, field{cmp.Or(name, f.Name), f.Type, strings.Contains(options, "omit"), strings.Contains(options, "string")})
		}
	}
	for _, p := range promoted {
		if !slices.ContainsFunc(fields, func(f field) bool { return f.name == p.name }) {
			fields = append(fields, p)
		}
	}
	return fields
}
