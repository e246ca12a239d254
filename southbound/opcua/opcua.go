// Package opcua reads OPC UA servers, by subscription or by polling.
package opcua

import (
	"cmp"
	"hash/maphash"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua/internal/client"
	"github.com/taglift/taglift/southbound/opcua/internal/pki"
)

// Connector returns the connector for sources of type opcua. They are also a
// southbound.Browser, a southbound.Lister and a southbound.Truster.
func Connector() southbound.Connector {
	return southbound.Connector{Type: "opcua", New: newSource}
}

// source is one server's configuration, and what outlives a connection to it.
// Only Run touches the latter.
type source struct {
	setup southbound.Setup
	options
	dir  string // the source's own, within Setup.Dir
	seed maphash.Seed

	items   []*item // the table's, and then the browsed ones
	indexes *indexes

	ticket        *client.Ticket // of a session that the server may still have
	server        client.Health  // when the subscriptions were made
	subscriptions []*subscription
	lastHandle    uint32
	acks          acks
	established   bool      // the subscriptions were set up in full
	resumptions   int       // attempts in a row that brought nothing
	lostSince     time.Time // the start of a gap that is yet to be stored
	lastFailure   error     // of the last connection that was up
	holes         []hole
}

func newSource(setup southbound.Setup) southbound.Source {
	s := &source{
		setup: setup, options: readOptions(setup), seed: maphash.MakeSeed(),
		dir: filepath.Join(setup.Dir, "servers", url.PathEscape(setup.Name)),
	}
	if setup.Probe {
		s.SessionTimeout = min(s.SessionTimeout, probeSession)
	}
	byAddress := map[string]*item{}
	for _, row := range setup.Tags {
		node, err := parseAddress(row.Address)
		if err != nil {
			row.Errorf("%v", err)
			continue
		}
		every := cmp.Or(row.Every, s.Every)
		if row.Every != 0 && s.Poll && every < fastestPoll {
			row.Errorf("every: must be at least %v when polling", fastestPoll)
		}
		it := byAddress[row.Address]
		if it == nil {
			it = &item{address: row.Address, node: node, every: every}
			byAddress[row.Address] = it
			s.items = append(s.items, it)
		}
		it.every = min(it.every, every)
		if row.Member != "" && !slices.Contains(it.asked, row.Member) {
			it.asked = append(it.asked, row.Member)
		}
	}
	return s
}

// Certificates implements southbound.Truster. It makes the gateway's certificate
// if there is none, so that a server can be given it beforehand.
func (s *source) Certificates() ([]southbound.Certificate, error) {
	own, err := s.identity()
	if err != nil {
		return nil, err
	}
	entries, err := pki.List(s.dir).Entries()
	if err != nil {
		return nil, err
	}
	var list []southbound.Certificate
	for _, e := range append([]pki.Entry{{Certificate: own.Certificate, State: "own", File: own.File}}, entries...) {
		list = append(list, southbound.Certificate{
			State: e.State, Fingerprint: e.Fingerprint(), Subject: e.Subject, Expires: e.NotAfter, File: e.File, DER: e.DER,
		})
	}
	return list, nil
}

// Trust implements southbound.Truster.
func (s *source) Trust(fingerprint string, trusted bool) error {
	if trusted {
		return pki.List(s.dir).Set(fingerprint, pki.Trusted)
	}
	return pki.List(s.dir).Set(fingerprint, pki.Pending)
}

func (s *source) identity() (*pki.Identity, error) {
	if s.own != nil {
		return s.own, nil
	}
	return pki.Own(s.setup.Dir, s.setup.Site)
}
