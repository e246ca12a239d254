// Package amqp publishes over AMQP 0-9-1, the protocol of RabbitMQ.
package amqp

import (
	brokeramqp "github.com/taglift/taglift/broker/amqp"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/amqpsink"
	sinklink "github.com/taglift/taglift/northbound/internal/link"
)

const maxName = brokeramqp.MaxName

// Connector returns the connector for sinks of type "amqp".
func Connector() northbound.Connector { return northbound.Connector{Type: "amqp", New: newSink} }

type options struct {
	brokeramqp.Options
	Exchange   string `yaml:"exchange"`
	RoutingKey string `yaml:"routing_key"`
}

// target is where a sink publishes.
type target struct {
	brokeramqp.Endpoint
	exchange string
	key      *northbound.Key
	queue    string // the one queue that the key names, if it does
	client   string // the connection's name in the broker's console
	window   int
}

func newSink(setup northbound.Setup) northbound.Sink {
	var o options
	report := setup.Options
	report.Decode(&o)
	t := &target{
		Endpoint: o.Endpoint091(report), exchange: o.Exchange,
		client: "taglift " + setup.Site + " " + setup.Name, window: setup.Settings.MaxInFlight,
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
	shortest, fixed := sinklink.Example(t.key, setup.Site)
	if len(shortest) > maxName {
		report.Errorf("routing_key", "is longer than %d bytes", maxName)
	}
	if fixed && o.Exchange == "" {
		t.queue = shortest
	}
	return amqpsink.New(t.Endpoint, t.attach)
}
