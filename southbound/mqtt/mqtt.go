// Package mqtt reads values that devices publish to an MQTT 5 or 3.1.1 broker.
package mqtt

import (
	"crypto/rand"
	"math"
	"strings"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/payload"
)

// Connector returns the source type "mqtt".
func Connector() southbound.Connector {
	return southbound.Connector{Type: "mqtt", New: newSource, Listens: true, Datasource: "topics"}
}

// The two embedded structs need different names.
type (
	brokerOptions  = mqtt.Options
	payloadOptions = payload.Options
)

type options struct {
	brokerOptions
	payloadOptions
	Topics        []string      `yaml:"topics"`
	QoS           int           `yaml:"qos"`
	SessionExpiry time.Duration `yaml:"session_expiry"`
}

func newSource(setup southbound.Setup) southbound.Source {
	o := options{QoS: 1, SessionExpiry: 7 * 24 * time.Hour}
	setup.Options.Decode(&o)
	if setup.Dir == "" && o.ClientID == "" { // Nothing could come back to the session.
		o.SessionExpiry = 0
	}
	if o.QoS != 0 && o.QoS != 1 {
		setup.Options.Errorf("qos", "must be 0 or 1; what is published with QoS 2 arrives with QoS 1")
	}
	if o.SessionExpiry > math.MaxUint32*time.Second {
		setup.Options.Errorf("session_expiry", "must be at most 49710d")
	}
	filters, valid := checkFilters(o.Topics, setup.Options)
	if o.QoS == 0 {
		o.SessionExpiry = 0
	}
	if setup.Probe {
		// A probe takes neither the gateway's session nor its share of a group.
		o.SessionExpiry = 0
		if o.ClientID != "" {
			o.ClientID += "-probe" + rand.Text()[:6] // Access rules may go by the prefix.
		}
		for i, filter := range filters {
			filters[i] = mqtt.Unshared(filter)
		}
	}
	s := &source{
		dialer: o.Dialer(setup.Options), reader: o.Reader(setup), filters: filters, qos: byte(o.QoS),
		expiry: o.SessionExpiry, v311: o.Protocol == "3.1.1", probe: setup.Probe,
		memory: newMemory(setup, o.ClientID), log: setup.Log,
	}
	for _, t := range setup.Tags {
		s.checkTag(t, valid)
	}
	return s
}

// checkTag reports a row of the tag table that could never get a value.
func (s *source) checkTag(t southbound.Tag, filtersValid bool) {
	topic, _, _ := strings.Cut(t.Address, "#")
	if err := mqtt.CheckTopic(topic); err != nil {
		t.Errorf("address %q: %v; to map many topics at once, use a rule", t.Address, err)
	} else if filtersValid && !anyMatch(s.filters, topic) {
		t.Errorf("address %q: none of the source's topics (%s) covers %s", t.Address, strings.Join(s.filters, ", "), topic)
	}
	s.reader.CheckTag(t)
}
