// Package kinesis writes to Amazon Kinesis Data Streams.
package kinesis

import (
	"strings"
	"time"
	"unicode"

	brokerkinesis "github.com/taglift/taglift/broker/kinesis"
	"github.com/taglift/taglift/northbound"
)

// Connector returns the connector for sinks of type "kinesis".
func Connector() northbound.Connector { return connector(time.Minute) }

// connector makes sinks that look at their stream again after checkEvery.
func connector(checkEvery time.Duration) northbound.Connector {
	return northbound.Connector{Type: "kinesis", New: func(setup northbound.Setup) northbound.Sink {
		return newSink(setup, checkEvery)
	}}
}

type options struct {
	brokerkinesis.Options
	PartitionKey string `yaml:"partition_key"`
	// Pack lets a record hold all that waits under its key.
	Pack bool `yaml:"pack"`
	// AllowUnordered accepts a stream that ignores partition keys.
	AllowUnordered bool `yaml:"allow_unordered"`
}

func newSink(setup northbound.Setup, checkEvery time.Duration) *sink {
	o, report := options{PartitionKey: "{site}/{stream}", Pack: true}, setup.Options
	report.Decode(&o)
	return &sink{
		options: o, dialer: o.Dialer(report, setup.Site), key: parseKey(o.PartitionKey, setup.Site, report),
		checkEvery: checkEvery,
		joiner:     newJoiner(setup.Settings), pace: newPace(), most: mostMessages,
	}
}

func parseKey(text, site string, report northbound.Options) *northbound.Key {
	key, err := northbound.ParseKey(text, site, "/")
	switch {
	case err != nil:
		report.Errorf("partition_key", "%v", err)
	case text == "" || len(key.Fill(func(string) string { return "x" })) > maxKey:
		report.Errorf("partition_key", "must be 1 to %d bytes long", maxKey)
	case strings.ContainsFunc(text, unicode.IsControl):
		report.Errorf("partition_key", "cannot hold control characters")
	}
	return key
}
