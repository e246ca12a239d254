// Package sparkplug reads Sparkplug B 3.0 and 2.2 edge nodes, as a host
// application on their MQTT broker.
package sparkplug

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/sparkplug/internal/host"
)

// Connector returns the connector for sources of type sparkplug.
func Connector() southbound.Connector {
	return southbound.Connector{Type: "sparkplug", New: newSource}
}

type options struct {
	mqtt.Options
	Groups         []string      `yaml:"groups"`
	HostID         string        `yaml:"host_id"`
	StateVersion   string        `yaml:"state_version"`
	Rebirth        bool          `yaml:"rebirth"`
	RebirthEvery   time.Duration `yaml:"rebirth_every"`
	ReorderTimeout time.Duration `yaml:"reorder_timeout"`
	KeepTransient  bool          `yaml:"keep_transient"`
}

func newSource(setup southbound.Setup) southbound.Source {
	o := options{StateVersion: "3.0", Rebirth: true, RebirthEvery: 5 * time.Second, ReorderTimeout: 2 * time.Second}
	setup.Options.Decode(&o)
	o.check(setup.Options)

	// The ID lasts as long as the source, so that a new connection replaces a
	// dead one at the broker, whose will could otherwise come late.
	unique := rand.Text()[:16]
	switch {
	case o.ClientID == "":
		o.ClientID = "taglift" + unique
	case setup.Probe:
		o.ClientID += "-" + unique[:6]
	}
	s := &source{
		dialer:  o.Dialer(setup.Options),
		filters: o.filters(),
		host: host.New(host.Config{
			Rebirth: o.Rebirth, RebirthEvery: o.RebirthEvery, ReorderTimeout: o.ReorderTimeout,
			KeepTransient: o.KeepTransient, Addresses: o.addresses(setup.Tags),
		}),
	}
	if o.HostID != "" && !setup.Probe {
		s.state = newState(o.HostID, o.StateVersion == "2.2")
	}
	return s
}

func (o *options) check(section southbound.Options) {
	for i, group := range o.Groups {
		if err := host.CheckID(group); err != nil {
			section.Errorf("groups."+strconv.Itoa(i), "%v", err)
		} else if slices.Contains(o.Groups[:i], group) {
			section.Errorf("groups."+strconv.Itoa(i), "%q is listed twice", group)
		}
	}
	if section.Has("groups") && len(o.Groups) == 0 {
		section.Errorf("groups", "is empty; leave it out to read every group")
	}
	if err := host.CheckID(o.HostID); err != nil && section.Has("host_id") {
		section.Errorf("host_id", "%v", err)
	}
	if o.StateVersion != "3.0" && o.StateVersion != "2.2" {
		section.Errorf("state_version", "%q is neither 3.0 nor 2.2", o.StateVersion)
	} else if section.Has("state_version") && o.HostID == "" {
		section.Errorf("state_version", "has no effect without host_id; nodes of both versions are read regardless")
	}
	if o.RebirthEvery < time.Second {
		section.Errorf("rebirth_every", "must be at least 1s")
	}
	if o.ReorderTimeout > time.Minute {
		section.Errorf("reorder_timeout", "must be at most 1m")
	}
}

// filters returns the topics of the groups to read.
func (o *options) filters() []string {
	if len(o.Groups) == 0 {
		return []string{host.Namespace + "/#"}
	}
	var filters []string
	for _, group := range o.Groups {
		filters = append(filters, host.Namespace+"/"+group+"/#")
	}
	return filters
}

// addresses returns the tags' addresses that are right, and reports the others.
func (o *options) addresses(tags []southbound.Tag) (addresses []string) {
	for _, t := range tags {
		group, _, _ := strings.Cut(t.Address, "/")
		switch err := host.CheckAddress(t.Address); {
		case err != nil:
			t.Errorf("address %q: %v", t.Address, err)
		case len(o.Groups) > 0 && !slices.Contains(o.Groups, group):
			t.Errorf("address %q: the group %q is not among the source's groups", t.Address, group)
		default:
			addresses = append(addresses, t.Address)
		}
	}
	return addresses
}
