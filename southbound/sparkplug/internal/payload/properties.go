package payload

import (
	"fmt"
	"strings"
)

// Limits on what describes a metric.
const (
	maxProperties = 1024
	maxText       = 1024 // bytes of a unit or a description; the rest is cut off
)

func (m *Metric) readMetaData(b []byte) error {
	return eachField(b, func(f field) error {
		if f.key == 8<<3|delimited && len(f.bytes) > 0 {
			m.Description = tidy(string(f.bytes))
		}
		return nil
	})
}

// readProperties takes what it knows from a property set. It enters no other
// value, so sets within sets cost nothing however deep they go.
func (m *Metric) readProperties(b []byte) error {
	keys, values := make([][]byte, 0, 8), make([][]byte, 0, 8)
	err := eachField(b, func(f field) error {
		switch f.key {
		case 1<<3 | delimited:
			keys = append(keys, f.bytes)
		case 2<<3 | delimited:
			values = append(values, f.bytes)
		}
		if max(len(keys), len(values)) > maxProperties {
			return fmt.Errorf("there are more than %d", maxProperties)
		}
		return nil
	})
	if err == nil && len(keys) != len(values) {
		err = fmt.Errorf("there are %d keys for %d values", len(keys), len(values))
	}
	for i := 0; err == nil && i < len(keys); i++ {
		err = m.readProperty(string(keys[i]), values[i])
	}
	if err != nil {
		return fmt.Errorf("properties: %w", err)
	}
	return nil
}

func (m *Metric) readProperty(key string, b []byte) error {
	var value scalar
	var null bool
	err := eachField(b, func(f field) error {
		if s, ok := f.scalar(3); ok {
			value = s
		} else if f.key == 2<<3|varint {
			null = f.bits != 0
		}
		return nil
	})
	is := func(name string) bool { return !null && strings.EqualFold(key, name) }
	switch {
	case is("Quality") && value.isInteger():
		m.Quality, m.HasQuality = uint32(value.bits), true
	case is("engUnit"):
		m.Unit = tidy(value.text)
	case (is("description") || is("documentation")) && m.Description == "":
		m.Description = tidy(value.text)
	}
	return err
}

// tidy makes a device's free text short, valid and safe to keep.
func tidy(text string) string {
	return strings.Clone(strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), maxText)], "\uFFFD")))
}
