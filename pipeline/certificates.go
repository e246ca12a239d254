package pipeline

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/southbound"
)

const (
	// expiryNotice is how long before its end a certificate is a problem.
	expiryNotice = 30 * 24 * time.Hour
	// certificatesFresh is how long the files are taken to be unchanged.
	certificatesFresh = 30 * time.Second
)

// Certificate says when a part of the gateway will stop connecting.
type Certificate struct {
	// Kind is "source", "sink", "fleet" or "web", and Name says which.
	Kind string `json:"kind"`
	Name string `json:"name,omitempty"`
	// Role is "own", or "trusted" for the last to expire of the authorities or
	// servers that the part trusts.
	Role    string    `json:"role"`
	Subject string    `json:"subject"`
	Expires time.Time `json:"expires"`

	signature string // tells a renewed one from the old
}

// problem has no cause while there is time.
func (c Certificate) problem(now time.Time) Problem {
	verb, whose := "expires", "its"
	if left := c.Expires.Sub(now); left > expiryNotice {
		return Problem{}
	} else if left < 0 {
		verb = "expired"
	}
	if c.Name == "" {
		whose = "the web server's"
	}
	cause := fmt.Sprintf("%s %s certificate %q %s on %s", whose, c.Role, c.Subject, verb, c.Expires.UTC().Format(time.DateOnly))
	return Problem{c.Kind, c.Name, cause, "replace it with a newer one, and reload"}
}

// certificates keeps Status from reading files each time.
type certificates struct {
	mu    sync.Mutex
	plan  *Plan
	read  time.Time
	found []Certificate
}

func (c *certificates) list(plan *Plan) []Certificate {
	c.mu.Lock()
	defer c.mu.Unlock()
	if plan != c.plan || time.Since(c.read) > certificatesFresh {
		c.plan, c.read, c.found = plan, time.Now(), certificatesOf(plan)
	}
	return slices.Clone(c.found)
}

// certificatesOf passes over what cannot be read, which the connectors report.
func certificatesOf(plan *Plan) (all []Certificate) {
	add := func(kind, name string, found []Certificate) { all = append(all, decisive(kind, name, found)...) }
	for _, name := range sortedKeys(plan.sources) {
		found := slices.Clone(plan.sources[name].certificates)
		if truster, ok := plan.sources[name].source.(southbound.Truster); ok {
			listed, _ := truster.Certificates()
			for _, c := range listed {
				if c.State != "pending" {
					found = append(found, Certificate{Role: c.State, Subject: c.Subject, Expires: c.Expires})
				}
			}
		}
		add("source", name, found)
	}
	for _, name := range sortedKeys(plan.sinks) {
		add("sink", name, slices.Clone(plan.sinks[name].certificates))
	}
	add("web", "", tlsCertificates(plan.Config.Rest, "web"))
	return all
}

// decisive returns, of a part's certificates, the last to expire in each role.
func decisive(kind, name string, found []Certificate) []Certificate {
	slices.SortFunc(found, func(a, b Certificate) int { return cmp.Or(cmp.Compare(a.Role, b.Role), b.Expires.Compare(a.Expires)) })
	found = slices.CompactFunc(found, func(a, b Certificate) bool { return a.Role == b.Role })
	for i := range found {
		found[i].Kind, found[i].Name = kind, name
	}
	return found
}

// tlsCertificates reads the files under a key that has the form of broker.TLS.
func tlsCertificates(options *config.Section, key string) []Certificate {
	found := readCertificates(options.File(key+".ca"), "trusted")
	if chain := readCertificates(options.File(key+".cert"), "own"); len(chain) > 0 {
		found = append(found, slices.MinFunc(chain, func(a, b Certificate) int { return a.Expires.Compare(b.Expires) }))
	}
	return found
}

func readCertificates(path, role string) (found []Certificate) {
	text, _ := os.ReadFile(path)
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil {
			found = append(found, Certificate{Role: role, Subject: cert.Subject.String(), Expires: cert.NotAfter, signature: string(cert.Signature)})
		}
	}
	return found
}
