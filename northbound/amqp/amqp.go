// Package amqp publishes over AMQP 0-9-1, the protocol of RabbitMQ.
package amqp

import (
	"cmp"

	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/amqpsink"
)

// maxName is the protocol's limit on a name, a routing key and a message ID.
const maxName = 255

// Connector returns the connector for sinks of type "amqp".
func Connector() northbound.Connector { return northbound.Connector{Type: "amqp", New: newSink} }

type options struct {
	amqpsink.Options
	Exchange   string `yaml:"exchange"`
	RoutingKey string `yaml:"routing_key"`
}

// target is where a sink publishes.
type target struct {
	amqpsink.Endpoint
	vhost, exchange string
	key             *northbound.Key
	queue           string // the one queue that the key names, if it does
	client          string // the connection's name in the broker's console
	window          int
}

func newSink(setup northbound.Setup) northbound.Sink {
	var o options
	report := setup.Options
	report.Decode(&o)
	t := &target{
		Endpoint: o.Endpoint(report, amqpsink.Plain, amqpsink.External), exchange: o.Exchange,
		client: "taglift " + setup.Site + " " + setup.Name, window: setup.Settings.MaxInFlight,
	}
	if t.SASL == "" { // as in every client of this protocol
		t.SASL, t.Username, t.Password = amqpsink.Plain, "guest", "guest"
	}
	if t.vhost = cmp.Or(t.Path, "/"); len(t.vhost) > maxName {
		report.Errorf("url", "names a virtual host of more than %d bytes", maxName)
	}
	if len(o.Exchange) > maxName {
		report.Errorf("exchange", "is longer than %d bytes", maxName)
	}
	if o.Exchange == "" && o.RoutingKey == "" {
		report.Errorf("routing_key", "is required without an exchange, and is then the name of a queue")
	}
	var err error
	if t.key, err = northbound.ParseKey(o.RoutingKey, setup.Site, ".*#"); err != nil {
		report.Errorf("routing_key", "%v", err)
		return nil
	}
	shortest, fixed := shortestKey(t.key, setup.Site)
	if len(shortest) > maxName {
		report.Errorf("routing_key", "is longer than %d bytes", maxName)
	}
	if fixed && o.Exchange == "" {
		t.queue = shortest
	}
	return amqpsink.New(t.Endpoint, t.attach)
}

// shortestKey also reports whether the template gives no other key.
func shortestKey(key *northbound.Key, site string) (shortest string, fixed bool) {
	fixed = true
	shortest = key.Fill(func(variable string) string {
		if variable == "site" {
			return key.Escape(site)
		}
		fixed = false
		return key.Escape("")
	})
	return shortest, fixed
}
