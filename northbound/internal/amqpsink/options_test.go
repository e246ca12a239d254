package amqpsink_test

import (
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/amqp"
	"github.com/taglift/taglift/northbound/amqp1"
)

// refuses checks that options draw exactly the wanted errors, and no secret.
func refuses(t *testing.T, connector northbound.Connector, options string, want ...string) {
	t.Helper()
	_, _, err := sinktest.New(t, connector, options)
	var got []string
	if err != nil {
		got = strings.Split(err.Error(), "\n")
	}
	ok := len(got) == len(want) && (err == nil || !strings.Contains(err.Error(), "s3cret"))
	for _, text := range want {
		ok = ok && strings.Contains(err.Error(), text)
	}
	if !ok {
		t.Errorf("%s with\n%s\ngave %q, want %q", connector.Type, options, got, want)
	}
}

func TestConnectionOptions(t *testing.T) {
	const url = "url: amqp://127.0.0.1\n"
	for options, want := range map[string][]string{
		url:                                     nil,
		"url: amqps://[::1]:5671/":              nil,
		"":                                      {"is required"},
		"url: 127.0.0.1:5672":                   {"is not a URL"},
		"url: http://127.0.0.1":                 {"must start with"},
		"url: amqp://127.0.0.1:70000":           {"port"},
		"url: amqp://127.0.0.1?heartbeat=5":     {"give options as keys"},
		"url: amqp://me:s3cret%@127.0.0.1":      {"percent-encode"},
		"url: amqp://me:12/s3cret@127.0.0.1":    {"percent-encode"},
		"url: amqp://me:12#s3cret@127.0.0.1":    {"percent-encode"},
		"url: amqp://me@127.0.0.1\nusername: a": {"another key"},
		url + "password: s3cret":                {"needs a username"},
		url + "tls: {}":                         {"amqps://"},
		url + "sasl: plain":                     {"needs a username"},
		url + "sasl: external":                  {"needs tls.cert"},
		url + "sasl: external\nusername: me":    {"takes no username"},
		url + "sasl: extrenal":                  {"external"},
		url + "pasword: x":                      {"password"},
		"password: s3cret\ntls: {ca: none.pem}": {"is required", "none.pem", "needs a username"},
	} {
		for _, d := range dialects() {
			refuses(t, d.Connector, strings.Replace(d.toQueue, "%s", "plant", 1)+options, want...)
		}
	}
}

func TestOptionsOfAMQP(t *testing.T) {
	long := strings.Repeat("x", 256)
	for options, want := range map[string][]string{
		"exchange: fanout":                   nil,
		`routing_key: "{site}.{asset}"`:      nil,
		`exchange: ""`:                       {"is required without an exchange"},
		`routing_key: "{aset}"`:              {"asset"},
		"routing_key: " + long:               {"255 bytes"},
		"exchange: x\nsasl: anonymous":       {"unknown value"},
		"routing_key: a}\nexchange: " + long: {"braces", "255 bytes"},
	} {
		refuses(t, amqp.Connector(), "url: amqp://127.0.0.1/plant\n"+options, want...)
	}
}

func TestOptionsOfAMQP1(t *testing.T) {
	for options, want := range map[string][]string{
		"address: plant\nsasl: anonymous":  nil,
		"":                                 {"is required"},
		"address: /queues/{asset}":         {"put the others in subject"},
		"address: /queues/{subject}":       {"there is no subject"},
		"address: plant\nsubject: a{aset}": {"asset"},
	} {
		refuses(t, amqp1.Connector(), "url: amqp://127.0.0.1\n"+options, want...)
	}
	refuses(t, amqp1.Connector(), "url: amqp://127.0.0.1/plant\naddress: plant", "cannot have a path")
}
