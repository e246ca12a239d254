package ddl

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
)

const propertyNames = "DATASOURCE TYPE FORMAT SCHEMAID DELIMITER KEY STRICT_VALIDATION TIMESTAMP TIMESTAMP_FORMAT " +
	"CONF_KEY EXTRA SHARED VERSION TEMP BUFFER_FULL_POLICY"

// usualName goes by neither case nor underscores, so StrictValidation is STRICT_VALIDATION.
func usualName(given string) (string, bool) {
	for name := range strings.FieldsSeq(propertyNames) {
		if strings.EqualFold(strings.ReplaceAll(name, "_", ""), strings.ReplaceAll(given, "_", "")) {
			return name, true
		}
	}
	return "", false
}

// Get returns a property's value, or "".
func (s *Statement) Get(name string) string { return s.Properties[name].Value }

// Is reports whether a property has a value, in any case.
func (s *Statement) Is(name, value string) bool { return strings.EqualFold(s.Get(name), value) }

// Temporary reports whether the stream is kept in memory only.
func (s *Statement) Temporary() bool { return s.Is("TEMP", "true") }

// Type returns the type of the stream's source.
func (s *Statement) Type() string {
	if s.Get("TYPE") == "" {
		return "mqtt"
	}
	return strings.ToLower(s.Get("TYPE"))
}

// check finds what is wrong with a definition whatever the configuration.
func (s *Statement) check(with Position) error {
	for name := range strings.FieldsSeq(propertyNames) {
		if p, given := s.Properties[name]; given {
			if err := s.checkProperty(name, p); err != nil {
				return err
			}
		}
	}
	switch {
	case s.Get("DATASOURCE") == "":
		return with.Errorf(`DATASOURCE is required: the topic or path to read, as in DATASOURCE="plant/oven"`)
	case s.Is("FORMAT", "protobuf") && s.Get("SCHEMAID") == "":
		return s.Properties["FORMAT"].At.Errorf(`FORMAT="protobuf" needs a SCHEMAID, such as "pump.Reading" for the message Reading in pump.proto`)
	}
	return nil
}

func (s *Statement) checkProperty(name string, p Property) error {
	if p.Value == "" {
		return p.At.Errorf("%s is empty", name)
	}
	var err error
	switch name {
	case "STRICT_VALIDATION", "SHARED", "TEMP":
		if _, err := parseBool(p.Value); err != nil {
			return p.At.Errorf(`%s must be "true" or "false"`, name)
		}
	case "BUFFER_FULL_POLICY":
		if !s.Is(name, "block") && !s.Is(name, "dropOldest") {
			return p.At.Errorf(`%s must be "block" or "dropOldest"`, name)
		}
	case "SCHEMAID":
		if file, message, _ := strings.Cut(p.Value, "."); file == "" || message == "" {
			return p.At.Errorf(`SCHEMAID is a schema and a message, such as "pump.Reading" for Reading in pump.proto`)
		} else if !s.Is("FORMAT", "protobuf") {
			return p.At.Errorf(`SCHEMAID needs FORMAT="protobuf"`)
		}
	case "DELIMITER":
		if !s.Is("FORMAT", "delimited") {
			return p.At.Errorf(`DELIMITER needs FORMAT="delimited"`)
		}
	case "KEY", "TIMESTAMP":
		if s.Columns != nil && Find(s.Columns, p.Value) == nil {
			return p.At.Errorf("%s: there is no column %q%s", name, p.Value, suggest.Hint(p.Value, Names(s.Columns)))
		}
	case "TIMESTAMP_FORMAT":
		_, err = Layout(p.Value)
	case "EXTRA":
		_, err = s.Extra()
	}
	if err != nil {
		return p.At.Errorf("%s: %v", name, err)
	}
	return nil
}

// Extra returns the keys of EXTRA, as maps, lists, json.Number, strings, Booleans and nil.
func (s *Statement) Extra() (keys map[string]any, err error) {
	if s.Get("EXTRA") == "" {
		return nil, nil
	}
	decoder := json.NewDecoder(strings.NewReader(s.Get("EXTRA")))
	decoder.UseNumber()
	err = decoder.Decode(&keys)
	if _, after := decoder.Token(); err != nil || keys == nil || !errors.Is(after, io.EOF) {
		return nil, errors.New(`must be one JSON object, as in EXTRA='{"qos": 0}'`)
	}
	if depthOf(keys) > maxDepth {
		return nil, errors.New("is nested too deep")
	}
	return keys, nil
}

func depthOf(value any) (deepest int) {
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			deepest = max(deepest, depthOf(item))
		}
	case []any:
		for _, item := range value {
			deepest = max(deepest, depthOf(item))
		}
	}
	return deepest + 1
}
