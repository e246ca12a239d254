// Command gateway is Taglift with one more type of sink, "pulsar".
package main

import (
	"os"

	"github.com/taglift/taglift"
	"github.com/taglift/taglift/connectors/pulsar"
	"github.com/taglift/taglift/northbound"
)

func main() {
	os.Exit(taglift.Main(taglift.Connectors{Sinks: []northbound.Connector{pulsar.Connector()}}))
}
