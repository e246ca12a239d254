package feeds_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/webtest"
)

func TestAMessageAtTheBrokerLeadsToItsProfile(t *testing.T) {
	broker, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: -1, NoSigs: true})
	if err != nil {
		t.Fatal(err)
	}
	broker.Start()
	t.Cleanup(broker.Shutdown)
	broker.ReadyForConnections(time.Minute)
	consumer, err := nats.Connect(broker.ClientURL())
	if err != nil {
		t.Fatal(err)
	}
	defer consumer.Close()
	subscription, err := consumer.SubscribeSync("rdf")
	if err != nil || consumer.Flush() != nil {
		t.Fatal("cannot subscribe: ", err)
	}
	p := start(t, webtest.Head, "sinks:\n  out: {type: nats, url: '"+broker.ClientURL()+"', subject: rdf, format: jelly}\n")
	p.store(p.readings(1)...)
	for _, what := range []string{"the context", "the reading"} {
		m, err := subscription.NextMsg(time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		profile, _ := url.Parse(m.Header.Get(northbound.HeaderProfile))
		if profile.Host != "127.0.0.1:8080" || m.Header.Get("Content-Type") != "application/x-jelly-rdf" {
			t.Fatalf("%s has %v", what, m.Header)
		}
		// The rig listens elsewhere than its configuration says.
		if status, _, quads := p.get(p.URL + profile.Path); status != http.StatusOK || values(quads, "/title")[0] != "plant" {
			t.Errorf("%s leads to %d %v", profile, status, quads)
		}
	}
}

func TestProfileURL(t *testing.T) {
	const path = "/api/v1/streams/a/profile"
	for want, web := range map[string]config.Web{
		"https://gw.example:8443" + path: {Listen: ":8443", Hosts: []string{"gw.example", "other"}},
		"http://[::1]:80" + path:         {Listen: "[::1]:80"},
		"":                               {},
	} {
		if got := (&pipeline.Plan{Config: &config.Config{Web: web}}).ProfileURL("a"); got != want {
			t.Errorf("%+v: got %q, want %q", web, got, want)
		}
	}
}
