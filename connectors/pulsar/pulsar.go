// Package pulsar produces to a topic of Apache Pulsar. It is a module of its
// own, and uses only what Taglift exports, as anyone's connector can.
package pulsar

import (
	"strings"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/northbound"
)

// Connector returns the connector for sinks of type "pulsar".
func Connector() northbound.Connector { return northbound.Connector{Type: "pulsar", New: newSink} }

// The web UI makes a form of these, and shows the first four first.
type options struct {
	URL          string        `yaml:"url"`
	Topic        string        `yaml:"topic"`
	Token        string        `yaml:"token"`
	PartitionKey string        `yaml:"partition_key"`
	TLS          *broker.TLS   `yaml:"tls"`
	Timeout      time.Duration `yaml:"timeout"`
}

func newSink(setup northbound.Setup) northbound.Sink {
	o, report := options{PartitionKey: "{site}/{stream}", Timeout: 5 * time.Second}, setup.Options
	report.Decode(&o)
	s := &sink{topic: o.Topic, window: setup.Settings.MaxInFlight, options: pulsar.ClientOptions{
		ConnectionTimeout: o.Timeout, OperationTimeout: o.Timeout, MemoryLimitBytes: -1, ConnectionMaxIdleTime: -1,
	}}
	// Pulsar's own name for the secure scheme is not of the usual form.
	url := strings.Replace(o.URL, "pulsar+ssl://", "pulsars://", 1)
	address := broker.Scheme{Name: "pulsar", Port: "6650", SecurePort: "6651"}.Address(url, o.TLS, report)
	if len(address.URL.Path) > 1 || address.URL.RawQuery != "" {
		report.Errorf("url", "takes a host and a port, and nothing after them")
	}
	if s.options.URL = "pulsar://" + address.HostPort; address.TLS != nil {
		s.options.URL, s.options.TLSConfig = "pulsar+ssl://"+address.HostPort, address.TLS
		if o.TLS == nil || o.TLS.ServerName == "" {
			address.TLS.ServerName = "" // Each broker of a cluster has its own.
		}
		if certs := address.TLS.Certificates; len(certs) > 0 {
			s.options.Authentication = pulsar.NewAuthenticationTLS(report.Path(o.TLS.Cert), report.Path(o.TLS.Key))
		}
	}
	if o.Token != "" {
		s.options.Authentication = pulsar.NewAuthenticationToken(o.Token)
	}
	switch name := strings.TrimPrefix(o.Topic, "persistent://"); {
	case name == "":
		report.Errorf("topic", "is required, such as persistent://public/default/rdf")
	case strings.Contains(name, "://"):
		report.Errorf("topic", "must be a persistent one, as no other keeps what it acknowledges")
	case strings.Count(name, "/") != 2 && (name != o.Topic || strings.Contains(name, "/")):
		report.Errorf("topic", "must be a name, or persistent://TENANT/NAMESPACE/NAME")
	}
	var err error
	if s.key, err = northbound.ParseKey(o.PartitionKey, setup.Site, ""); err != nil {
		report.Errorf("partition_key", "%v", err)
	} else if o.PartitionKey == "" {
		report.Errorf("partition_key", "cannot be empty, as Pulsar keeps the order only of messages with a key")
	}
	if o.Timeout < 100*time.Millisecond || o.Timeout > time.Minute {
		report.Errorf("timeout", "must be from 100ms to 1m")
	}
	return s
}
