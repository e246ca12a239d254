package folder

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/secret"
)

const literalSecret = `this is a secret, which must not be in Git or in a release; write "${NAME}" or "${file:PATH}" for it`

// natsSeed is looked for only in files of up to maxSeedFile, as a tag table would take long.
var natsSeed = regexp.MustCompile(`\bS[UAO][A-Z2-7]{56}\b`)

const maxSeedFile = 64 << 10

// schemeAndReference matches a header's value such as "Bearer ${TOKEN}".
var schemeAndReference = regexp.MustCompile(`^[A-Za-z]+ \$\{[^}]*\}$`)

// literalSecrets returns the keys of a configuration whose secrets are written out.
func literalSecrets(tree any) (keys []string) {
	hidden := secret.Hide(tree)
	secret.Walk(tree, func(at []string, text string) {
		if secret.At(hidden, at...) != text && !isPlainHeader(at, text) {
			keys = append(keys, strings.Join(at, "."))
		}
	})
	return keys
}

// isPlainHeader holds for the few HTTP headers that cannot be a key to an API.
func isPlainHeader(at []string, text string) bool {
	harmless := slices.Contains([]string{"accept", "content-type", "user-agent"}, strings.ToLower(at[len(at)-1]))
	return slices.Contains(at, "headers") && (harmless || schemeAndReference.MatchString(text))
}

// secretFiles returns the files that a configuration reads secrets from, each with its key.
func secretFiles(tree any) map[string]string {
	files := map[string]string{}
	secret.Walk(tree, func(at []string, text string) {
		for _, ref := range secret.References(text) {
			if name, ok := strings.CutPrefix(ref, "file:"); ok && (secret.IsKey(at) || strings.Contains(text, "${"+ref+"}@")) {
				files[path.Clean(name)] = strings.Join(at, ".")
			}
		}
	})
	return files
}

// secretIn says what kind of secret a file holds, or returns "".
func secretIn(name string, data []byte) string {
	switch ext := strings.ToLower(path.Ext(name)); {
	case ext == ".p12" || ext == ".pfx", bytes.Contains(data, []byte("PRIVATE KEY-----")), isDER(data) && isDERKey(data),
		len(data) <= maxSeedFile && natsSeed.Match(data):
		return "this file holds a private key"
	case ext == ".sql" && secret.HideStatements(string(data)) != string(data):
		return "a statement or a comment in this file holds a password or a token"
	}
	return ""
}

// isDER reports whether data is one ASN.1 sequence, as a binary certificate or key is.
func isDER(data []byte) bool {
	var value asn1.RawValue
	rest, err := asn1.Unmarshal(data, &value)
	return err == nil && len(rest) == 0 && value.Tag == asn1.TagSequence
}

func isDERKey(data []byte) bool {
	_, pkcs8 := x509.ParsePKCS8PrivateKey(data)
	_, pkcs1 := x509.ParsePKCS1PrivateKey(data)
	_, ec := x509.ParseECPrivateKey(data)
	return pkcs8 == nil || pkcs1 == nil || ec == nil
}
