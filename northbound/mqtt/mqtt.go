// Package mqtt publishes to an MQTT broker, with the properties of MQTT 5.
package mqtt

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
)

// Connector returns the connector for sinks of type "mqtt".
func Connector() northbound.Connector { return northbound.Connector{Type: "mqtt", New: newSink} }

type options struct {
	mqtt.Options
	Topic      string      `yaml:"topic"`
	QoS        int         `yaml:"qos"`
	Retain     bool        `yaml:"retain"`
	Properties *properties `yaml:"properties"`
}

// properties are the same for every message.
type properties struct {
	Expiry          time.Duration     `yaml:"expiry"`
	ResponseTopic   string            `yaml:"response_topic"`
	CorrelationData string            `yaml:"correlation_data"`
	User            map[string]string `yaml:"user"`
}

func newSink(setup northbound.Setup) northbound.Sink {
	o, report := options{QoS: 1}, setup.Options
	report.Decode(&o)
	s := &sink{
		dialer: o.Dialer(report), topic: link.Key(setup, "topic", o.Topic, "+#$"),
		qos: byte(o.QoS), retain: o.Retain, text: setup.Settings.Format != message.Jelly,
	}
	if o.Topic == "" {
		report.Errorf("topic", "is required, such as rdf/{site}/{stream}")
	} else if err := mqtt.CheckTopic(o.Topic); err != nil {
		report.Errorf("topic", "%v", err)
	} else if o.Topic[0] == '$' && !strings.HasPrefix(o.Topic, "$aws/") {
		report.Errorf("topic", "cannot start with $, which marks the broker's own topics")
	}
	if o.QoS != 0 && o.QoS != 1 {
		report.Errorf("qos", "must be 0 or 1")
	}
	if p := o.Properties; p != nil {
		if o.Protocol == "3.1.1" {
			report.Errorf("properties", "need MQTT 5, and protocol is 3.1.1")
		}
		s.properties, s.room = p.check(report)
	}
	return s
}

// check also returns how many bytes of a packet they take at most.
func (p *properties) check(report northbound.Options) (out mqtt.Properties, size int) {
	text := func(key, value string) {
		if size += len(value) + 3; len(value) > math.MaxUint16 || strings.ContainsFunc(value, unicode.IsControl) {
			report.Errorf("properties."+key, "must be text without control characters, of at most 65535 bytes")
		}
	}
	out = mqtt.Properties{Expiry: p.Expiry, ResponseTopic: p.ResponseTopic}
	if p.Expiry < 0 || p.Expiry%time.Second != 0 {
		report.Errorf("properties.expiry", "must be whole seconds")
	}
	if err := mqtt.CheckTopic(p.ResponseTopic); p.ResponseTopic != "" && err != nil {
		report.Errorf("properties.response_topic", "%v", err)
	}
	size += len(p.ResponseTopic)
	if text("correlation_data", p.CorrelationData); p.CorrelationData != "" {
		out.CorrelationData = []byte(p.CorrelationData)
	}
	for _, name := range slices.Sorted(maps.Keys(p.User)) {
		text("user", name)
		text("user", p.User[name])
		if strings.HasPrefix(name, "Taglift-") || name == broker.HeaderContentEncoding {
			report.Errorf("properties.user", "%s is set by the gateway", name)
		}
		out.User = append(out.User, mqtt.UserProperty{Name: name, Value: p.User[name]})
	}
	return out, size
}
