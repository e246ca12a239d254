// Package amqp1 publishes over AMQP 1.0.
package amqp1

import (
	"cmp"
	"strings"

	brokeramqp "github.com/taglift/taglift/broker/amqp"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/amqpsink"
)

// subjectVariable in an address stands for each message's subject.
const subjectVariable = "{subject}"

// Connector returns the connector for sinks of type "amqp1".
func Connector() northbound.Connector { return northbound.Connector{Type: "amqp1", New: newSink} }

type options struct {
	brokeramqp.Options
	Address  string `yaml:"address"`
	Subject  string `yaml:"subject"`
	Hostname string `yaml:"hostname"`
}

// target is where a sink publishes.
type target struct {
	brokeramqp.Endpoint
	hostname, address string
	// relayed says that the address depends on the subject, so each message
	// carries its own and the link has none.
	relayed bool
	subject *northbound.Key
	client  string // the connection's name in the broker's console
}

func newSink(setup northbound.Setup) northbound.Sink {
	var o options
	report := setup.Options
	report.Decode(&o)
	t := &target{
		Endpoint: o.Endpoint(report, brokeramqp.Plain, brokeramqp.External, brokeramqp.Anonymous),
		address:  o.Address, relayed: strings.Contains(o.Address, subjectVariable),
		client: "taglift " + setup.Site + " " + setup.Name,
	}
	t.hostname, t.SASL = cmp.Or(o.Hostname, t.Host), cmp.Or(t.SASL, brokeramqp.Anonymous)
	if t.Path != "" {
		report.Errorf("url", `cannot have a path; name a queue in address, and a RabbitMQ virtual host as hostname: "vhost:NAME"`)
	}
	switch {
	case o.Address == "":
		report.Errorf("address", "is required, such as /queues/plant on RabbitMQ")
	case strings.ContainsAny(strings.ReplaceAll(o.Address, subjectVariable, ""), "{}"):
		report.Errorf("address", "can hold only the variable {subject}; put the others in subject")
	case t.relayed && o.Subject == "":
		report.Errorf("address", "holds {subject}, and there is no subject")
	}
	var err error
	if t.subject, err = northbound.ParseKey(o.Subject, setup.Site, ".*#"); err != nil {
		report.Errorf("subject", "%v", err)
	}
	return amqpsink.New(t.Endpoint, t.attach)
}
