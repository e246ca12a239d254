package jsonld

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"
)

// appendCanonical appends JSON in the form of RFC 8785, which is the lexical
// form of an rdf:JSON literal.
func appendCanonical(b []byte, value any) (_ []byte, err error) {
	switch v := value.(type) {
	case string:
		return appendCanonicalString(b, v), nil
	case json.Number:
		f, err := v.Float64()
		if err != nil {
			return b, fmt.Errorf("the number %.60s is out of range", v)
		}
		if value = f; f == 0 {
			value = 0 // without a sign
		}
	case []any:
		b = append(b, '[')
		for i := 0; i < len(v) && err == nil; i++ {
			b, err = appendCanonical(append(b, ","[:min(i, 1)]...), v[i])
		}
		return append(b, ']'), err
	case object:
		keys := slices.SortedFunc(maps.Keys(v), func(x, y string) int {
			return slices.Compare(utf16.Encode([]rune(x)), utf16.Encode([]rune(y)))
		})
		b = append(b, '{')
		for i := 0; i < len(keys) && err == nil; i++ {
			b = appendCanonicalString(append(b, ","[:min(i, 1)]...), keys[i])
			b, err = appendCanonical(append(b, ':'), v[keys[i]])
		}
		return append(b, '}'), err
	}
	text, err := json.Marshal(value)
	return append(b, text...), err
}

func appendCanonicalString(b []byte, s string) []byte {
	b = append(b, '"')
	for _, c := range []byte(s) {
		if i := strings.IndexByte("\"\\\b\t\n\f\r", c); i >= 0 {
			b = append(b, '\\', `"\btnfr`[i])
		} else if c < ' ' {
			b = fmt.Appendf(b, `\u%04x`, c)
		} else {
			b = append(b, c)
		}
	}
	return append(b, '"')
}
