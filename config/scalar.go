package config

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/internal/textfile"
)

func (s *Section) decodeScalar(v reflect.Value, option string) {
	text, err := s.expand(s.node.text)
	if err != nil {
		s.fail("%v", err)
		return
	}
	s.node.expanded = text
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := u.UnmarshalText([]byte(text)); err != nil {
			s.fail("%v", err)
		}
	} else if err := setScalar(v, text, option); err != nil {
		s.fail("%q %v", s.node.text, err) // The source text, as the expanded one may be a secret.
	}
}

func setScalar(v reflect.Value, text, option string) error {
	if v.Kind() == reflect.String {
		v.SetString(text)
		return nil
	}
	text = strings.TrimSpace(text)
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		d, err := quantity.ParseDuration(text)
		v.SetInt(int64(d))
		return err
	case option == "size":
		n, err := quantity.ParseSize(text)
		if err == nil && v.OverflowInt(n) {
			return errors.New("is too large")
		}
		v.SetInt(n)
		return err
	case v.Kind() == reflect.Bool:
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			v.SetBool(true)
		case "false", "no", "off":
			v.SetBool(false)
		default:
			return errors.New("is neither true nor false")
		}
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		if err != nil {
			return errors.New("is not a whole number, or is too large")
		}
		v.SetInt(n)
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, v.Type().Bits())
		if err != nil {
			return fmt.Errorf("is not a whole number from 0 to %d", uint64(math.MaxUint64)>>(64-v.Type().Bits()))
		}
		v.SetUint(n)
	default:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return errors.New("is not a number")
		}
		v.SetFloat(f)
	}
	return nil
}

var reference = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}`)

// expand replaces ${NAME} and ${file:PATH}, once. "$${" is a literal "${".
func (s *Section) expand(text string) (string, error) {
	var first error
	text = reference.ReplaceAllStringFunc(text, func(ref string) string {
		if ref == "$${" {
			return "${"
		}
		value, err := s.lookUp(ref[2 : len(ref)-1])
		if first == nil {
			first = err
		}
		return value
	})
	return text, first
}

func (s *Section) lookUp(name string) (string, error) {
	if path, ok := strings.CutPrefix(name, "file:"); ok {
		text, err := textfile.Read(s.Path(path), maxFileSize)
		if err != nil {
			return "", fmt.Errorf("cannot read %s: %w", s.Path(path), err)
		}
		return strings.TrimRight(text, "\n"), nil
	}
	value, ok := os.LookupEnv(name)
	if !ok {
		return "", fmt.Errorf("the environment variable %s is not set", name)
	}
	return value, nil
}
