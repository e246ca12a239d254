package connections

import (
	"fmt"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/web/internal/api"
)

// Certificate is the gateway's own, or one that a source's server has shown.
type Certificate struct {
	// State is "own", "trusted" or "pending".
	State string `json:"state"`
	// Fingerprint is the SHA-256 of DER, in hexadecimal.
	Fingerprint string    `json:"fingerprint"`
	Subject     string    `json:"subject"`
	Expires     time.Time `json:"expires"`
	DER         []byte    `json:"der"`
}

// Certificates is a source's trust list.
type Certificates struct {
	Certificates []Certificate `json:"certificates"`
}

// Approval trusts a listed certificate, or withdraws that.
type Approval struct {
	Unsaved
	Fingerprint string `json:"fingerprint"`
	Trusted     bool   `json:"trusted"`
}

// sourceAs returns a probe of a source, without its tags, if it is a T.
func sourceAs[T any](s *service, in Unsaved, ability string) (none T, err error) {
	d, err := s.side(sources, "source").alone(in, false)
	if err != nil {
		return none, err
	}
	plan, err := planOf(d)
	if err != nil {
		return none, err
	}
	source, ok := plan.Source(in.Name).(T)
	if !ok {
		return none, fmt.Errorf("a source of type %s cannot %s", plan.Config.Sources[in.Name].Type, ability)
	}
	return source, nil
}

func (s *service) certificates(_ *api.Request, in Unsaved) (Certificates, error) {
	truster, err := sourceAs[southbound.Truster](s, in, "keep a trust list")
	if err != nil {
		return Certificates{}, err
	}
	list, err := certificatesOf(truster)
	return Certificates{list}, err
}

func (s *service) trust(r *api.Request, in Approval) (api.None, error) {
	r.Detail = fmt.Sprintf("%s: certificate %.100s, trusted: %t", in.Name, in.Fingerprint, in.Trusted)
	truster, err := sourceAs[southbound.Truster](s, in.Unsaved, "keep a trust list")
	if err != nil {
		return api.None{}, err
	}
	return api.None{}, truster.Trust(in.Fingerprint, in.Trusted)
}

func certificatesOf(truster southbound.Truster) ([]Certificate, error) {
	all, err := truster.Certificates()
	list := []Certificate{}
	for _, c := range all {
		list = append(list, Certificate{c.State, c.Fingerprint, c.Subject, c.Expires, c.DER})
	}
	return list, err
}

// blamed returns the certificate that a fault is about, or nil.
func blamed(source southbound.Source, fault *southbound.Fault) *Certificate {
	if truster, ok := source.(southbound.Truster); ok && fault.Fingerprint != "" {
		list, _ := certificatesOf(truster) // The fault's remedy serves without it.
		for _, c := range list {
			if c.Fingerprint == fault.Fingerprint {
				return &c
			}
		}
	}
	return nil
}
