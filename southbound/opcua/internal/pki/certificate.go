// Package pki keeps the gateway's OPC UA application certificate, and the lists
// of the servers' certificates that its user has approved.
package pki

import (
	"bytes"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"time"
)

// maxCertificate bounds a certificate, in bytes.
const maxCertificate = 32 << 10

// Certificate is an X.509 certificate with an RSA key.
type Certificate struct {
	DER                 []byte
	Key                 *rsa.PublicKey
	Subject             string
	NotBefore, NotAfter time.Time
}

// Parse reads the first certificate of a chain in DER form.
//
// It reads only what it needs. crypto/x509 refuses the negative serial numbers
// and odd extensions that devices make, and trust here rests on the exact bytes.
func Parse(chain []byte) (*Certificate, error) {
	var c struct {
		Raw    asn1.RawContent
		Signed struct {
			Version                   int `asn1:"optional,explicit,default:0,tag:0"`
			Serial, Algorithm, Issuer asn1.RawValue
			Validity                  struct{ NotBefore, NotAfter time.Time }
			Subject                   pkix.RDNSequence
			Key                       asn1.RawValue
		}
	}
	if _, err := asn1.Unmarshal(chain, &c); err != nil {
		return nil, errors.New("it is not an X.509 certificate")
	}
	if len(c.Raw) > maxCertificate {
		return nil, fmt.Errorf("it is larger than %d KiB", maxCertificate>>10)
	}
	key, _ := x509.ParsePKIXPublicKey(c.Signed.Key.FullBytes) // A key that cannot be read is not RSA either.
	rsaKey, ok := key.(*rsa.PublicKey)
	if !ok {
		return nil, errors.New("its key is not an RSA key")
	}
	return &Certificate{
		DER: bytes.Clone(c.Raw), Key: rsaKey, Subject: c.Signed.Subject.String(),
		NotBefore: c.Signed.Validity.NotBefore, NotAfter: c.Signed.Validity.NotAfter,
	}, nil
}

// Fingerprint returns the certificate's SHA-256 in lower-case hexadecimal.
func (c *Certificate) Fingerprint() string {
	sum := sha256.Sum256(c.DER)
	return hex.EncodeToString(sum[:])
}

// Load reads a certificate from a PEM or DER file.
func Load(path string) (*Certificate, error) {
	der, err := readDER(path)
	if err != nil {
		return nil, err
	}
	c, err := Parse(der)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// readDER returns a file's first PEM block, or else all of it.
func readDER(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if block, _ := pem.Decode(data); block != nil {
		return block.Bytes, nil
	}
	return data, err
}
