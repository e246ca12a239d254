package https

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/fsutil"
)

const (
	ownFile = "https.pem"
	// ownHead starts that file. Readers of PEM skip it.
	ownHead = "version: 1\n"
)

// Certificates gives a server the certificate that its configuration asks for.
type Certificates struct {
	Log *slog.Logger

	mu      sync.Mutex
	source  string // what current was made from
	current *tls.Certificate
}

// Get returns the given certificate, or else a self-made one that is kept in dir.
// It reads either again when its files change.
func (c *Certificates) Get(web config.Web, dir string) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ownPath := filepath.Join(dir, ownFile)
	source := fmt.Sprint(web.Hosts, web.Cert, web.Key)
	for _, path := range []string{web.Cert, web.Key, ownPath} {
		if content, err := os.ReadFile(path); err == nil { // A renewed key may have the old one's time and size.
			source += fmt.Sprint(sha256.Sum256(content))
		}
	}
	if source == c.source {
		return c.current, nil
	}
	if web.Cert != "" {
		if given, err := tls.LoadX509KeyPair(web.Cert, web.Key); err == nil {
			c.current = &given
		} else {
			c.Log.Error("cannot read web.cert and web.key; using the certificate from before, or a self-made one", "error", err)
		}
	}
	if web.Cert == "" || c.current == nil {
		own, err := c.own(web, ownPath)
		if err != nil {
			return nil, err
		}
		c.current = &own
	}
	c.source = source
	return c.current, nil
}

// own keeps a certificate for as long as it has the names in web.hosts, as a new
// one makes every browser warn again.
func (c *Certificates) own(web config.Web, path string) (tls.Certificate, error) {
	kept, err := tls.LoadX509KeyPair(path, path)
	if err == nil && !slices.ContainsFunc(web.Hosts, func(host string) bool { return kept.Leaf.VerifyHostname(host) != nil }) {
		return kept, nil
	}
	data, err := selfMade(slices.Concat(Names(web), []string{"127.0.0.1", "::1"}, Addresses(web.Listen)))
	if err != nil {
		return kept, err
	}
	if err := fsutil.WriteFile(path, data, 0o600); err != nil {
		c.Log.Warn("cannot save the self-made certificate, so the next start makes another", "error", err)
	}
	return tls.X509KeyPair(data, data)
}

// selfMade returns a certificate and its key. Its dates hold whatever the clock says.
func selfMade(hosts []string) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Taglift gateway " + rand.Text()[:8]},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	slices.Sort(hosts)
	for _, host := range slices.Compact(hosts) {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if !strings.ContainsFunc(host, func(r rune) bool { return r > '~' }) {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return slices.Concat([]byte(ownHead),
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})), err
}

// Fingerprint returns a certificate's SHA-256, as browsers show it.
func Fingerprint(c *tls.Certificate) string {
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(c.Certificate[0])), " ", ":")
}
