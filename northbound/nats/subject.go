package nats

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/taglift/taglift/northbound"
)

// maxSubject leaves room in the server's protocol line of 4096 bytes. A longer
// line would end the connection.
const maxSubject = 3072

// subject is the template for a sink's subjects.
type subject struct {
	*northbound.Key
	site string
}

// parseSubject returns nil if it has reported an error.
func parseSubject(text, site string, report northbound.Options) *subject {
	if text == "" {
		report.Errorf("subject", "is required, such as rdf.{site}.{stream}")
		return nil
	}
	key, err := northbound.ParseKey(text, site, ".*>$")
	if err == nil {
		err = checkSubject(key.Fill(func(string) string { return "x" }), false)
	}
	if err != nil {
		report.Errorf("subject", "%v", err)
		return nil
	}
	return &subject{key, site}
}

func checkSubject(text string, wildcards bool) error {
	if len(text) > maxSubject {
		return fmt.Errorf("is longer than %d bytes", maxSubject)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return errors.New("cannot hold spaces or control characters")
	}
	tokens := strings.Split(text, ".")
	for i, token := range tokens {
		switch {
		case token == "":
			return errors.New("cannot start or end with a dot, or have two in a row")
		case !wildcards && (token == "*" || token == ">"):
			return errors.New("cannot hold a wildcard")
		case token == ">" && i < len(tokens)-1:
			return errors.New("can have > only at its end")
		}
	}
	return nil
}

// pattern returns a filter for the subjects that the template gives, where only
// the variables in known have a fixed value.
func (s *subject) pattern(known map[string]string) []string {
	const unknown = "\x00"
	tokens := strings.Split(s.Fill(func(variable string) string {
		if value, ok := known[variable]; ok {
			return s.Escape(value)
		}
		return unknown
	}), ".")
	for i, token := range tokens {
		if strings.Contains(token, unknown) {
			tokens[i] = "*"
		}
	}
	return tokens
}

// forStream matches what this site sends from one of its streams.
func (s *subject) forStream(name string) string {
	return strings.Join(s.pattern(map[string]string{"site": s.site, "stream": name}), ".")
}

// forAllSites matches what any site with this template sends. A site in the
// first token stays, as the server refuses a stream that would catch its own API.
func (s *subject) forAllSites() string {
	tokens := s.pattern(nil)
	tokens[0] = s.pattern(map[string]string{"site": s.site})[0]
	return strings.Join(tokens, ".")
}

// matches reports whether a filter covers a subject.
func matches(filter, subject string) bool {
	want, have := strings.Split(filter, "."), strings.Split(subject, ".")
	for i, token := range want {
		if i == len(have) || token != have[i] && token != "*" {
			return i < len(have) && token == ">"
		}
	}
	return len(want) == len(have)
}
