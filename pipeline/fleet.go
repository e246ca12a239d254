package pipeline

import (
	"errors"

	"github.com/taglift/taglift/config"
)

// ErrNoFleet says that a gateway has not joined one.
var ErrNoFleet = errors.New("this gateway is in no fleet")

// FleetMember keeps a gateway in step with its fleet.
type FleetMember interface {
	// Status returns nil while the gateway is in no fleet.
	Status() *FleetStatus
	// Accept lets the fleet's release replace the files that were edited on the
	// box, and names them.
	Accept() ([]string, error)
}

// FleetStatus is how a gateway stands with its fleet.
type FleetStatus struct {
	Name string `json:"name"`
	// Version is that of the last release to pass its trial, or 0.
	Version uint64 `json:"version"`
	// Trying is the version that is on trial, or 0.
	Trying   uint64    `json:"trying,omitempty"`
	Problems []Problem `json:"problems,omitempty"`
	// Certificates are those of the link. The gateway's status lists them with its own.
	Certificates []Certificate `json:"-"`
}

// FleetCertificates reads those that a membership names under `tls`.
func FleetCertificates(name string, membership *config.Section) []Certificate {
	return decisive("fleet", name, tlsCertificates(membership, "tls"))
}

// SetFleetMember makes a member's status part of the gateway's.
func (g *Gateway) SetFleetMember(m FleetMember) { g.member.Store(&m) }

// AcceptRelease calls the fleet member's Accept.
func (g *Gateway) AcceptRelease() ([]string, error) {
	if g.fleetStatus() == nil {
		return nil, ErrNoFleet
	}
	return (*g.member.Load()).Accept()
}

func (g *Gateway) fleetStatus() *FleetStatus {
	if m := g.member.Load(); m != nil {
		return (*m).Status()
	}
	return nil
}
