package mqtt_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/northbound"
	sink "github.com/taglift/taglift/northbound/mqtt"
)

const maxPacket = 64 << 10

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	if out, err := exec.Command(testenv.Program(t, program), args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", program, err, out)
	}
}

// subscriber has a session in which the broker keeps a filter's messages.
func subscriber(t *testing.T, url, name string) (received func() []northbound.Record) {
	dialer, session := mqtt.Options{URL: url}.Dialer(nil), mqtt.Session{ClientID: name, Expiry: testenv.Patience * 10}
	connect := func() *mqtt.Client {
		client, err := dialer.Connect(t.Context(), session)
		if err == nil {
			_, err = client.Subscribe(t.Context(), mqtt.Subscription{Filter: name + "/#", QoS: 1})
		}
		if err != nil {
			t.Fatal(err)
		}
		return client
	}
	connect().Close()
	var records []northbound.Record
	return func() []northbound.Record {
		client, end := connect(), name+"/end"
		defer client.Close()
		if err := client.Publish(t.Context(), mqtt.Message{Topic: end, QoS: 1}); err != nil {
			t.Fatal(err)
		}
		for {
			m, err := client.Receive(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if client.Ack(m); m.Topic == end {
				return records
			}
			headers := map[string]string{broker.HeaderContentType: m.Properties.ContentType}
			for _, p := range m.Properties.User {
				headers[p.Name] = p.Value
			}
			records = append(records, sinktest.Received(m.Topic, m.Payload, func(name string) string { return headers[name] }))
		}
	}
}

func TestSuite(t *testing.T) {
	dir := t.TempDir()
	passwords := filepath.Join(dir, "passwords")
	run(t, "mosquitto_passwd", "-b", "-c", passwords, "plant", "secret")
	m := testenv.StartMosquitto(t, "", "password_file "+passwords, fmt.Sprint("max_packet_size ", maxPacket),
		"max_queued_messages 100000", "persistence true", "persistence_location "+dir+"/", "set_tcp_nodelay true")
	var count int
	sinktest.Suite(t, sink.Connector(), sinktest.Peer{
		Addr: m.Addr, MaxMessage: maxPacket,
		Restart: func(*testing.T) { m.Stop(); m.Start() },
		Destination: func(t *testing.T) sinktest.Destination {
			count++
			name := fmt.Sprint("d", count)
			return sinktest.Login("{url: 'mqtt://ADDR', username: plant, password: PASSWORD, keep_alive: 2s, topic: '"+name+"/{stream}'}",
				subscriber(t, m.URL(), name))
		},
	})
}

func TestPropertiesAsMosquittoSubSeesThem(t *testing.T) {
	t.Parallel()
	m, plant, feed := testenv.StartMosquitto(t, ""), sinktest.NewPlant(t), sinktest.NewFeed(sinktest.Site, "plant")
	feed.Append(plant.Message(plant.Series("line #1/oven+", "temp", "")))
	sinktest.Start(t, sink.Connector(), "url: "+m.URL()+`
topic: rdf/{asset}
retain: true
properties: {expiry: 1h, response_topic: replies/line1, correlation_data: abc, user: {plant: Ghent}}`, feed).WaitDrained()
	out, err := exec.Command(testenv.Program(t, "mosquitto_sub"), "-h", "127.0.0.1", "-p", testenv.Port(m.Addr), "-V", "5",
		"-t", "rdf/#", "-C", "1", "-W", "60", "-F", "%t|%r|%C|%F|%R|%D|%P|%E").Output()
	want := "rdf/line%20%231/oven%2B|1|application/trig|1|replies/line1|abc|plant:Ghent Taglift-Id:" + feed.Messages()[0].ID.String() + "|3"
	if err != nil || !strings.HasPrefix(string(out), want) {
		t.Errorf("got %q, %v\nwant %q and the rest of an hour", out, err, want)
	}
}

func TestForbiddenTopicPausesAndKeepsTheData(t *testing.T) {
	t.Parallel()
	rules := filepath.Join(t.TempDir(), "acl")
	if err := os.WriteFile(rules, []byte("topic readwrite allowed/#\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	m := testenv.StartMosquitto(t, "", "acl_file "+rules)
	r := sinktest.Start(t, sink.Connector(), "{topic: other, url: '"+m.URL()+"'}", sinktest.Stocked(t, 5))
	if status := r.WaitPaused(); !strings.Contains(status.Error, `"other": not authorized`) {
		t.Errorf("the reason is %q", status.Error)
	}
	r.CheckBooks("plant", northbound.Books{Stored: 5, Waiting: 5})
}

func TestLimitThatTheBrokerDoesNotState(t *testing.T) {
	t.Parallel()
	m, plant, feed := testenv.StartMosquitto(t, "", "message_size_limit 4000"), sinktest.NewPlant(t), sinktest.NewFeed(sinktest.Site, "plant")
	temp := plant.Series("oven", "temp", "")
	feed.Append(plant.Bulky(6000, temp), plant.Bulky(2500, temp, temp))
	received := subscriber(t, m.URL(), "rdf")
	r := sinktest.Start(t, sink.Connector(), "{topic: rdf/all, url: '"+m.URL()+"'}", feed)
	r.WaitDrained()
	r.CheckBooks("plant", northbound.Books{Stored: 2, Delivered: 1, DeadLettered: 1})
	sinktest.Check(t, sinktest.Decode(t, received()), []int64{1, 2}, true)
}

func TestWrongOptions(t *testing.T) {
	const url = "url: mqtt://127.0.0.1\n"
	sinktest.Refuses(t, sink.Connector(), map[string]string{
		url:                      "topic: is required",
		url + "topic: a/+":       "cannot hold + or #",
		url + "topic: $SYS/x":    "cannot start with $",
		url + "topic: a/{aset}":  "unknown variable",
		url + "topic: a\nqos: 2": "must be 0 or 1",
		url + "topic: a\nprotocol: 3.1.1\nproperties: {expiry: 1s}": "need MQTT 5",
		url + "topic: a\nproperties: {expiry: 1500ms}":              "whole seconds",
		url + "topic: a\nproperties: {user: {Taglift-Id: x}}":       "set by the gateway",
	})
}
