// Package taglift is the gateway as a program: the table of its connectors, and
// Main, from which a gateway with more connectors can be built without a fork.
package taglift

import (
	"os"

	"github.com/taglift/taglift/fleet/central"
	"github.com/taglift/taglift/internal/cli"
	"github.com/taglift/taglift/internal/health"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/amqp"
	"github.com/taglift/taglift/northbound/amqp1"
	"github.com/taglift/taglift/northbound/file"
	httpsink "github.com/taglift/taglift/northbound/http"
	kafkasink "github.com/taglift/taglift/northbound/kafka"
	"github.com/taglift/taglift/northbound/kinesis"
	mqttsink "github.com/taglift/taglift/northbound/mqtt"
	"github.com/taglift/taglift/northbound/nats"
	redissink "github.com/taglift/taglift/northbound/redis"
	"github.com/taglift/taglift/northbound/sparql"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	amqpsource "github.com/taglift/taglift/southbound/amqp"
	filesource "github.com/taglift/taglift/southbound/file"
	httpsource "github.com/taglift/taglift/southbound/http"
	kafkasource "github.com/taglift/taglift/southbound/kafka"
	kinesissource "github.com/taglift/taglift/southbound/kinesis"
	"github.com/taglift/taglift/southbound/modbus"
	"github.com/taglift/taglift/southbound/mqtt"
	natssource "github.com/taglift/taglift/southbound/nats"
	"github.com/taglift/taglift/southbound/opcua"
	redissource "github.com/taglift/taglift/southbound/redis"
	"github.com/taglift/taglift/southbound/sparkplug"
)

// Connectors are types of source and sink.
type Connectors = pipeline.Connectors

// Main runs the command in os.Args and returns its exit status. An extra
// connector with the type of a built-in one takes its place.
func Main(extra ...Connectors) int {
	all := Connectors{
		Sources: []southbound.Connector{
			opcua.Connector(), sparkplug.Connector(), mqtt.Connector(), modbus.Connector(), health.Connector(),
			natssource.Connector(), kinesissource.Connector(), amqpsource.Connector(), redissource.Connector(), kafkasource.Connector(),
			httpsource.Connector(), filesource.Connector(), filesource.Stdin(os.Stdin),
		},
		Sinks: []northbound.Connector{
			nats.Connector(), kinesis.Connector(), amqp.Connector(), amqp1.Connector(),
			mqttsink.Connector(), redissink.Connector(), kafkasink.Connector(), httpsink.Connector(), sparql.Connector(),
			file.Connector(), file.Stdout(os.Stdout), central.Sink(),
		},
	}
	for _, c := range extra {
		all.Sources, all.Sinks = append(all.Sources, c.Sources...), append(all.Sinks, c.Sinks...)
	}
	return cli.Main(os.Args[1:], os.Stdout, os.Stderr, all)
}
