package pki

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/fsutil"
)

// keyBits is the one size that every security policy takes.
const keyBits = 2048

// The gateway's own files, within their folder.
const (
	ownFolder      = "own"
	ownCertificate = "certificate.der"
	ownKey         = "key.pem"
)

// Identity is a certificate with its private key.
type Identity struct {
	*Certificate
	Key  *rsa.PrivateKey
	URI  string // the application that it names, if any
	File string // of the certificate
}

// LoadIdentity reads a certificate and its unencrypted key, each PEM or DER.
func LoadIdentity(certFile, keyFile string) (*Identity, error) {
	cert, err := Load(certFile)
	if err != nil {
		return nil, err
	}
	der, err := readDER(keyFile)
	if err != nil {
		return nil, err
	}
	parsed, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil {
		parsed, err = x509.ParsePKCS1PrivateKey(der)
	}
	key, ok := parsed.(*rsa.PrivateKey)
	if err != nil || !ok {
		return nil, fmt.Errorf("%s holds no unencrypted RSA private key", keyFile)
	}
	if !key.PublicKey.Equal(cert.Key) {
		return nil, fmt.Errorf("%s is not the key of %s", keyFile, certFile)
	}
	identity := &Identity{Certificate: cert, Key: key, File: certFile}
	if full, err := x509.ParseCertificate(cert.DER); err == nil && len(full.URIs) > 0 {
		identity.URI = full.URIs[0].String()
	}
	return identity, nil
}

// Own returns the gateway's identity from dir, and makes it the first time.
// Several processes may call it at once.
func Own(dir, site string) (*Identity, error) {
	folder := filepath.Join(dir, ownFolder)
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		if err := create(folder, site); err != nil {
			return nil, fmt.Errorf("making the gateway's certificate: %w", err)
		}
	}
	identity, err := LoadIdentity(filepath.Join(folder, ownCertificate), filepath.Join(folder, ownKey))
	if err != nil {
		return nil, fmt.Errorf("%w; restore %s, or delete it to have a new certificate made", err, folder)
	}
	return identity, nil
}

// create makes the folder appear with both its files, unless another does first.
func create(folder, site string) error {
	key, err := rsa.GenerateKey(rand.Reader, keyBits)
	if err != nil {
		return err
	}
	cert, err := selfSign(key, site)
	if err != nil {
		return err
	}
	parent := filepath.Dir(folder)
	if err := fsutil.MkdirAll(parent); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(parent, "."+ownFolder)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }() // Nothing reads a draft that is left.
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	if err := errors.Join(
		fsutil.WriteFile(filepath.Join(draft, ownKey), keyPEM, 0o600),
		fsutil.WriteFile(filepath.Join(draft, ownCertificate), cert, 0o644),
		os.Chmod(draft, 0o750),
	); err != nil {
		return err
	}
	if err := os.Rename(draft, folder); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return fsutil.SyncDir(parent)
}

// selfSign makes an application certificate. Its dates are fixed, because the
// gateway's clock may be wrong now and a PLC's at any time. They are the widest
// that the two-digit years and the Unix times of old servers can hold.
func selfSign(key *rsa.PrivateKey, site string) ([]byte, error) {
	host, err := os.Hostname()
	if err != nil || strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r > '~' }) {
		host = "localhost"
	}
	keyID := sha256.Sum256(key.N.Bytes())
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Taglift " + site, Organization: []string{"Taglift"}},
		NotBefore: time.Date(1970, 1, 1, 0, 0, 0, 0, time.UTC),
		NotAfter:  time.Date(2049, 12, 31, 0, 0, 0, 0, time.UTC),
		URIs:      []*url.URL{{Scheme: "urn", Opaque: url.PathEscape(host) + ":taglift:" + url.PathEscape(site)}},
		DNSNames:  []string{host},
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageContentCommitment | x509.KeyUsageKeyEncipherment |
			x509.KeyUsageDataEncipherment | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
		SubjectKeyId:          keyID[:20],
		AuthorityKeyId:        keyID[:20],
	}
	return x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
}
