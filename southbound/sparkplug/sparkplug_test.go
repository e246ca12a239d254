package sparkplug_test

import (
	"bytes"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/mochi-mqtt/server/v2/packets"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/sparkplug"
)

const birth = `seq:0 metrics{name:"a" alias:1 datatype:Int32 int_value:1}`

func TestEveryMistakeIsReportedAtItsLine(t *testing.T) {
	var tags []southbound.Tag
	for _, address := range []string{
		"g/n#a#b/c", "g/n/d#bdSeq", "g/n/a", "g#a", "g/n/d/e#a", "g/+#a", "g/n#", "g/n#bdSeq", "spBv1.0/g/n#a", "other/n#a",
	} {
		tags = append(tags, southbound.Tag{Address: address})
	}
	_, err := sourcetest.New(t, sparkplug.Connector(), sourcetest.Config{Tags: tags, Options: strings.Join([]string{
		"url: http://127.0.0.1", "groups: [g, a/b, g]", "host_id: a+", "state_version: 1", "rebirth_every: 10ms", "reorder_timeout: 1h", "rebirt: false",
	}, "\n")})
	want := []string{
		"gateway.yaml:1: url", `gateway.yaml:2: groups.1: the ID "a/b"`, `gateway.yaml:2: groups.2: "g" is listed twice`,
		"gateway.yaml:3: host_id", "gateway.yaml:4: state_version", "gateway.yaml:5: rebirth_every", "gateway.yaml:6: reorder_timeout", "gateway.yaml:7: ",
		`tags.csv:4: address "g/n/a": it must be group/node#metric`, "tags.csv:5: ", "tags.csv:6: ", `tags.csv:7: address "g/+#a": the ID "+"`,
		"after the #: the name is missing", "bdSeq belongs to the protocol", "not be a topic", `the group "other" is not among`,
	}
	if err == nil || strings.Count(err.Error(), "\n")+1 != len(want) {
		t.Fatalf("want %d errors, got:\n%v", len(want), err)
	}
	for _, text := range want {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%q is not in:\n%v", text, err)
		}
	}
}

func TestFaultsNameTheStepAndARemedy(t *testing.T) {
	t.Parallel()
	b := startBroker(t)
	closed := testenv.StartProxy(t, b.addr)
	closed.Down()
	certs := testenv.MakeCerts(t)
	for name, c := range map[string]struct {
		options func(t *testing.T) string
		step    southbound.Step
	}{
		"no broker":    {func(*testing.T) string { return "url: mqtt://" + closed.Addr }, southbound.StepNetwork},
		"login":        {func(*testing.T) string { return "url: mqtt://" + b.addr + "\nusername: stranger" }, southbound.StepLogin},
		"subscription": {func(*testing.T) string { return "url: mqtt://" + b.addr + "\ngroups: forbidden" }, southbound.StepLogin},
		"certificate": {func(t *testing.T) string {
			return "url: mqtts://" + testenv.StartMosquitto(t, "", "certfile "+certs.Cert, "keyfile "+certs.Key).Addr
		}, southbound.StepCertificate},
	} {
		t.Run(name, func(t *testing.T) {
			source, err := sourcetest.New(t, sparkplug.Connector(), sourcetest.Config{Options: c.options(t), Probe: true})
			if err != nil {
				t.Fatal(err)
			}
			err = southbound.NewSupervisor(source, nil, time.Time{}, slog.New(slog.DiscardHandler)).Once(t.Context())
			if fault, ok := errors.AsType[*southbound.Fault](err); !ok || fault.Step != c.step || fault.Remedy == "" {
				t.Errorf("got %#v, want a fault at the step %s", err, c.step)
			}
		})
	}
}

// provoke gives a source every reason to publish, and then stops it.
func provoke(t *testing.T, c sourcetest.Config) *broker {
	b := startBroker(t)
	c.Options += "\nreorder_timeout: 0s"
	c.Tags = []southbound.Tag{{Address: "g/listed#a"}}
	run := read(t, b.addr, c)
	b.send("g/NDATA/unborn", "seq:7 metrics{alias:1 int_value:1}")
	b.must(b.server.Publish("spBv1.0/g/NBIRTH/garbled", []byte{0}, false, 0))
	b.must(b.server.Publish("spBv1.0/STATE/gateway", []byte(`{"online":false,"timestamp":1}`), false, 0))
	b.send("g/NBIRTH/n", birth)
	b.send("g/NDATA/n", "seq:5 metrics{alias:9 int_value:1} metrics{alias:1 int_value:2}")
	b.send("g/NBIRTH/last", birth)
	run.WaitReadings("g/last#a", 1)
	run.Stop()
	b.waitFor(1, packets.Disconnect)
	return b
}

func TestPassiveReaderPublishesNothingAtAll(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]sourcetest.Config{
		"gateway": {Options: "rebirth: false"},
		"probe":   {Options: "rebirth: false\nhost_id: gateway", Probe: true},
	} {
		t.Run(name, func(t *testing.T) {
			b := provoke(t, c)
			if published := b.received(packets.Publish); len(published) > 0 {
				t.Errorf("it published to %s", published[0].TopicName)
			}
			if connect := b.received(packets.Connect)[0].Connect; connect.WillFlag || !connect.Clean {
				t.Errorf("it connected with %+v", connect)
			}
		})
	}
}

func TestOnlyRebirthRequestsArePublishedByDefaultOrByAProbe(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]sourcetest.Config{
		"gateway": {Options: "client_id: mine"},
		"probe":   {Options: "client_id: mine\nhost_id: gateway", Probe: true},
	} {
		t.Run(name, func(t *testing.T) {
			b := provoke(t, c)
			var topics []string
			for _, p := range b.received(packets.Publish) {
				topics = append(topics, strings.TrimPrefix(p.TopicName, "spBv1.0/g/NCMD/"))
				if p.FixedHeader.Qos != 0 || p.FixedHeader.Retain || !bytes.Contains(p.Payload, []byte("Node Control/Rebirth")) {
					t.Errorf("it published %+v %q", p.FixedHeader, p.Payload)
				}
			}
			if got := strings.Join(topics, " "); got != "listed unborn garbled n" {
				t.Errorf("it published to %s", got)
			}
			if connect := b.received(packets.Connect)[0].Connect; connect.WillFlag || (connect.ClientIdentifier == "mine") == c.Probe {
				t.Errorf("it connected with %+v", connect)
			}
		})
	}
}

func TestOnlyTheListedGroupsAreRead(t *testing.T) {
	t.Parallel()
	b := startBroker(t)
	run := read(t, b.addr, sourcetest.Config{Options: "groups: [g, h]"})
	for _, group := range []string{"other", "g", "h"} {
		b.send(group+"/NBIRTH/n", birth)
	}
	if r := run.WaitReadings("", 2); r[0].Address != "g/n#a" || r[1].Address != "h/n#a" {
		t.Errorf("got %+v", r)
	}
}

func TestBadPayloadsAreDeadLettersAndTheNextFlows(t *testing.T) {
	t.Parallel()
	b := startBroker(t)
	run := read(t, b.addr, sourcetest.Config{})
	b.send("g/NBIRTH/n", birth)
	b.must(b.server.Publish("spBv1.0/g/NDATA/n", []byte(`{"a": 1}`), false, 0))
	b.must(b.server.Publish("spBv1.0/g/NDATA/n", make([]byte, 16<<20+1), false, 0))
	b.send("g/NDATA/n", "seq:1 metrics{alias:1 int_value:2}")
	follow(t, run)("a=1", "a=2")
	rejects := run.Rejects()
	if len(rejects) != 2 || rejects[0].Address != "spBv1.0/g/NDATA/n" || string(rejects[0].Payload) != `{"a": 1}` ||
		rejects[1].Reason.Error() != "the payload is larger than 16 MiB" {
		t.Errorf("the dead letters are %.100v", rejects)
	}
}

func TestGapOfANodeStillDeadIsRecordedAtShutdown(t *testing.T) {
	t.Parallel()
	b := startBroker(t)
	run := read(t, b.addr, sourcetest.Config{})
	b.send("g/NBIRTH/n", birth)
	b.send("g/NDEATH/n", "")
	testenv.Eventually(t, "a warning", func() bool { return run.Supervisor.Status().Warnings["g/n"] != "" })
	run.Stop()
	if gaps := run.Gaps(); len(gaps) != 1 || gaps[0].Scope != "g/n" {
		t.Errorf("the gaps are %+v", gaps)
	}
}

func TestQuietBrokerStillCountsAsAlive(t *testing.T) {
	t.Parallel()
	run := read(t, startBroker(t).addr, sourcetest.Config{Options: "keep_alive: 4s"})
	up := run.Supervisor.LastAlive()
	testenv.Eventually(t, "a heartbeat", func() bool { return run.Supervisor.LastAlive().After(up) })
}
