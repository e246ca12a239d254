package e2e

import (
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
)

const ovenN = "sensors/plant/oven/n"

// fileValues waits until a file sink has been sent all there is, and reads it.
func (g *gateway) fileValues(sink string) []string {
	g.t.Helper()
	g.waitMetric(`taglift_sink_messages{sink="` + sink + `",state="waiting",stream="plant"} 0`)
	text, err := os.ReadFile(filepath.Join(g.dir, sink+".trig"))
	check(g.t, err)
	return parse(g.t, text).values(ovenN)
}

func (g *gateway) waitStored(n int) {
	g.t.Helper()
	g.waitMetric(fmt.Sprintf(`taglift_stream_messages_total{stream="plant"} %d`, n))
}

func TestDeadLetters(t *testing.T) {
	t.Parallel()
	broker := startMosquitto(t)
	g := newGateway(t, strings.Replace(mqttSource(broker), "time:", "max_payload: 200, format: json, time:", 1)+
		"sinks:\n  bad: {type: file, path: bad.trig, from: dead-letters}\n")
	g.start()
	large := `{"ts": 1767225601, "n": 1` + strings.Repeat(" ", 200) + "}"
	publish(t, broker, "plant/oven", slices.Concat(counter(0, 1), []string{large, "{\"n\": \x1b[2J"}, counter(2, 3)))
	publish(t, broker, "plant/door", []string{"open"})
	g.waitStored(2)
	g.waitMetric(`taglift_sink_messages{sink="bad",state="delivered",stream="dead-letters"} 3`)
	forwarded, err := os.ReadFile(filepath.Join(g.dir, "bad.trig"))
	check(t, err)
	if letters := parse(t, forwarded).where("urn:taglift:address", "plant/oven"); len(letters) != 2 || letters[1]["urn:taglift:payload"] != "{\"n\": \x1b[2J" {
		t.Errorf("the sink got %v", letters)
	}
	contains(t, g.run("dead-letters", "list"), "source sensors", "plant/oven", "max_payload")
	if shown := g.run("dead-letters", "show", "1"); strings.Contains(shown, "\x1b") || !strings.Contains(shown, `\x1b[2J`) {
		t.Errorf("show printed %q", shown)
	}

	// They were acknowledged, so a restart brings no more; and one can be mended.
	g.stop()
	contains(t, g.fails(1, "dead-letters", "retry", "--all"), "not running")
	g.edit("gateway.yaml", "max_payload: 200, format: json, ", "")
	g.start()
	contains(t, g.fails(1, "dead-letters", "retry", "--all"), "1 of 3 dead letters went through", "0 is kept: only the start", "1 is kept: JSON")
	stored := parse(t, []byte(g.run("export")))
	if got := append(stored.values(ovenN), stored.values("sensors/plant/door")...); !slices.Equal(got, []string{"0", "2", "open"}) {
		t.Errorf("stored %v", got)
	}
	contains(t, g.fails(1, "dead-letters", "purge", "2"), "there is no dead letter 2")
	g.fails(2, "dead-letters", "purge")
	contains(t, g.run("dead-letters", "purge", "--all"), "Deleted 2 dead letters.")
	g.stop()
	contains(t, g.run("dead-letters"), "no dead letters")
}

func TestReloadRestartsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	broker, addr := startMosquitto(t), testenv.FreeAddr(t)
	g := newGateway(t, "tags: tags.csv\n"+mqttSource(broker)+"sinks:\n  log: {type: file, path: log.trig}\n"+natsSink("cloud", addr, ""))
	g.write("tags.csv", "source,address,name\n")
	g.start()
	publish(t, broker, "plant/oven", counter(0, 10))
	g.waitStored(10)
	before := g.status()

	g.write("tags.csv", "source,address,name,unit\nsensors,plant/oven#/n,oven/n,furlongs per fortnight\n")
	contains(t, g.fails(1, "reload"), "tags.csv:2: unit:", "the old one runs on")
	g.waitMetric("taglift_config_refused 1")
	publish(t, broker, "plant/oven", counter(10, 20))
	g.waitStored(20)

	g.edit("tags.csv", "furlongs per fortnight", "bar")
	g.edit("gateway.yaml", "sinks:\n", "sinks:\n  new: {type: file, path: new.trig, start: latest}\n")
	g.Signal(syscall.SIGHUP)
	g.WaitFor("configuration reloaded")
	publish(t, broker, "plant/oven", counter(20, 30))
	g.waitStored(30)
	after := g.status()
	if !after.Sources["sensors"].Since.Equal(before.Sources["sensors"].Since) || !after.Sinks["log"].Since.Equal(before.Sinks["log"].Since) ||
		after.ReloadError != "" || after.Sinks["new"].Streams["plant"].Skipped != 20 {
		t.Errorf("before: %+v\nafter: %+v", before, after)
	}

	// The backlog came through the reloads whole.
	cloud := startJetStream(t, addr)
	countsUp(t, cloud.wait("oven/n", 10), 20, 30)
	countsUp(t, cloud.wait(ovenN, 20), 0, 20)

	g.edit("gateway.yaml", "id: line1", "id: line2")
	contains(t, g.fails(1, "reload"), "site.id can only be changed by a restart")
	g.stop()
}

func TestRemovedSinkKeepsItsBacklog(t *testing.T) {
	t.Parallel()
	broker, addr := startMosquitto(t), testenv.FreeAddr(t)
	source := mqttSource(broker) + "sinks:\n"
	g := newGateway(t, source+natsSink("old", addr, "")+natsSink("other", addr, "")+"  log: {type: file, path: log.trig}\n")
	g.start()
	publish(t, broker, "plant/oven", counter(0, 10))
	g.waitStored(10)

	g.configure(source)
	g.run("reload")
	g.stop()
	g.start()
	if orphans := g.status().Orphans; len(orphans) != 2 || orphans[0].Sink != "old" || orphans[0].Waiting != 10 {
		t.Fatalf("got the orphans %+v", orphans)
	}
	contains(t, g.run("status"), "gateway forget other")
	contains(t, g.run("forget", "other"), "10 messages")

	// The successor may have run before it is told whose it is.
	g.configure(source + "  new: {type: file, path: new.trig, start: latest}\n")
	g.run("reload")
	g.edit("gateway.yaml", "start: latest", "start: latest, renamed_from: old")
	g.run("reload")
	countsUp(t, g.fileValues("new"), 0, 10)
	if orphans := g.status().Orphans; orphans != nil {
		t.Errorf("got the orphans %+v", orphans)
	}
	g.stop()
}

func TestReplayExportAndVerify(t *testing.T) {
	t.Parallel()
	broker := startMosquitto(t)
	g := newGateway(t, mqttSource(broker)+"sinks:\n  log: {type: file, path: log.trig}\n")
	g.start()
	for n := 0; n < 30; n += 10 {
		publish(t, broker, "plant/oven", counter(n, n+10))
		g.waitStored(n + 10)
	}
	countsUp(t, g.fileValues("log"), 0, 30)
	contains(t, g.fails(1, "run"), "another gateway is using this store")

	contains(t, g.run("replay", "log", "--offset", "25"), "from offset 25")
	countsUp(t, g.fileValues("log")[30:], 25, 30)
	contains(t, g.run("replay", "log", "--from", "1h"), "from offset 0")
	countsUp(t, g.fileValues("log")[35:], 0, 30)
	contains(t, g.fails(1, "replay", "lgo", "--offset", "0"), `did you mean "log"?`)
	contains(t, g.run("context"), "<"+base+"sensor/"+ovenN+">")
	contains(t, g.run("store", "verify"), "plant: 30 messages whole, 0 damaged")
	exported := g.run("export", "--from", "2026-01-01T00:00:05Z", "--to", "2026-01-01T00:00:15Z")
	countsUp(t, parse(t, []byte(exported)).values(ovenN), 5, 15)
	g.stop()

	// A segment can be read alone, under any name, and past damage.
	segments, _ := filepath.Glob(filepath.Join(g.dir, "data", "log", "plant.*.seg"))
	content, err := os.ReadFile(segments[0])
	check(t, err)
	g.write("usb.bin", string(content))
	countsUp(t, parse(t, []byte(g.run("export", "usb.bin"))).values(ovenN), 0, 30)
	content[100] ^= 1
	g.write("usb.bin", string(content))
	contains(t, g.fails(1, "store", "verify", "usb.bin"), "from offset 0 cannot be read")
	exported, _, status := g.try("export", "usb.bin")
	if values := parse(t, []byte(exported)).values(ovenN); len(values) < 20 || len(values) == 30 || status != 1 {
		t.Errorf("past damage to the first commit, got status %d and %v", status, values)
	}
}

// bulky returns payloads like counter's, each with 2 kB that does not compress.
func bulky(from, to int) (payloads []string) {
	for _, payload := range counter(from, to) {
		noise := ""
		for range 120 {
			noise += rand.Text()
		}
		payloads = append(payloads, strings.Replace(payload, "}", `, "noise": "`+noise+`"}`, 1))
	}
	return payloads
}

func TestFullStoreBlocksAndLosesNothing(t *testing.T) {
	t.Parallel()
	broker, addr := startMosquitto(t), testenv.FreeAddr(t)
	g := newGateway(t, "store: {max_size: 1MiB}\n"+mqttSource(broker)+"sinks:\n"+natsSink("cloud", addr, "")+`
streams:
  minute: {window: {type: tumbling, size: 1m}, aggregate: [count]}
`)
	g.start()
	publish(t, broker, "plant/oven", bulky(0, 1000))
	g.waitMetric("taglift_store_blocked 1")
	if code, _ := g.get("/readyz"); code != http.StatusServiceUnavailable {
		t.Errorf("/readyz of a full store: %d", code)
	}
	contains(t, g.run("status"), "the store is full")
	g.stop()
	g.launch()
	if s := g.status().Store; s.Size > s.MaxSize || s.Blocked == "" {
		t.Errorf("the store is %+v", s)
	}

	cloud := startJetStream(t, addr)
	countsUp(t, cloud.wait(ovenN, 1000), 0, 1000)
	testenv.Eventually(t, "a gap for the blocked time", func() bool {
		return len(cloud.statements().gaps().where("urn:taglift:reason", "the store is full")) > 0
	})
	g.stop()
}

func TestDroppingIsOnlyByChoiceAndCounted(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][2]string{"drop_oldest": {"when_full: drop_oldest", ""}, "hold": {"", "hold: false"}} {
		t.Run(name, func(t *testing.T) {
			broker, addr := startMosquitto(t), testenv.FreeAddr(t)
			g := newGateway(t, "store: {max_size: 1MiB, "+options[0]+"}\n"+mqttSource(broker)+"sinks:\n"+natsSink("cloud", addr, options[1]))
			g.start()
			publish(t, broker, "plant/oven", bulky(0, 1000))
			g.waitStored(1000)
			cloud := startJetStream(t, addr)
			g.waitMetric(`taglift_sink_messages{sink="cloud",state="waiting",stream="plant"} 0`)
			s := g.status()
			dropped := int(s.Sinks["cloud"].Streams["plant"].Dropped)
			if dropped < 300 || dropped > 700 || s.Store.BlockedTime != 0 {
				t.Errorf("dropped %d, and the store is %+v", dropped, s.Store)
			}
			countsUp(t, cloud.statements().values(ovenN), dropped, 1000)
			if len(cloud.statements().where("", base+"sensor/"+ovenN)) == 0 {
				t.Error("no context came after the drop")
			}
			g.stop()
		})
	}
}

func TestAStreamCannotTakeTheNameOfATagThatIsFlowing(t *testing.T) {
	t.Parallel()
	broker := startMosquitto(t)
	config := "rules: [{match: 'plant/{machine}#/{signal}', set: {name: '{machine}/{signal}'}}]\n" + mqttSource(broker)
	g := newGateway(t, config)
	g.start()
	publish(t, broker, "plant/oven", counter(0, 1))
	g.waitStored(1)
	g.configure(config + "streams: {oven: {where: good}}\n")
	contains(t, g.fails(1, "reload"), "the tag oven/n would lose its name")
	g.configure(config + "streams: {ovens: {where: good}}\n")
	g.run("reload")
}

func TestCheckTriesSamplesOnAStreamsShapes(t *testing.T) {
	t.Parallel()
	g := newGateway(t, "tags: tags.csv\nsources: {s: {type: stdin}}\nstreams: {valid: {shapes: s.ttl, select: {tags: 'a*'}}}\n")
	g.write("tags.csv", "source,address,name,asset\ns,stdin#/a,a1,\ns,stdin#/b,b,\ns,stdin#/c,a2,oven\n")
	g.write("s.ttl", `PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX sosa: <`+sosa+`>
		[] sh:targetClass sosa:Observation ; sh:property [ sh:path sosa:hasFeatureOfInterest ; sh:minCount 1 ] .`)
	out := g.fails(0, "check")
	if contains(t, out, "tags.csv:2:", "in the stream valid, a reading fails the shapes"); strings.Count(out, "in the stream") != 1 {
		t.Errorf("only a1 is at fault:\n%s", out)
	}
}

func TestAWindowWaitsThroughARestartForWhatTheBrokerHolds(t *testing.T) {
	t.Parallel()
	broker := startMosquitto(t)
	g := newGateway(t, mqttSource(broker)+"streams: {w: {window: {size: 2s}, lateness: 2s, aggregate: [count]}}\n")
	g.start()
	publish(t, broker, "plant/oven", counter(0, 1))
	g.waitStored(1)
	g.stop()
	stopped := time.Now()
	publish(t, broker, "plant/oven", counter(1, 2))
	testenv.Eventually(t, "the window to be overdue", func() bool { return time.Since(stopped) > 7*time.Second })
	g.start()
	g.waitMetric(`taglift_stream_messages_total{stream="w"} 1`)
	if got := parse(t, []byte(g.run("export", "--stream", "w"))).values("w/" + ovenN + "/count"); fmt.Sprint(got) != "[2]" {
		t.Errorf("the counts are %v", got)
	}
}

func TestReloadTakesARenewedCertificateAndReportsBrokenYAML(t *testing.T) {
	t.Parallel()
	old, renewed := testenv.MakeCerts(t), testenv.MakeCerts(t)
	pair, err := tls.LoadX509KeyPair(renewed.Cert, renewed.Key)
	check(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{pair}}, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	g := newGateway(t, "sources: {s: {type: health, every: 1s}}\nsinks: {web: {type: http, url: '"+server.URL+"', tls: {ca: '"+old.CA+"'}}}\n")
	g.start()
	g.WaitFor("certificate signed by unknown authority")
	check(t, os.Rename(renewed.CA, old.CA))
	g.run("reload")
	testenv.Eventually(t, "a delivery", func() bool { return g.status().Sinks["web"].Streams["plant"].Delivered > 0 })

	g.configure("sources: [")
	contains(t, g.fails(1, "reload"), "the old one runs on")
	g.waitMetric("taglift_config_refused 1")
}
