package api

import (
	"encoding"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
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
	}
	v, query := reflect.ValueOf(into).Elem(), r.URL.Query()
	for _, field := range reflect.VisibleFields(v.Type()) {
		name, texts := field.Tag.Get("query"), query[field.Tag.Get("query")]
		if inPath := field.Tag.Get("path"); inPath != "" {
			name, texts = inPath, []string{r.PathValue(inPath)}
		}
		for _, text := range texts {
			if name != "" && text != "" && !parse(v.FieldByIndex(field.Index), text) {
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
