package sparkplug_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/mochi-mqtt/server/v2/packets"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
)

func TestPrimaryHostState(t *testing.T) {
	t.Parallel()
	for version, c := range map[string]struct{ topic, will, stale string }{
		"3.0": {"spBv1.0/STATE/gateway", `^\{"online":false,"timestamp":\d{13}\}$`, `{"online":false,"timestamp":1}`},
		"2.2": {"STATE/gateway", "^OFFLINE$", "OFFLINE"},
	} {
		t.Run(version, func(t *testing.T) {
			b := startBroker(t)
			b.must(b.server.Publish(c.topic, []byte(c.stale), true, 0))
			run := read(t, b.addr, sourcetest.Config{Options: "host_id: gateway\ngroups: g\nstate_version: " + version})
			b.must(b.server.Publish(c.topic, []byte(c.stale), false, 0)) // The late will of an earlier connection.
			b.waitFor(2, packets.Publish)
			run.Stop()
			b.waitFor(1, packets.Disconnect)

			connect := b.received(packets.Connect)[0].Connect
			offline := string(connect.WillPayload)
			if connect.WillTopic != c.topic || connect.WillQos != 1 || !connect.WillRetain || !regexp.MustCompile(c.will).MatchString(offline) {
				t.Errorf("it connected with %+v", connect)
			}
			var got []string
			for _, p := range b.received(packets.Subscribe, packets.Publish) {
				if p.FixedHeader.Type == packets.Subscribe {
					got = append(got, p.Filters[0].Filter)
					continue
				}
				got = append(got, string(p.Payload))
				if p.TopicName != c.topic || p.FixedHeader.Qos != 1 || !p.FixedHeader.Retain {
					t.Errorf("it published to %s with %+v", p.TopicName, p.FixedHeader)
				}
			}
			online := strings.NewReplacer("false", "true", "OFF", "ON").Replace(offline)
			if got, want := strings.Join(got, " "), strings.Join([]string{"spBv1.0/g/#", c.topic, online, online, offline}, " "); got != want {
				t.Errorf("it sent %s\nwant %s", got, want)
			}
		})
	}
}

func TestEachConnectionHasALaterStateUnderTheSameClientID(t *testing.T) {
	t.Parallel()
	b := startBroker(t)
	proxy := testenv.StartProxy(t, b.addr)
	read(t, proxy.Addr, sourcetest.Config{Options: "host_id: gateway"})
	proxy.Cut()
	connects := b.waitFor(2, packets.Connect)
	first, second := connects[0].Connect, connects[1].Connect
	if first.ClientIdentifier != second.ClientIdentifier || string(first.WillPayload) >= string(second.WillPayload) {
		t.Errorf("it connected as %s with %s, then as %s with %s", first.ClientIdentifier, first.WillPayload, second.ClientIdentifier, second.WillPayload)
	}
}

func TestStateThatNodesWouldPreferIsAWarning(t *testing.T) {
	t.Parallel()
	const topic = "spBv1.0/STATE/gateway"
	warned := func(run *sourcetest.Run, text string) {
		t.Helper()
		testenv.Eventually(t, text, func() bool { return strings.Contains(run.Supervisor.Status().Warnings["host_id"], text) })
	}
	b := startBroker(t)
	b.must(b.server.Publish(topic, []byte(`{"online":false,"timestamp":9000000000000}`), true, 0))
	run := read(t, b.addr, sourcetest.Config{Options: "host_id: gateway"})
	warned(run, "check this machine's clock")
	b.must(b.server.Publish(topic, []byte(`{"online":true,"timestamp":1}`), false, 0))
	warned(run, "another host application")
}
