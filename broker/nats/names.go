package nats

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/taglift/taglift/broker"
)

// MaxSubject leaves room in the server's protocol line of 4096 bytes. A longer
// line would end the connection.
const MaxSubject = 3072

// CheckSubject says why the server would take no such subject, or returns nil.
func CheckSubject(text string, wildcards bool) error {
	if len(text) > MaxSubject {
		return fmt.Errorf("is longer than %d bytes", MaxSubject)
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

// CheckStream reports what is wrong with the name and the domain under the key `jetstream`.
func CheckStream(name, domain string, report broker.Options) {
	invalid := func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsPrint(r) || strings.ContainsRune(`.*>/\`, r)
	}
	if name == "" || len(name) > 255 || strings.ContainsFunc(name, invalid) {
		report.Errorf("jetstream", `needs a name of 1 to 255 bytes, without spaces or any of . * > / \`)
	}
	if strings.ContainsFunc(domain, invalid) {
		report.Errorf("jetstream.domain", `cannot hold spaces or any of . * > / \`)
	}
}
