package connections

import (
	"io"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/fleet/central"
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
	"github.com/taglift/taglift/web/internal/api"
)

func typesOf(t *testing.T, connectors pipeline.Connectors) Types {
	t.Helper()
	all, err := (&service{Env: &api.Env{Loader: pipeline.Loader{Connectors: connectors}}}).types(nil, api.None{})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestFormsHaveExactlyTheConnectorsOptions(t *testing.T) {
	all := typesOf(t, pipeline.Connectors{
		Sources: []southbound.Connector{
			opcua.Connector(), sparkplug.Connector(), mqtt.Connector(), modbus.Connector(), health.Connector(),
			natssource.Connector(), kinesissource.Connector(), amqpsource.Connector(), redissource.Connector(), kafkasource.Connector(),
			httpsource.Connector(), filesource.Connector(), filesource.Stdin(nil),
		},
		Sinks: []northbound.Connector{
			nats.Connector(), kinesis.Connector(), amqp.Connector(), amqp1.Connector(),
			mqttsink.Connector(), redissink.Connector(), kafkasink.Connector(), httpsink.Connector(), sparql.Connector(),
			file.Connector(), file.Stdout(io.Discard), central.Sink(),
		},
	})
	f := readForms()
	for side, types := range map[string][]Type{sources: all.Sources, sinks: all.Sinks} {
		if len(types) != len(f.of(side))-1 {
			t.Errorf("forms.yaml has %d %s, and this test %d", len(f.of(side))-1, side, len(types))
		}
		for _, kind := range types {
			var keys, labels []string
			for _, field := range kind.Fields {
				if field.Group == "Other" {
					t.Errorf("%s: forms.yaml has no words for %s", kind.Type, field.Key)
				}
				if slices.Contains(labels, field.Label) {
					t.Errorf("%s: two fields are called %q", kind.Type, field.Label)
				}
				keys, labels = append(keys, field.Key), append(labels, field.Label)
			}
			for _, group := range f.of(side)[kind.Type].Groups {
				if len(f.Groups[group].Fields) == 0 {
					t.Errorf("%s: there is no group %s", kind.Type, group)
				}
				for _, field := range f.Groups[group].Fields {
					if !slices.Contains(keys, field.Key) && !slices.Contains(f.of(side)[kind.Type].Refuses, field.Key) {
						t.Errorf("%s has no option %s", kind.Type, field.Key)
					}
				}
			}
		}
	}
}

func TestUnknownTypeGetsAFormFromItsOptions(t *testing.T) {
	all := typesOf(t, pipeline.Connectors{Sources: []southbound.Connector{{Type: "scale", New: func(setup southbound.Setup) southbound.Source {
		setup.Options.Decode(&struct {
			Port    string            `yaml:"port"`
			Every   time.Duration     `yaml:"every"`
			Tare    bool              `yaml:"tare"`
			Token   string            `yaml:"api_token"`
			Headers map[string]string `yaml:"headers"`
			TLS     *broker.TLS       `yaml:"tls"`
		}{Every: time.Minute})
		return nil
	}}}})
	got := map[string]Field{}
	for _, field := range all.Sources[0].Fields {
		got[field.Key] = Field{Kind: field.Kind, Default: field.Default, Usual: field.Usual}
	}
	for key, want := range map[string]Field{
		"port": {Kind: "text", Usual: true}, "every": {Kind: "text", Default: "1m", Usual: true},
		"tare": {Kind: "boolean", Default: "false", Usual: true}, "api_token": {Kind: "secret", Usual: true},
		"headers": {Kind: "map"}, "tls.key": {Kind: "file"}, "to": {Kind: "text", Default: "plant"},
	} {
		if !reflect.DeepEqual(got[key], want) {
			t.Errorf("%s: got %+v, want %+v", key, got[key], want)
		}
	}
}
