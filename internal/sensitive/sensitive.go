// Package sensitive tells by a key's name whether its value is a secret, or the
// address to which secrets are sent. So it also holds for connectors that others add.
package sensitive

import (
	"regexp"
	"strings"
)

// Words is a regular expression for what the name of a secret's key holds.
const Words = `password|passwd|passphrase|secret|token|nkey|authorization|api_?key|access_key|private_key|external_id`

var (
	secretKey = regexp.MustCompile(`(?i)` + Words)
	loginURL  = regexp.MustCompile(`(?i)://[^/\s]*@|://\S*[?&][\w-]*(?:` + Words + `|key|sig)=`)
)

// IsSecret reports whether a key's value is a secret.
func IsSecret(key string) bool { return secretKey.MatchString(key) && !strings.HasSuffix(key, "_file") }

// IsAddress reports whether a key's value says which server is meant.
func IsAddress(key string) bool {
	return strings.HasSuffix(key, "url") || strings.HasSuffix(key, "endpoint")
}

// HasLogin reports whether a text holds a URL with a secret in it.
func HasLogin(text string) bool { return loginURL.MatchString(text) }
