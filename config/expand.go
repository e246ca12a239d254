package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/taglift/taglift/internal/textfile"
)

var reference = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}`)

// secret is what a reference stood for. Any of them may be a password.
type secret struct{ reference, value string }

// minSecret is the least length at which a secret is looked for within other
// text. A shorter one would be found in ordinary words and numbers.
const minSecret = 4

// expand replaces ${NAME}, ${file:PATH} and ${credential:NAME} in a scalar, once.
// "$${" is a literal "${".
func (s *Section) expand() (string, error) {
	var first error
	n := s.node
	n.secrets = nil
	n.expanded = reference.ReplaceAllStringFunc(n.text, func(ref string) string {
		if ref == "$${" {
			return "${"
		}
		value, err := s.lookUp(ref[2 : len(ref)-1])
		if first == nil {
			first = err
		}
		n.secrets = append(n.secrets, secret{ref, value})
		return value
	})
	return n.expanded, first
}

func (s *Section) lookUp(name string) (string, error) {
	if path, ok := strings.CutPrefix(name, "file:"); ok {
		return readSecret(s.Path(path))
	}
	if id, ok := strings.CutPrefix(name, "credential:"); ok {
		return readCredential(id)
	}
	value, ok := os.LookupEnv(name)
	if !ok {
		return "", fmt.Errorf("the environment variable %s is not set", name)
	}
	return value, nil
}

func readSecret(path string) (string, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", path, err)
	}
	return strings.TrimRight(text, "\n"), nil
}

// serviceCredentials is where systemd keeps the running service's credentials, and
// so where a command that is run beside it finds them.
const serviceCredentials = "/run/credentials/taglift.service"

func readCredential(id string) (string, error) {
	if !filepath.IsLocal(id) || strings.Contains(id, "/") {
		return "", fmt.Errorf("%q is not the name of a systemd credential", id)
	}
	path := filepath.Join(cmp.Or(os.Getenv("CREDENTIALS_DIRECTORY"), serviceCredentials), id)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no credential %s in %s; add LoadCredential=%[1]s:FILE to the service, and restart it", id, filepath.Dir(path))
	}
	return readSecret(path)
}

// File returns the path that a key of a decoded section gives, or "".
func (s *Section) File(key string) string { return s.Path(s.Text(key)) }

// redact puts references back in place of their values, in a text about a node.
// So whoever checks a value may quote it in an error.
func (n *node) redact(text string) string {
	return strings.NewReplacer(n.redactions(nil)...).Replace(text)
}

func (n *node) redactions(pairs []string) []string {
	if n.secrets != nil && n.expanded != "" {
		pairs = append(pairs, strconv.Quote(n.expanded), strconv.Quote(n.text))
	}
	for _, s := range n.secrets {
		if value := strings.TrimSpace(s.value); len(value) >= minSecret {
			quoted := strconv.Quote(value)
			pairs = append(pairs, value, s.reference, quoted[1:len(quoted)-1], s.reference)
		}
	}
	for _, child := range n.children {
		pairs = child.redactions(pairs)
	}
	return pairs
}
