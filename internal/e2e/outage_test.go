package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

// TestOutageKillAndEdit takes values in with the uplink down, and gets them out
// after a SIGKILL, with their broker gone and their mapping changed.
func TestOutageKillAndEdit(t *testing.T) {
	t.Parallel()
	broker, addr := startMosquitto(t), testenv.FreeAddr(t)
	g := newGateway(t, "tags: tags.csv\n"+mqttSource(broker)+"sinks:\n"+natsSink("cloud", addr, ""))
	g.write("tags.csv", "source,address,name,asset,unit,scale\nsensors,plant/oven#/n,oven/n,line1/oven,°C,\n")
	g.start()
	publish(t, broker, "plant/oven", counter(0, 5000))
	g.waitMetric(`taglift_sink_messages{sink="cloud",state="waiting",stream="plant"} 5000`)
	g.Kill()
	broker.Stop()

	g.edit("tags.csv", "oven/n,line1/oven,°C,", "kiln/n,line2/kiln,bar,10")
	g.edit("gateway.yaml", "tags:", "template: saref\ntags:")
	g.launch()
	if code, body := g.get("/readyz"); code != http.StatusServiceUnavailable || !strings.Contains(body, "sensors is down") {
		t.Errorf("/readyz without the broker: %d %s", code, body)
	}
	if code, _ := g.get("/healthz"); code != http.StatusOK {
		t.Errorf("/healthz without the broker: %d", code)
	}
	cloud := startJetStream(t, addr)
	countsUp(t, cloud.wait("oven/n", 5000), 0, 5000)

	offset := 0
	for _, r := range cloud.fetch() {
		if strings.Contains(string(r.body), "kiln") || strings.Contains(string(r.body), "saref") {
			t.Fatalf("the edit reached a stored message:\n%s", r.body)
		}
		for _, o := range r.of("oven/n") {
			if o["http://qudt.org/schema/qudt/hasUnit"] != "http://qudt.org/vocab/unit/DEG_C" || o[sosa+"hasFeatureOfInterest"] != base+"asset/line1/oven" ||
				!strings.HasPrefix(r.id, "urn:taglift:msg:line1:plant:") || !strings.HasSuffix(r.id, fmt.Sprint(":", offset)) {
				t.Fatalf("message %d arrived as %s: %v", offset, r.id, o)
			}
			offset++
		}
	}

	// What comes next follows the new mapping, after a gap for the lost session.
	broker.Start()
	g.waitMetric(`taglift_source_up{source="sensors"} 1`)
	publish(t, broker, "plant/oven", counter(5000, 5001))
	testenv.Eventually(t, "a SAREF value", func() bool {
		return len(cloud.statements().where("https://saref.etsi.org/core/hasValue", "50000")) == 1
	})
	if gaps := cloud.statements().gaps(); len(gaps) != 1 || gaps[0]["urn:taglift:source"] != "sensors" {
		t.Errorf("got the gaps %v", gaps)
	}
	g.stop()
}

// TestCopiesAreStoredOnce restarts a gateway under a retained value.
func TestCopiesAreStoredOnce(t *testing.T) {
	t.Parallel()
	broker := startMosquitto(t)
	g := newGateway(t, mqttSource(broker))
	publish(t, broker, "plant/timed", counter(7, 8), "-r")
	publish(t, broker, "plant/bare", []string{"21.5"}, "-r")
	g.start()
	g.waitMetric(`taglift_stream_messages_total{stream="plant"} 2`)
	g.Kill()

	// A subscription that is new has the retained messages sent again.
	g.edit("gateway.yaml", `"plant/#"`, `"plant/+"`)
	g.start()
	g.waitMetric(`taglift_source_readings_total{outcome="stored",source="sensors"} 1`)
	testenv.Eventually(t, "the copy to be counted", func() bool { return g.status().Sources["sensors"].Lifted.Duplicates > 0 })
	g.stop()
	stored := parse(t, []byte(g.run("export")))
	countsUp(t, stored.values("sensors/plant/timed/n"), 7, 8)
	if bare := stored.of("sensors/plant/bare"); len(bare) < 2 || len(bare.where(sosa+"resultQuality", "urn:taglift:Good")) > 0 {
		t.Errorf("a retained value without a time was stored as %v", bare)
	}
}

// TestLostSourceIsStaleOnce stops the broker under a running gateway.
func TestLostSourceIsStaleOnce(t *testing.T) {
	t.Parallel()
	broker := startMosquitto(t)
	g := newGateway(t, mqttSource(broker))
	g.start()
	publish(t, broker, "plant/oven", counter(0, 1))
	g.waitMetric(`taglift_stream_messages_total{stream="plant"} 1`)
	broker.Stop()
	g.waitMetric(`taglift_source_up{source="sensors"} 0`)
	contains(t, g.run("status"), "Problems:", "source sensors: network:")
	broker.Start()
	g.waitMetric(`taglift_source_gaps_total{source="sensors"} 1`)
	publish(t, broker, "plant/oven", counter(1, 2))
	g.waitMetric(`taglift_stream_messages_total{stream="plant"} 4`)
	g.stop()

	stored := parse(t, []byte(g.run("export")))
	var got []string
	for _, o := range stored.of("sensors/plant/oven/n") {
		got = append(got, strings.TrimPrefix(o[sosa+"resultQuality"], "urn:taglift:")+" "+o[sosa+"hasSimpleResult"])
	}
	if strings.Join(got, ",") != "Good 0,Stale ,Good 1" || len(stored.gaps()) != 1 {
		t.Errorf("got %q and the gaps %v", got, stored.gaps())
	}
}
