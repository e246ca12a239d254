package nats

import (
	"strings"

	brokernats "github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/northbound"
)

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
		err = brokernats.CheckSubject(key.Fill(func(string) string { return "x" }), false)
	}
	if err != nil {
		report.Errorf("subject", "%v", err)
		return nil
	}
	return &subject{key, site}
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

// forAnyStream matches all that this site sends.
func (s *subject) forAnyStream() string {
	return strings.Join(s.pattern(map[string]string{"site": s.site}), ".")
}

// mayMatch reports whether a filter covers any subject that this site may send.
func (s *subject) mayMatch(filter string) bool { return matches(filter, s.forAnyStream()) }

// forAllSites matches what any site with this template sends. A site in the
// first token stays, as the server refuses a stream that would catch its own API.
func (s *subject) forAllSites() string {
	tokens := s.pattern(nil)
	tokens[0] = s.pattern(map[string]string{"site": s.site})[0]
	return strings.Join(tokens, ".")
}

// matches reports whether a filter covers a subject, in which "*" is any token.
func matches(filter, subject string) bool {
	want, have := strings.Split(filter, "."), strings.Split(subject, ".")
	for i, token := range want {
		if i == len(have) || token == ">" || token != have[i] && token != "*" && have[i] != "*" {
			return i < len(have) && token == ">"
		}
	}
	return len(want) == len(have)
}
