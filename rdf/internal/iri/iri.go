// Package iri checks IRIs (RFC 3987) and resolves references (RFC 3986).
package iri

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"unicode/utf8"
)

// parts are the components of a reference. Each keeps its delimiter, so that
// an empty component differs from a missing one, and joining them is enough.
type parts struct{ scheme, authority, path, query, fragment string }

func split(s string) parts {
	var p parts
	n := schemeLen(s)
	p.scheme, s = s[:n], s[n:]
	s, p.fragment = cutBefore(s, '#')
	s, p.query = cutBefore(s, '?')
	if rest, ok := strings.CutPrefix(s, "//"); ok {
		host, _ := cutBefore(rest, '/')
		p.authority, s = s[:2+len(host)], s[2+len(host):]
	}
	p.path = s
	return p
}

func cutBefore(s string, c byte) (before, from string) {
	if i := strings.IndexByte(s, c); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

// schemeLen returns the length of the scheme with its colon, or 0.
func schemeLen(s string) int {
	for i := range len(s) {
		switch c := s[i]; {
		case isLetter(c):
		case i > 0 && c == ':':
			return i + 1
		case i == 0 || !isDigit(c) && c != '+' && c != '-' && c != '.':
			return 0
		}
	}
	return 0
}

// IsAbsolute reports whether s starts with a scheme.
func IsAbsolute(s string) bool { return schemeLen(s) > 0 }

// Validate says why s is not an IRI, or returns nil.
func Validate(s string) error {
	p := split(s)
	if p.scheme == "" {
		return errors.New("it must start with a scheme, such as https://")
	}
	if !utf8.ValidString(s) {
		return errors.New("it is not valid UTF-8")
	}
	if err := validateAuthority(strings.TrimPrefix(p.authority, "//")); err != nil {
		return err
	}
	if err := validateText(p.path, ":@/", false); err != nil {
		return err
	}
	if err := validateText(p.query, ":@/?", true); err != nil {
		return err
	}
	return validateText(strings.TrimPrefix(p.fragment, "#"), ":@/?", false)
}

func validateAuthority(s string) error {
	if i := strings.LastIndexByte(s, '@'); i >= 0 {
		if err := validateText(s[:i], ":", false); err != nil {
			return err
		}
		s = s[i+1:]
	}
	if i := strings.LastIndexByte(s, ':'); i > strings.LastIndexByte(s, ']') {
		if strings.Trim(s[i+1:], "0123456789") != "" {
			return errors.New("its port is not a number")
		}
		s = s[:i]
	}
	if !strings.HasPrefix(s, "[") || !strings.HasSuffix(s, "]") {
		return validateText(s, "", false)
	}
	if addr, err := netip.ParseAddr(s[1 : len(s)-1]); err != nil || !addr.Is6() || addr.Zone() != "" {
		return errors.New("its host is in brackets but is not an IPv6 address")
	}
	return nil
}

// validateText checks a component that, beyond what every component may hold,
// allows the characters in extra, and perhaps those for private use.
func validateText(s, extra string, private bool) error {
	for i, r := range s {
		switch {
		case r == '%':
			if len(s) < i+3 || !isHex(s[i+1]) || !isHex(s[i+2]) {
				return errors.New("% needs two hexadecimal digits after it; write % itself as %25")
			}
		case r < utf8.RuneSelf && (isLetter(byte(r)) || isDigit(byte(r))):
		case strings.ContainsRune("-._~!$&'()*+,;=", r), strings.ContainsRune(extra, r):
		case isUCS(r), private && isPrivate(r):
		default:
			escaped := strings.ReplaceAll(fmt.Sprintf(" % X", string(r)), " ", "%")
			return fmt.Errorf("%q must be written as %s", r, escaped)
		}
	}
	return nil
}

func isUCS(r rune) bool {
	return 0xA0 <= r && r <= 0xD7FF || 0xF900 <= r && r <= 0xFDCF || 0xFDF0 <= r && r <= 0xFFEF ||
		(0x10000 <= r && r < 0xE0000 || 0xE1000 <= r && r < 0xF0000) && r&0xFFFF <= 0xFFFD
}

func isPrivate(r rune) bool { return 0xE000 <= r && r <= 0xF8FF || r >= 0xF0000 && r&0xFFFF <= 0xFFFD }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isHex(c byte) bool    { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
