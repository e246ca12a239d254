package pulsar_test

import (
	"crypto/tls"
	"fmt"
	"testing"

	"github.com/taglift/taglift/connectors/pulsar"
	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/northbound"
)

func TestSuite(t *testing.T) {
	s, count := startStandIn(t, nil), 0
	sinktest.Suite(t, pulsar.Connector(), sinktest.Peer{
		Addr: s.addr, MaxMessage: maxMessage, Restart: s.restart,
		Destination: func(*testing.T) sinktest.Destination {
			count++
			topic := fmt.Sprint("rdf-", count)
			return sinktest.Login("{url: 'pulsar://ADDR', token: PASSWORD, timeout: 1s, topic: "+topic+"}", func() []northbound.Record { return s.received(topic) })
		},
	})
}

func TestTLSAndProperties(t *testing.T) {
	t.Parallel()
	certs, feed := testenv.MakeCerts(t), sinktest.Stocked(t, 1)
	pair, err := tls.LoadX509KeyPair(certs.Cert, certs.Key)
	if err != nil {
		t.Fatal(err)
	}
	s := startStandIn(t, &tls.Config{Certificates: []tls.Certificate{pair}})
	options := "topic: rdf\ntoken: secret\ntimeout: 1s\nurl: pulsar+ssl://" + s.addr
	sinktest.Start(t, pulsar.Connector(), options, sinktest.Stocked(t, 1)).WaitError("set tls.ca")
	sinktest.Start(t, pulsar.Connector(), options+"\ntls: {ca: "+certs.CA+"}", feed).WaitDrained()
	if r := s.received("rdf")[1]; r.Key != "test/plant" || r.ContentType != "application/trig" || r.ID != feed.Messages()[0].ID.String() {
		t.Errorf("the reading is %+v", r)
	}
}

func TestMissingTopicPauses(t *testing.T) {
	t.Parallel()
	run := sinktest.Start(t, pulsar.Connector(), "topic: missing\ntoken: secret\nurl: pulsar://"+startStandIn(t, nil).addr, sinktest.Stocked(t, 1))
	if status := run.WaitError("check topic, or create it"); !status.Paused {
		t.Errorf("the status is %+v", status)
	}
}

func TestWrongOptions(t *testing.T) {
	sinktest.Refuses(t, pulsar.Connector(), map[string]string{
		"topic: a":                      "url: is required",
		"url: pulsar://127.0.0.1":       "topic: is required",
		"topic: non-persistent://a/b/c": "must be a persistent one",
		"topic: a/b":                    "TENANT/NAMESPACE/NAME",
		"partition_key: '{tag}'":        "unknown variable",
		"timeout: 1h":                   "must be from",
	})
}
