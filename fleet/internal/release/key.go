package release

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"strings"
)

const keyPrefix = "ed25519:"

// PublicKey is what a box checks releases with.
type PublicKey [ed25519.PublicKeySize]byte

// Public returns the key that checks a signing key's releases.
func Public(key ed25519.PrivateKey) PublicKey { return PublicKey(key.Public().(ed25519.PublicKey)) }

func (k PublicKey) String() string { return keyPrefix + base64.RawURLEncoding.EncodeToString(k[:]) }

// UnmarshalText reads what String writes.
func (k *PublicKey) UnmarshalText(text []byte) error {
	encoded, ok := strings.CutPrefix(strings.TrimSpace(string(text)), keyPrefix)
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ok || err != nil || len(data) != len(k) {
		return errors.New("is not a public key as `gateway fleet key` prints it: ed25519: and 43 characters")
	}
	*k = PublicKey(data)
	return nil
}

// NewKey returns a new signing key, as PKCS #8 in PEM.
func NewKey() []byte {
	_, key, _ := ed25519.GenerateKey(nil)      // The system's randomness never fails.
	der, _ := x509.MarshalPKCS8PrivateKey(key) // It knows this type.
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

// ParseKey reads what NewKey writes.
func ParseKey(text []byte) (ed25519.PrivateKey, error) {
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes) // The error below says more.
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, errors.New("this is not an Ed25519 private key in PEM form")
}
