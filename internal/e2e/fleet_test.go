package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

var fleetSize = flag.Int("sites", 6, "how many gateways TestFleetRollout runs; at least 6")

func TestFleetRollout(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	uplink := testenv.StartProxy(t, o.addr)
	boxes, all := map[string]*gateway{}, []string{}
	for i := range *fleetSize {
		id, addr := fmt.Sprintf("s%02d", i), o.addr
		if i == *fleetSize-1 {
			addr = uplink.Addr
		}
		boxes[id], all = o.addSite(id, addr), append(all, id)
	}
	first, far, near := all[:2], all[len(all)-1], all[:len(all)-1]
	o.edit("fleet.yaml", "first: []", "first: [s00, s01]")
	sink := "sinks:\n  cloud: {type: nats, url: \"nats://" + o.addr + "\", subject: \"rdf.{site}\", jetstream: RDF}\n"
	shared := func(more string) {
		o.write("shared/gateway.yaml", "version: 1\nsources: {health: {type: health}}\n"+more)
	}
	shared("")
	for _, g := range boxes {
		g.launch()
	}

	t.Log("a rollout")
	contains(t, o.run("fleet", "push"), "Published version 1 for s00, s01.\n", "s00: running version 1", "s01: running version 1")
	o.await("current", 1, all...)
	replayed := o.published("s03")
	o.verify(replayed)

	t.Log("a bad one")
	uplink.Down()
	before := boxes["s00"].read("gateway.yaml")
	shared(strings.ReplaceAll(sink, o.addr, testenv.FreeAddr(t)))
	contains(t, o.fails(1, "fleet", "push"), "release 2 rolled back: sink cloud: ", "connection refused", "the other sites keep what they have")
	o.await("rolled back", 1, first...)
	if s := o.await("current", 1, all[2:]...); s.Wanted != 1 || boxes["s00"].read("gateway.yaml") != before {
		t.Errorf("the last site is %+v, and the first has\n%s", s, boxes["s00"].read("gateway.yaml"))
	}
	if s := boxes["s00"].status(); len(s.Sinks) != 0 || s.Orphans != nil || s.Fleet.Version != 1 {
		t.Errorf("the first site runs %+v", s)
	}
	contains(t, boxes["s00"].run("status"), "Fleet taglift: release 1.", "the fleet's release 2 was rolled back: sink cloud: ")
	contains(t, o.run("fleet", "status"), "\ns00: release 2 rolled back: sink cloud: ")
	boxes["s00"].WaitFor(`msg="the fleet's release is rolled back" version=2`)

	t.Log("a good one, while a site is cut off")
	shared(sink)
	o.edit("fleet.yaml", "first: [s00, s01]", "first: []")
	o.run("fleet", "push", "--wait", "0s")
	o.await("current", 3, near...)
	o.await("behind", 1, far)
	contains(t, boxes[far].run("status"), "Fleet taglift: release 1.", "the fleet cannot be reached")
	boxes[far].waitMetric("taglift_ready 1")
	uplink.Restore()
	o.await("current", 3, far)
	testenv.Eventually(t, "every site's readings under its own base", func() bool {
		got := o.statements()
		return !slices.ContainsFunc(all, func(id string) bool { return got.where(sosa+"madeBySensor", base+id+"/sensor/health/uptime") == nil })
	})

	t.Log("a forged one, another site's and an old one")
	o.plant("s02", bytes.Replace(o.published("s02"), []byte(`"version":3`), []byte(`"version":9`), 1))
	o.plant("s03", replayed)
	o.plant("s04", o.published("s05"))
	for id, reason := range map[string]string{"s02": "not signed by a key that this gateway trusts", "s03": "older than version 3", "s04": `for the site "s05"`} {
		contains(t, strings.Join(o.await("refused", 3, id).Notes, "\n"), reason)
	}
	o.run("fleet", "key", "--new", "--key", "other.key")
	shared("")
	contains(t, o.fails(1, "fleet", "push", "--key", "other.key", "--first", "s00,s01"), "release 4 refused: it is not signed by a key")
	o.await("refused", 3, first...)
	if s := boxes["s00"].status(); len(s.Sinks) != 1 {
		t.Errorf("after a forged release, the first site runs %+v", s)
	}
	for _, g := range boxes {
		g.stop()
	}
}

func TestAReleaseIsTakenBackAfterACrashDuringItsTrial(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	g := o.addSite("line1", o.addr)
	o.run("fleet", "push")
	g.launch()
	o.await("current", 1, "line1")
	before := g.read("gateway.yaml")
	g.edit("membership.yaml", "trial: 1s", "trial: 1h")
	g.run("reload")
	o.edit("shared/gateway.yaml", "{type: health}", "{type: health, every: 5s}\nsinks:\n"+natsSink("nowhere", testenv.FreeAddr(t), ""))
	o.run("fleet", "push", "--wait", "0s")
	for range 2 {
		o.await("trying", 1, "line1")
		g.WaitFor(`msg="trying the fleet's release" version=2`)
		g.fails(1, "run") // The store is in use, and a second start must leave the trial alone.
		contains(t, g.read("gateway.yaml"), "every: 5s")
		g.Kill()
		g.launch()
	}
	contains(t, o.await("rolled back", 1, "line1").Notes[0], "the gateway stopped twice during its trial")
	if now := g.read("gateway.yaml"); now != before {
		t.Errorf("the configuration is\n%s", now)
	}
	testenv.Eventually(t, "the trial's sink to hold nothing back", func() bool { return g.status().Orphans == nil })
}

// admin logs in to a box, and returns a function that posts to its API.
func (g *gateway) admin() func(path string, in any) []byte {
	const password = "first password"
	g.typing(password, 0, "user", "add", "admin", "--role", "admin")
	jar, _ := cookiejar.New(nil)
	post := func(path string, in any) []byte {
		g.t.Helper()
		body, _ := json.Marshal(in)
		request, _ := http.NewRequestWithContext(g.t.Context(), http.MethodPost, "http://"+g.web+"/api/v1"+path, bytes.NewReader(body))
		request.Header = http.Header{"Content-Type": {"application/json"}, "If-Match": {"*"}}
		response, err := (&http.Client{Jar: jar}).Do(request)
		check(g.t, err)
		defer response.Body.Close()
		if body, _ = io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
			g.t.Fatalf("POST %s: %d %s", path, response.StatusCode, body)
		}
		return body
	}
	post("/session", map[string]string{"name": "admin", "password": password})
	return post
}

func TestASpareBoxKeepsTheIRIsReusesNoIDAndRejoins(t *testing.T) {
	t.Parallel()
	o, broker := newOffice(t), startMosquitto(t)
	o.write("sites/line1.yaml", fmt.Sprintf("site: {base: %q}\n", base))
	o.write("shared/gateway.yaml", "version: 1\ntags: tags.csv\n"+mqttSource(broker)+"sinks:\n"+natsSink("cloud", o.addr, ""))
	o.write("shared/tags.csv", "source,address,name\nsensors,plant/a#/n,count\n")
	o.run("fleet", "push")
	old := blankBox(t, "line1")
	old.write("nats.password", "the site's password\n")
	old.run("fleet", "join", "--url", "nats://"+o.addr, "--key", o.key, "--username", "line1", "--password", "${file:nats.password}")
	old.edit("membership.yaml", "1m", "1s")
	old.launch()
	o.await("current", 1, "line1")
	const passphrase = "a long enough passphrase"
	archive := old.admin()("/backup", map[string]string{"passphrase": passphrase})
	publish(t, broker, "plant/a", counter(0, 20))
	o.wait("count", 20)
	old.stop()

	spare := blankBox(t, "spare")
	spare.launch()
	post := spare.admin()
	contains(t, string(post("/restore", map[string]any{"archive": archive, "passphrase": passphrase})), "gateway fleet join --restored")
	post("/draft/apply", struct{}{})
	if spare.status().Fleet != nil {
		t.Error("the API alone has put a membership in force")
	}
	contains(t, spare.run("fleet", "join", "--restored"), o.key)
	spare.stop()
	spare.start()
	spare.WaitFor(`msg="the fleet's release has passed its trial" version=1`)

	// The stream drops an ID that it has seen, and the spare's offsets start again from 0.
	publish(t, broker, "plant/a", counter(20, 40))
	countsUp(t, o.wait("count", 40), 0, 40)
	epochs := map[string]bool{}
	for _, r := range o.fetch() {
		if id, ok := strings.CutPrefix(r.id, "urn:taglift:msg:line1:plant:"); ok {
			epoch, _, _ := strings.Cut(id, ":")
			epochs[epoch] = true
		}
	}
	if len(epochs) < 2 {
		t.Errorf("the two boxes' IDs have the epochs %v", epochs)
	}
	o.edit("shared/tags.csv", "count\n", "count\nsensors,plant/b#/n,other\n")
	contains(t, o.run("fleet", "push"), "line1: running version 2")
	contains(t, spare.read("gateway.yaml"), spare.web)
}

func TestGatewaysShareABroker(t *testing.T) {
	t.Parallel()
	broker, addr := startMosquitto(t), testenv.FreeAddr(t)
	js := startJetStream(t, addr)
	var boxes []*gateway
	for _, id := range []string{"a", "b", "c"} {
		g := blankBox(t, id)
		g.edit("gateway.yaml", "https://blank.example/", base+id+"/")
		g.edit("gateway.yaml", "sources: {}\n", strings.Replace(mqttSource(broker), `"plant/#"]`, `"$share/taglift/plant/#"], session_expiry: 0s`, 1)+
			"rules: [{match: \"plant/a#/n\", set: {name: count}}]\nsinks:\n"+natsSink("cloud", addr, ""))
		g.start()
		boxes = append(boxes, g)
	}
	shares := map[string]int{}
	eachOnce := func(total int) {
		t.Helper()
		var values []string
		testenv.Eventually(t, fmt.Sprint(total, " values"), func() bool {
			values = nil
			for _, id := range []string{"a", "b", "c"} {
				shares[id] = 0
				for _, observation := range js.statements().where(sosa+"madeBySensor", base+id+"/sensor/count") {
					if value, ok := observation[sosa+"hasSimpleResult"]; ok {
						values = append(values, value)
						shares[id]++
					}
				}
			}
			return len(values) >= total
		})
		slices.SortFunc(values, func(a, b string) int {
			x, _ := strconv.Atoi(a)
			y, _ := strconv.Atoi(b)
			return x - y
		})
		countsUp(t, values, 0, total)
	}
	publish(t, broker, "plant/a", counter(0, 90))
	if eachOnce(90); min(shares["a"], shares["b"], shares["c"]) == 0 {
		t.Errorf("the shares are %v", shares)
	}
	boxes[0].stop()
	publish(t, broker, "plant/a", counter(90, 180))
	eachOnce(180)
}
