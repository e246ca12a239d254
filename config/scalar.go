package config

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/quantity"
)

func (s *Section) decodeScalar(v reflect.Value, option string) {
	text, err := s.expand()
	if err != nil {
		s.fail("%v", err)
		return
	}
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := u.UnmarshalText([]byte(text)); err != nil {
			s.fail("%v", err)
		}
	} else if err := setScalar(v, text, option); err != nil {
		s.fail("%q %v", s.node.text, err)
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
		if err != nil {
			return err
		}
		v.SetInt(int64(d))
	case option == "size":
		n, err := quantity.ParseSize(text)
		if err != nil {
			return err
		}
		if v.OverflowInt(n) {
			return errors.New("is too large")
		}
		v.SetInt(n)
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
